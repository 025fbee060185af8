/* Strings and bytes: shared values that are sent without copying.
 *
 * Threads:   any.
 * Ownership: results are borrowed. A pointer into a value lasts as long as the value's borrow.
 *            A write takes the address of a slot that owns the value, as in shared.h. It copies
 *            the value only if that has another holder, or has outgrown its room, which doubles.
 * Errors:    a write to a local variable is a panic, and so is a size that no memory holds.
 * A zeroed noh_str or noh_bytes is empty. */
#ifndef NOH_STR_H
#define NOH_STR_H

#include "detail/counted.h"
#include "type.h"

NOH_EXTERN_C_BEGIN_

/* A noh_str is text in any encoding. It may hold zero bytes, and one more always follows it. A
 * noh_bytes has no such end, and so can be sliced. Both are counted and Sendable. */
NOH_COUNTED_TYPE_(noh_str, NOH_KIND_STR);
NOH_COUNTED_TYPE_(noh_bytes, NOH_KIND_BYTES);

/* Each makes a string, and copies its input. NULL gives the empty string. A format is printf's. */
NOH_API noh_str noh_str_new(const char *text);
NOH_API noh_str noh_str_from(const char *text, size_t size);
NOH_API noh_str noh_str_format(const char *format, ...) NOH_PRINTF_(1, 2);
NOH_API noh_str noh_str_concat(noh_str first, noh_str second);

/* The text, which is never NULL; its size in bytes; and whether two have the same bytes. */
NOH_API const char *noh_str_data(noh_str text);
NOH_API size_t noh_str_size(noh_str text);
NOH_API bool noh_str_equal(noh_str a, noh_str b);

/* Below, at or above 0 as `a` sorts before, with or after `b`, by unsigned bytes. */
NOH_API int noh_str_compare(noh_str a, noh_str b);

/* Add to the end of the string in *slot: `size` bytes, or what printf would write. */
NOH_API void noh_str_append(noh_str *slot, const char *text, size_t size);
NOH_API void noh_str_append_format(noh_str *slot, const char *format, ...) NOH_PRINTF_(2, 3);

/* The same bytes, which are not copied. */
NOH_API noh_bytes noh_str_bytes(noh_str text);

/* Copies `size` bytes. */
NOH_API noh_bytes noh_bytes_from(const void *data, size_t size);

/* Makes `size` zero bytes. They may be written through *data until the value is first kept, sliced
 * or sent. */
NOH_API noh_bytes noh_bytes_new(size_t size, uint8_t **data);

/* `size` bytes from `offset` on, which are not copied: the slice keeps all of the storage. Panics
 * if they are out of range. */
NOH_API noh_bytes noh_bytes_slice(noh_bytes bytes, size_t offset, size_t size);

/* Adds `size` bytes to the end of those in *slot. */
NOH_API void noh_bytes_append(noh_bytes *slot, const void *data, size_t size);

/* Drops the last bytes or adds zeros. Gives all of them, to be written until the value is next
 * resized, appended to, kept, sliced or sent. */
NOH_API uint8_t *noh_bytes_resize(noh_bytes *slot, size_t size);

/* As noh_str_data, noh_str_size, noh_str_equal and noh_str_compare. The data is never NULL. */
NOH_API const uint8_t *noh_bytes_data(noh_bytes bytes);
NOH_API size_t noh_bytes_size(noh_bytes bytes);
NOH_API bool noh_bytes_equal(noh_bytes a, noh_bytes b);
NOH_API int noh_bytes_compare(noh_bytes a, noh_bytes b);

NOH_EXTERN_C_END_

#endif
