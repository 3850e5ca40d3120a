#include "sources/selection.hpp"

#include <algorithm>
#include <stdexcept>
#include <tuple>
#include <unordered_map>

namespace lexcount {
namespace {

struct Range {
  int64_t first, last;
};

class Selector {
 public:
  explicit Selector(const Selection& selection) : in_(selection) {
    const size_t strings = in_.columns[0].offsets.size();
    starts_.reserve(strings), out_.offsets.reserve(strings);
    out_.documents.reserve(in_.n_rows + 1), out_.rows.reserve(in_.n_rows);
  }

  Selected run(char* buffer) {
    auto excluded = in_.excluded.begin();
    for (row_ = 0; row_ < in_.n_rows; ++row_) {
      if (excluded != in_.excluded.end() && *excluded == int64_t(row_)) {
        ++excluded;
      } else {
        select_row();
      }
    }
    lay_out(buffer);
    return std::move(out_);
  }

 private:
  // One string of the row in hand.
  struct Text {
    size_t field;
    int64_t index, group;
  };

  void select_row() {
    texts_.clear();
    for (size_t field = 0; field < in_.n_fields; ++field) {
      const Range own = in_row(field);
      for (int64_t i = own.first; i < own.last; ++i) texts_.push_back({field, i, 0});
    }
    bad_.reset();
    // A condition that fails for certain outweighs another that could not be tested.
    for (size_t i = 0; i < in_.where.size(); ++i) {
      if (!filter(i)) return void(++out_.left_out);
    }
    if (texts_.empty()) return void(++out_.without_text);
    for (const Text& text : texts_) require_fit(text.field, text.index);
    if (!bad_ && !in_.by.empty()) assign_groups();
    if (!bad_) return add_documents();
    if (out_.bad_rows++ == 0) out_.first_bad = bad_;
  }

  Range in_row(size_t column) const {
    return {in_.columns[column].first(row_), in_.columns[column].first(row_ + 1)};
  }

  // The key's values in the element of a list that also holds `text`, if there is such a list.
  std::optional<Range> in_element(size_t key, const Text& text) const {
    const auto& scopes = in_.columns[key].scopes;
    if (text.field >= scopes.size()) return std::nullopt;
    const std::span<const int64_t> ranges = scopes[text.field];
    const size_t at = 2 * text.index;
    if (at + 1 >= ranges.size() || ranges[at] < 0) return std::nullopt;
    const Range row = in_row(key);
    return Range{std::max(ranges[at], row.first), std::min(ranges[at + 1], row.last)};
  }

  bool shares_a_list(size_t key) const {
    return !in_.columns[key].scopes.empty() &&
           std::ranges::any_of(texts_, [&](const Text& t) { return !!in_element(key, t); });
  }

  void refuse(size_t column, Flaw flaw, std::string_view value = {}, size_t condition = 0) {
    if (!bad_) bad_ = BadRow{row_, column, flaw, std::string(value.substr(0, 100)), condition};
  }

  bool require_fit(size_t column, int64_t index) {
    const Flaw flaw = in_.columns[column].flaw(index);
    if (flaw != Flaw::kNone) refuse(column, flaw);
    return flaw == Flaw::kNone;
  }

  // What cannot be tested passes, so that the row is reported rather than lost.
  bool passes(size_t number, Range range) {
    const Condition& condition = in_.conditions[number];
    const size_t key = in_.where[number];
    bool holds = range.first >= range.last && condition.test({}) == Condition::Verdict::kHolds;
    for (int64_t i = range.first; i < range.last && !holds; ++i) {
      if (!require_fit(key, i)) return true;
      const Condition::Verdict verdict = condition.test(in_.columns[key][i]);
      if (verdict == Condition::Verdict::kIncomparable) {
        return refuse(key, Flaw::kIncomparable, in_.columns[key][i], number), true;
      }
      holds = verdict == Condition::Verdict::kHolds;
    }
    return holds != condition.negated();
  }

  // Drops the elements that fail, and says whether the row stays. It does if any element does.
  bool filter(size_t number) {
    const size_t key = in_.where[number];
    if (!shares_a_list(key)) return passes(number, in_row(key));
    std::erase_if(texts_, [&](const Text& text) {
      const std::optional<Range> range = in_element(key, text);
      return range && !passes(number, *range);
    });
    return shares_a_list(key);
  }

