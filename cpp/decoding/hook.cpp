#include "decoding/hook.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace lexcount {
namespace {

using ggml::Tensor;

constexpr int kNoExpert = -1;          // a slot that chose none gets zeros
constexpr size_t kObjectHeader = 32;   // what ggml's arena puts before a tensor
constexpr size_t kFormerParams = 8;    // a custom node keeps its former parameters from here on
constexpr int64_t kTokensAtOnce = 16;  // of a prompt, for one reading of the cache
constexpr size_t kAttentionParams = sizeof(ggml::AttentionOptions) / sizeof(int32_t);

template <typename Result, typename... Arguments>
Result call(const FindSymbol& find, const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(find(name))(arguments...);
}

void become(Tensor& node, const Tensor& custom) {
  node.op = custom.op;
  std::copy_n(node.op_params, kFormerParams, node.op_params + kFormerParams);
  std::copy_n(custom.op_params, kFormerParams, node.op_params);
}

ggml::AttentionOptions attention_options(const int32_t* params) {
  ggml::AttentionOptions options;
  std::memcpy(&options, params, sizeof options);
  return options;
}

// Any further parameter or input would be lost when the node becomes ours.
bool has_only(const Tensor& node, size_t n_params, size_t n_inputs) {
  const auto is_set = [](auto value) { return static_cast<bool>(value); };
  return std::ranges::none_of(std::span(node.op_params).subspan(n_params), is_set) &&
         std::ranges::none_of(std::span(node.inputs).subspan(n_inputs), is_set);
}

bool is_known_precision(int32_t precision) {
  return precision == ggml::kAnyPrecision || precision == ggml::kF32Sums ||
         precision == ggml::kBF16Sums || precision == ggml::kF16Sums;
}

Product rows_for(const Tensor& matrix, const char* first, std::span<const Column> columns,
                 int thread, int n_threads) {
  const int64_t n_rows = matrix.shape[1], steps = (n_rows + kRowStep - 1) / kRowStep;
  const auto start = [&](int t) { return std::min(n_rows, steps * t / n_threads * kRowStep); };
  return {first,         matrix.stride[1],  n_rows, matrix.shape[0],
          start(thread), start(thread + 1), columns};
}

}  // namespace

Hook::Hook(const FindSymbol& find, const DecodingKernels& kernels)
    : kernels_(kernels), padded_(find) {
  const std::unique_ptr<void, void (*)(void*)> owner(
      call<void*>(find, "ggml_init", ggml::ArenaOptions{1 << 16, nullptr, false}),
      reinterpret_cast<void (*)(void*)>(find("ggml_free")));
  void* const arena = owner.get();
  const int64_t one = 1, width = 3;
  const auto make = [&](ggml::Type type, int64_t n) {
    return call<Tensor*>(find, "ggml_new_tensor_1d", arena, type, n);
  };
  const auto require = [](bool holds) {
    if (!holds) throw std::runtime_error("its tensors have an unknown layout");
  };
  // Only reading is done until all is seen to be in place, and the size comes first.
  require(call<size_t>(find, "ggml_tensor_overhead") == kObjectHeader + sizeof(Tensor));
  Tensor *a = make(ggml::kF32, width), *b = make(ggml::kF32, width), *c = make(ggml::kF32, width);
  Tensor *ids = make(ggml::kI32, one), *mask = make(ggml::kF16, one),
         *sinks = make(ggml::kF32, one);
  require(ids->type == ggml::kI32 && a->shape[0] == width &&
          a->stride[1] == width * sizeof(float) &&
          a->data == call<char*>(find, "ggml_get_data", a) &&
          a->name == call<char*>(find, "ggml_get_name", a));

  Tensor* node = call<Tensor*>(find, "ggml_mul_mat", arena, a, b);
  call<bool>(find, "ggml_prec_set_acc", node, ggml::kF32Sums);
  require(node->inputs[0] == a && node->inputs[1] == b && has_only(*node, 1, 2) &&
          node->op_params[0] == ggml::kF32Sums &&
          call<const char*>(find, "ggml_op_name", node->op) == std::string_view("MUL_MAT"));
  product_op_ = node->op;
  experts_op_ = call<Tensor*>(find, "ggml_mul_mat_id", arena, a, b, ids)->op;

  node = call<Tensor*>(find, "ggml_flash_attn_ext", arena, a, b, c, mask, 2.0f, 3.0f, 4.0f);
  call<void>(find, "ggml_flash_attn_ext_add_sinks", node, sinks);
  call<bool>(find, "ggml_prec_set_acc", node, ggml::kF32Sums);
  const ggml::AttentionOptions options = attention_options(node->op_params);
  require(std::ranges::equal(std::span(node->inputs, 5), std::vector{a, b, c, mask, sinks}) &&
          options.scale == 2 && options.max_bias == 3 && options.softcap == 4 &&
          options.precision == ggml::kF32Sums && has_only(*node, kAttentionParams, 5));
  attention_op_ = node->op;

  const auto custom = [&](ggml::CustomOp function) {
    const int every_thread = -1;
    const Tensor made =
        *call<Tensor*>(find, "ggml_custom_4d", arena, ggml::kF32, one, one, one, one, &a, 0,
                       function, every_thread, static_cast<void*>(this));
    require(has_only(made, kFormerParams, 0));
    return made;
  };
  our_product_ = custom(product);
  our_experts_ = custom(experts);
  our_attention_ = custom(attention);
}

