#include "value/buffer.h"

#include "base/hooks.h"
#include "mem/pool.h"
#include "value/borrow.h"
#include "value/value.h"

#include <noh/str.h>
#include <stdio.h>

/* A buffer of this capacity or more ends in a word that names its last payer. */
enum { LARGE_BUFFER = 4096 };

enum { FIRST_CAPACITY = 31 };

static size_t payer_offset(size_t capacity) {
  return (sizeof(struct buffer) + capacity + 8) & ~(size_t)7;
}

static size_t block_size(size_t capacity) {
  return capacity < LARGE_BUFFER ? sizeof(struct buffer) + capacity + 1
                                 : payer_offset(capacity) + 8;
}

static _Atomic uint64_t *payer_of(struct buffer *buffer) {
  return (void *)((char *)buffer + payer_offset(buffer->capacity));
}

struct buffer *noh__buffer_new(size_t size) {
  if (size > PTRDIFF_MAX - LARGE_BUFFER)
    noh__out_of_memory(size);
  struct buffer *buffer = pool_alloc(block_size(size));
  atomic_init(&buffer->count, 1);
  buffer->size = buffer->capacity = size;
  buffer->data = (char *)(buffer + 1);
  buffer->data[size] = '\0';
  if (size >= LARGE_BUFFER)
    atomic_init(payer_of(buffer), 0);
  return buffer;
}

struct buffer *noh__buffer_from(const void *data, size_t size) {
  if (!data && size > 0)
    noh_panic("a string or bytes of size %zu was made from NULL", size);
  struct buffer *buffer = noh__buffer_new(size);
  if (size > 0)
    memcpy(buffer->data, data, size);
  return buffer;
}

struct buffer *noh__buffer_format(const char *format, va_list arguments) {
  char small[256];
  va_list first;
  va_copy(first, arguments);
  int size = vsnprintf(small, sizeof small, format, first);
  va_end(first);
  if (size < 0)
    noh_panic("the format \"%s\" cannot be printed, or gives over 2 GiB", format);
  if ((size_t)size < sizeof small)
    return noh__buffer_from(small, (size_t)size);
  struct buffer *buffer = noh__buffer_new((size_t)size);
  (void)vsnprintf(buffer->data, (size_t)size + 1, format, arguments);
  return buffer;
}

void noh__buffer_release(struct buffer *buffer) {
  if (!buffer || !count_drop(&buffer->count))
    return;
  if (buffer_is_slice(buffer)) {
    struct buffer *slice = buffer;
    buffer = slice->base;
    pool_free(slice, sizeof *slice);
    if (!count_drop(&buffer->count))
      return;
  }
  pool_free(buffer, block_size(buffer->capacity));
}

size_t noh__buffer_charge(struct buffer *buffer, uint64_t payer) {
  if (buffer_is_slice(buffer))
    buffer = buffer->base;
  /* Relaxed: the word only decides how soon a collection comes. */
  bool paid = buffer->capacity >= LARGE_BUFFER &&
              atomic_exchange_explicit(payer_of(buffer), payer, memory_order_relaxed) == payer;
  return paid ? 0 : buffer->capacity;
}

static const char *data_of(const struct buffer *buffer) { return buffer ? buffer->data : ""; }
static size_t size_of(const struct buffer *buffer) { return buffer ? buffer->size : 0; }

static int compare(const struct buffer *a, const struct buffer *b) {
  size_t size_a = size_of(a);
  size_t size_b = size_of(b);
  int order = memcmp(data_of(a), data_of(b), size_a < size_b ? size_a : size_b);
  return order != 0 ? order : (size_a > size_b) - (size_a < size_b);
}

static bool equal(const struct buffer *a, const struct buffer *b) {
  return a == b || (size_of(a) == size_of(b) && compare(a, b) == 0);
}

static noh_str lend_str(struct buffer *buffer) {
  borrow_made(NOH_KIND_STR, buffer);
  return (noh_str){.noh_ref_ = buffer};
}

static noh_bytes lend_bytes(struct buffer *buffer) {
  borrow_made(NOH_KIND_BYTES, buffer);
  return (noh_bytes){.noh_ref_ = buffer};
}

noh_str noh_str_new(const char *text) { return noh_str_from(text, text ? strlen(text) : 0); }
noh_str noh_str_from(const char *text, size_t size) {
  return lend_str(noh__buffer_from(text, size));
}

noh_str noh_str_format(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  struct buffer *buffer = noh__buffer_format(format, arguments);
  va_end(arguments);
  return lend_str(buffer);
}

noh_str noh_str_concat(noh_str first, noh_str second) {
  size_t split = noh_str_size(first);
  struct buffer *buffer = noh__buffer_new(split + noh_str_size(second));
  memcpy(buffer->data, noh_str_data(first), split);
  memcpy(buffer->data + split, noh_str_data(second), noh_str_size(second));
  return lend_str(buffer);
}

