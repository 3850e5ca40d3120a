// The tokens of a vocabulary, by their characters.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "bpe/vocabulary.hpp"
#include "support/strings.hpp"
#include "unicode/character_table.hpp"

namespace lexcount {

// A double array: the child of a node for some character lies at the node's base plus the
// character's code, and names its parent. A step therefore reads one node.
class Trie {
 public:
  static constexpr uint32_t kRoot = 0, kNoNode = ~0u;
  struct Node {
    uint32_t parent = kNoNode, base = 0, id = kNoToken;
    uint32_t child_bits = 0;  // for each child, the bit of its code modulo 32

    // This spares most of the steps that would find nothing.
    bool may_have_child(uint32_t code) const { return (child_bits >> code % 32 & 1) & (code != 0); }
  };

  // A search for the tokens at `start` in some text has come to `node`, and goes on if `slot` holds
  // a child of it.
  struct Walk {
    uint32_t start, node, slot;
  };

  // Token i has id i, unless it is empty. Throws BadInput if one is not UTF-8 or comes twice.
  static std::vector<uint8_t> compile(const Strings& tokens);

  // Throws BadInput if the image is damaged.
  explicit Trie(ByteView image);

  // Zero, which no node has a child for, unless some token has the character.
  uint32_t code_of(char32_t c) const { return codes_[c]; }
  // Where a child must lie, if there is one.
  uint32_t slot_for(uint32_t base, uint32_t code) const { return std::min(base + code, last_); }
  const Node& operator[](uint32_t slot) const { return nodes_[slot]; }
  uint32_t child(uint32_t node, char32_t c) const {
    const uint32_t slot = slot_for(nodes_[node].base, code_of(c));
    return nodes_[slot].parent == node ? slot : kNoNode;
  }

  uint32_t code_limit() const { return code_limit_; }
  uint32_t id_limit() const { return id_limit_; }

 private:
  CharacterTable<uint32_t> codes_;
  Buffer<Node> nodes_;
  uint32_t last_ = 0;  // this slot is free
  uint32_t code_limit_ = 0, id_limit_ = 0;
};

}  // namespace lexcount
