#include "bpe/vocabulary.hpp"

#include <algorithm>

#include "support/errors.hpp"

namespace lexcount {
namespace {

void require(bool condition) {
  if (!condition) throw BadInput("the compiled vocabulary is damaged");
}

}  // namespace

Vocabulary::Vocabulary(ByteView image) {
  require(image.size() >= sizeof(VocabularyHeader));
  image_.append(image.data(), image.size());
  header_ = reinterpret_cast<const VocabularyHeader*>(image_.data());
  const uint64_t slots = header_->slots, symbols = header_->symbols,
                 buckets = uint64_t{1} << header_->bucket_bits % 32;
  require(header_->magic == VocabularyHeader::kMagic && slots > 0 &&
          header_->bucket_bits - 1 < 31 && header_->whole_bytes < image.size() && symbols >= 256 &&
          symbols < kNoSymbol &&
          image.size() ==
              sizeof *header_ + 8 * slots + 4 * symbols + 2 * buckets + header_->whole_bytes);
  const auto* pairs = reinterpret_cast<const uint64_t*>(header_ + 1);
  ids_ = reinterpret_cast<const uint32_t*>(pairs + slots);
  pairs_ = {pairs,
            reinterpret_cast<const uint16_t*>(ids_ + symbols),
            header_->byte_pairs,
            header_->slots,
            header_->bucket_bits,
            header_->salt};

  const auto is_symbol = [&](uint64_t symbol) {
    return symbol == kNoSymbol || (symbol >= 256 && symbol < symbols);
  };
  require(std::all_of(std::begin(header_->byte_pairs), std::end(header_->byte_pairs), is_symbol));
  require(std::all_of(pairs, pairs + slots, [&](uint64_t slot) {
    // No pair may take in the kNoSymbol that stands at either end of a word.
    return slot >> 63 || (is_symbol(slot & kNoSymbol) && slot >> 2 * kSymbolBits < symbols &&
                          (slot >> kSymbolBits & kNoSymbol) < symbols);
  }));
  for (uint32_t symbol = 0; symbol < symbols; ++symbol) {
    const bool lacking = symbol < 256 && ids_[symbol] == kNoToken;
    require(lacking || ids_[symbol] < kNoSymbol);
    lacks_bytes_ |= lacking;
    id_limit_ = std::max(id_limit_, ids_[symbol] + 1);
  }
  read_whole_tokens({image_.end() - header_->whole_bytes, header_->whole_bytes});
}

void Vocabulary::read_whole_tokens(ByteView bytes) {
  while (!bytes.empty()) {
    require(bytes.size() >= 8);
    const auto id = load<uint32_t>(&bytes[0]), size = load<uint32_t>(&bytes[4]);
    require(id < kNoSymbol && size <= bytes.size() - 8);
    whole_tokens_.emplace(as_string(bytes.subspan(8, size)), id);
    id_limit_ = std::max(id_limit_, id + 1);
    bytes = bytes.subspan(size_t{8} + size);
  }
}

std::optional<uint32_t> Vocabulary::whole_token(ByteView pretoken) const {
  const auto found = whole_tokens_.find(as_string(pretoken));
  return found == whole_tokens_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace lexcount
