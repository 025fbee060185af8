/* Actors write at random to nested values, and pass them round. Each value travels with a deep copy
 * in plain memory, which gets the same writes. The two must never differ. */
#include "actor/shelf.h"

#include <stdlib.h>

enum {
  ACTORS = 8,
  MOST_ITEMS = 6,
  KEYS = 12,
  MOST_LETTERS = 80,
  MOST_NODES = 60,
  WRITES_A_STEP = 8
};

typedef struct model {
  int n;
  char text[MOST_LETTERS + 1];
  int marks[MOST_LETTERS];
  size_t mark_count, kid_count;
  struct model *next, *kids[MOST_ITEMS], *index[KEYS];
  bool has_key[KEYS];
} model;

/* next, the kids and the index. */
enum { LINKS = 1 + MOST_ITEMS + KEYS };
static model **link_of(model *node, size_t i) {
  return i == 0            ? &node->next
         : i <= MOST_ITEMS ? &node->kids[i - 1]
                           : &node->index[i - 1 - MOST_ITEMS];
}

static model *deep_copy(const model *node) {
  if (!node)
    return NULL;
  model *copy = malloc(sizeof *copy);
  *copy = *node;
  for (size_t i = 0; i < LINKS; i++)
    *link_of(copy, i) = deep_copy(*link_of(copy, i));
  return copy;
}

static void replace(model **place, model *with) {
  for (size_t i = 0; *place && i < LINKS; i++)
    replace(link_of(*place, i), NULL);
  free(*place);
  *place = with;
}

static size_t nodes_in(model *node) {
  size_t count = node != NULL;
  for (size_t i = 0; node && i < LINKS; i++)
    count += nodes_in(*link_of(node, i));
  return count;
}

static bool matches(Tree tree, const model *node) {
  const Tree_fields *is = tree.fields;
  if (!is || !node)
    return !is && !node;
  bool same = is->n == node->n && strcmp(noh_str_data(is->label.text), node->text) == 0 &&
              Ints_size(is->label.marks) == node->mark_count &&
              Trees_size(is->kids) == node->kid_count && matches(is->next, node->next);
  for (size_t i = 0; same && i < node->mark_count; i++)
    same = Ints_get(is->label.marks, i) == node->marks[i];
  for (size_t i = 0; same && i < node->kid_count; i++)
    same = matches(Trees_get(is->kids, i), node->kids[i]);
  size_t keys = 0;
  for (int key = 0; same && key < KEYS; key++) {
    const Tree *found = Index_find(is->index, key);
    keys += node->has_key[key];
    same = !found != node->has_key[key] && (!found || matches(*found, node->index[key]));
  }
  return same && keys == Index_size(is->index);
}

/* The same place in a value and in its copy. */
struct place {
  Tree *slot;
  model **node;
};

static model *need_node(struct place at) {
  if (!*at.node)
    *at.node = calloc(1, sizeof **at.node);
  (void)NOH_EDIT(*at.slot, n);
  return *at.node;
}

static struct place descend(struct place at, test_random *random) {
  while (random_below(random, 4) != 0) {
    model *node = need_node(at);
    size_t way = random_below(random, 3);
    if (way == 0 && node->kid_count > 0) {
      size_t i = random_below(random, node->kid_count);
      at = (struct place){&NOH_EDIT(*at.slot, kids, (i)), &node->kids[i]};
    } else if (way == 1) {
      int key = (int)random_below(random, KEYS);
      node->has_key[key] = true;
      at = (struct place){&NOH_EDIT(*at.slot, index, (key)), &node->index[key]};
    } else {
      at = (struct place){&NOH_EDIT(*at.slot, next), &node->next};
    }
  }
  return at;
}

static void write_marks(Ints *marks, model *node, test_random *random) {
  int mark = (int)random_below(random, 1000);
  size_t size = random_below(random, MOST_LETTERS);
  size_t i = random_below(random, node->mark_count + 1);
  if (mark % 8 == 0) {
    NOH_RESIZE(*marks, size);
    while (node->mark_count < size)
      node->marks[node->mark_count++] = 0;
    node->mark_count = size;
  } else if (i < node->mark_count && mark % 2 == 0) {
    NOH_EDIT(*marks, (i)) = node->marks[i] = mark;
  } else if (node->mark_count < MOST_LETTERS) {
    NOH_INSERT(*marks, i, mark);
    memmove(&node->marks[i + 1], &node->marks[i], (node->mark_count++ - i) * sizeof mark);
    node->marks[i] = mark;
  }
}

