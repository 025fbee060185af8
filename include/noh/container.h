/* Plain layer: lists, dicts and Rcs, which an actor's state and its collected objects can hold.
 *
 * Each is counted and Local. It belongs to the region of the actor that made it, and is emptied
 * when that actor ends. A collection traces what it holds, but never moves it. Items, keys and
 * values are described by the kind, type and size of a noh_field, which must outlive the container.
 *
 * Threads:   making or changing one is as allocating in collector.h. A loop's passes may read one.
 * Ownership: a new one is borrowed. It keeps what is put in, and what is taken out or overwritten
 *            stays valid until the step ends. A pointer into a list or dict lasts until an item is
 *            next added or removed, so what is added must not come through one. A list or dict
 *            keeps its capacity until it is freed.
 * Errors:    a null list or dict reads as empty, and adding to it is a panic. So is an index out of
 *            range, and a list or dict of limited values. */
#ifndef NOH_CONTAINER_H
#define NOH_CONTAINER_H

#include "type.h"

NOH_EXTERN_C_BEGIN_

/* A list that grows, and a hash table. A copy of the pointer is the same container. */
typedef struct noh_list noh_list;
typedef struct noh_dict noh_dict;

/* A new, empty list in the running actor's region; and the number of items in a list. */
NOH_API noh_list *noh_list_new(const void *state, const noh_field *item);
NOH_API size_t noh_list_size(const noh_list *list);

/* The item at `index`. The items lie side by side. Write a counted one with noh_set. */
NOH_API void *noh_list_at(const noh_list *list, size_t index);

/* Inserting and removing shift the later items. Inserting at the list's size appends. */
NOH_API void noh_list_insert(noh_list *list, size_t index, const void *value);
NOH_API void noh_list_remove(noh_list *list, size_t index);
NOH_API void noh_list_clear(noh_list *list);

/* A new, empty dict; and the number of keys in a dict. Keys are compared by value, field by field,
 * and all NaNs are one key. Their hash has a secret seed. Panics if the key is Local. */
NOH_API noh_dict *noh_dict_new(const void *state, const noh_field *key, const noh_field *value);
NOH_API size_t noh_dict_size(const noh_dict *dict);

/* The key's value, or NULL. */
NOH_API void *noh_dict_find(const noh_dict *dict, const void *key);

/* Sets the key's value, and returns whether the key is new. A dict takes at most 2^31 keys. */
NOH_API bool noh_dict_put(noh_dict *dict, const void *key, const void *value);

/* Remove one key, and return whether it was there; or remove all. */
NOH_API bool noh_dict_remove(noh_dict *dict, const void *key);
NOH_API void noh_dict_clear(noh_dict *dict);

/* Entries are numbered from 0 as they are added. The last one takes a removed one's number. */
NOH_API const void *noh_dict_key_at(const noh_dict *dict, size_t index);
NOH_API void *noh_dict_value_at(const noh_dict *dict, size_t index);

/* An Rc is a pointer to a struct that lasts as long as it has a holder. `value` is as for
 * noh_gc_new. A cycle of Rcs that nothing else holds is freed by a collection. */
NOH_API void *noh_rc_new(const void *state, const noh_type *type, const void *value);

NOH_EXTERN_C_END_

#endif
