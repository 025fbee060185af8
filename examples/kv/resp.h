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

/* How far an unfinished array has been checked, so that no byte of it is read more than twice. */
typedef struct {
  uint32_t checked; /* bytes */
  uint32_t missing; /* words */
} Bookmark;

/* Set `input`, and the bookmark that the last parser left. The rest starts zeroed. */
typedef struct {
  Word input; /* each request is taken off its front */
  Bookmark bookmark;
  Buffer words, unquoted;
} Parser;

/* The words last until the parser is next used. */
typedef struct {
  const Word *words;
  size_t count; /* at least 1 */
  char error[48];
} Request;

typedef enum { PARSED, INCOMPLETE, MALFORMED } Outcome;

/* After INCOMPLETE, the next input must begin with what is left of this one. MALFORMED sets the
 * request's `error`, and the stream has no meaning from there on. */
Outcome parser_next(Parser *parser, Request *request);

/* Frees its buffers. */
void parser_end(Parser *parser);

/* Takes only the form in which the number would be printed: no "+1", "01", "-0" or " 1". */
bool parse_integer(Word word, int64_t *number);
Word print_integer(int64_t number, char room[MOST_DIGITS]);

#endif
