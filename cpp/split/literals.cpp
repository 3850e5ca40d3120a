#include "split/literals.hpp"

#include <algorithm>
#include <cstring>

#include "support/errors.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

Literals::Literals(std::vector<Literal> literals) {
  std::stable_sort(literals.begin(), literals.end(), [](const Literal& a, const Literal& b) {
    return a.text.size() > b.text.size();
  });
  for (Literal& literal : literals) {
    const ByteView text(reinterpret_cast<const uint8_t*>(literal.text.data()), literal.text.size());
    if (text.empty() || valid_prefix(text) != text.size() || literal.id >= 1u << 24) {
      throw BadInput("an added token is empty, is not UTF-8 or has an id past 16 million");
    }
    for (size_t i = 1; i < text.size(); ++i) neighbours_.set(text[i - 1] << 8 | text[i]);
    id_limit_ = std::max(id_limit_, literal.id + 1);
    const uint8_t first = text[0];
    if (by_first_byte_[first].empty()) first_bytes_.push_back(first);
    by_first_byte_[first].push_back(std::move(literal));
  }
}

const Literal* Literals::longest_at_start_of(ByteView text) const {
  const std::vector<Literal>& candidates = by_first_byte_[text[0]];
  if (candidates.back().text.size() > 1 && (text.size() < 2 || !joins(text[0], text[1])))
    return nullptr;
  for (const Literal& literal : candidates) {
    if (literal.text.size() <= text.size() &&
        std::memcmp(literal.text.data(), text.data(), literal.text.size()) == 0) {
      return &literal;
    }
  }
  return nullptr;
}

void Literals::find_all(ByteView text, uint32_t base, std::vector<uint32_t>& bounds) const {
  for (size_t i = 0; i < text.size();) {
    // Most tokenizers open all their added tokens with "<".
    if (first_bytes_.size() == 1) {
      const void* next = std::memchr(&text[i], first_bytes_[0], text.size() - i);
      if (!next) return;
      i = static_cast<size_t>(static_cast<const uint8_t*>(next) - text.data());
    }
    const Literal* literal = at_start_of(text.subspan(i));
    if (literal) bounds.push_back(base + static_cast<uint32_t>(i));
    i += literal ? literal->text.size() : 1;
    if (literal) bounds.push_back(base + static_cast<uint32_t>(i));
  }
}

}  // namespace lexcount
