#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "decoding/hook.hpp"
#include "sampling/sampler.hpp"

namespace py = pybind11;

namespace lexcount {
namespace {

using Logits = py::array_t<float, py::array::c_style | py::array::forcecast>;

std::vector<int32_t> draw_rows(const std::vector<Sampler*>& samplers, Logits logits,
                               size_t threads) {
  if (logits.ndim() != 2 || logits.shape(0) != std::ssize(samplers)) {
    throw py::value_error("logits must have one row for each sampler");
  }
  const size_t width = logits.shape(1);
  float* rows = logits.mutable_data();
  py::gil_scoped_release unlocked;
  return draw_each(samplers, rows, width, threads);
}

}  // namespace

void bind_generation(py::module_& module) {
  py::class_<LlamaSampler>(module, "LlamaSampler")
      .def(py::init<>())
      .def(py::init([](uintptr_t accept, uintptr_t apply, uintptr_t free, uintptr_t handle) {
        using Functions = LlamaSampler::Functions;
        const Functions functions{reinterpret_cast<decltype(Functions::accept)>(accept),
                                  reinterpret_cast<decltype(Functions::apply)>(apply),
                                  reinterpret_cast<decltype(Functions::free)>(free)};
        return LlamaSampler(functions, reinterpret_cast<void*>(handle));
      }));
  py::class_<LlamaFilters>(module, "LlamaFilters")
      .def(py::init<>())
      .def(py::init<LlamaSampler, LlamaSampler, LlamaSampler, LlamaSampler, LlamaSampler>());
  py::class_<Sampler>(module, "Sampler")
      .def(py::init([](double temperature, size_t top_k, float top_p, float min_p, double xtc,
                       size_t window, LlamaSampler penalties, LlamaFilters filters, uint64_t seed,
                       std::vector<int32_t> banned, std::vector<int32_t> prompt) {
        return Sampler({temperature, top_k, top_p, min_p, xtc, window, penalties, filters}, seed,
                       std::move(banned), std::move(prompt));
      }))
      .def("candidates",
           [](const Sampler& self, Logits logits) {
             return self.candidates({logits.mutable_data(), static_cast<size_t>(logits.size())});
           })
      .def("resume",
           [](Sampler& self, const std::vector<int32_t>& drawn, std::array<double, 4> sums) {
             self.resume(drawn, {sums[0], sums[1], sums[2], sums[3]});
           })
      .def("drawn",
           [](const Sampler& self) {
             return std::vector<int32_t>(self.drawn().begin(), self.drawn().end());
           })
      .def("information", [](const Sampler& self) {
        const Information& sums = self.information();
        return py::make_tuple(sums.entropy, sums.surprisal, sums.model_entropy,
                              sums.model_surprisal);
      });
  module.def("draw_each", draw_rows, py::arg("samplers"), py::arg("logits"),
             py::arg("threads") = 1);

  py::class_<DecodingKernels>(module, "DecodingKernels")
      .def_readonly("name", &DecodingKernels::name)
      .def_property_readonly("multiplies", [](const DecodingKernels& k) { return !!k.product_for; })
      .def_property_readonly("attends", [](const DecodingKernels& k) { return !!k.attend; });
  module.def("decoding_kernels", decoding_kernels, py::return_value_policy::reference);

  py::class_<Hook>(module, "Hook")
      .def(py::init([](const py::function& find, const DecodingKernels& kernels) {
        const auto address = [&](const char* name) { return find(name).cast<uintptr_t>(); };
        return std::make_unique<Hook>(address, kernels);
      }))
      .def_readonly("declined_attention", &Hook::declined_attention)
      .def("callback", [](Hook& self) {
        return py::make_tuple(reinterpret_cast<uintptr_t>(&Hook::visit),
                              reinterpret_cast<uintptr_t>(&self));
      });
}

}  // namespace lexcount
