/* Misuse of owners, supervision, monitors and child slots is a panic that names the rule. */
#include "actor/fixtures.h"

#include <stdlib.h>

NOH_NATIVE(Heap, void *, free);
NOH_BOX(Parcel, int);

NOH_ACTOR(Native);
NOH_STATE(Native);
NOH_INIT(Native, (Heap, heap)) {}

NOH_ACTOR(Boxed);
NOH_STATE(Boxed);
NOH_INIT(Boxed, (Parcel, parcel)) {}

NOH_ACTOR(Heir);
NOH_STATE(Heir, (noh_child(Gate), child));
NOH_INIT(Heir, (noh_child(Gate), child)) { NOH_MOVE(self->child, *child); }

NOH_ACTOR(Fool);
NOH_STATE(Fool, (noh_child(Gate), slots, 2), (int, n), (Fool, below));
NOH_INIT(Fool) {}
NOH_DO(Fool, hear, (uint64_t, tag), (noh_cause, cause), (noh_str, reason)) {}
NOH_ADDRESS(Deaf, (int, slot));

#define OPTIONS(...) (&(noh_spawn_options){__VA_ARGS__})
#define SUPERVISED(...) OPTIONS(.owner = self, .supervision = &(noh_supervision){__VA_ARGS__})

void Fool_deepen(Fool fool);
NOH_DO(Fool, deepen) {
  NOH_SET(self->below, NOH_SPAWN(Fool, OPTIONS(.owner = self, .exclusive = true)));
  Fool_deepen(self->below);
}
NOH_DO(Fool, pry) { self->n = NOH_ANCESTOR(Fool, n); }
NOH_PAR_EACH(kill_each, i, (Gate, gate)) { NOH_KILL(gate); }

static noh_runtime *other_runtime(void) {
  noh_runtime *runtime;
  CHECK_EQUAL(noh_runtime_create(&(noh_options){.workers = 1}, &runtime), NOH_OK);
  return runtime;
}

static void hand_on(Fool_state *self, const noh_spawn_options *child, noh_runtime *heirs) {
  NOH_ADOPT_CHILD(self->slots[0], NOH_SPAWN(Gate, child));
  NOH_SPAWN(Heir, OPTIONS(.runtime = heirs), &self->slots[0]);
}

static void adopt_twice(Fool_state *self) {
  NOH_ADOPT_CHILD(self->slots[0], NOH_SPAWN(Gate, OPTIONS(.owner = self)));
  NOH_ADOPT_CHILD(self->slots[1], NOH_CHILD_HANDLE(self->slots[0]));
}

static void restart_undescribed(Fool_state *self) {
  static const noh_actor_type type = {.state.name = "Plain"};
  noh_spawn(&type, SUPERVISED(.policy = NOH_RESTART_ONE), "arguments");
}

static void monitor_with_wrong_behaviour(void) {
  Deaf deaf = NOH_ADDRESS_OF(Deaf, Gate, forget, Gate_new());
  noh_monitor(NOH_TO_POINTER(Gate_new()), deaf.noh_address_, 0);
}

/* Each is a statement in a behaviour, and the words of its panic. */
#define MISTAKES(X)                                                                               \
  X(NOH_SPAWN(Gate, OPTIONS(.exclusive = true)), "Gate that is exclusive or supervised needs an") \
  X(NOH_SPAWN(Gate, OPTIONS(.owner = &self)), "must be the running actor")                        \
  X(NOH_SPAWN(Gate, OPTIONS(.owner = self, .runtime = other_runtime())), "the owner's runtime")   \
  X((self->n = -1, noh_quit()), "an actor that is ending cannot own a new Gate")                  \
  X(NOH_SPAWN(Gate, SUPERVISED(.policy = 4)), "an unknown policy")                                \
  X(NOH_SPAWN(Gate, SUPERVISED(.reserved[6] = 1)), "a reserved field set")                        \
  X(NOH_SPAWN(Native, SUPERVISED(.policy = NOH_RESTART_ONE), NOH_SLOT(Heap)), "only copyable")    \
  X(NOH_SPAWN(Boxed, SUPERVISED(.policy = NOH_RESTART_ALL), Parcel_new()), "only copyable")       \
  X(restart_undescribed(self), "does not describe `args`")                                        \
  X(NOH_STOP((Gate){0}, 0), "noh_stop was given a null handle")                                   \
  X(NOH_KILL((Gate){0}), "noh_kill was given a null handle")                                      \
  X(kill_each(0, 1, Gate_new()), "parallel loop")                                                 \
  X(noh_end_cause(), "noh_end_cause is only for a finalizer")                                     \
  X(noh_end_reason(), "noh_end_reason is only for a finalizer")                                   \
  X(NOH_MONITOR(Gate_new(), (noh_watcher){0}, 0), "a monitor was given a null address")           \
  X(NOH_UNMONITOR((Gate){0}, NOH_ADDRESS_OF(noh_watcher, Fool, hear, Fool_self(self)), 0),        \
    "a monitor was given a null handle")                                                          \
  X(monitor_with_wrong_behaviour(), "forget cannot take a monitor's notice")                      \
  X(NOH_ADOPT_CHILD(self->slots[0], Gate_new()), "only its owner can adopt a child")              \
  X(adopt_twice(self), "a child has one slot")                                                    \
  X(hand_on(self, OPTIONS(.owner = self, .exclusive = true), NULL), "cannot change its owner")    \
  X(hand_on(self, SUPERVISED(.policy = NOH_RESTART_ALL), NULL), "cannot change its owner")        \
  X(hand_on(self, OPTIONS(.owner = self), other_runtime()), "spawns in the same runtime")         \
  X(Fool_pry(NOH_SPAWN(Fool, OPTIONS(.owner = self))), "can be read only below it")               \
  X(Fool_deepen(Fool_self(self)), "exclusive children nest at most 1000 deep")

NOH_FINAL(Fool) {
  if (self->n < 0)
    NOH_SPAWN(Gate, OPTIONS(.owner = self));
}

NOH_DO(Fool, blunder, (noh_str, chosen)) {
#define MAKE(statement, rule)                        \
  if (strcmp(noh_str_data(chosen), #statement) == 0) \
    (void)statement;
  MISTAKES(MAKE)
}

CHILD(blunder) {
  noh_configure(&(noh_options){.workers = 1});
  Fool_blunder(Fool_new(), noh_str_new(argument));
  noh_wait_until_idle();
  return 0;
}

TEST(each_mistake_panics_with_its_rule) {
#define EXPECT(statement, rule) \
  assert_panicked(run_child(blunder, &(child_options){.argument = #statement}), rule);
  MISTAKES(EXPECT)
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_mistake_panics_with_its_rule)};
  return RUN_TESTS(tests);
}
