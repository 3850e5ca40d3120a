// The text of an XML document, from Expat's stream of events. Expat reads no file and opens no
// connection, so no external entity is ever loaded.
#pragma once

#include <exception>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "markup/text_writer.hpp"

namespace lexcount {

// The start of Python's PyExpat_CAPI, which only ever grows at its end. Through it, building needs
// no Expat and parsing needs no interpreter.
struct Expat {
  using OnText = void (*)(void* user, const char* text, int size);

  const char* magic;
  int size, major_version, minor_version, micro_version;
  const char* (*describe)(int error);
  int (*error)(void* parser);
  unsigned long (*column)(void* parser);
  unsigned long (*line)(void* parser);
  int (*parse)(void* parser, const char* part, int size, int is_last);
  void* (*create)(const char* encoding, const void* allocator, const char* namespace_separator);
  void (*free)(void* parser);
  void (*on_text)(void* parser, OnText handler);
  void* on_comment;
  void (*on_all_else)(void* parser, OnText handler);
  void (*on_elements)(void* parser, void (*start)(void* user, const char* name, const char** pairs),
                      void (*end)(void* user, const char* name));
  void *on_namespaces, *on_instruction, *on_unknown_encoding;
  void (*set_user)(void* parser, void* user);
};

class XmlText {
 public:
  // From the name of an entity that the document does not itself define to its text, if known.
  using Entities = std::function<std::optional<std::string>(const std::string&)>;

  XmlText(const Expat& library, Entities entities);
  XmlText(const XmlText&) = delete;
  ~XmlText() { library_.free(parser_); }

  // Takes the next part of the document, in UTF-8, and gives the next part of its text, which
  // lasts until the next call. Throws BadInput, with the line.
  std::string_view feed(std::string_view part, bool last);

  // How many references to unknown entities have been left out.
  size_t unknown_entities() const { return unknown_entities_; }

 private:
  enum class Role : uint8_t;
  struct Open {
    Role role;
    bool has_child;
  };

  template <class Work>
  static void handle(void* self, size_t reported, Work work) noexcept;
  Role role_of(std::string_view name, const char** attributes) const;
  void on_start(std::string_view name, const char** attributes);
  void on_end();
  void on_text(std::string_view text);
  void on_other(std::string_view token);
  void check_expansion(size_t bytes);

  const Expat& library_;
  Entities entities_;
  std::map<std::string, std::string, std::less<>> known_entities_;
  void* parser_;
  TextWriter writer_;
  Backlog backlog_;
  std::exception_ptr failure_;  // an exception must not pass through the library's frames

  bool is_tei_ = false, is_xhtml_ = false, after_phrase_ = false;
  std::vector<Open> open_;
  size_t hidden_from_ = 0;  // the depth of the open element whose text is left out, or 0
  size_t read_ = 0, expanded_ = 0, declared_entities_ = 0, unknown_entities_ = 0;
};

}  // namespace lexcount
