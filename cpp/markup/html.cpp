#include "markup/html.hpp"

#include <new>
#include <unordered_map>

#include "support/errors.hpp"

namespace lexcount {
namespace {

enum class Role { kInline, kBlock, kBox, kVerbatim, kCode, kTemplate, kRuby, kRubyText };

// As in a browser, an element that is not listed is inline.
Role role_of(std::string_view name) {
  static const auto roles = [] {
    std::unordered_map<std::string_view, Role> all;
    const auto add = [&](Role role, std::string_view names) {
      for_each_name(names, [&](std::string_view each) { all[each] = role; });
    };
    add(Role::kBlock,
        "address article aside blockquote body br caption center dd desc details dialog dir div dl "
        "dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html "
        "legend li main menu nav noscript ol optgroup option p search section summary table tbody "
        "tfoot thead title tr ul");
    add(Role::kBox, "audio button canvas embed img input math object select svg td text th video");
    add(Role::kVerbatim, "listing plaintext pre textarea xmp");
    add(Role::kCode, "iframe noembed noframes script style");  // the tokenizer reads these raw
    add(Role::kTemplate, "template");
    add(Role::kRuby, "rb ruby");
    add(Role::kRubyText, "rp rt");
    return all;
  }();
  const auto found = roles.find(name);
  return found == roles.end() ? Role::kInline : found->second;
}

// libxml2's xmlSAXHandler.
struct Handlers {
  void* before_elements[14];
  void (*start_element)(void* user, const char* name, const char** attributes);
  void (*end_element)(void* user, const char* name);
  void* reference;
  void (*characters)(void* user, const char* text, int size);
  void (*white_space)(void* user, const char* text, int size);
  void* instruction;
  void (*comment)(void* user, const char* text);
  void* after_comment[7];
  unsigned initialised;
  void* second_version[4];
};

constexpr int kUtf8 = 1;  // XML_CHAR_ENCODING_UTF8
// HTML_PARSE_NOERROR, NOWARNING, NONET, HUGE, IGNORE_ENC, and HTML5, which reports each tag as it
// stands.
constexpr int kOptions = 1 << 5 | 1 << 6 | 1 << 11 | 1 << 19 | 1 << 21 | 1 << 26;
constexpr int kNoMemory = 2, kResourceLimit = 114;  // every other error is one that HTML forgives
constexpr size_t kSliceBytes = 1 << 20;

}  // namespace

template <class Work>
void HtmlText::handle(void* user, Work work) noexcept {
  auto& self = *static_cast<HtmlText*>(user);
  self.backlog_.clear();
  try {
    work(self);
  } catch (...) {
    self.failure_ = std::current_exception();
  }
}

HtmlText::HtmlText(const Libxml2& library) : library_(library) {
  Handlers handlers{};
  handlers.start_element = [](void* user, const char* name, const char**) {
    handle(user, [&](HtmlText& self) { self.on_tag(name, true); });
  };
  handlers.end_element = [](void* user, const char* name) {
    handle(user, [&](HtmlText& self) { self.on_tag(name, false); });
  };
  handlers.characters = handlers.white_space = [](void* user, const char* text, int size) {
    handle(user, [&](HtmlText& self) { self.on_text({text, static_cast<size_t>(size)}); });
  };
  handlers.comment = [](void* user, const char*) { handle(user, [](HtmlText&) {}); };
  parser_ = library_.create(&handlers, this, nullptr, 0, nullptr, kUtf8);
  if (!parser_) throw std::bad_alloc();
  library_.use_options(parser_, kOptions);
}

std::string_view HtmlText::feed(std::string_view part, bool last) {
  writer_.drop_ready();
  do {
    const std::string_view slice = part.substr(0, kSliceBytes);
    part.remove_prefix(slice.size());
    backlog_.add(slice.size());
    const int status =
        library_.parse(parser_, slice.data(), static_cast<int>(slice.size()), last && part.empty());
    if (failure_) std::rethrow_exception(failure_);
    if (status == kNoMemory) throw std::bad_alloc();
    if (status == kResourceLimit) throw BadInput("the page is past a limit of the HTML parser");
  } while (!part.empty());
  return writer_.ready(last);
}

void HtmlText::on_tag(std::string_view name, bool opens) {
  const auto count = [&](size_t& open) { open += opens ? 1 : open ? -1 : 0; };
  const Role role = role_of(name);
  in_code_ = opens && role == Role::kCode;
  if (role == Role::kTemplate) count(open_templates_);
  if (role == Role::kInline || role == Role::kCode || open_templates_) return;
  in_ruby_text_ = opens && role == Role::kRubyText;  // its end tag may be left out
  if (role == Role::kVerbatim) count(open_verbatim_);
  if (role == Role::kBlock || role == Role::kVerbatim) writer_.end_line();
  if (role == Role::kBox) writer_.end_word();
}

void HtmlText::on_text(std::string_view text) {
  if (!in_code_ && !in_ruby_text_ && !open_templates_) writer_.add(text, open_verbatim_ > 0);
}

}  // namespace lexcount
