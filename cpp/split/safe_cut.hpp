// Places where text may be divided between buffers, threads or machines.
#pragma once

#include <cstddef>
#include <optional>

#include "split/literals.hpp"
#include "split/rule.hpp"
#include "support/bits.hpp"

namespace lexcount {

// The first offset at or after `from` whose two sides tokenise alone as they do together. Only the
// neighbouring characters decide, and never in favour of dividing a CRLF. The text may be invalid.
std::optional<size_t> find_safe_cut(const SplitRule& rule, const Literals& literals, ByteView text,
                                    size_t from);

}  // namespace lexcount
