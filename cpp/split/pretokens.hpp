// The exact pre-tokenizer of the byte-level BPE families: one matcher, with a SplitRule.
#pragma once

#include <cstdint>

#include "split/rule.hpp"

namespace lexcount {

// Where the pre-token that starts at `start` ends. The text is valid UTF-8 and not empty.
const uint8_t* pretoken_end(const SplitRule& rule, const uint8_t* start, const uint8_t* end);

}  // namespace lexcount
