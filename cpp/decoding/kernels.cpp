#include "decoding/kernels.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace lexcount {
namespace {

using ggml::Tensor;

constexpr int kMaskInput = 2;  // where a product keeps the mask of the softmax that follows it

constexpr int kNoExpert = -1;         // a slot that chose none gets zeros
constexpr size_t kObjectHeader = 32;  // what ggml's arena puts before a tensor

template <typename Result, typename... Arguments>
Result call(const FindSymbol& find, const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(find(name))(arguments...);
}

void become(Tensor& node, const Tensor& custom) {
  node.op = custom.op;
  std::ranges::copy(custom.op_params, node.op_params);
}

bool is(const Tensor& node, const Tensor& custom) {
  return node.op == custom.op && std::ranges::equal(node.op_params, custom.op_params);
}

// Any further parameter or input would be lost when the node becomes ours.
bool has_known_parameters(const Tensor& node, size_t n_inputs) {
  const int32_t precision = node.op_params[0];
  const auto is_set = [](auto value) { return static_cast<bool>(value); };
  return (precision == ggml::kAnyPrecision || precision == ggml::kF32Sums ||
          precision == ggml::kBF16Sums || precision == ggml::kF16Sums) &&
         std::ranges::none_of(std::span(node.op_params).subspan(1), is_set) &&
         std::ranges::none_of(std::span(node.inputs).subspan(n_inputs), is_set);
}

int64_t round_up(int64_t n, int64_t step) { return (n + step - 1) / step * step; }

void keep_share_of_rows(Product& product, int thread, int n_threads) {
  const int64_t share = round_up((product.end_row + n_threads - 1) / n_threads, kTileRows);
  product.first_row = std::min(product.end_row, share * thread);
  product.end_row = std::min(product.end_row, product.first_row + share);
}

// llama.cpp pads the cache to 256 positions. Scores there are masked, and need only be finite.
void skip_masked_rows(Product& product, const float* mask) {
  int64_t end = product.end_row;
  while (end > 0 && mask[end - 1] == -INFINITY) --end;
  end = std::min(product.end_row, round_up(end, kTileRows));
  for (const Column& c : product.columns) std::fill(c.out + end, c.out + product.end_row, 0.0f);
  product.end_row = end;
}

// The attention paid to that padding is zero, and adds nothing to any sum.
void skip_trailing_zeros(Product& product) {
  const auto ends_in_zeros = [&](const Column& column) {
    const float* end = column.in + product.width;
    return std::count(end - kHalfStep, end, 0.0f) == kHalfStep;
  };
  while (product.width > kHalfStep && product.width % kHalfStep == 0 &&
         std::ranges::all_of(product.columns, ends_in_zeros)) {
    product.width -= kHalfStep;
  }
}

}  // namespace

Kernels::Kernels(const FindSymbol& find, int most_bits) : multiplier_(find, most_bits) {
  const std::unique_ptr<void, void (*)(void*)> owner(
      call<void*>(find, "ggml_init", ggml::ArenaOptions{1 << 16, nullptr, false}),
      reinterpret_cast<void (*)(void*)>(find("ggml_free")));
  void* const arena = owner.get();
  const int64_t one = 1, width = 3;
  const auto make = [&](ggml::Type type, int64_t n) {
    return call<Tensor*>(find, "ggml_new_tensor_1d", arena, type, n);
  };
  Tensor *a = make(ggml::kF32, width), *b = make(ggml::kF32, width), *ids = make(ggml::kI32, one);
  Tensor* product = call<Tensor*>(find, "ggml_mul_mat", arena, a, b);
  call<bool>(find, "ggml_prec_set_acc", product, ggml::kF32Sums);
  // These only read the tensors, and the size comes first so that they stay inside them.
  if (call<size_t>(find, "ggml_tensor_overhead") != kObjectHeader + sizeof(Tensor) ||
      ids->type != ggml::kI32 || a->shape[0] != width || a->stride[1] != width * sizeof(float) ||
      product->inputs[0] != a || product->inputs[1] != b || !has_known_parameters(*product, 2) ||
      product->op_params[0] != ggml::kF32Sums || a->data != call<char*>(find, "ggml_get_data", a) ||
      a->name != call<char*>(find, "ggml_get_name", a) ||
      call<const char*>(find, "ggml_op_name", product->op) != std::string_view("MUL_MAT")) {
    throw std::runtime_error("its tensors have an unknown layout");
  }
  product_op_ = product->op;
  experts_op_ = call<Tensor*>(find, "ggml_mul_mat_id", arena, a, b, ids)->op;
  softmax_op_ = call<Tensor*>(find, "ggml_soft_max", arena, a)->op;
  const auto custom = [&](ggml::CustomOp function) {
    const int every_thread = -1;
    return *call<Tensor*>(find, "ggml_custom_4d", arena, ggml::kF32, one, one, one, one, &a, 0,
                          function, every_thread, static_cast<void*>(this));
  };
  our_product_ = custom(multiply);
  our_experts_ = custom(multiply_experts);
}

