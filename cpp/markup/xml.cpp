#include "markup/xml.hpp"

#include <new>
#include <unordered_map>

#include "support/errors.hpp"

namespace lexcount {

enum class XmlText::Role : uint8_t {
  kBlock,
  kInline,        // typography, which may cover part of a word
  kPhrase,        // inline, but two in a row are two words, as are fields of a record
  kAlternatives,  // only its first child is read
  kRejoin,        // a break inside a word
  kHidden,
};

namespace {

constexpr size_t kMaxDepth = 10'000;
constexpr size_t kMaxEntities = 4'000;  // Expat before 2.7 recurses on a chain of them
constexpr size_t kMaxExpansion = 10, kFreeExpansion = size_t{8} << 20;
constexpr size_t kSliceBytes = 1 << 16;  // a limit is noticed within this much input

std::string_view attribute(const char** pairs, std::string_view name) {
  for (; *pairs; pairs += 2) {
    if (name == *pairs) return pairs[1];
  }
  return {};
}

}  // namespace

template <class Work>
void XmlText::handle(void* user, size_t reported, Work work) noexcept {
  auto& self = *static_cast<XmlText*>(user);
  self.backlog_.clear();
  if (self.failure_) return;
  try {
    self.check_expansion(reported);
    work(self);
  } catch (...) {
    self.failure_ = std::current_exception();
  }
}

XmlText::XmlText(const Expat& library, Entities entities)
    : library_(library),
      entities_(std::move(entities)),
      parser_(library.create("UTF-8", nullptr, nullptr)) {
  if (!parser_) throw std::bad_alloc();
  library_.set_user(parser_, this);
  library_.on_elements(
      parser_,
      [](void* user, const char* name, const char** attributes) {
        size_t parts = 0;
        while (attributes[parts]) ++parts;
        handle(user, 3 + 2 * parts, [&](XmlText& self) { self.on_start(name, attributes); });
      },
      [](void* user, const char*) { handle(user, 0, [](XmlText& self) { self.on_end(); }); });
  library_.on_text(parser_, [](void* user, const char* data, int size) {
    const std::string_view text(data, static_cast<size_t>(size));
    handle(user, text.size(), [&](XmlText& self) { self.on_text(text); });
  });
  library_.on_all_else(parser_, [](void* user, const char* data, int size) {
    const std::string_view token(data, static_cast<size_t>(size));
    handle(user, token.size(), [&](XmlText& self) { self.on_other(token); });
  });
}

std::string_view XmlText::feed(std::string_view part, bool last) {
  writer_.drop_ready();
  try {
    do {
      // Older releases scan an unfinished tag anew for each slice, so slices grow with it.
      const std::string_view slice = part.substr(0, std::max(kSliceBytes, backlog_.bytes()));
      part.remove_prefix(slice.size());
      backlog_.add(slice.size());
      read_ += slice.size();
      const int size = static_cast<int>(slice.size());
      const bool parsed = library_.parse(parser_, slice.data(), size, last && part.empty());
      if (failure_) std::rethrow_exception(failure_);
      if (!parsed) throw BadInput(library_.describe(library_.error(parser_)));
    } while (!part.empty());
  } catch (const BadInput& fault) {
    throw BadInput("line " + std::to_string(library_.line(parser_)) + ": " + fault.what());
  }
  return writer_.ready(last);
}

void XmlText::check_expansion(size_t bytes) {
  if ((expanded_ += bytes) > kFreeExpansion + kMaxExpansion * read_) {
    throw BadInput("its entities expand it past the limit of 10 times its size");
  }
}

// An element that is not listed is a block, since most XML is made of records and their fields.
XmlText::Role XmlText::role_of(std::string_view name, const char** attributes) const {
  static const auto roles = [] {
    std::unordered_map<std::string_view, Role> all;
    const auto add = [&](Role role, std::string_view names) {
      for_each_name(names, [&](std::string_view each) { all[each] = role; });
    };
    // The names are those of TEI, XHTML, JATS, DocBook and FictionBook.
    add(Role::kInline,
        "add am anchor b big bold c corr damage del em emph emphasis ex font g hi i ins italic m "
        "mark milestone orig ptr rb reg ruby sc sic small span strike strong sub subscript subst "
        "sup superscript supplied surplus tt unclear underline wbr");
    add(Role::kPhrase,
        "a abbr addName cite code date distinct expan foreign forename geogName gloss label link "
        "literal measure mentioned name num orgName pc persName phrase placeName q quote ref "
        "roleName rs s said seg soCalled surname term time title u w xref");
    return all;
  }();
  if (name == "teiHeader") return Role::kHidden;
  if (is_tei_) {
    if (name == "choice" || name == "app") return Role::kAlternatives;
    if (name == "lem" || name == "rdg") return Role::kInline;
    if (name == "lb" || name == "pb" || name == "cb") {
      return attribute(attributes, "break") == "no" ? Role::kRejoin : Role::kBlock;
    }
    for (const auto hidden : {"fw", "gap", "facsimile", "standOff", "binaryObject", "rt"}) {
      if (name == hidden) return Role::kHidden;
    }
  }
  if (name == "script" || name == "style") {  // elsewhere, such a field may hold a text
    const bool is_code = is_xhtml_ || is_tei_ || attribute(attributes, "type").starts_with("text/");
    return is_code ? Role::kHidden : Role::kBlock;
  }
  const auto found = roles.find(name);
  if (found == roles.end()) return Role::kBlock;
  return is_tei_ || is_xhtml_ ? found->second : Role::kPhrase;
}

void XmlText::on_start(std::string_view name, const char** attributes) {
  if (open_.size() == kMaxDepth) throw BadInput("its elements nest past the limit of 10,000 deep");
  name.remove_prefix(name.find(':') + 1);
  if (open_.empty()) {
    is_tei_ = name.starts_with("TEI") || name.starts_with("teiCorpus");
    is_xhtml_ = name == "html";
  }
  Role role = hidden_from_ ? Role::kHidden : role_of(name, attributes);
  if (!open_.empty() && std::exchange(open_.back().has_child, true) &&
      open_.back().role == Role::kAlternatives) {
    role = Role::kHidden;
  }
  open_.push_back({role, false});
  if (role == Role::kHidden && !hidden_from_) hidden_from_ = open_.size();
  if (role == Role::kBlock) writer_.end_line();
  if (role == Role::kRejoin) writer_.rejoin();
  if (role == Role::kPhrase && after_phrase_) writer_.end_word();
}

void XmlText::on_end() {
  const Role role = open_.back().role;
  if (hidden_from_ == open_.size()) hidden_from_ = 0;
  open_.pop_back();
  if (role == Role::kBlock) writer_.end_line();
  after_phrase_ |= role == Role::kPhrase;
}

void XmlText::on_text(std::string_view text) {
  if (hidden_from_ || open_.empty() || open_.back().role == Role::kAlternatives) return;
  after_phrase_ = false;
  // The line ends of TEI and XHTML are only the layout of the file.
  writer_.add(text, !is_tei_ && !is_xhtml_);
}

// Comments, the parts of the DTD, and references to entities that Expat does not know.
void XmlText::on_other(std::string_view token) {
  // Expat has bounded the expansion of entities in attributes since 2.4.
  const bool is_guarded = library_.major_version * 100 + library_.minor_version >= 204;
  if (token == "<!ENTITY" && ++declared_entities_ > (is_guarded ? kMaxEntities : 0)) {
    throw BadInput(is_guarded ? "it declares more entities than the limit of 4,000"
                              : "it declares entities, which needs a Python with Expat 2.4");
  }
  if (!token.starts_with('&') || hidden_from_) return;
  const std::string_view name = token.substr(1, token.size() - 2);
  auto found = known_entities_.find(name);
  if (found == known_entities_.end()) {
    const auto text = entities_(std::string(name));
    unknown_entities_ += !text;
    if (!text) return writer_.end_word();
    found = known_entities_.emplace(name, *text).first;
  }
  on_text(found->second);
}

}  // namespace lexcount
