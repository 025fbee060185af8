#include "remote/table.h"

struct number_entry {
  uint64_t key;
  void *value;
};

#define FIELD(Entry, member, its_kind) \
  { #member, NULL, its_kind, offsetof(Entry, member), sizeof(((Entry *)0)->member), 0 }

void **noh__table_by_number(noh_map **table, uint64_t key) {
  static const noh_field fields[] = {FIELD(struct number_entry, key, NOH_KIND_UINT),
                                     FIELD(struct number_entry, value, NOH_KIND_RAW)};
  static const noh_type type = {"table", fields, sizeof(struct number_entry), .field_count = 2};
  return noh_map_edit(table, &type, &key);
}

void **noh__table_by_text(noh_map **table, noh_str key) {
  static const noh_field fields[] = {FIELD(struct text_entry, key, NOH_KIND_STR),
                                     FIELD(struct text_entry, value, NOH_KIND_RAW)};
  static const noh_type type = {"table", fields, sizeof(struct text_entry), .field_count = 2,
                                .traits = NOH_TRAIT_COUNTED};
  return noh_map_edit(table, &type, &key);
}