bool Kernels::takes(const Tensor& node) const {
  const Tensor &matrix = *node.inputs[0], &input = *node.inputs[1];
  if (!has_known_parameters(node, node.op == experts_op_ ? 3 : 2) || matrix.repacked ||
      input.type != ggml::kF32 || node.type != ggml::kF32) {
    return false;
  }
  // Where ours match, ggml's own kernel for a batch of Q8_0 gives these bits too, only slower.
  if (matrix.type == ggml::kQ8_0 && multiplier_.vector_bits(matrix.type)) return true;
  return !reading_prompt && multiplier_.supports(matrix.type);
}

bool Kernels::visit(Tensor* node, bool before, void* self) {
  const Kernels& kernels = *static_cast<const Kernels*>(self);
  if (!before) return true;
  if (node->op == kernels.product_op_ && kernels.takes(*node)) {
    become(*node, kernels.our_product_);
  } else if (node->op == kernels.experts_op_ && kernels.takes(*node)) {
    become(*node, kernels.our_experts_);
  } else if (node->op == kernels.softmax_op_ && is(*node->inputs[0], kernels.our_product_)) {
    Tensor* mask = node->inputs[1];
    if (mask && mask->type == ggml::kF32 && node->shape[1] == 1 && mask->shape[2] == 1) {
      node->inputs[0]->inputs[kMaskInput] = mask;
    }
  }
  return false;  // no need to stop after this node
}

// Weights are one matrix, which threads share by rows. A cache is a matrix for each sequence and
// head, and threads take whole ones.
void Kernels::multiply(Tensor* node, int thread, int n_threads, void* self) {
  const Tensor &matrix = *node->inputs[0], &input = *node->inputs[1];
  const Tensor* mask = node->inputs[kMaskInput];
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
    Product product{matrix.row<char>(0, head, sequence),
                    matrix.stride[1],
                    0,
                    matrix.shape[1],
                    matrix.shape[0],
                    columns};
    if (by_rows) keep_share_of_rows(product, thread, n_threads);
    if (mask && repeats == 1 && (!by_rows || n_threads == 1)) {
      skip_masked_rows(product, mask->row<float>(0, 0, sequence % mask->shape[3]));
    }
    if (matrix.type == ggml::kF16) skip_trailing_zeros(product);
    static_cast<const Kernels*>(self)->multiplier_.multiply(matrix.type, product);
  }
}

// A mixture of experts: each expert's matrix meets the tokens that chose it.
void Kernels::multiply_experts(Tensor* node, int thread, int n_threads, void* self) {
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
    Product product{experts.row<char>(0, expert),
                    experts.stride[1],
                    0,
                    experts.shape[1],
                    experts.shape[0],
                    columns};
    keep_share_of_rows(product, thread, n_threads);
    static_cast<const Kernels*>(self)->multiplier_.multiply(experts.type, product);
  }
}

}  // namespace lexcount