  void assign_groups() {
    listed_.clear();
    for (const size_t key : in_.by) listed_.push_back(shares_a_list(key));
    if (std::ranges::count(listed_, true) == 0) {
      const int64_t group = group_of(texts_[0]);
      for (Text& text : texts_) text.group = group;
      return;
    }
    // Each group's strings are brought together, in the order in which the row meets the groups.
    for (size_t i = 0; i < texts_.size(); ++i) {
      const int64_t group = texts_[i].group = group_of(texts_[i]);
      if (bad_) return;
      met_.resize(codes_.size(), {in_.n_rows, 0});
      if (met_[group].first != row_) met_[group] = {row_, i};
    }
    const auto order = [&](const Text& text) {
      return std::tuple(met_[text.group].second, text.field, text.index);
    };
    std::ranges::sort(texts_, {}, order);
  }

  int64_t group_of(const Text& text) {
    values_.clear(), name_.clear();
    for (size_t i = 0; i < in_.by.size(); ++i) {
      const size_t key = in_.by[i];
      const Range range = listed_[i] ? in_element(key, text).value_or(Range{0, 0}) : in_row(key);
      if (range.last - range.first > 1) return refuse(key, Flaw::kSeveral), 0;
      if (range.first < range.last && !require_fit(key, range.first)) return 0;
      values_.push_back(range.first < range.last ? in_.columns[key][range.first] : "");
      // The size that follows each value keeps "a" and "bc" apart from "ab" and "c".
      name_.append(values_.back());
      for (size_t size = values_.back().size(), more = 0;; size >>= 7, more = 0x80) {
        name_ += static_cast<char>((size & 0x7F) | more);
        if (size < 0x80) break;
      }
    }
    const auto [entry, fresh] = codes_.try_emplace(name_, codes_.size());
    if (fresh) out_.labels.insert(out_.labels.end(), values_.begin(), values_.end());
    return entry->second;
  }

  void add_documents() {
    for (size_t i = 0; i < texts_.size(); ++i) {
      const Text& text = texts_[i];
      const std::string_view string = in_.columns[text.field][text.index];
      starts_.push_back(string.data());
      adjoining_ &= text.field == 0 && string.data() == starts_[0] + (adjoining_ ? size() : 0);
      out_.offsets.push_back(size() + string.size());
      if (i + 1 < texts_.size() && texts_[i + 1].group == text.group) continue;
      out_.documents.push_back(starts_.size());
      out_.rows.push_back(row_);
      if (!in_.by.empty()) out_.groups.push_back(text.group);
      if (!in_.id) continue;
      const Range ids = in_row(*in_.id);
      out_.ids.add(ids.first < ids.last ? in_.columns[*in_.id][ids.first] : "");
    }
  }

  int64_t size() const { return out_.offsets.back(); }

  void lay_out(char* buffer) {
    if (adjoining_) {
      out_.in_place = starts_.empty() ? 0 : starts_[0] - in_.columns[0].data.data();
      return;
    }
    for (size_t i = 0; i < starts_.size(); ++i) {
      std::copy_n(starts_[i], out_.offsets[i + 1] - out_.offsets[i], buffer + out_.offsets[i]);
    }
  }

  const Selection& in_;
  Selected out_;
  std::vector<const char*> starts_;  // of the strings kept
  bool adjoining_ = true;            // they lie end to end in the first column, and need no copy
  std::unordered_map<std::string, int64_t> codes_;
  std::vector<std::pair<size_t, size_t>> met_;  // by group: the last row with it, and where in that

  // Of the row in hand.
  size_t row_ = 0;
  std::vector<Text> texts_;
  std::optional<BadRow> bad_;
  std::vector<char> listed_;  // which keys of `by` share a list with its strings
  std::vector<std::string_view> values_;
  std::string name_;
};

bool are_bounds(std::span<const int64_t> bounds, size_t limit) {
  return !bounds.empty() && bounds.front() >= 0 && bounds.back() <= int64_t(limit) &&
         std::ranges::is_sorted(bounds);
}

}  // namespace

void Selection::check() const {
  const auto is_whole = [&](const Column& column) {
    const size_t size = column.offsets.size() - 1;
    return are_bounds(column.offsets, column.data.size()) &&
           (column.rows.empty()
                ? size == n_rows
                : column.rows.size() == n_rows + 1 && are_bounds(column.rows, size));
  };
  const auto exists = [&](size_t column) { return column < columns.size(); };
  if (!exists(n_fields - 1) || !exists(id.value_or(0)) || !std::ranges::all_of(where, exists) ||
      !std::ranges::all_of(by, exists) || !std::ranges::all_of(columns, is_whole)) {
    throw std::out_of_range("the columns do not fit their data or one another");
  }
}

Selected select_rows(const Selection& selection, char* out) { return Selector(selection).run(out); }

}  // namespace lexcount
