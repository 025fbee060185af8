/* Comparing shared values at every depth, without recursion. */
#include "value/node.h"

#include "value/index.h"

#include <noh/shared.h>
#include <stdlib.h>

struct pair {
  const void *a;
  const void *b;
};

/* The pairs of nodes that must be equal, in the order found. Those that more than one path may
 * reach are indexed, or values that share their own parts could take exponential time. */
struct comparison {
  struct pair *pairs;
  size_t count;
  size_t capacity;
  struct index met;
  size_t met_count;
};

static bool has_met(struct comparison *comparison, struct pair pair) {
  static const noh_field field = {.kind = NOH_KIND_RAW, .size = sizeof pair};
  if (comparison->count == 0 || comparison->count >= MOST_KEYS ||
      (node_is_sole(pair.a) && node_is_sole(pair.b)))
    return false;
  if (comparison->met_count == 0)
    noh__index_init(&comparison->met);
  struct keys keys = {&field, (const char *)comparison->pairs, sizeof pair, comparison->count};
  uint32_t hash = index_hash(&comparison->met, &field, &pair);
  if (noh__index_find(&comparison->met, &keys, &pair, hash) != NO_ENTRY)
    return true;
  noh__index_add_pooled(&comparison->met, comparison->met_count++, hash, comparison->count);
  return false;
}

/* Each of these returns false on a difference, and may leave pairs to be compared later. */

static bool match_nodes(struct comparison *comparison, uint32_t kind, struct pair pair) {
  if (kind_is_table(kind) ? table_size(pair.a) != table_size(pair.b) : !pair.a != !pair.b)
    return false;
  if (pair.a == pair.b || !pair.a || !pair.b || has_met(comparison, pair))
    return true;
  if (comparison->count == comparison->capacity) {
    comparison->capacity = 2 * comparison->capacity + 8;
    comparison->pairs = noh__realloc(comparison->pairs, comparison->capacity * sizeof pair);
  }
  comparison->pairs[comparison->count++] = pair;
  return true;
}

static bool match_struct(struct comparison *comparison, const noh_type *type, const char *a,
                         const char *b);

static bool match_field(struct comparison *comparison, const noh_field *field, const char *a,
                        const char *b) {
  bool is_struct = field->kind == NOH_KIND_STRUCT;
  if (is_struct ? !(field->type->traits & NOH_TRAIT_NESTED) : !kind_is_nested(field->kind))
    return noh__key_equal(field, a, b);
  for (size_t left = field_items(field); left > 0; left--, a += field->size, b += field->size)
    if (is_struct
            ? !match_struct(comparison, field->type, a, b)
            : !match_nodes(comparison, field->kind, (struct pair){value_ref(a), value_ref(b)}))
      return false;
  return true;
}

static bool match_struct(struct comparison *comparison, const noh_type *type, const char *a,
                         const char *b) {
  for (size_t i = 0; i < type->field_count; i++) {
    const noh_field *field = &type->fields[i];
    if (!match_field(comparison, field, a + field->offset, b + field->offset))
      return false;
  }
  return true;
}

static bool match_items(struct comparison *comparison, struct pair pair) {
  const noh_type *type = node_of(pair.a)->type;
  struct items a = node_items(pair.a);
  struct items b = node_items(pair.b);
  for (size_t i = 0; i < a.count; i++) {
    const char *item = a.first + i * type->size;
    if (node_of(pair.a)->kind == NOH_KIND_MAP) {
      const char *value = noh_map_find(pair.b, item + type->fields[0].offset);
      if (!value ||
          !match_field(comparison, &type->fields[1], item + type->fields[1].offset, value))
        return false;
    } else if (!match_struct(comparison, type, item, b.first + i * type->size)) {
      return false;
    }
  }
  return true;
}

bool noh_equal(noh_kind kind, const noh_type *type, const void *a, const void *b) {
  if (kind == NOH_KIND_STRUCT ? type->traits & (NOH_TRAIT_LOCAL | NOH_TRAIT_BOXED)
                              : kind < NOH_KIND_STR || kind == NOH_KIND_BOX)
    noh_panic("noh_equal takes a counted kind or a struct, which is Sendable and holds no box");
  struct comparison comparison = {0};
  noh_field whole = {.kind = kind, .type = type, .size = (uint32_t)value_size(kind, type)};
  bool equal = match_field(&comparison, &whole, a, b);
  for (size_t done = 0; equal && done < comparison.count; done++)
    equal = match_items(&comparison, comparison.pairs[done]);
  free(comparison.pairs);
  index_free_slots(&comparison.met);
  return equal;
}
