// How llama.cpp classes characters.
#pragma once

#include "unicode/characters.hpp"

namespace lexcount {

// Like `character_properties`, but by Unicode 15.1, and with no case outside ASCII.
const uint8_t* llama_cpp_properties();

}  // namespace lexcount
