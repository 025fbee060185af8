/* A gateway's tables, from a number or a string to a pointer. They are noh's own maps, whose hash
 * the network cannot predict. NULL is an empty one. */
#ifndef NOH_REMOTE_TABLE_H
#define NOH_REMOTE_TABLE_H

#include <noh/shared.h>
#include <noh/str.h>

/* A key that is absent is added, with NULL. */
void **noh__table_by_number(noh_map **table, uint64_t key);
void **noh__table_by_text(noh_map **table, noh_str key);

/* In these, `key` points to a key of the table's kind. */

static inline void *table_find(const noh_map *table, const void *key) {
  void *const *value = noh_map_find(table, key);
  return value ? *value : NULL;
}

/* For a table by text. */
struct text_entry {
  noh_str key;
  void *value;
};

static inline void table_free(noh_map **table) { noh_drop(NOH_KIND_MAP, NULL, table); }

#endif
