/* bench-simulation: simulated messages a second, and whole short runs a second.
 *
 * Seeds choose different kinds of search, so each row gives the slowest and the median of nine. */
#define _POSIX_C_SOURCE 200809L
#include <noh/noh.h>

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { SEEDS = 9, MESSAGES = 1000000, SHORT_RUNS = 10000 };

NOH_ACTOR(Node);
NOH_STATE(Node, (Node, next));
NOH_INIT(Node) {}
NOH_DO(Node, link, (Node, next)) { NOH_SET(self->next, next); }
NOH_DO(Node, pass, (int, left)) {
  if (left > 0)
    Node_pass(self->next, left - 1);
}
NOH_ASK(Node, int, echo, (int, value)) { return value; }
NOH_DO(Node, ask, (Node, other), (int, count)) {
  NOH_BEGIN(f, (int, done), (int, answer));
  for (; f->done < count; f->done++)
    NOH_AWAIT(f->answer, Node_echo(other, f->done));
  NOH_END;
}

NOH_DO(Node, sleep, (int, count)) {
  NOH_BEGIN(f, (int, done));
  for (; f->done < count; f->done++)
    NOH_SLEEP(NOH_MS(10));
  NOH_END;
}

/* A ring in which every node starts with a token, if `all_awake`; or else only the first. */
static void ring(int nodes, bool all_awake) {
  Node *members = calloc((size_t)nodes, sizeof *members);
  if (!members)
    noh_panic("out of memory");
  for (int i = 0; i < nodes; i++)
    NOH_LET(members[i], Node_new());
  for (int i = 0; i < nodes; i++)
    Node_link(members[i], members[(i + 1) % nodes]);
  int tokens = all_awake ? nodes : 1;
  for (int i = 0; i < tokens; i++)
    Node_pass(members[i], MESSAGES / tokens);
  free(members);
}

static void an_hour(void) { Node_sleep(Node_new(), 3600 * 100); }
static void pair(void) { ring(2, false); }
static void crowd(void) { ring(10000, true); }
static void asks(void) { Node_ask(Node_new(), Node_new(), MESSAGES); }
static void ten_asks(void) { Node_ask(Node_new(), Node_new(), 10); }

static uint64_t simulate(void (*program)(void), uint64_t seed) {
  noh_runtime *runtime;
  if (noh_runtime_create(&(noh_options){.simulated = true, .seed = seed}, &runtime) != NOH_OK)
    exit(1);
  noh_runtime_use(runtime);
  program();
  noh_step_end();
  if (noh_runtime_stop(runtime) != NOH_OK)
    exit(1);
  uint64_t messages = noh_runtime_get_stats(runtime).messages;
  noh_runtime_destroy(runtime);
  return messages;
}

/* noh's own clock is virtual here. */
static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int by_size(const void *a, const void *b) {
  double first = *(const double *)a, second = *(const double *)b;
  return (first > second) - (first < second);
}

static void measure(const char *name, void (*program)(void)) {
  double rates[SEEDS];
  for (unsigned seed = 0; seed < SEEDS; seed++) {
    double began = seconds();
    rates[seed] = (double)simulate(program, seed) / (seconds() - began) / 1e6;
  }
  qsort(rates, SEEDS, sizeof *rates, by_size);
  printf("%-24s %8.1f %8.1f\n", name, rates[0], rates[SEEDS / 2]);
}

int main(void) {
  printf("%-24s %8s %8s\n", "million messages a second", "slowest", "median");
  measure("a pair", pair);
  measure("asks", asks);
  measure("10,000 actors awake", crowd);
  double began = seconds();
  for (unsigned seed = 0; seed < SHORT_RUNS; seed++)
    simulate(ten_asks, seed);
  printf("runs of ten asks: %.0f a second\n", SHORT_RUNS / (seconds() - began));
  began = seconds();
  simulate(an_hour, 1);
  printf("an hour of 10 ms sleeps: %.2f s\n", seconds() - began);
}
