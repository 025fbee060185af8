/* Plain bytes, for the threads that have no borrows. */
#ifndef NOH_REMOTE_BYTES_H
#define NOH_REMOTE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Bytes that are someone else's. */
struct text {
  const char *data;
  size_t size;
};

static inline struct text text_of(const char *words) { return (struct text){words, strlen(words)}; }

static inline bool text_is(struct text text, const char *words) {
  return text.size == strlen(words) && (text.size == 0 || memcmp(text.data, words, text.size) == 0);
}

/* Without the white space at its ends. */
struct text noh__trimmed(struct text text);

/* At most `most` bytes of it, and no part of a character. */
struct text noh__shortened(struct text text, size_t most);

/* Panics when out of memory. */
void *noh__remote_realloc(void *block, size_t size);
void *noh__remote_calloc(size_t size);

/* From the system, so that nobody can guess it. */
uint64_t noh__remote_random(void);

/* Bytes that grow. Zeros are an empty one. */
struct growing {
  char *data;
  size_t size;
  size_t capacity;
};

void noh__growing_reserve(struct growing *bytes, size_t more);

/* Empties it, and gives its memory back if its last use needed little of that. */
void noh__growing_clear(struct growing *bytes);

static inline char *growing_room(struct growing *bytes, size_t more) {
  if (more > bytes->capacity - bytes->size)
    noh__growing_reserve(bytes, more);
  return bytes->data + bytes->size;
}

static inline void growing_append(struct growing *bytes, const void *data, size_t size) {
  if (size > 0)
    memcpy(growing_room(bytes, size), data, size);
  bytes->size += size;
}

#endif
