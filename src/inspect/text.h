/* Text that grows, with the escapes that keep a user's names from being read as anything else. */
#ifndef NOH_INSPECT_TEXT_H
#define NOH_INSPECT_TEXT_H

#include "base/check.h"

#include <noh/runtime.h>

/* Zeroed, it is empty. Once anything is added, a zero byte follows, and its user frees `data`. */
struct text {
  char *data;
  size_t size;
  size_t capacity;
};

void noh__text_add(struct text *text, const char *format, ...) NOH_PRINTF_(2, 3);
void noh__text_put(struct text *text, const char *string);

enum escapes {
  ESCAPE_LINE,      /* control characters become \xNN, as in the log */
  ESCAPE_JSON,      /* these two add quotes, and replace what is not UTF-8 */
  ESCAPE_PROMETHEUS /* for a label's value */
};

void noh__text_escape(struct text *text, enum escapes escapes, const char *string);

/* Logs at most `most` of its lines, each after the topic, and returns how many it has. */
size_t noh__text_log(const struct text *text, const noh_options *options, const char *topic,
                     size_t most);

#endif
