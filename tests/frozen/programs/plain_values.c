/* Values and loops in the plain layer. */
#include "check.h"
#include <noh/plain.h>

static const noh_field int_fields[] = {
    {.name = "first", .kind = NOH_KIND_INT, .size = sizeof(int)},
    {.name = "second", .kind = NOH_KIND_INT, .offset = sizeof(int), .size = sizeof(int)}};
static const noh_type one_int = {
    .name = "Int", .fields = int_fields, .field_count = 1, .size = sizeof(int)};
static const noh_type two_ints = {
    .name = "Ints", .fields = int_fields, .field_count = 2, .size = 2 * sizeof(int)};

static int int_at(const void *place) { return *(const int *)place; }

static void use_shared_values(void) {
  noh_vector **vector = noh_slot_new(NOH_KIND_VECTOR, &one_int);
  noh_vector *old = noh_vector_from(&one_int, (int[]){1, 2}, 2);
  noh_set(NOH_KIND_VECTOR, &one_int, vector, &old);
  noh_share(NOH_KIND_VECTOR, &one_int, vector);
  CHECK(noh_equal(NOH_KIND_VECTOR, &one_int, vector, &old));
  *(int *)noh_vector_edit(vector, 1) = 3;
  noh_vector_push(vector, &one_int, &(int){4});
  noh_vector_insert(vector, &one_int, 0, &(int){5});
  int popped;
  noh_vector_pop(vector, &popped);
  noh_vector_remove(vector, 1, NULL);
  noh_vector_resize(vector, &one_int, 3);
  printf("%zu items: %d %d, popped %d\n", noh_vector_size(*vector),
         int_at(noh_vector_items(*vector)), int_at(noh_vector_at(*vector, 1)), popped);

  noh_map **map = noh_slot_new(NOH_KIND_MAP, &two_ints);
  *(int *)noh_map_edit(map, &two_ints, &(int){6}) = 36;
  CHECK(int_at(noh_map_at(*map, 0)) == 6 && int_at(noh_map_find(*map, &(int){6})) == 36);
  CHECK(noh_map_remove(map, &(int){6}) && noh_map_size(*map) == 0);

  const void **record = noh_slot_new(NOH_KIND_RECORD, &one_int);
  *(int *)noh_record_edit(record, &one_int) = 7;
  CHECK(int_at(*record) == int_at(noh_record_new(&one_int, &(int){7})));

  noh_box *box = noh_box_new(&one_int);
  CHECK(!noh_box_is_empty(box) && int_at(noh_box_open(box)) == 0);
  noh_box_close(box);
}

static void destroy(void *value) { printf("%d is destroyed\n", int_at(value)); }
static const noh_type limited = {.name = "Limited",
                                 .size = sizeof(int),
                                 .traits = NOH_TRAIT_COUNTED | NOH_TRAIT_LOCAL |
                                           NOH_TRAIT_UNSHAREABLE | NOH_TRAIT_LIMITED,
                                 .hooks = &(const noh_type_hooks){.destroy = destroy}};

static void keep_values(void) {
  noh_scope outer = noh_scope_enter(), inner = noh_scope_enter();
  noh_str made = noh_str_new("kept"), bound;
  noh_scope_merge(inner);
  noh_let(NOH_KIND_STR, NULL, &bound, &made);
  noh_scope_leave(outer);
  const noh_kind kind = NOH_KIND_STR;
  noh_retain(kind, NULL, &bound);

  int *first = noh_slot_new(NOH_KIND_STRUCT, &limited),
      *second = noh_slot_new(NOH_KIND_STRUCT, &limited);
  noh_adopt(NOH_KIND_STRUCT, &limited, first, &(int){8});
  noh_move(NOH_KIND_STRUCT, &limited, second, first);
  CHECK(*first == 0 && *second == 8);
  noh_drop(NOH_KIND_STRUCT, &limited, second);
  noh_step_end();
  puts(noh_str_data(bound));
  noh_release(kind, NULL, &bound);
}

static void trace(void *state, noh_tracer *tracer) { noh_gc_trace(tracer, state); }

static void use_region(void *state, const void *args) {
  (void)args;
  *(void **)state = noh_gc_new(state, &one_int, &(int){9}, NULL);
  const noh_gc_array *array = noh_gc_new_array(state, int_fields, 3);
  CHECK(array->count == 3 && int_at(noh_rc_new(state, &one_int, &(int){1})) == 1);

  noh_list *list = noh_list_new(state, int_fields);
  noh_list_insert(list, 0, &(int){1});
  noh_list_insert(list, 1, &(int){2});
  noh_list_remove(list, 0);
  noh_dict *dict = noh_dict_new(state, int_fields, int_fields);
  CHECK(noh_dict_put(dict, &(int){3}, noh_list_at(list, 0)) && !noh_dict_remove(dict, &(int){4}));
  CHECK(noh_dict_find(dict, noh_dict_key_at(dict, 0)) == noh_dict_value_at(dict, 0));
  CHECK(int_at(noh_dict_value_at(dict, 0)) == 2);
  noh_list_clear(list);
  noh_dict_clear(dict);
  CHECK(noh_list_size(list) + noh_dict_size(dict) == 0);
  noh_gc_collect(state);
}

static void show_object(void *state, const void *args) {
  (void)args;
  printf("%d was traced\n", int_at(*(void **)state));
}

static const noh_actor_type holder = {.state = {.name = "Holder",
                                                .size = sizeof(void *),
                                                .traits = NOH_TRAIT_TRACED | NOH_TRAIT_LOCAL,
                                                .hooks = &(const noh_type_hooks){.trace = trace}}};
static const noh_behaviour build = {.run = use_region, .args = {.name = "build"}};
static const noh_behaviour show = {.run = show_object, .args = {.name = "show"}};

static noh_par_piece increment;
static noh_par_adder add;
static noh_par_joiner join;
static noh_par_finder find;
static noh_par_done done;

static void increment(size_t lo, size_t hi, void *data) {
  for (size_t i = lo; i < hi; i++)
    ((int *)data)[i]++;
}
static void increment_one(void *data) { increment(0, 1, data); }
static void add(size_t lo, size_t hi, void *data, void *total) {
  for (size_t i = lo; i < hi; i++)
    *(int *)total += ((int *)data)[i];
}
static void join(void *left, const void *right, void *data) {
  (void)data;
  *(int *)left += int_at(right);
}
static size_t find(size_t lo, size_t hi, void *data) {
  while (lo < hi && ((int *)data)[lo] != 4)
    lo++;
  return lo;
}
static void done(noh_status status, const char *reason, void *data) {
  CHECK(status == NOH_OK && !*reason);
  int total = 0;
  noh_par_fold(0, 500, add, join, data, &total, sizeof total);
  printf("total %d, found at %zu\n", total, noh_par_find(0, 500, find, data));
}

int main(void) {
  use_shared_values();
  keep_values();
  noh_actor *actor = noh_spawn(&holder, NULL, NULL);
  noh_send(actor, noh_message_new(&build));
  noh_send(actor, noh_message_new(&show));
  noh_wait_until_idle();

  static int items[500];
  noh_par_range(0, 500, 10, increment, items);
  noh_par_each(0, 500, increment, items);
  noh_par_fork(increment_one, &items[300], increment_one, &items[400]);
  const noh_par_loop loop = {
      .hi = 500, .piece = increment, .data = items, .flags = NOH_PAR_LOOP_EACH};
  noh_par_then(&loop, done, items, NULL);
  return noh_shutdown() != NOH_OK;
}
