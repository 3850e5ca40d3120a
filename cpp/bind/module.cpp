#include <pybind11/pybind11.h>

namespace lexcount {}  // namespace lexcount

PYBIND11_MODULE(_core, module) { module.doc() = "The compiled loops of lexcount."; }
