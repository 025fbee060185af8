/* Cuts a stream of bytes into the requests of RESP2: arrays of bulk strings, or inline lines.
 * This is ordinary C. The requests do not depend on where the stream was split. */
#ifndef KV_RESP_H
#define KV_RESP_H

#include "buffer.h"

#include <stdbool.h>
#include <stdint.h>

enum {
  MOST_LINE_BYTES = 64 << 10,
  MOST_WORD_BYTES = 512 << 20,
  MOST_REQUEST_BYTES = 1 << 30,
  MOST_WORDS = 1 << 20,
  MOST_DIGITS = 20, /* of an int64_t, with its sign */
};

typedef struct {
  const char *data;
  size_t size;
} Word;

/* The words last until the parser is next used. */
typedef struct {
  const Word *words;
  size_t count; /* at least 1 */
  char error[48];
} Request;

/* It starts zeroed, and holds no memory while it waits for a new request. */
typedef struct {
  Buffer input, words;
  size_t start, at; /* in the input: where the request begins, and how far it has been read */
  size_t missing;   /* the words that an array still lacks */
} Parser;

typedef enum { PARSED, INCOMPLETE, MALFORMED } Outcome;

void parser_feed(Parser *parser, const void *data, size_t size);

/* MALFORMED sets the request's `error`. The stream has no meaning from there on. */
Outcome parser_next(Parser *parser, Request *request);

void parser_clear(Parser *parser);

/* Takes only the form in which the number would be printed: no "+1", "01", "-0" or " 1". */
bool parse_integer(Word word, int64_t *number);
Word print_integer(int64_t number, char room[MOST_DIGITS]);

#endif
