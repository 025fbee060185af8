#include "resp.h"

#include <ctype.h>

bool parse_integer(Word word, int64_t *number) {
  size_t negative = word.size > 1 && word.data[0] == '-', at = negative;
  uint64_t magnitude = 0;
  while (at < word.size && at < negative + 19 && word.data[at] >= '0' && word.data[at] <= '9')
    magnitude = 10 * magnitude + (uint64_t)(word.data[at++] - '0');
  *number = (int64_t)(negative ? -magnitude : magnitude);
  return at > 0 && at == word.size && (at == 1 || word.data[negative] != '0') &&
         magnitude - negative <= INT64_MAX;
}

char *print_integer(int64_t number, char *end) {
  char *at = end;
  for (int64_t rest = number; rest != 0 || at == end; rest /= 10)
    *--at = (char)('0' + abs((int)(rest % 10)));
  if (number < 0)
    *--at = '-';
  return at;
}

static bool refuse(Parser *parser, const char *why) {
  snprintf(parser->error, sizeof parser->error, "%s", why);
  return false;
}

static void add_word(Parser *parser, const char *data, size_t size) {
  if (parser->count == parser->capacity) {
    parser->capacity = 2 * parser->capacity + 16;
    parser->words = realloc(parser->words, parser->capacity * sizeof(Word));
  }
  if (!parser->words) {
    fputs("kv: out of memory\n", stderr);
    abort();
  }
  parser->words[parser->count++] = (Word){data, size};
}

/* The next `byte` within the length of a line, or NULL. */
static inline const char *find(Parser *parser, char byte, const char *too_far) {
  size_t left = parser->input.size - parser->checked;
  const char *line = parser->input.data + parser->checked;
  const char *found = memchr(line, byte, left > MOST_LINE ? MOST_LINE + 1 : left);
  if (!found && left > MOST_LINE)
    refuse(parser, too_far);
  return found;
}

/* Reads what follows a backslash in quotes. */
static char unescape(const char **from) {
  static const char names[] = "nrtba", bytes[] = "\n\r\t\b\a";
  const char *at = (*from)++, *name = strchr(names, *at);
  if (*at != 'x' || !isxdigit((uint8_t)at[1]) || !isxdigit((uint8_t)at[2]))
    return *(name ? &bytes[name - names] : at);
  *from += 2;
  return (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
}

static bool parse_inline(Parser *parser) {
  static _Thread_local char unquoted[MOST_LINE];
  const char *from = parser->input.data, *end = find(parser, '\n', "too big inline request");
  if (!end)
    return false;
  if (memchr(from, '\0', (size_t)(end - from)))
    return refuse(parser, "zero byte in inline request");
  parser->checked = (uint32_t)(end + 1 - from);
  for (char *to = unquoted; from < end; from++) {
    if (isspace((uint8_t)*from))
      continue;
    char *word = to;
    while (!strchr(" \t\r\n\"'", *from))
      *to++ = *from++;
    if (*from == '"' || *from == '\'') {
      char quote = *from++;
      for (char byte; from < end && *from != quote; *to++ = byte)
        if ((byte = *from++) == '\\' && from < end && (quote == '"' || *from == quote))
          byte = unescape(&from);
      if (from == end || !isspace((uint8_t) * ++from))
        return refuse(parser, "unbalanced quotes in request");
    }
    add_word(parser, word, (size_t)(to - word));
  }
  return true;
}

/* Takes the next line, such as "*2", or for a word a line such as "$5" and that many bytes. */
static bool parse_item(Parser *parser) {
  bool is_word = parser->missing > 0;
  const char *start = parser->input.data, *line = start + parser->checked;
  const char *end =
      find(parser, '\r', is_word ? "too big bulk count string" : "too big mbulk count string");
  if (!end || end + 1 == start + parser->input.size)
    return false;
  if (is_word && *line != '$') {
    snprintf(parser->error, sizeof parser->error, "expected '$', got '%c'", *line ? *line : ' ');
    return false;
  }
  int64_t number;
  if (end[1] != '\n' || !parse_integer((Word){line + 1, (size_t)(end - line) - 1}, &number) ||
      (is_word ? number < 0 || number > MOST_WORD : number > MOST_WORDS))
    return refuse(parser, is_word ? "invalid bulk length" : "invalid multibulk length");
  size_t checked = (size_t)(end + 2 - start) + (is_word ? (size_t)number + 2 : 0);
  if (checked > MOST_REQUEST)
    return refuse(parser, "too big request");
  if (checked > parser->input.size)
    return false;
  if (memcmp(start + checked - 2, "\r\n", 2) != 0)
    return refuse(parser, "expected CRLF after bulk string");
  if (is_word)
    add_word(parser, end + 2, (size_t)number);
  parser->missing = is_word ? parser->missing - 1 : (uint32_t)(number > 0 ? number : 0);
  parser->checked = (uint32_t)checked;
  return true;
}

/* An array that was begun in an earlier input has lost its first words. Once it is whole, it is
 * read a second time. */
bool parse_request(Parser *parser) {
  for (parser->count = 0; parser->count == 0; parser->checked = 0) {
    bool resumed = parser->missing > 0;
    if (parser->input.size == 0)
      return false;
    bool is_array = *parser->input.data == '*';
    do {
      if (!(is_array ? parse_item(parser) : parse_inline(parser)))
        return false;
    } while (parser->missing > 0);
    if (resumed)
      parser->count = parser->checked = 0;
    parser->input.data += parser->checked;
    parser->input.size -= parser->checked;
  }
  return true;
}
