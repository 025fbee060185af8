/* Plays random rounds for a time; see docs/soak.md.
 *
 * They run in shifts, each in a child that prints a round's seed before it plays it. So however a
 * round dies, this process can say how to repeat it. */
#include "arguments.h"
#include "round.h"
#include "stalls.h"

#include "os/os.h"
#include "remote/fixtures/broker.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SHIFT_SECONDS = 20, GRACE_SECONDS = 90 };

enum { ROUNDS, MESSAGES, BEGUN, DROPPED, ACTORS, RESTARTS, STALLS, TOTALS };
static const char *const total_names[] = {"rounds", "sent",     "handled", "dropped",
                                          "actors", "restarts", "stalls"};

static bool play_and_add(struct plan next, uint64_t *totals) {
  stalls_set(next.stall_gap, next.seed);
  noh_stats stats = play(next);
  stalls_set(0, 0);
  totals[ROUNDS]++;
  totals[MESSAGES] += counted(SENT);
  totals[BEGUN] += stats.messages + stats.calls;
  totals[DROPPED] += stats.dropped;
  totals[ACTORS] += stats.finalized;
  totals[RESTARTS] += stats.restarts;
  totals[STALLS] = stalls_made();
  return take_failed_checks() == 0;
}

static void print_totals(const uint64_t *totals) {
  for (size_t i = 0; i < TOTALS; i++)
    printf("%s=%" PRIu64 "%c", total_names[i], totals[i], i + 1 < TOTALS ? ' ' : '\n');
}

/* A seed's last digit gives the kind of round, so that the seed alone repeats it. */
enum kind { TOUR, FLOOD, BRIEF, MIXED, KINDS = 10 };

static uint64_t seed_of_kind(enum kind kind, uint64_t *dice) {
  return roll(dice) / KINDS / KINDS * KINDS + kind;
}

static struct plan plan_of(uint64_t seed) {
  switch (seed % KINDS) {
  case TOUR:
    return plan_tour(seed / KINDS);
  case FLOOD:
    return plan_flood(seed);
  case BRIEF:
    return plan_brief(seed);
  default:
    return plan_round(seed);
  }
}

/* `orders` has a seed, a number of seconds, a number of messages and the server's URL. A shift
 * begins with a tour. It plays floods only while it is behind with its messages. A short one plays
 * brief rounds, so as to end on time. */
static int work_a_shift(const char *orders) {
  char *rest;
  uint64_t dice = strtoull(orders, &rest, 10), start = noh__os_now(), totals[TOTALS] = {0};
  double length = strtod(rest, &rest) * NOH_SECONDS(1), messages = strtod(rest, &rest), part = 0;
  nats_url = rest + 1;
  setvbuf(stdout, NULL, _IOLBF, 0);
  watchdog_start();
  bool passed = true;
  for (enum kind kind = TOUR; passed && part < 1;) {
    uint64_t seed = seed_of_kind(kind, &dice);
    printf("%" PRIu64 "\n", seed);
    passed = play_and_add(plan_of(seed), totals);
    part = (double)(noh__os_now() - start) / length;
    kind = (double)totals[MESSAGES] < part * messages ? FLOOD
           : length < NOH_SECONDS(5)                  ? BRIEF
                                                      : MIXED;
  }
  watchdog_stop();
  if (passed)
    print_totals(totals);
  return !passed;
}

static const char *last_line(const char *text) {
  const char *line = text;
  for (const char *end; (end = strchr(line, '\n')) && end[1];)
    line = end + 1;
  return line;
}

static bool run_shift(const char *program, uint64_t seed, unsigned seconds, uint64_t messages,
                      uint64_t *totals) {
  char orders[200];
  snprintf(orders, sizeof orders, "%" PRIu64 " %u %" PRIu64 " %s", seed, seconds, messages,
           broker_url());
  child_result child = run_child(
      work_a_shift, &(child_options){.argument = orders, .seconds = seconds + GRACE_SECONDS});
  const char *line = last_line(child.out);
  if (child.status == 0) {
    for (size_t i = 0; i < TOTALS && (line = strchr(line, '=')); i++)
      totals[i] += strtoull(++line, NULL, 10);
    return true;
  }
  show_end(&child);
  if (strchr(line, '='))
    fprintf(stderr, "A shift failed as it exited. The seeds of its rounds:\n%s", child.out);
  else
    fprintf(stderr, "A round failed. To repeat its program:\n  %s --round %.*s --times 1000\n",
            program, (int)strcspn(line, "\n"), line);
  return false;
}

static bool repeat(uint64_t seed, uint64_t times, uint64_t *totals) {
  struct plan again = plan_of(seed);
  plan_print(&again);
  nats_url = broker_url();
  watchdog_start();
  bool passed = true;
  while (passed && totals[ROUNDS] < times)
    passed = play_and_add(again, totals);
  watchdog_stop();
  return passed;
}

static bool soak(const char *program, uint64_t seconds, uint64_t messages, uint64_t *totals) {
  uint64_t dice = announce_seed(), start = noh__os_now();
  for (uint64_t spent = 0; spent < seconds || totals[MESSAGES] < messages;) {
    uint64_t left = spent < seconds ? seconds - spent : 1;
    uint64_t owed = totals[MESSAGES] < messages ? messages - totals[MESSAGES] : 0;
    unsigned length = left < SHIFT_SECONDS ? (unsigned)left : SHIFT_SECONDS;
    if (!run_shift(program, roll(&dice), length, (owed + left - 1) / left * length, totals))
      return false;
    spent = (noh__os_now() - start) / NOH_SECONDS(1);
  }
  return true;
}

int main(int count, char **words) {
  (void)count;
  become_child_if_asked();
  enum { SECONDS, AT_LEAST, ROUND, TIMES };
  struct argument arguments[] = {
      [SECONDS] = {"--seconds", "play for at least so long; default 10", 10, false},
      [AT_LEAST] = {"--messages", "and until so many have been sent", 0, false},
      [ROUND] = {"--round", "play only the round with this seed, in this process", 0, false},
      [TIMES] = {"--times", "and so often, or until it fails; default 1", 1, false},
  };
  read_arguments(words, arguments, COUNT_OF(arguments));
  broker_start("");
  uint64_t totals[TOTALS] = {0};
  bool passed = arguments[ROUND].given
                    ? repeat(arguments[ROUND].value, arguments[TIMES].value, totals)
                    : soak(words[0], arguments[SECONDS].value, arguments[AT_LEAST].value, totals);
  if (passed)
    print_totals(totals);
  return !passed;
}
