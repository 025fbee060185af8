#include "inspect/text.h"

#include "actor/runtime.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void make_room(struct text *text, size_t more) {
  if (text->size + more < text->capacity)
    return;
  text->capacity = 2 * (text->size + more) + 256;
  text->data = noh__realloc(text->data, text->capacity);
}

void noh__text_add(struct text *text, const char *format, ...) {
  for (size_t size = 0;;) {
    make_room(text, size);
    va_list arguments;
    va_start(arguments, format);
    int needed = vsnprintf(text->data + text->size, text->capacity - text->size, format, arguments);
    va_end(arguments);
    size = needed > 0 ? (size_t)needed : 0;
    if (text->size + size < text->capacity) {
      text->size += size;
      return;
    }
  }
}

static void add_bytes(struct text *text, const void *bytes, size_t size) {
  make_room(text, size);
  memcpy(text->data + text->size, bytes, size);
  text->size += size;
  text->data[text->size] = '\0';
}

void noh__text_put(struct text *text, const char *string) {
  add_bytes(text, string, strlen(string));
}

static size_t plain_run(const unsigned char *bytes) {
  size_t size = 0;
  while (bytes[size] >= ' ' && bytes[size] < 0x7f && bytes[size] != '"' && bytes[size] != '\\')
    size++;
  return size;
}

/* The length of the UTF-8 character at `bytes`, or 0 if there is none. */
static size_t character_size(const unsigned char *bytes) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  if (*bytes < 0x80)
    return 1;
  size_t size = *bytes < 0xc0 ? 0 : *bytes < 0xe0 ? 2 : *bytes < 0xf0 ? 3 : *bytes < 0xf8 ? 4 : 0;
  uint32_t code = *bytes & (0x7fU >> size);
  for (size_t i = 1; i < size; i++) {
    if ((bytes[i] & 0xc0) != 0x80)
      return 0;
    code = code << 6 | (bytes[i] & 0x3fU);
  }
  return code < least[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? 0 : size;
}

void noh__text_escape(struct text *text, enum escapes escapes, const char *string) {
  bool quoted = escapes != ESCAPE_LINE;
  add_bytes(text, "\"", quoted);
  for (const unsigned char *next = (const unsigned char *)string; *next;) {
    size_t size = plain_run(next);
    if (size == 0)
      size = quoted ? character_size(next) : 1;
    bool control = *next < ' ' || *next == 0x7f;
    if (quoted && (*next == '"' || *next == '\\' || *next == '\n'))
      noh__text_add(text, "\\%c", *next == '\n' ? 'n' : *next);
    else if (control && escapes != ESCAPE_PROMETHEUS)
      noh__text_add(text, quoted ? "\\u%04x" : "\\x%02x", *next);
    else if (size == 0)
      add_bytes(text, "\xef\xbf\xbd", 3);
    else
      add_bytes(text, next, size);
    next += size > 0 ? size : 1;
  }
  add_bytes(text, "\"", quoted);
}

size_t noh__text_log(const struct text *text, const noh_options *options, const char *topic,
                     size_t most) {
  size_t lines = 0;
  for (const char *line = text->data, *end; line && (end = strchr(line, '\n')); line = end + 1)
    if (lines++ < most)
      noh__log(options, "%s: %.*s", topic, (int)(end - line), line);
  return lines;
}