bool Hook::takes_product(const Tensor& node) const {
  const Tensor &matrix = *node.inputs[0], &input = *node.inputs[1];
  return has_only(node, 1, node.op == experts_op_ ? 3 : 2) &&
         is_known_precision(node.op_params[0]) && input.type == ggml::kF32 &&
         node.type == ggml::kF32 && padded_.can_take(matrix);
}

bool Hook::takes_attention(const Tensor& node) const {
  const Tensor &queries = *node.inputs[0], &keys = *node.inputs[1], &values = *node.inputs[2];
  const Tensor* mask = node.inputs[3];
  return kernels_.attend && has_only(node, kAttentionParams, 5) &&
         is_known_precision(attention_options(node.op_params).precision) &&
         queries.type == ggml::kF32 && keys.type == ggml::kF16 && values.type == ggml::kF16 &&
         mask && mask->type == ggml::kF16 && mask->shape[2] == 1 &&
         keys.shape[1] % kBlockCells == 0 && keys.shape[2] == values.shape[2] &&
         keys.shape[3] == queries.shape[3] && values.shape[3] == queries.shape[3];
}

bool Hook::visit(Tensor* node, bool before, void* self) {
  Hook& hook = *static_cast<Hook*>(self);
  if (!before) return true;
  if (node->op == hook.product_op_ && hook.takes_product(*node)) {
    become(*node, hook.our_product_);
  } else if (node->op == hook.experts_op_ && hook.takes_product(*node)) {
    become(*node, hook.our_experts_);
  } else if (node->op == hook.attention_op_ && hook.takes_attention(*node)) {
    become(*node, hook.our_attention_);
  } else if (node->op == hook.attention_op_) {
    hook.declined_attention = true;
  }
  return false;  // no need to stop after this node
}

void Hook::multiply(const Tensor& matrix, const Product& product, bool singly) const {
  if (product.first_row == product.end_row) return;
  const bool fits = kernels_.product_for && !matrix.repacked && product.n_rows >= kRowStep;
  if (ProductKernel* kernel = fits ? kernels_.product_for(matrix.type) : nullptr) {
    kernel(product);
  } else {
    padded_.multiply(matrix, product, singly);
  }
}

