#include "value/buffer.h"

#include "mem/pool.h"
#include "value/borrow.h"

#include <noh/str.h>
#include <stdio.h>
#include <string.h>

/* A buffer of this size or more ends in a word that names its last payer. */
enum { LARGE_BUFFER = 4096 };

static size_t payer_offset(size_t size) { return (sizeof(struct buffer) + size + 8) & ~(size_t)7; }

static size_t block_size(size_t size) {
  return size < LARGE_BUFFER ? sizeof(struct buffer) + size + 1 : payer_offset(size) + 8;
}

static _Atomic uint64_t *payer_of(struct buffer *buffer) {
  return (void *)((char *)buffer + payer_offset(buffer->size));
}

static struct buffer *buffer_new(size_t size) {
  if (size > PTRDIFF_MAX - LARGE_BUFFER)
    noh__out_of_memory(size);
  struct buffer *buffer = pool_alloc(block_size(size));
  atomic_init(&buffer->count, 1);
  buffer->size = size;
  buffer->data[size] = '\0';
  if (size >= LARGE_BUFFER)
    atomic_init(payer_of(buffer), 0);
  return buffer;
}

struct buffer *noh__buffer_from(const void *data, size_t size) {
  if (!data && size > 0)
    noh_panic("a string or bytes of size %zu was made from NULL", size);
  struct buffer *buffer = buffer_new(size);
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
  struct buffer *buffer = buffer_new((size_t)size);
  (void)vsnprintf(buffer->data, (size_t)size + 1, format, arguments);
  return buffer;
}

void noh__buffer_release(struct buffer *buffer) {
  /* [buffer-count] Each decrement releases its holder's reads, and the last holder acquires them
   * all before it frees. A sole holder needs no decrement: nobody else can raise the count. */
  if (buffer && (atomic_load_explicit(&buffer->count, memory_order_acquire) == 1 ||
                 atomic_fetch_sub_explicit(&buffer->count, 1, memory_order_acq_rel) == 1))
    pool_free(buffer, block_size(buffer->size));
}

size_t noh__buffer_charge(struct buffer *buffer, uint64_t payer) {
  /* Relaxed: the word only decides how soon a collection comes. */
  bool paid = buffer->size >= LARGE_BUFFER &&
              atomic_exchange_explicit(payer_of(buffer), payer, memory_order_relaxed) == payer;
  return paid ? 0 : buffer->size;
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
  struct buffer *buffer = buffer_new(split + noh_str_size(second));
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
  struct buffer *buffer = buffer_new(size);
  memset(buffer->data, 0, size);
  if (data)
    *data = (uint8_t *)buffer->data;
  return lend_bytes(buffer);
}

const uint8_t *noh_bytes_data(noh_bytes bytes) { return (const uint8_t *)data_of(bytes.noh_ref_); }
size_t noh_bytes_size(noh_bytes bytes) { return size_of(bytes.noh_ref_); }
bool noh_bytes_equal(noh_bytes a, noh_bytes b) { return equal(a.noh_ref_, b.noh_ref_); }
int noh_bytes_compare(noh_bytes a, noh_bytes b) { return compare(a.noh_ref_, b.noh_ref_); }
