/* bench-values: what it costs to send a value, against its size, and to write to one, against the
 * depth of the write. Each time is the median of five runs, which take turns with their
 * neighbours' in the row. */
#include "durations.h"

#include <noh/noh.h>

#include <stdio.h>
#include <stdlib.h>

enum { RUNS = 5, SMALL = 100, LARGE = 100000000, ROW = 1000, SENDS = 500000, STEPS = 500000 };

static double median_each(noh_duration times[RUNS], size_t count) {
  qsort(times, RUNS, sizeof *times, by_length);
  noh_duration median = times[RUNS / 2];
  return (double)median / (double)count;
}

/* Sending. Two actors bounce one value between them. */

NOH_VECTOR(Letters, char);
NOH_MAP(Rows, size_t, Letters);
NOH_RECORD(Table, (Rows, rows));
NOH_STRUCT(SmallPage, (char, letters, SMALL));
NOH_STRUCT(LargePage, (char, letters, LARGE));
NOH_BOX(SmallBox, SmallPage);
NOH_BOX(LargeBox, LargePage);

NOH_ACTOR(Player);
NOH_STATE(Player);
NOH_INIT(Player) {}
static Player players[2];

/* The last to get the value leaves it in kept_<name>, for the next run. */
#define BOUNCE(name, T, KEEP)                                              \
  static T kept_##name[2];                                                 \
  NOH_DO(Player, name, (T, value), (int, size), (int, left)) {             \
    if (left > 0)                                                          \
      Player_##name(players[left % 2], value, size, left - 1);             \
    else                                                                   \
      KEEP(kept_##name[size], value);                                      \
  }                                                                        \
  static void serve_##name(int size) {                                     \
    Player_##name(players[SENDS % 2], kept_##name[size], size, SENDS - 1); \
  }

BOUNCE(number, long, NOH_SET)
BOUNCE(bytes, noh_bytes, NOH_SET)
BOUNCE(vector, Letters, NOH_SET)
BOUNCE(nested, Table, NOH_SET)
BOUNCE(small_box, SmallBox, NOH_MOVE)
BOUNCE(large_box, LargeBox, NOH_MOVE)

static void serve_box(int size) { (size ? serve_large_box : serve_small_box)(size); }

static void make_values(void) {
  for (int i = 0; i < 2; i++) {
    size_t size = i ? LARGE : SMALL;
    NOH_SET(players[i], Player_new());
    noh_bytes_resize(&kept_bytes[i], size);
    NOH_RESIZE(kept_vector[i], size);
    for (size_t row = 0; row * ROW < size; row++)
      NOH_RESIZE(NOH_EDIT(kept_nested[i], rows, (row)), size < ROW ? size : ROW);
  }
  NOH_MOVE(kept_small_box[0], SmallBox_new());
  NOH_MOVE(kept_large_box[1], LargeBox_new());
}

static void time_sends(const char *name, void (*serve)(int size)) {
  noh_duration times[2][RUNS];
  for (int i = 0; i < 2 * RUNS; i++) {
    noh_duration began = noh_now();
    serve(i % 2);
    noh_wait_until_idle();
    times[i % 2][i / 2] = noh_now() - began;
  }
  printf("%-26s %8.1f %8.1f\n", name, median_each(times[0], SENDS), median_each(times[1], SENDS));
}

/* Writing. The value is a spine of records, each with a leaf beside it, and the last is written. */

NOH_RECORD(Fork, (long, n), (Fork, down), (Fork, aside));
static Fork tree, snapshot;

static Fork *reach(size_t depth) {
  Fork *place = &tree;
  while (--depth > 0)
    place = &NOH_EDIT(*place, down);
  return place;
}

static void write_once(size_t depth, bool shared) {
  if (shared)
    NOH_SET(snapshot, tree);
  NOH_EDIT(*reach(depth), n) += 1;
}

/* A copy is made while the old node still lasts, so it cannot have the old one's address. */
static size_t count_copies(size_t depth, bool shared) {
  const Fork_fields **before = calloc(2 * depth, sizeof(void *));
  if (!before)
    noh_panic("no memory for a path of depth %zu", depth);
  size_t count = 0, copies = 0;
  for (const Fork_fields *node = tree.fields; node; node = node->down.fields) {
    before[count++] = node;
    before[count++] = node->aside.fields;
  }
  write_once(depth, shared);
  count = 0;
  for (const Fork_fields *node = tree.fields; node; node = node->down.fields) {
    copies += before[count++] != node;
    copies += before[count++] != node->aside.fields;
  }
  free((void *)before);
  return copies;
}

static void time_writes(size_t depth) {
  NOH_DROP(tree);
  for (size_t level = 1; level <= depth; level++)
    NOH_EDIT(*reach(level), aside, n) = 1;
  size_t writes = STEPS / depth, copies[2];
  noh_duration times[2][RUNS];
  for (int i = 0; i < 2 * RUNS; i++) {
    bool shared = i % 2;
    NOH_DROP(snapshot);
    noh_step_end();
    copies[shared] = count_copies(depth, shared);
    noh_duration began = noh_now();
    for (size_t left = writes; left > 0; left--) {
      write_once(depth, shared);
      noh_step_end();
    }
    times[shared][i / 2] = noh_now() - began;
  }
  printf("%6zu %12zu %8.1f %14zu %8.1f\n", depth, copies[0], median_each(times[0], writes),
         copies[1], median_each(times[1], writes));
}

NOH_MAIN(argc, argv) {
  if (argc > 1) {
    fprintf(stderr, "usage: bench-values\n");
    return 2;
  }
  noh_configure(&(noh_options){.workers = 1});
  make_values();
  printf("%-26s %8s %8s\n", "ns a message", "100 B", "100 MB");
  time_sends("a number alone", serve_number);
  time_sends("bytes", serve_bytes);
  time_sends("vector", serve_vector);
  time_sends("record of map of vectors", serve_nested);
  time_sends("box", serve_box);

  printf("\n%6s %12s %8s %14s %8s\n", "depth", "sole: copies", "ns", "shared: copies", "ns");
  for (size_t depth = 1; depth <= 1000; depth *= 10)
    time_writes(depth);
}
