/* Plain layer: vectors, maps and records. They are shared values, as strings and bytes are: any
 * number of threads may hold one, and none sees another's write.
 *
 * Each holds items that a noh_type describes. A vector's type has one field, and a map's has two,
 * the key and then the value. A record is a single item. The same type stands in the noh_field of
 * such a value. It must be Sendable and hold no box, and a key holds no vector, map or record.
 *
 * A write takes the address of a slot that owns the value. If the value has another holder, the
 * slot first gets a copy, which shares all that the items hold. A slot in an item is written in the
 * same way, through the pointer that an _edit function gives.
 *
 * Threads:   any may read. A slot has one writer at a time, and no reader meanwhile.
 * Ownership: a new value is borrowed, and keeps what is put in. What is taken out or replaced stays
 *            valid until the step ends, and so does a pointer to an item. Write through one only
 *            until an item is added or removed, or the value or one around it is kept or sent.
 *            What is added must not come through one.
 * Errors:    NULL is an empty vector or map. An index out of range is a panic, and so are a size
 *            that no memory holds and a slot that is a local variable. */
#ifndef NOH_SHARED_H
#define NOH_SHARED_H

#include "type.h"

NOH_EXTERN_C_BEGIN_

/* A pointer to one is a vector, or a map. Both are counted and Sendable. */
typedef struct noh_vector noh_vector;
typedef struct noh_map noh_map;

/* A new vector with copies of `count` items; the size of a vector; and one of its items. */
NOH_API noh_vector *noh_vector_from(const noh_type *type, const void *items, size_t count);
NOH_API size_t noh_vector_size(const noh_vector *vector);
NOH_API const void *noh_vector_at(const noh_vector *vector, size_t index);

/* All the items, side by side. It may be NULL if there are none. */
NOH_API const void *noh_vector_items(const noh_vector *vector);

/* The item, for writing. Write a counted one with noh_set. */
NOH_API void *noh_vector_edit(noh_vector **slot, size_t index);

/* Drops the last items or adds zeroed ones, and gives all of them for writing. */
NOH_API void *noh_vector_resize(noh_vector **slot, const noh_type *type, size_t size);

/* Inserting and removing shift the later items. What is taken out is copied to *item, unless
 * `item` is NULL. */
NOH_API void noh_vector_push(noh_vector **slot, const noh_type *type, const void *item);
NOH_API void noh_vector_insert(noh_vector **slot, const noh_type *type, size_t index,
                               const void *item);
NOH_API void noh_vector_pop(noh_vector **slot, void *item);
NOH_API void noh_vector_remove(noh_vector **slot, size_t index, void *item);

/* The number of keys, which is at most 2^31. They are compared as by noh_equal, and their hash has
 * a secret seed. */
NOH_API size_t noh_map_size(const noh_map *map);

/* The key's value, or NULL. */
NOH_API const void *noh_map_find(const noh_map *map, const void *key);

/* An item: a key and its value. They are numbered from 0 as they are added, and the last one takes
 * a removed one's number. */
NOH_API const void *noh_map_at(const noh_map *map, size_t index);

/* The key's value, for writing. A key that is absent is added, with a value of zeros. */
NOH_API void *noh_map_edit(noh_map **slot, const noh_type *type, const void *key);

/* Removes a key, and returns whether it was there. */
NOH_API bool noh_map_remove(noh_map **slot, const void *key);

/* A record is a pointer to its fields. They are copied from *fields, or are zeros for NULL. */
NOH_API const void *noh_record_new(const noh_type *type, const void *fields);

/* The fields, for writing. A slot that holds NULL first gets a record of zeros. */
NOH_API void *noh_record_edit(const void **slot, const noh_type *type);

/* Counts the vectors, maps and records in *value until the scope or step ends, so that no write
 * changes them in place. Call it on a value that is to be stored through an _edit function, before
 * the first such call: otherwise a value that is stored into itself makes a cycle. */
NOH_API void noh_share(noh_kind kind, const noh_type *type, const void *value);

/* Whether two values of a counted kind, or two structs, have the same contents at every depth. They
 * must be Sendable and hold no box. The order of a map's keys does not count, all NaNs are equal,
 * and a null record equals only another. Handles and the like are equal if they are the same. */
NOH_API bool noh_equal(noh_kind kind, const noh_type *type, const void *a, const void *b);

NOH_EXTERN_C_END_

#endif
