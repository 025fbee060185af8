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

static size_t unread(const Parser *parser) { return parser->input.size - parser->at; }

/* The first `byte` within the length of a line, or NULL. */
static char *find(const Parser *parser, char byte) {
  size_t reach = unread(parser) <= MOST_LINE_BYTES ? unread(parser) : MOST_LINE_BYTES + 1;
  return memchr(parser->input.data + parser->at, byte, reach);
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
  char *from = parser->input.data + parser->at, *end = find(parser, '\n');
  if (!end)
    return unread(parser) > MOST_LINE_BYTES ? refuse(request, "too big inline request")
                                            : INCOMPLETE;
  if (memchr(from, '\0', (size_t)(end - from)))
    return refuse(request, "zero byte in inline request");
  parser->at += (size_t)(end - from) + 1;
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

/* Reads a line such as "$5\r\n". *after is the place that follows it. */
static Outcome parse_header(const Parser *parser, Request *request, const Header *header,
                            int64_t *number, size_t *after) {
  const char *line = parser->input.data + parser->at, *end = find(parser, '\r');
  if (!end)
    return unread(parser) > MOST_LINE_BYTES ? refuse(request, header->too_long) : INCOMPLETE;
  size_t size = (size_t)(end - line);
  if (size + 2 > unread(parser))
    return INCOMPLETE;
  if (*line != header->mark) {
    snprintf(request->error, sizeof request->error, "expected '$', got '%c'", *line ? *line : ' ');
    return MALFORMED;
  }
  if (end[1] != '\n' || !parse_integer((Word){line + 1, size - 1}, number) ||
      *number < header->least || *number > header->most)
    return refuse(request, header->invalid);
  *after = parser->at + size + 2;
  return PARSED;
}

static Outcome parse_array(Parser *parser, Request *request) {
  int64_t number;
  size_t after;
  if (parser->missing == 0) {
    Outcome outcome = parse_header(parser, request, &array_header, &number, &after);
    if (outcome != PARSED)
      return outcome;
    parser->missing = number > 0 ? (size_t)number : 0;
    parser->at = after;
  }
  for (; parser->missing > 0; parser->missing--) {
    Outcome outcome = parse_header(parser, request, &word_header, &number, &after);
    if (outcome != PARSED)
      return outcome;
    Word word = {parser->input.data + after, (size_t)number};
    after += word.size + 2;
    if (after - parser->start > MOST_REQUEST_BYTES)
      return refuse(request, "too big request");
    if (after > parser->input.size)
      return INCOMPLETE;
    if (memcmp(word.data + word.size, "\r\n", 2) != 0)
      return refuse(request, "expected CRLF after bulk string");
    buffer_add(&parser->words, &word, sizeof word);
    parser->at = after;
  }
  return PARSED;
}

/* Keeps only the request that has begun. */
static void drop_parsed(Parser *parser) {
  buffer_clear(&parser->words);
  if (parser->start == 0)
    return;
  Buffer rest = {0};
  buffer_add(&rest, parser->input.data + parser->start, parser->input.size - parser->start);
  buffer_clear(&parser->input);
  parser->input = rest;
  parser->at -= parser->start;
  parser->start = 0;
}

Outcome parser_next(Parser *parser, Request *request) {
  while (parser->start < parser->input.size) {
    bool resumed = parser->missing > 0, is_array = parser->input.data[parser->start] == '*';
    parser->words.size = 0;
    Outcome outcome = is_array ? parse_array(parser, request) : parse_inline(parser, request);
    if (outcome == MALFORMED)
      return MALFORMED;
    if (outcome == INCOMPLETE)
      break;
    if (resumed) { /* Its first words were dropped. Now that it is whole, read it once more. */
      parser->at = parser->start;
      continue;
    }
    parser->start = parser->at;
    request->words = (const void *)parser->words.data;
    request->count = parser->words.size / sizeof(Word);
    if (request->count > 0)
      return PARSED;
  }
  drop_parsed(parser);
  return INCOMPLETE;
}

void parser_feed(Parser *parser, const void *data, size_t size) {
  buffer_add(&parser->input, data, size);
}

void parser_clear(Parser *parser) {
  buffer_clear(&parser->input);
  buffer_clear(&parser->words);
  *parser = (Parser){0};
}
