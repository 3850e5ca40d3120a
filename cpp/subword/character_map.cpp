#include "subword/character_map.hpp"

#include "support/errors.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {
namespace {

constexpr size_t kMostSteps = 4'000'000, kMostReplacementBytes = 256;

void require(bool condition) {
  if (!condition) throw BadInput("its table of replacements is damaged or too large");
}

// It differs from the byte that was read if that opened an overlong form.
unsigned opening_byte(char32_t c) {
  uint8_t bytes[4];
  put_char(c, bytes);
  return bytes[0];
}

}  // namespace

CharacterMap::CharacterMap(ByteView table) {
  if (table.empty()) return;
  require(table.size() > 4);
  const size_t trie_bytes = load<uint32_t>(table.data());
  require(trie_bytes >= 4 && trie_bytes % 4 == 0 && trie_bytes < table.size() - 4);
  units_.resize(trie_bytes / 4);
  std::memcpy(units_.data(), &table[4], trie_bytes);
  const ByteView replacements = table.subspan(4 + trie_bytes);
  require(valid_prefix(replacements) == replacements.size());
  replacements_.assign(replacements.begin(), replacements.end());
}

ByteView CharacterMap::replacement_at(Node node) const {
  require(node.place < units_.size());
  const size_t start = units_[node.place] & 0x7FFFFFFF;
  require(start < replacements_.size() && !is_continuation(replacements_[start]));
  const size_t size = std::strlen(&replacements_[start]);
  require(size <= kMostReplacementBytes);
  return {reinterpret_cast<const uint8_t*>(&replacements_[start]), size};
}

bool CharacterMap::has_rule_from(char32_t c) const {
  if (empty()) return false;
  uint8_t bytes[4];
  Node node = root();
  for (const uint8_t byte : ByteView(bytes, put_char(c, bytes))) {
    if (!step(node, byte)) return false;
  }
  return true;
}

void CharacterMap::for_each_rule(size_t most_characters, const Visit& visit) const {
  std::u32string text;
  size_t steps = 0;
  // The bits of the current character so far, how many bytes it still lacks, and its first.
  const auto walk = [&](const auto& again, Node from, char32_t bits, int lacking,
                        unsigned first) -> void {
    require(++steps < kMostSteps && text.size() < 100);
    for (unsigned byte = lacking ? 0x80 : 1; byte < (lacking ? 0xC0 : 0xF5); ++byte) {
      Node node = from;
      if (!step(node, static_cast<uint8_t>(byte)) || (!lacking && is_continuation(byte))) continue;
      const unsigned lead = lacking ? first : byte;
      const int ones = std::countl_one(static_cast<uint8_t>(byte));
      const char32_t c = bits << 6 | (byte & 0x7F >> ones);
      if (const int left = lacking ? lacking - 1 : std::max(ones - 1, 0); left > 0) {
        require(!node.ends_rule);
        again(again, node, c, left, lead);
        continue;
      }
      require(c <= 0x10FFFF && opening_byte(c) == lead);
      text += c;
      if (node.ends_rule) visit(text, replacement_at(node));
      if (text.size() < most_characters) again(again, node, 0, 0, 0);
      text.pop_back();
    }
  };
  if (!empty()) walk(walk, root(), 0, 0, 0);
}

}  // namespace lexcount
