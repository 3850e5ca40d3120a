// llama.cpp's own samplers, called through the addresses that Python finds in its library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace lexcount {

// llama_token_data and llama_token_data_array of llama.h.
struct LlamaToken {
  int32_t id;
  float logit, probability;
};
struct LlamaTokens {
  LlamaToken* data;
  size_t size;
  int64_t selected = -1;
  bool sorted = false;
};

// Owns a llama_sampler, which may be a chain. One that is empty does nothing.
class LlamaSampler {
 public:
  struct Functions {
    void (*accept)(void*, int32_t);
    void (*apply)(void*, LlamaTokens*);
    void (*free)(void*);
  };

  LlamaSampler() = default;
  LlamaSampler(const Functions& functions, void* handle)
      : functions_(functions), handle_(handle, functions.free) {}

  explicit operator bool() const { return handle_ != nullptr; }
  void accept(int32_t id) const {
    if (handle_) functions_.accept(handle_.get(), id);
  }
  void apply(LlamaTokens& tokens) const {
    if (handle_) functions_.apply(handle_.get(), &tokens);
  }

 private:
  Functions functions_{};
  std::shared_ptr<void> handle_;
};

// The filters of one text, in the order in which they act.
struct LlamaFilters {
  LlamaSampler top_n_sigma, top_k, typical, top_p_and_min_p, xtc;

  // Copies the logits to `kept`, with kExcluded for each token that a filter removes. Returns false
  // and copies nothing if no filter acts.
  bool apply(std::span<const float> logits, bool with_xtc, std::vector<float>& kept) const;
};

}  // namespace lexcount
