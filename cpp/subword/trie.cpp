#include "subword/trie.hpp"

#include <numeric>
#include <string>

#include "subword/splitter.hpp"

namespace lexcount {
namespace {

constexpr size_t kMostCharacters = size_t{1} << 25;

struct Branch {
  uint32_t parent, code, id = kNoToken;
  uint32_t first_child = 0, children = 0, base = 0, child_bits = 0;
};

// Replaces characters by codes from 1. The commonest get the lowest, so that siblings lie close.
std::vector<uint32_t> recode(std::vector<std::u32string>& tokens) {
  CharacterTable<uint32_t> table;
  std::vector<uint32_t> alphabet;
  for (const std::u32string& token : tokens) {
    for (const char32_t c : token) {
      if (table.at(c)++ == 0) alphabet.push_back(c);
    }
  }
  std::ranges::stable_sort(alphabet, std::greater(), [&](char32_t c) { return table[c]; });
  for (uint32_t i = 0; i < alphabet.size(); ++i) table.at(alphabet[i]) = i + 1;
  for (std::u32string& token : tokens) {
    for (char32_t& c : token) c = table[c];
  }
  return alphabet;
}

// Breadth first, so that a branch's children are consecutive, in the order of their codes.
std::vector<Branch> branches_of(const std::vector<std::u32string>& tokens) {
  std::vector<uint32_t> longer;
  for (uint32_t id = 0; id < tokens.size(); ++id) {
    if (!tokens[id].empty()) longer.push_back(id);
  }
  std::ranges::sort(longer, [&](uint32_t a, uint32_t b) { return tokens[a] < tokens[b]; });
  std::vector<Branch> branches = {{Trie::kNoNode, 0}};
  std::vector<uint32_t> reached(tokens.size());
  for (size_t depth = 0; !longer.empty(); ++depth) {
    for (const uint32_t id : longer) {
      const uint32_t parent = reached[id], code = tokens[id][depth];
      if (branches.back().parent != parent || branches.back().code != code) {
        if (branches[parent].children++ == 0) {
          branches[parent].first_child = static_cast<uint32_t>(branches.size());
        }
        branches[parent].child_bits |= 1u << code % 32;
        branches.push_back({parent, code});
      }
      reached[id] = static_cast<uint32_t>(branches.size() - 1);
      if (tokens[id].size() > depth + 1) continue;
      if (std::exchange(branches.back().id, id) != kNoToken) throw BadInput("a token comes twice");
    }
    std::erase_if(longer, [&](uint32_t id) { return tokens[id].size() == depth + 1; });
  }
  return branches;
}

// The largest families go first and the smallest fill the gaps, each at the first place where all
// its members are free. Returns the number of slots.
uint32_t place(std::vector<Branch>& branches) {
  std::vector<Branch*> parents;
  for (Branch& branch : branches) {
    if (branch.children) parents.push_back(&branch);
  }
  std::ranges::stable_sort(parents, std::greater(), &Branch::children);
  std::vector<uint64_t> taken = {1};  // a bit for each slot
  const auto taken_from = [&](size_t slot) {
    if (slot >> 26) throw BadInput("the vocabulary's tokens cannot be indexed");
    if (slot / 64 + 2 > taken.size()) taken.resize(slot / 64 + 2);
    return taken[slot / 64] >> slot % 64 | taken[slot / 64 + 1] << 1 << (63 - slot % 64);
  };
  size_t slots = 1, first = 0, size = 0;
  for (Branch* parent : parents) {
    const std::span family(&branches[parent->first_child], parent->children);
    if (std::exchange(size, std::bit_width(family.size())) != std::bit_width(family.size())) {
      first = 0;
    }
    for (uint64_t blocked;; first += 64) {
      blocked = 0;
      for (size_t i = 0; i < family.size() && ~blocked; ++i) {
        blocked |= taken_from(first + family[i].code - family[0].code);
      }
      if (~blocked == 0) continue;
      first += static_cast<size_t>(std::countr_one(blocked));
      break;
    }
    parent->base = static_cast<uint32_t>(first - family[0].code);  // which may wrap around
    for (const Branch& child : family) {
      const uint32_t slot = parent->base + child.code;
      taken[slot / 64] |= uint64_t{1} << slot % 64;
      slots = std::max<size_t>(slots, slot + 1);
    }
  }
  return static_cast<uint32_t>(slots);
}

void require(bool condition) {
  if (!condition) throw BadInput("the compiled vocabulary is damaged");
}

}  // namespace

// The image is the size of the alphabet, the alphabet, and the nodes.
std::vector<uint8_t> Trie::compile(const Strings& tokens) {
  tokens.check();
  if (tokens.data.size() > kMostCharacters) throw BadInput("the vocabulary is over 32 MiB long");
  std::vector<std::u32string> coded(tokens.size());
  for (size_t id = 0; id < tokens.size(); ++id) {
    for (const uint8_t *p = tokens[id].data(), *end = p + tokens[id].size(); p < end;) {
      coded[id] += checked_char(p, end);
    }
  }
  std::vector<uint32_t> words = recode(coded);
  words.insert(words.begin(), static_cast<uint32_t>(words.size()));
  std::vector<Branch> branches = branches_of(coded);
  std::vector<Node> nodes(place(branches) + 1);
  const auto slot_of = [&](const Branch& branch) {
    return branch.parent == kNoNode ? kRoot : branches[branch.parent].base + branch.code;
  };
  for (const Branch& branch : branches) {
    const uint32_t parent = branch.parent == kNoNode ? kNoNode : slot_of(branches[branch.parent]);
    nodes[slot_of(branch)] = {parent, branch.base, branch.id, branch.child_bits};
  }
  std::vector<uint8_t> image(4 * words.size() + sizeof(Node) * nodes.size());
  std::memcpy(image.data(), words.data(), 4 * words.size());
  std::memcpy(&image[4 * words.size()], nodes.data(), sizeof(Node) * nodes.size());
  return image;
}

Trie::Trie(ByteView image) {
  require(image.size() >= 4);
  const size_t letters = load<uint32_t>(image.data()), start = 4 * (letters + 1);
  require(start < image.size() && (image.size() - start) % sizeof(Node) == 0);
  for (uint32_t code = 1; code <= letters; ++code) {
    const auto c = load<uint32_t>(&image[size_t{4} * code]);
    require(c <= kLastCharacter);
    codes_.at(c) = code;
  }
  code_limit_ = static_cast<uint32_t>(letters + 1);
  nodes_.resize((image.size() - start) / sizeof(Node));
  std::memcpy(static_cast<void*>(nodes_.data()), &image[start], nodes_.bytes());
  last_ = static_cast<uint32_t>(nodes_.size() - 1);
  require(nodes_[last_].parent == kNoNode && nodes_[kRoot].parent == kNoNode);
  for (uint32_t slot = 0; slot <= last_; ++slot) {
    const Node& node = nodes_[slot];
    // A walk relies on code zero to stop it at the end of a word.
    require(node.parent == kNoNode || (node.parent < last_ && nodes_[node.parent].base != slot));
    require(node.id == kNoToken || node.id < kNoSymbol);
    id_limit_ = std::max(id_limit_, node.id + 1);
  }
}

}  // namespace lexcount
