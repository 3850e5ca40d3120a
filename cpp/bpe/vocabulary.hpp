// A byte-level BPE vocabulary, compiled into one block of memory that can be kept in a file.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>

#include "support/bits.hpp"
#include "support/buffer.hpp"

namespace lexcount {

// Symbols 0 to 255 are the bytes. The others are numbered in the order in which they merge, so a
// pair's symbol is its rank too.
constexpr unsigned kSymbolBits = 21;
constexpr uint32_t kNoSymbol = (1u << kSymbolBits) - 1;
constexpr uint32_t kNoToken = ~0u;

// The start of the block, and how its tables are addressed. The arrays follow in the order of
// `Vocabulary`'s members.
struct VocabularyHeader {
  static constexpr uint64_t kMagic = 0x3130'4550'4258'454C;  // "LEXBPE01"
  static constexpr unsigned kPairFilterBits = 19;

  uint64_t magic;
  uint32_t slots, buckets, symbols, whole_bytes;
  uint32_t byte_pairs[1 << 16];  // the symbol of two bytes, the first in the low half
  // Neighbouring three-byte characters that some token spans: whole, and in part.
  uint8_t spanned_pairs[1 << (kPairFilterBits - 3)];
  uint8_t spanned_bytes[1 << 13];

  static uint64_t pair_key(uint32_t left, uint32_t right) {
    return uint64_t{left} << kSymbolBits | right;
  }
  static uint32_t scaled(uint64_t hash, uint32_t size) { return (hash >> 32) * size >> 32; }
  uint32_t bucket_of(uint64_t key) const { return scaled(key * kGoldenRatio, buckets); }
  uint32_t slot_of(uint64_t key, uint16_t displacement) const {
    return scaled(mix(key ^ uint64_t{displacement} << 44, 0xD6E8FEB86659FD93), slots);
  }
  // Both take the six bytes of two characters, the first in the lowest byte.
  static uint32_t pair_bit(uint64_t six) { return six * kGoldenRatio >> (64 - kPairFilterBits); }
  static uint32_t bytes_bit(uint64_t six) {
    return (six >> 16 & 0x3F) << 10 | (six >> 24 & 0xF) << 6 | (six >> 32 & 0x3F);
  }
};

class Vocabulary {
 public:
  // Takes the result of compile_vocabulary. Throws BadInput if it is damaged.
  explicit Vocabulary(ByteView image);

  uint32_t merged_bytes(const uint8_t* two) const {
    return header_->byte_pairs[load<uint16_t>(two)];
  }

  // The hash is perfect, so there is one probe and no branch.
  uint32_t merged(uint32_t left, uint32_t right) const {
    const uint64_t key = VocabularyHeader::pair_key(left, right);
    const uint64_t slot = slots_[header_->slot_of(key, displacements_[header_->bucket_of(key)])];
    const uint64_t symbol = slot ^ key << kSymbolBits;
    return static_cast<uint32_t>(std::min<uint64_t>(symbol, kNoSymbol));
  }

  // False if no merge can cross between the two three-byte characters at `six`.
  bool may_join(const uint8_t* six) const {
    const uint64_t bytes = low_bytes(load<uint64_t>(six), 6);
    const uint32_t pair = VocabularyHeader::pair_bit(bytes),
                   part = VocabularyHeader::bytes_bit(bytes);
    return (header_->spanned_pairs[pair / 8] >> pair % 8 |
            header_->spanned_bytes[part / 8] >> part % 8) &
           1;
  }

  // kNoToken for a byte that the vocabulary lacks.
  uint32_t id_of(uint32_t symbol) const { return ids_[symbol]; }
  uint32_t id_limit() const { return id_limit_; }
  bool lacks_bytes() const { return lacks_bytes_; }

  // Tokens that no merge reaches, and that count only as a whole pre-token.
  bool has_whole_tokens() const { return !whole_tokens_.empty(); }
  std::optional<uint32_t> whole_token(ByteView pretoken) const;

 private:
  void read_whole_tokens(ByteView bytes);

  Buffer<uint8_t> image_;
  const VocabularyHeader* header_;
  const uint64_t* slots_;  // left, right and merged symbol
  const uint32_t* ids_;
  const uint16_t* displacements_;
  std::unordered_map<std::string_view, uint32_t> whole_tokens_;  // stored as id, size, bytes
  uint32_t id_limit_ = 0;
  bool lacks_bytes_ = false;
};

}  // namespace lexcount
