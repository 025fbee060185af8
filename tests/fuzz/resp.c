/* A libFuzzer target for kv's parser. Beyond the sanitizers, it checks that
 *
 *   - a stream gives the same requests and the same error however it is split,
 *   - those requests, written as arrays, parse to themselves and leave nothing over, and
 *   - a word is an integer exactly if the C library reads it and prints it back the same. */
#include "../../examples/kv/resp.h"

#include <inttypes.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds, const char *rule) {
  if (!holds) {
    fprintf(stderr, "broken: %s\n", rule);
    abort();
  }
}

typedef struct {
  char *data;
  size_t size, capacity;
} Buffer;

static void buffer_add(Buffer *buffer, const void *data, size_t size) {
  if (size >= buffer->capacity - buffer->size) {
    buffer->capacity += buffer->capacity + size + 1;
    buffer->data = realloc(buffer->data, buffer->capacity);
    require(buffer->data != NULL, "there is memory");
  }
  memcpy(buffer->data + buffer->size, data, size);
  buffer->size += size;
}

static void check_integer(Word word) {
  char text[32] = "", printed[32];
  memcpy(text, word.data, word.size < sizeof text ? word.size : sizeof text - 1);
  intmax_t expected = strtoimax(text, NULL, 10);
  bool valid = (size_t)snprintf(printed, sizeof printed, "%jd", expected) == word.size &&
               strcmp(printed, text) == 0;
  int64_t number;
  require(parse_integer(word, &number) == valid, "only the printed form is an integer");
  require(!valid || number == expected, "an integer has its value");
  char *end = printed + sizeof printed;
  const char *back = print_integer(number, end);
  require(!valid || ((size_t)(end - back) == word.size && !memcmp(back, word.data, word.size)),
          "it prints the same");
}

static void add_header(Buffer *out, char mark, size_t number) {
  char line[32];
  buffer_add(out, line, (size_t)snprintf(line, sizeof line, "%c%zu\r\n", mark, number));
}

static void add_request(Buffer *out, const Parser *request) {
  require(request->count > 0, "a request has a word");
  add_header(out, '*', request->count);
  for (const Word *word = request->words; word < request->words + request->count; word++) {
    check_integer(*word);
    add_header(out, '$', word->size);
    buffer_add(out, word->data, word->size);
    buffer_add(out, "\r\n", 2);
  }
}

typedef struct {
  Buffer requests; /* as arrays */
  Parser last;
  size_t left;
} Reading;

/* Each parser gets a block of the exact size, so that a read past its end is caught. */
static Reading read_in_pieces(const char *data, size_t size, size_t piece) {
  Reading reading = {0};
  Parser *parser = &reading.last;
  for (size_t at = 0; at < size && !*parser->error; at += piece) {
    size_t given = reading.left + (piece < size - at ? piece : size - at);
    char *block = malloc(given);
    require(block != NULL, "there is memory");
    *parser = (Parser){.input = {memcpy(block, data + at - reading.left, given), given},
                       .checked = parser->checked,
                       .missing = parser->missing};
    while (parse_request(parser))
      add_request(&reading.requests, parser);
    require(parser->capacity <= given + 32, "only what came is allocated");
    reading.left = parser->input.size;
    free(parser->words);
    free(block);
  }
  return reading;
}

static bool same(Buffer a, Buffer b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size < 2)
    return 0;
  const char *stream = (const char *)data + 1;
  Reading whole = read_in_pieces(stream, size - 1, size);
  Reading split = read_in_pieces(stream, size - 1, 1 + data[0] % 32 + size / 256);
  require(same(whole.requests, split.requests), "splitting changes no request");
  require(strcmp(whole.last.error, split.last.error) == 0, "splitting changes no error");

  Reading again = read_in_pieces(whole.requests.data, whole.requests.size, 1 + size);
  require(same(whole.requests, again.requests), "a request survives being written and read");
  require(again.left == 0, "whole requests leave nothing over");

  free(whole.requests.data);
  free(split.requests.data);
  free(again.requests.data);
  return 0;
}
