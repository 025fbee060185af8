/* bench-pause [MOST_MIB]: a collection's pause and peak memory, against the live size.
 *
 * For each size, one actor in a fresh process keeps a binary tree of 32-byte nodes, which the
 * `first` collection copies. It then makes garbage until three more have come by themselves.
 * `scattered` links the same nodes in a random order before each one, so that the collector finds
 * none of them in a cache. */
#define _POSIX_C_SOURCE 200809L
#include "durations.h"

#include <noh/noh.h>

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MIB = 1 << 20, NODE_BYTES = 32, COLLECTIONS = 3, STEP_NODES = 2048, MOST_MIB = 16384 };

NOH_GC(Node);
NOH_STRUCT(Node, (uint64_t, value), (Node_gc, left), (Node_gc, right));

NOH_ACTOR(Holder);
NOH_STATE(Holder, (Node_gc, tree), (uint64_t, random), (noh_duration, pauses, COLLECTIONS));
NOH_INIT(Holder) { self->random = 1; }

static Node_gc grow(Holder_state *self, size_t count) {
  if (count == 0)
    return NULL;
  return NOH_NEW(self, Node, .left = grow(self, count / 2), .right = grow(self, (count - 1) / 2));
}

/* Makes the tree anew from its own nodes, in a random order. */
static void scatter(Holder_state *self, size_t count) {
  Node_gc *nodes = malloc(count * sizeof *nodes);
  if (!nodes)
    noh_fail("no memory to scatter %zu nodes", count);
  nodes[0] = self->tree;
  for (size_t done = 0, found = 1; done < found; done++) {
    if (nodes[done]->left)
      nodes[found++] = nodes[done]->left;
    if (nodes[done]->right)
      nodes[found++] = nodes[done]->right;
  }
  for (size_t left = count; left > 1; left--) {
    self->random = self->random * 48271 % 2147483647;
    Node_gc picked = nodes[self->random % left];
    nodes[self->random % left] = nodes[left - 1];
    nodes[left - 1] = picked;
  }
  for (size_t i = 0; i < count; i++) {
    nodes[i]->left = 2 * i + 1 < count ? nodes[2 * i + 1] : NULL;
    nodes[i]->right = 2 * i + 2 < count ? nodes[2 * i + 2] : NULL;
  }
  self->tree = nodes[0];
  free(nodes);
}

NOH_ASK(Holder, noh_duration, first_pause, (size_t, count)) {
  NOH_BEGIN(f);
  self->tree = grow(self, count);
  NOH_YIELD();
  NOH_END;
  return noh_gc_get_stats(self).last_pause;
}

NOH_ASK(Holder, noh_duration, median_pause, (size_t, count), (bool, scattered)) {
  NOH_BEGIN(f, (int, done), (uint64_t, seen));
  for (; f->done < COLLECTIONS; f->done++) {
    if (scattered)
      scatter(self, count);
    for (f->seen = noh_gc_get_stats(self).collections;
         noh_gc_get_stats(self).collections == f->seen;) {
      grow(self, STEP_NODES);
      NOH_YIELD();
    }
    self->pauses[f->done] = noh_gc_get_stats(self).last_pause;
  }
  NOH_END;
  qsort(self->pauses, COLLECTIONS, sizeof *self->pauses, by_length);
  return self->pauses[COLLECTIONS / 2];
}

static int measure(size_t mib) {
  noh_configure(&(noh_options){.workers = 1});
  Holder holder = Holder_new();
  size_t count = mib * MIB / NODE_BYTES;
  noh_duration first = 0, in_order = 0, scattered = 0;
  struct rusage usage;
  if (NOH_WAIT(first, Holder_first_pause(holder, count)) != NOH_OK ||
      NOH_WAIT(in_order, Holder_median_pause(holder, count, false)) != NOH_OK ||
      getrusage(RUSAGE_SELF, &usage) != 0 ||
      NOH_WAIT(scattered, Holder_median_pause(holder, count, true)) != NOH_OK)
    return EXIT_FAILURE;
  printf("%8zu %9.2f %12.2f %13.2f %9.0f\n", mib, (double)first / 1e6, (double)in_order / 1e6,
         (double)scattered / 1e6, (double)usage.ru_maxrss / 1024);
  return noh_shutdown() != NOH_OK;
}

int main(int argc, char **argv) {
  char *end = "";
  long most = argc == 2 ? strtol(argv[1], &end, 10) : 1024;
  if (argc > 2 || *end || most < 1 || most > MOST_MIB) {
    (void)fprintf(stderr, "usage: bench-pause [MOST_MIB], from 1 to %d\n", MOST_MIB);
    return 2;
  }
  puts("live MiB  first ms  in order ms  scattered ms  peak MiB");
  for (size_t mib = 1; mib <= (size_t)most; mib *= 4) {
    (void)fflush(stdout);
    pid_t child = fork();
    if (child == 0)
      return measure(mib);
    int status;
    if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) {
      (void)fprintf(stderr, "bench-pause: the run with %zu MiB failed\n", mib);
      return EXIT_FAILURE;
    }
  }
  return EXIT_SUCCESS;
}
