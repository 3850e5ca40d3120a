#include "split/llama_cpp_kinds.hpp"

#include <algorithm>
#include <iterator>
#include <utility>
#include <vector>

namespace lexcount {
namespace {

// Every letter, mark and number that came with Unicode 16 lies in these, and none that is older.
constexpr std::pair<char32_t, char32_t> kNewIn16[] = {
    {0x897, 0x897},     {0x1C89, 0x1C8A},   {0xA7CB, 0xA7CD},   {0xA7DA, 0xA7DC},
    {0x105C0, 0x105F3}, {0x10D40, 0x10D85}, {0x10EC2, 0x10EFC}, {0x11380, 0x113E2},
    {0x116D0, 0x116E3}, {0x11BC0, 0x11BF9}, {0x11F5A, 0x11F5A}, {0x13460, 0x143FA},
    {0x16100, 0x16139}, {0x16D40, 0x16D79}, {0x18CFF, 0x18CFF}, {0x1CCF0, 0x1CCF9},
    {0x1E5D0, 0x1E5FA}};

}  // namespace

const uint8_t* llama_cpp_properties() {
  static const std::vector<uint8_t> properties = [] {
    std::vector<uint8_t> table(std::begin(character_properties), std::end(character_properties));
    std::for_each(table.begin() + 0x80, table.end(), [](uint8_t& value) {
      value = (value & 7) == kUpper || (value & 7) == kLower ? uint8_t{kCaseless} : value;
    });
    for (const auto& [first, last] : kNewIn16) std::fill(&table[first], &table[last + 1], kOther);
    return table;
  }();
  return properties.data();
}

}  // namespace lexcount
