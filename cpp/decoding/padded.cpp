#include "decoding/padded.hpp"

#include <algorithm>
#include <string_view>

namespace lexcount {
namespace {

// ggml multiplies repacked weights by four columns at a time, and by any that are left one at a
// time. It tiles other weights with large blocks from eight columns on. Past 32 columns it may cut
// them into odd numbers, which changes the kernel on Arm.
constexpr int64_t kColumnStep = 4, kLeastTiled = 8, kLargeBlock = 256;
constexpr size_t kMostColumns = 32;
constexpr int64_t kMostRows = 8192;  // bounds the memory for outputs

}  // namespace

PaddedProducts::PaddedProducts(const FindSymbol& find) {
  const auto bind = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(find(name));
  };
  bind(begin_, "ggml_init");
  bind(end_, "ggml_free");
  bind(new_matrix_, "ggml_new_tensor_2d");
  bind(new_product_, "ggml_mul_mat");
  bind(new_graph_, "ggml_new_graph_custom");
  bind(add_to_graph_, "ggml_build_forward_expand");
  bind(plan_, "ggml_graph_plan");
  bind(compute_, "ggml_graph_compute");
  bind(block_size_, "ggml_blck_size");
  bind(buffer_name_, "ggml_backend_buffer_name");
}

bool PaddedProducts::can_take(const ggml::Tensor& matrix) const {
  // That layout interleaves up to sixteen rows. Those of AMX and KleidiAI are not known to us.
  return !matrix.repacked || buffer_name_(matrix.buffer) == std::string_view("CPU_REPACK");
}

void PaddedProducts::multiply(const ggml::Tensor& matrix, const Product& product,
                              bool singly) const {
  const bool tiled = !matrix.repacked && block_size_(matrix.type) == kLargeBlock;
  const int64_t least = tiled ? kLeastTiled : kColumnStep;
  const size_t n_columns = product.columns.size(), step = singly ? 1 : kMostColumns;
  // An odd number of rows changes the kernel too, so the last few always go by themselves.
  const int64_t last_few = product.n_rows / kRowStep * kRowStep;
  Product part = product;
  for (; part.first_row < product.end_row; part.first_row = part.end_row) {
    part.end_row = std::min(product.end_row, part.first_row + kMostRows);
    if (part.first_row < last_few) part.end_row = std::min(part.end_row, last_few);
    for (size_t c = 0; c < n_columns; c += step) {
      part.columns = product.columns.subspan(c, std::min(step, n_columns - c));
      const int64_t n = (std::ssize(part.columns) + kColumnStep - 1) / kColumnStep * kColumnStep;
      multiply_part(matrix, part, singly ? 1 : std::max(n, least));
    }
  }
}

void PaddedProducts::multiply_part(const ggml::Tensor& matrix, const Product& part,
                                   int64_t n_padded) const {
  alignas(64) char memory[4096];
  void* const arena = begin_({sizeof memory, memory, true});
  const int64_t n_rows = part.end_row - part.first_row;
  ggml::Tensor* const weights = new_matrix_(arena, matrix.type, part.width, n_rows);
  weights->data = const_cast<char*>(part.matrix) + part.first_row * part.row_stride;
  weights->stride[1] = part.row_stride;
  weights->stride[2] = weights->stride[3] = n_rows * part.row_stride;
  weights->buffer = matrix.buffer, weights->repacked = matrix.repacked;
  ggml::Tensor* const inputs = new_matrix_(arena, ggml::kF32, part.width, n_padded);
  ggml::Tensor* const outputs = new_product_(arena, weights, inputs);
  void* const graph = new_graph_(arena, 4, false);
  add_to_graph_(graph, outputs);
  ggml::Plan plan = plan_(graph, 1, nullptr);

  const auto in_lines = [](size_t bytes) { return (bytes + 63) / 64 * 64; };
  const size_t input_bytes = in_lines(inputs->stride[2]),
               output_bytes = in_lines(outputs->stride[2]);
  inputs->data = scratch(input_bytes + output_bytes + plan.work_bytes);
  outputs->data = inputs->data + input_bytes;
  plan.work = outputs->data + output_bytes;
  for (int64_t c = 0; c < n_padded; ++c) {
    std::copy_n(part.columns[c % part.columns.size()].in, part.width, inputs->row<float>(c));
  }
  compute_(graph, &plan);
  for (size_t c = 0; c < part.columns.size(); ++c) {
    std::copy_n(outputs->row<float>(c), n_rows, part.columns[c].out + part.first_row);
  }
  end_(arena);
}

}  // namespace lexcount