// Weights are one matrix, which threads share by rows. Where there is a matrix for each head or
// sequence, threads take whole ones.
void Hook::product(Tensor* node, int thread, int n_threads, void* self) {
  const Tensor &matrix = *node->inputs[0], &input = *node->inputs[1];
  const int64_t heads = matrix.shape[2], group = input.shape[2] / heads;
  const int64_t repeats = input.shape[3] / matrix.shape[3], n_matrices = heads * matrix.shape[3];
  const bool by_rows = n_matrices < 2 * n_threads;
  const int64_t first = by_rows ? 0 : n_matrices * thread / n_threads;
  const int64_t end = by_rows ? n_matrices : n_matrices * (thread + 1) / n_threads;
  std::vector<Column> columns;
  for (int64_t m = first; m < end; ++m) {
    const int64_t head = m % heads, sequence = m / heads;
    columns.clear();
    for (int64_t i3 = sequence * repeats; i3 < (sequence + 1) * repeats; ++i3) {
      for (int64_t i2 = head * group; i2 < (head + 1) * group; ++i2) {
        for (int64_t i1 = 0; i1 < input.shape[1]; ++i1) {
          columns.push_back({input.row<float>(i1, i2, i3), node->row<float>(i1, i2, i3)});
        }
      }
    }
    const Product share = rows_for(matrix, matrix.row<char>(0, head, sequence), columns,
                                   by_rows ? thread : 0, by_rows ? n_threads : 1);
    static_cast<const Hook*>(self)->multiply(matrix, share, false);
  }
}

// A mixture of experts: each expert's matrix meets the tokens that chose it, which are few.
void Hook::experts(Tensor* node, int thread, int n_threads, void* self) {
  const Tensor &experts = *node->inputs[0], &input = *node->inputs[1], &chosen = *node->inputs[2];
  std::vector<Column> columns;
  for (int64_t expert = kNoExpert; expert < experts.shape[2]; ++expert) {
    columns.clear();
    for (int64_t token = 0; token < chosen.shape[1]; ++token) {
      for (int64_t slot = 0; slot < chosen.shape[0]; ++slot) {
        if (chosen.row<int32_t>(token)[slot] != expert) continue;
        columns.push_back(
            {input.row<float>(slot % input.shape[1], token), node->row<float>(slot, token)});
      }
    }
    if (expert == kNoExpert && thread == 0) {
      for (const Column& column : columns) std::fill_n(column.out, experts.shape[1], 0.0f);
    }
    if (expert == kNoExpert || columns.empty()) continue;
    const Product share =
        rows_for(experts, experts.row<char>(0, expert), columns, thread, n_threads);
    static_cast<const Hook*>(self)->multiply(experts, share, true);
  }
}

// The work is a list of the cached heads of each run of tokens, and each thread takes a stretch of
// it.
void Hook::attention(Tensor* node, int thread, int n_threads, void* self) {
  Tensor* const* inputs = node->inputs;
  const int64_t n_tokens = inputs[0]->shape[1], heads = inputs[1]->shape[2];
  const int64_t runs = (n_tokens + kTokensAtOnce - 1) / kTokensAtOnce;
  const int64_t n_jobs = inputs[0]->shape[3] * runs * heads,
                end = n_jobs * (thread + 1) / n_threads;
  for (int64_t job = n_jobs * thread / n_threads, n; job < end; job += n) {
    const int64_t head = job % heads, token = job / heads % runs * kTokensAtOnce;
    n = std::min(heads - head, end - job);
    static_cast<const Hook*>(self)->kernels_.attend(
        {.queries = inputs[0],
         .keys = inputs[1],
         .values = inputs[2],
         .mask = inputs[3],
         .out = node,
         .sinks = inputs[4] ? inputs[4]->row<float>(0) : nullptr,
         .options = attention_options(node->op_params + kFormerParams),
         .sequence = job / heads / runs,
         .first_token = token,
         .end_token = std::min(n_tokens, token + kTokensAtOnce),
         .first_head = head,
         .end_head = head + n});
  }
}

}  // namespace lexcount
