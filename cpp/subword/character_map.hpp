// SentencePiece's table of replacements, which its files call `precompiled_charsmap`.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/bits.hpp"

namespace lexcount {

// The table is the size of a double-array trie in the format of darts-clone, that trie, and the
// replacements, each of which ends in a zero.
class CharacterMap {
 public:
  // The first `size` bytes of some text, or none, become `replacement`.
  struct Rule {
    size_t size = 0;
    ByteView replacement;
  };

  // An empty table has no rules. Throws BadInput if it is damaged.
  explicit CharacterMap(ByteView table);
  bool empty() const { return units_.empty(); }

  // Among the rules that the text opens with.
  Rule shortest_rule(ByteView text) const { return find(text, true); }
  Rule longest_rule(ByteView text) const { return find(text, false); }

  // Calls `visit(text, replacement)` for the rules of up to so many characters. Throws BadInput if
  // there are millions.
  using Visit = std::function<void(std::u32string_view, ByteView)>;
  void for_each_rule(size_t most_characters, const Visit& visit) const;

  // Whether the text of some rule opens with this.
  bool has_rule_from(char32_t c) const;

 private:
  // A place in the trie, and whether a rule ends there.
  struct Node {
    uint32_t place;
    bool ends_rule;
  };

  Node root() const { return {offset_in(units_[0]), false}; }
  static uint32_t offset_in(uint32_t unit) { return unit >> 10 << (unit >> 6 & 8); }

  bool step(Node& node, uint8_t byte) const {
    const uint32_t place = node.place ^ byte;
    if (place >= units_.size() || (units_[place] & 0x800000FF) != byte || byte == 0) return false;
    node = {place ^ offset_in(units_[place]), (units_[place] & 0x100) != 0};
    return true;
  }

  Rule find(ByteView text, bool shortest) const {
    if (empty()) return {};
    Rule found;
    Node node = root();
    for (size_t i = 0; i < text.size() && step(node, text[i]); ++i) {
      if (!node.ends_rule) continue;
      found = {i + 1, replacement_at(node)};
      if (shortest) break;
    }
    return found;
  }

  ByteView replacement_at(Node node) const;

  std::vector<uint32_t> units_;
  std::string replacements_;
};

}  // namespace lexcount
