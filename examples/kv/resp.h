/* Cuts a stream of bytes into the requests of RESP2: arrays of bulk strings, or inline lines.
 * This is ordinary C. The requests do not depend on where the stream was split. */
#ifndef KV_RESP_H
#define KV_RESP_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINE = 64 << 10, MOST_WORD = 512 << 20, MOST_REQUEST = 1 << 30, MOST_WORDS = 1 << 20 };

typedef struct {
  const char *data;
  size_t size;
} Word;

/* Set `input`, and the two counts that the last parser left. Free `words` at the end. */
typedef struct {
  Word input;                /* each request is taken off its front */
  uint32_t checked, missing; /* bytes and words of an unfinished array */
  Word *words;               /* good until `input` goes or this thread parses again */
  size_t count, capacity;
  char error[48];
} Parser;

/* False if no whole request is left. Then either the stream is malformed and `error` says how, or
 * the next input must begin with what is left of this one. */
bool parse_request(Parser *parser);

/* Takes only the form in which the number would be printed: no "+1", "01", "-0" or " 1". */
bool parse_integer(Word word, int64_t *number);

/* Writes up to 20 bytes just before `end`, and returns the first. */
char *print_integer(int64_t number, char *end);

#endif
