// The text of an HTML page, from libxml2's HTML5 tokenizer. No tree is built, so neither the size
// of a page nor the depth of its elements takes memory.
#pragma once

#include <exception>

#include "markup/text_writer.hpp"

namespace lexcount {

// htmlCreatePushParserCtxt, htmlCtxtUseOptions, htmlParseChunk and htmlFreeParserCtxt of libxml2
// 2.14 or later. They come from the library that lxml ships, so that building needs no libxml2 and
// parsing needs no interpreter.
struct Libxml2 {
  void* (*create)(const void* handlers, void* user, const char* chunk, int size, const char* name,
                  int encoding);
  int (*use_options)(void* parser, int options);
  int (*parse)(void* parser, const char* chunk, int size, int is_last);
  void (*free)(void* parser);
};

class HtmlText {
 public:
  explicit HtmlText(const Libxml2& library);
  HtmlText(const HtmlText&) = delete;
  ~HtmlText() { library_.free(parser_); }

  // Takes the next part of the page, in valid UTF-8, and gives the next part of its text, which
  // lasts until the next call. Throws BadInput.
  std::string_view feed(std::string_view part, bool last);

 private:
  template <class Work>
  static void handle(void* self, Work work) noexcept;
  void on_tag(std::string_view name, bool opens);
  void on_text(std::string_view text);

  Libxml2 library_;
  void* parser_;
  TextWriter writer_;
  Backlog backlog_;
  std::exception_ptr failure_;  // an exception must not pass through the library's frames
  bool in_code_ = false, in_ruby_text_ = false;
  size_t open_templates_ = 0, open_verbatim_ = 0;
};

}  // namespace lexcount