const char *noh_str_data(noh_str text) { return data_of(text.noh_ref_); }
size_t noh_str_size(noh_str text) { return size_of(text.noh_ref_); }
bool noh_str_equal(noh_str a, noh_str b) { return equal(a.noh_ref_, b.noh_ref_); }
int noh_str_compare(noh_str a, noh_str b) { return compare(a.noh_ref_, b.noh_ref_); }

noh_bytes noh_bytes_from(const void *data, size_t size) {
  return lend_bytes(noh__buffer_from(data, size));
}

noh_bytes noh_bytes_new(size_t size, uint8_t **data) {
  struct buffer *buffer = noh__buffer_new(size);
  memset(buffer->data, 0, size);
  if (data)
    *data = (uint8_t *)buffer->data;
  return lend_bytes(buffer);
}

const uint8_t *noh_bytes_data(noh_bytes bytes) { return (const uint8_t *)data_of(bytes.noh_ref_); }
size_t noh_bytes_size(noh_bytes bytes) { return size_of(bytes.noh_ref_); }
bool noh_bytes_equal(noh_bytes a, noh_bytes b) { return equal(a.noh_ref_, b.noh_ref_); }
int noh_bytes_compare(noh_bytes a, noh_bytes b) { return compare(a.noh_ref_, b.noh_ref_); }

noh_bytes noh_str_bytes(noh_str text) {
  return text.noh_ref_ ? lend_bytes(buffer_retain(text.noh_ref_)) : (noh_bytes){0};
}

noh_bytes noh_bytes_slice(noh_bytes bytes, size_t offset, size_t size) {
  struct buffer *whole = bytes.noh_ref_;
  if (UNLIKELY(offset > size_of(whole) || size > size_of(whole) - offset))
    noh_panic("a slice of %zu bytes at offset %zu is out of range for bytes of size %zu", size,
              offset, size_of(whole));
  if (size == 0)
    return (noh_bytes){0};
  struct buffer *slice = pool_alloc(sizeof *slice);
  atomic_init(&slice->count, 1);
  slice->size = size;
  slice->data = whole->data + offset;
  slice->base = buffer_retain(buffer_is_slice(whole) ? whole->base : whole);
  return lend_bytes(slice);
}

/* A buffer is never enlarged: its borrows keep the old one, until the step ends. */
static NEVER_INLINE struct buffer *replace(void *slot, size_t size) {
  struct buffer *old = value_ref(slot);
  size_t had = size_of(old);
  size_t doubled = 2 * had > FIRST_CAPACITY ? 2 * had : FIRST_CAPACITY;
  struct buffer *buffer = noh__buffer_new(size > had && size < doubled ? doubled : size);
  memcpy(buffer->data, data_of(old), had < size ? had : size);
  if (old)
    borrow_push(&noh__borrows.kept, NOH_KIND_BYTES, old);
  memcpy(slot, &buffer, sizeof buffer);
  if (buffer->capacity >= WORTH_CHARGING)
    noh__step_stored(NOH_KIND_BYTES, NULL, slot);
  return buffer;
}

/* Makes the slot the sole owner of `size` bytes, of which those past the old ones are not set. */
static char *resize(void *slot, size_t size) {
  noh__check_owner(slot);
  struct buffer *buffer = value_ref(slot);
  if (UNLIKELY(!buffer || buffer_is_slice(buffer) || size > buffer->capacity ||
               !count_is_sole(&buffer->count)))
    buffer = replace(slot, size);
  buffer->size = size;
  buffer->data[size] = '\0';
  return buffer->data;
}

static void append(void *slot, const void *data, size_t size) {
  size_t had = size_of(value_ref(slot));
  if (size == 0)
    return;
  if (UNLIKELY(!data))
    noh_panic("%zu bytes were appended from NULL", size);
  if (UNLIKELY(size > PTRDIFF_MAX))
    noh__out_of_memory(size);
  memmove(resize(slot, had + size) + had, data, size);
}

void noh_str_append(noh_str *slot, const char *text, size_t size) { append(slot, text, size); }
void noh_bytes_append(noh_bytes *slot, const void *data, size_t size) { append(slot, data, size); }

void noh_str_append_format(noh_str *slot, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  struct buffer *piece = noh__buffer_format(format, arguments);
  va_end(arguments);
  append(slot, piece->data, piece->size);
  noh__buffer_release(piece);
}

uint8_t *noh_bytes_resize(noh_bytes *slot, size_t size) {
  size_t had = size_of(value_ref(slot));
  char *data = resize(slot, size);
  if (size > had)
    memset(data + had, 0, size - had);
  return (uint8_t *)data;
}
