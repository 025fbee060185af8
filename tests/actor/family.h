/* For the tests of the ownership tree: an actor that the main thread builds trees of.
 *
 * It notes its end as `name:cause`, with the reason in brackets if that is a failure's, and each
 * start after its first as `+name`. */
#ifndef NOH_TESTS_ACTOR_FAMILY_H
#define NOH_TESTS_ACTOR_FAMILY_H

#include "outcomes.h"

#include <stdlib.h>

static inline const char *cause_word(noh_cause cause) {
  static const char *const words[] = {"?",       "unused", "quit",  "failed",  "stopped",
                                      "overdue", "killed", "owner", "restart", "shutdown"};
  return words[cause];
}

static inline void note_end(const char *name, noh_cause cause, const char *reason) {
  if (strcmp(reason, noh_cause_name(cause)) == 0)
    note("%s:%s", name, cause_word(cause));
  else
    note("%s:%s[%s]", name, cause_word(cause), reason);
}

/* Spawn options that can be sent. Here a back-off of 0 is none. */
NOH_STRUCT(Terms, (noh_policy, policy), (unsigned, restart_limit), (noh_duration, back_off),
           (noh_duration, reset_after), (bool, quiet), (bool, exclusive), (size_t, mailbox_limit),
           (size_t, parked_limit));

static atomic_bool spawning;      /* the init that runs is a first one */
static atomic_int inits_to_fail;  /* the next so many */
static atomic_bool busy, at_ease; /* see Kin_block */

NOH_ACTOR(Kin);
NOH_STATE(Kin, (noh_str, name), (int, sum), (noh_reply(int), owed));
NOH_INIT(Kin, (noh_str, name)) {
  CHECK(NOH_IS_NULL(self->name) && self->sum == 0);
  NOH_SET(self->name, name);
  if (!atomic_exchange(&spawning, false))
    note("+%s", noh_str_data(name));
  if (inits_to_fail > 0) {
    inits_to_fail--;
    noh_fail("stillborn");
  }
}
NOH_FINAL(Kin) { note_end(noh_str_data(self->name), noh_end_cause(), noh_end_reason()); }

static inline Kin spawn_kin(const void *owner, const char *name, Terms terms) {
  noh_supervision supervision = {.policy = terms.policy,
                                 .restart_limit = terms.restart_limit,
                                 .back_off = terms.back_off ? terms.back_off : -1,
                                 .longest_back_off = AGES,
                                 .reset_after = terms.reset_after ? terms.reset_after : AGES,
                                 .quiet = terms.quiet};
  noh_spawn_options options = {.name = name,
                               .owner = owner,
                               .supervision = owner ? &supervision : NULL,
                               .exclusive = terms.exclusive,
                               .mailbox_limit = terms.mailbox_limit,
                               .parked_limit = terms.parked_limit};
  spawning = true;
  return NOH_SPAWN(Kin, &options, noh_str_new(name));
}

NOH_ASK(Kin, Kin, beget, (noh_str, name), (Terms, terms)) {
  return spawn_kin(self, noh_str_data(name), terms);
}
NOH_ASK(Kin, int, add, (int, n)) { return self->sum += n; }
NOH_DO(Kin, say, (int, n)) { note("%d", n); }
NOH_DO(Kin, quit) { noh_quit(); }
NOH_ASK(Kin, void, fail, (noh_str, reason)) { noh_fail("%s", noh_str_data(reason)); }
NOH_ASK(Kin, int, owe) {
  NOH_SET(self->owed, NOH_DEFER());
  return -1;
}

/* Both note and answer what the gate gives. */
NOH_ASK(Kin, int, park, (Gate, gate), (int, slot)) {
  NOH_BEGIN(f, (int, value));
  NOH_AWAIT(f->value, Gate_wait(gate, slot));
  note("%d", f->value);
  return f->value;
  NOH_END;
}
NOH_ASK(Kin, int, hold, (Gate, gate), (int, slot)) {
  NOH_BEGIN(f, (int, value));
  NOH_AWAIT_HOLDING(f->value, Gate_wait(gate, slot));
  note("%d", f->value);
  return f->value;
  NOH_END;
}

NOH_PORT(Kin, int, twice, (int, n));
NOH_DO(Kin, serve) {
  NOH_BEGIN(f);
  for (;;) {
    NOH_ALT(NOH_FOREVER, (Kin_twice));
    NOH_ANSWER(Kin_twice, 2 * NOH_ARG(Kin_twice, n));
  }
  NOH_END;
}

/* Keeps the calling worker until the main thread lets it go. */
static inline void stay_busy(void) {
  busy = true;
  CHECK(eventually(is_set, &at_ease));
  at_ease = false;
}
NOH_DO(Kin, block) { stay_busy(); }

static inline void wait_until_busy(void) {
  assert_true(eventually(is_set, &busy));
  busy = false;
}

static inline void block(Kin kin) {
  only_for_real();
  Kin_block(kin);
  wait_until_busy();
}

static inline void unblock(void) { at_ease = true; }

#define ROOT(name) spawn_kin(NULL, name, (Terms){0})
#define BEGET(owner, name, ...) beget(owner, name, (Terms){__VA_ARGS__})
#define PLAIN .policy = NOH_ESCALATE

static inline Kin beget(Kin owner, const char *name, Terms terms) {
  Kin child = {0};
  assert_int_equal(NOH_WAIT(child, Kin_beget(owner, noh_str_new(name), terms)), NOH_OK);
  return child;
}

static inline noh_future(void) make_fail(Kin kin, const char *reason) {
  return Kin_fail(kin, noh_str_new(reason));
}

static inline int by_text(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

/* As assert_events, for events that may come in any order. `expected` is sorted. */
static inline void assert_sorted_events(const char *expected) {
  char text[sizeof journal], *events[64], *rest;
  size_t count = 0;
  noh_wait_until_idle();
  snprintf(text, sizeof text, "%s", take_journal());
  for (char *event = strtok_r(text, " ", &rest); event && count < COUNT_OF(events);
       event = strtok_r(NULL, " ", &rest))
    events[count++] = event;
  qsort(events, count, sizeof *events, by_text);
  for (size_t i = 0; i < count; i++)
    note("%s", events[i]);
  assert_string_equal(take_journal(), expected);
}

static inline bool journal_has(void *part) {
  pthread_mutex_lock(&journal_lock);
  bool has = strstr(journal, part);
  pthread_mutex_unlock(&journal_lock);
  return has;
}

/* For a runtime that a long timer keeps from going idle. */
static inline void wait_for_event(const char *event) {
  assert_true(eventually(journal_has, (void *)(uintptr_t)event));
}

#endif
