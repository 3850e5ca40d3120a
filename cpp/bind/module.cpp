#include <pybind11/pybind11.h>

namespace lexcount {
void bind_corpus(pybind11::module_& module);
void bind_compare(pybind11::module_& module);
void bind_counting(pybind11::module_& module);
void bind_tokenizers(pybind11::module_& module);
void bind_subwords(pybind11::module_& module);
void bind_generation(pybind11::module_& module);
void bind_ngrams(pybind11::module_& module);
void bind_rows(pybind11::module_& module);
void bind_samples(pybind11::module_& module);
void bind_order(pybind11::module_& module);
void bind_markup(pybind11::module_& module);
void bind_scores(pybind11::module_& module);
void bind_sources(pybind11::module_& module);
void bind_stats(pybind11::module_& module);
void bind_strings(pybind11::module_& module);
}  // namespace lexcount

PYBIND11_MODULE(_core, module) {
  module.doc() = "The compiled loops of lexcount.";
  lexcount::bind_tokenizers(module);
  lexcount::bind_subwords(module);
  lexcount::bind_counting(module);
  lexcount::bind_corpus(module);
  lexcount::bind_compare(module);
  lexcount::bind_generation(module);
  lexcount::bind_ngrams(module);
  lexcount::bind_rows(module);
  lexcount::bind_samples(module);
  lexcount::bind_order(module);
  lexcount::bind_markup(module);
  lexcount::bind_scores(module);
  lexcount::bind_sources(module);
  lexcount::bind_stats(module);
  lexcount::bind_strings(module);
}
