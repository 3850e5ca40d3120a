// A byte-level BPE vocabulary, compiled into one block of memory that can be kept in a file.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>

#include "bpe/pair_table.hpp"
#include "split/seams.hpp"
#include "support/buffer.hpp"

namespace lexcount {

constexpr uint32_t kNoToken = ~0u;

// For keying the standard maps by a token's bytes.
inline std::string_view as_string(ByteView bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// The start of the block. After it come the slots, the id of each symbol, the displacements and the
// whole tokens.
struct VocabularyHeader {
  static constexpr uint64_t kMagic = 0x3130'4550'4258'454C;  // "LEXBPE01"

  uint64_t magic;
  uint32_t slots, bucket_bits, salt, symbols;
  uint64_t whole_bytes;
  uint32_t byte_pairs[1 << 16];  // the symbol of two bytes, the first in the low half
  Seams seams;
};

class Vocabulary {
 public:
  // Takes the result of compile_vocabulary. Throws BadInput if it is damaged.
  explicit Vocabulary(ByteView image);

  const PairTable& pairs() const { return pairs_; }

  const Seams& seams() const { return header_->seams; }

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
  PairTable pairs_;
  const uint32_t* ids_;
  std::unordered_map<std::string_view, uint32_t> whole_tokens_;  // stored as id, size, bytes
  uint32_t id_limit_ = 0;
  bool lacks_bytes_ = false;
};

}  // namespace lexcount
