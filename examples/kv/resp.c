#include "resp.h"

#include <ctype.h>

bool parse_integer(Word word, int64_t *number) {
  bool negative = word.size > 1 && word.data[0] == '-';
  size_t digits = word.size - negative;
  if (digits == 0 || digits > 19 || (word.data[negative] == '0' && word.size > 1))
    return false;
  uint64_t magnitude = 0;
  for (size_t i = negative; i < word.size; i++) {
    if (word.data[i] < '0' || word.data[i] > '9')
      return false;
    magnitude = 10 * magnitude + (uint64_t)(word.data[i] - '0');
  }
  if (magnitude - negative > INT64_MAX)
    return false;
  *number = negative ? -(int64_t)(magnitude - 1) - 1 : (int64_t)magnitude;
  return true;
}

Word print_integer(int64_t number, char room[MOST_DIGITS]) {
  char *end = room + MOST_DIGITS, *at = end;
  for (int64_t rest = number; rest != 0 || at == end; rest /= 10)
    *--at = (char)('0' + abs((int)(rest % 10)));
  if (number < 0)
    *--at = '-';
  return (Word){at, (size_t)(end - at)};
}

static Outcome refuse(Request *request, const char *why) {
  snprintf(request->error, sizeof request->error, "%s", why);
  return MALFORMED;
}

/* What follows the bookmark. */
static Word unread(const Parser *parser) {
  size_t checked = parser->bookmark.checked;
  return (Word){parser->input.data + checked, parser->input.size - checked};
}

/* The first `byte` within the length of a line, or NULL. */
static const char *find(Word text, char byte) {
  return memchr(text.data, byte, text.size <= MOST_LINE_BYTES ? text.size : MOST_LINE_BYTES + 1);
}

/* Reads what follows a backslash in double quotes. */
static char unescape(char **from, const char *end) {
  static const char names[] = "nrtba", bytes[] = "\n\r\t\b\a";
  char *at = (*from)++;
  if (*at == 'x' && end - at > 2 && isxdigit((uint8_t)at[1]) && isxdigit((uint8_t)at[2])) {
    *from += 2;
    return (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
  }
  const char *name = strchr(names, *at);
  return *(name ? &bytes[name - names] : at);
}

/* Unquotes a word in place. Returns where it ended, or NULL if its quotes are wrong. */
static char *unquote(char *from, const char *end, Word *word) {
  char *to = from, quote = '\0';
  word->data = from;
  while (from < end && (quote || !strchr(" \t\r", *from))) {
    char byte = *from++;
    if (byte == quote) {
      word->size = (size_t)(to - word->data);
      return from == end || isspace((uint8_t)*from) ? from : NULL;
    }
    if (!quote && (byte == '"' || byte == '\''))
      quote = byte;
    else if (byte == '\\' && from < end && (quote == '"' || (quote && *from == quote)))
      *to++ = unescape(&from, end);
    else
      *to++ = byte;
  }
  word->size = (size_t)(to - word->data);
  return quote ? NULL : from;
}

static Outcome parse_inline(Parser *parser, Request *request) {
  Word line = parser->input;
  const char *newline = find(line, '\n');
  if (!newline)
    return line.size > MOST_LINE_BYTES ? refuse(request, "too big inline request") : INCOMPLETE;
  line.size = (size_t)(newline - line.data);
  if (memchr(line.data, '\0', line.size))
    return refuse(request, "zero byte in inline request");
  parser->bookmark.checked = (uint32_t)line.size + 1;
  parser->unquoted.size = 0;
  buffer_add(&parser->unquoted, line.data, line.size + 1);
  char *from = parser->unquoted.data, *end = from + line.size;
  for (Word word;; buffer_add(&parser->words, &word, sizeof word)) {
    while (from < end && isspace((uint8_t)*from))
      from++;
    if (from == end)
      return PARSED;
    from = unquote(from, end, &word);
    if (!from)
      return refuse(request, "unbalanced quotes in request");
  }
}

typedef struct {
  char mark;
  int64_t least, most;
  const char *too_long, *invalid;
} Header;

static const Header array_header = {'*', INT64_MIN, MOST_WORDS, "too big mbulk count string",
                                    "invalid multibulk length"};
static const Header word_header = {'$', 0, MOST_WORD_BYTES, "too big bulk count string",
                                   "invalid bulk length"};

/* Reads a line such as "$5\r\n", and gives its size in *taken. */
static inline Outcome parse_header(Word text, Request *request, const Header *header,
                                   int64_t *number, size_t *taken) {
  const char *line = text.data, *end = find(text, '\r');
  if (!end)
    return text.size > MOST_LINE_BYTES ? refuse(request, header->too_long) : INCOMPLETE;
  size_t size = (size_t)(end - line);
  if (size + 2 > text.size)
    return INCOMPLETE;
  if (*line != header->mark) {
    snprintf(request->error, sizeof request->error, "expected '$', got '%c'", *line ? *line : ' ');
    return MALFORMED;
  }
  if (end[1] != '\n' || !parse_integer((Word){line + 1, size - 1}, number) ||
      *number < header->least || *number > header->most)
    return refuse(request, header->invalid);
  *taken = size + 2;
  return PARSED;
}

static Outcome parse_array(Parser *parser, Request *request) {
  Bookmark *bookmark = &parser->bookmark;
  int64_t number = 0;
  size_t taken = 0;
  if (bookmark->missing == 0) {
    Outcome outcome = parse_header(parser->input, request, &array_header, &number, &taken);
    if (outcome != PARSED)
      return outcome;
    *bookmark = (Bookmark){(uint32_t)taken, number > 0 ? (uint32_t)number : 0};
  }
  for (; bookmark->missing > 0; bookmark->missing--) {
    Word rest = unread(parser);
    Outcome outcome = parse_header(rest, request, &word_header, &number, &taken);
    if (outcome != PARSED)
      return outcome;
    Word word = {rest.data + taken, (size_t)number};
    taken += word.size + 2;
    if (bookmark->checked + taken > MOST_REQUEST_BYTES)
      return refuse(request, "too big request");
    if (taken > rest.size)
      return INCOMPLETE;
    if (memcmp(word.data + word.size, "\r\n", 2) != 0)
      return refuse(request, "expected CRLF after bulk string");
    buffer_add(&parser->words, &word, sizeof word);
    bookmark->checked += (uint32_t)taken;
  }
  return PARSED;
}

Outcome parser_next(Parser *parser, Request *request) {
  while (parser->input.size > 0) {
    bool resumed = parser->bookmark.missing > 0, is_array = *parser->input.data == '*';
    parser->words.size = 0;
    Outcome outcome = is_array ? parse_array(parser, request) : parse_inline(parser, request);
    if (outcome != PARSED)
      return outcome;
    if (!resumed) /* Else its first words are gone. Now that it is whole, it is read once more. */
      parser->input = unread(parser);
    parser->bookmark.checked = 0;
    request->words = (const void *)parser->words.data;
    request->count = parser->words.size / sizeof(Word);
    if (!resumed && request->count > 0)
      return PARSED;
  }
  return INCOMPLETE;
}

void parser_end(Parser *parser) {
  buffer_clear(&parser->words);
  buffer_clear(&parser->unquoted);
}
