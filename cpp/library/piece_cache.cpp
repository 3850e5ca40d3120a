#include "library/piece_cache.hpp"

#include "support/errors.hpp"
#include "unicode/utf8.hpp"

namespace lexcount {

PieceCache::Ids PieceCache::tokenise(const Strings& strings, bool resumes, const Encode& encode) {
  Ids result{{}, {0}};
  cut(strings, resumes, result.bounds);
  std::span<const uint32_t> numbers;
  try {
    numbers = cache_.look_up(text_.data(), pieces_, [&](Pieces unseen, TokenLists& lists) {
      for (size_t i = 0; i < unseen.count; ++i) {
        const ByteView piece(&text_[unseen.begins[i]], &text_[unseen.ends[i]]);
        if (const size_t valid = valid_prefix(piece); valid < piece.size()) {
          throw InvalidUtf8(static_cast<size_t>(strings.begins[0]) + unseen.begins[i] + valid);
        }
      }
      encode(text_.data(), unseen, lists);
    });
  } catch (...) {
    cache_.clear();  // it holds pieces that have no lists
    throw;
  }
  size_t done = 0;
  for (int64_t& bound : result.bounds) {
    const auto end = static_cast<size_t>(bound);
    cache_.lists().expand(numbers.subspan(done, end - done), result.ids);
    bound = static_cast<int64_t>(result.ids.size());
    done = end;
  }
  if (cache_.bytes() > max_bytes_) cache_.clear();
  return result;
}

// Works on a copy, which unlike the caller's buffer may be read past its end.
void PieceCache::cut(const Strings& strings, bool resumes, std::vector<int64_t>& pieces_so_far) {
  strings.check();
  text_.clear();
  pieces_.clear();
  for (size_t i = 0; i < strings.size(); ++i) {
    const size_t start = text_.size(), size = strings[i].size();
    if ((start + size) >> 30) throw BadInput("a library cannot take 1 GiB of text in one step");
    text_.append(strings[i].data(), size);
    size_t begin = start + (resumes && i == 0 ? dropped_ : 0);
    cuts_.for_each({&text_[start], size}, [&](size_t at) {
      pieces_.add(begin, start + at);
      begin = start + at + dropped_;
    });
    if (begin < text_.size()) pieces_.add(begin, text_.size());
    pieces_so_far.push_back(static_cast<int64_t>(pieces_.size()));
  }
}

}  // namespace lexcount
