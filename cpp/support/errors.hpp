// Failures that the input causes.
#pragma once

#include <cstddef>
#include <stdexcept>

namespace lexcount {

// The message is shown to the user.
struct BadInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct InvalidUtf8 : BadInput {
  explicit InvalidUtf8(size_t offset = 0) : BadInput("invalid UTF-8"), offset(offset) {}
  size_t offset;
};

}  // namespace lexcount