/* `donor` is what may be stored, and the write takes over its copy. */
static void write_at(struct place at, Tree donor, model *copy, test_random *random) {
  model *node = need_node(at);
  int key = (int)random_below(random, KEYS);
  size_t letters = strlen(node->text);
  switch (random_below(random, 7)) {
  case 0:
    NOH_EDIT(*at.slot, n) = node->n = key;
    break;
  case 1:
    if (letters < MOST_LETTERS) {
      node->text[letters] = (char)('a' + key);
      noh_str_append(&NOH_EDIT(*at.slot, label.text), &node->text[letters], 1);
    }
    break;
  case 2:
    write_marks(&NOH_EDIT(*at.slot, label.marks), node, random);
    break;
  case 3:
    if (node->kid_count < MOST_ITEMS) {
      NOH_PUSH(NOH_EDIT(*at.slot, kids), donor);
      node->kids[node->kid_count++] = copy;
      return;
    }
    break;
  case 4:
    if (node->kid_count > 0) {
      CHECK(matches(NOH_POP(NOH_EDIT(*at.slot, kids)), node->kids[--node->kid_count]));
      replace(&node->kids[node->kid_count], NULL);
    }
    break;
  case 5:
    CHECK(NOH_REMOVE(NOH_EDIT(*at.slot, index), key) == node->has_key[key]);
    node->has_key[key] = false;
    replace(&node->index[key], NULL);
    break;
  default:
    NOH_SET(*at.slot, donor);
    replace(at.node, copy);
    return;
  }
  replace(&copy, NULL);
}

NOH_ACTOR(Writer);
static Writer writers[ACTORS];
static _Atomic size_t steps_taken;

NOH_STATE(Writer, (Tree, tree), (model *, model), (test_random, random));
NOH_INIT(Writer, (uint64_t, stream)) { self->random = random_stream(stream); }
NOH_FINAL(Writer) {
  CHECK(matches(self->tree, self->model));
  replace(&self->model, NULL);
}

NOH_DO(Writer, take, (Tree, gift), (noh_unsafe(model *), wrapped), (size_t, hops)) {
  model *copy = NOH_UNWRAP(wrapped);
  struct place root = {&self->tree, &self->model};
  for (int i = 0; i < WRITES_A_STEP; i++) {
    if (nodes_in(self->model) > MOST_NODES) {
      NOH_DROP(self->tree);
      replace(&self->model, NULL);
    }
    bool own = random_below(&self->random, 4) == 0;
    Tree donor = gift;
    if (own)
      NOH_LET(donor, self->tree);
    model *donated = deep_copy(own ? self->model : copy);
    write_at(descend(root, &self->random), donor, donated, &self->random);
  }
  atomic_fetch_add(&steps_taken, 1);
  bool good = CHECK(matches(gift, copy)) && CHECK(matches(self->tree, self->model));
  replace(&copy, NULL);
  if (!good || hops == 0)
    return;
  bool part = self->model && random_below(&self->random, 2) == 0;
  Writer_take(writers[random_below(&self->random, ACTORS)],
              part ? self->tree.fields->next : self->tree,
              NOH_UNSAFE(deep_copy(part ? self->model->next : self->model)), hops - 1);
}

TEST(nested_writes_match_deep_copies) {
  size_t hops = scaled(150, 100000);
  for (size_t i = 0; i < ACTORS; i++)
    NOH_SET(writers[i], Writer_new(i));
  for (size_t i = 0; i < ACTORS; i++)
    Writer_take(writers[i], (Tree){0}, NOH_UNSAFE((model *)NULL), hops);
  noh_wait_until_idle();
  assert_int_equal(steps_taken, ACTORS * (hops + 1));
  for (size_t i = 0; i < ACTORS; i++)
    NOH_DROP(writers[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(nested_writes_match_deep_copies),
  };
  return RUN_TESTS(tests);
}
