/* The ownership rule, edge by edge. The count of a string's holders shows when each lets go. */
#include "fixtures.h"

#include <stdlib.h>

/* A new string with one holder more, so that its count can be read after all others have gone. */
static noh_str watched(const char *text) {
  noh_str made = noh_str_new(text);
  NOH_RETAIN(made);
  return made;
}

/* Checks that only the holder that `watched` added is left, and lets that go. */
#define CHECK_LET_GO(text) (CHECK_EQUAL(holders(text), 1), NOH_RELEASE(text))

static void *probe;
static noh_str probed(void) { return NOH_FROM_POINTER(noh_str, probe); }

NOH_STRUCT(Tag, (int, id), (noh_str, label));
NOH_STRUCT(Job, (noh_str, name), (int, weights, 3), (Tag, tags, 2), (noh_bytes, data));

NOH_ACTOR(Owner);
NOH_STATE(Owner, (noh_str, text), (Job, job));
NOH_INIT(Owner) {}

/* Each of these edges holds alike in an actor's step and in a plain thread's. They leave in `probe`
 * a string that must go when the step ends. */

static noh_str global;

static void borrow_until_the_step_ends(noh_str *slot) {
  (void)slot;
  probe = NOH_TO_POINTER(watched("made"));
  CHECK_EQUAL(holders(probed()), 2);
}

static void overwrite_in_a_scope(noh_str *slot) {
  NOH_SCOPE { NOH_SET(*slot, watched("old")); }
  noh_str old = *slot;
  CHECK_EQUAL(holders(old), 2);
  NOH_SCOPE { NOH_SET(*slot, (noh_str){0}); }
  CHECK_EQUAL(holders(old), 2);
  CHECK(NOH_IS_NULL(*slot));
  probe = NOH_TO_POINTER(old);
}

static void set_a_slot_to_itself(noh_str *slot) {
  NOH_SCOPE { NOH_SET(*slot, watched("same")); }
  NOH_SET(*slot, *slot);
  CHECK_TEXT(*slot, "same");
  probe = NOH_TO_POINTER(*slot);
  NOH_SET(*slot, (noh_str){0});
}

static void let_out_of_scopes(noh_str *slot) {
  (void)slot;
  noh_str outer = {0};
  NOH_SCOPE {
    NOH_SCOPE { NOH_LET(outer, watched("bound")); }
  }
  probe = NOH_TO_POINTER(outer);
  NOH_LET(outer, noh_str_new("rebound"));
  CHECK_EQUAL(holders(probed()), 2);
}

static void overwrite_a_struct_in_a_scope(noh_str *slot) {
  static Tag tag;
  (void)slot;
  NOH_SCOPE { NOH_SET(tag, (Tag){1, watched("old")}); }
  probe = NOH_TO_POINTER(tag.label);
  NOH_SCOPE { NOH_SET(tag, (Tag){0}); }
  CHECK_EQUAL(holders(probed()), 2);
}

static void let_a_struct_out_of_a_scope(noh_str *slot) {
  (void)slot;
  Tag tag = {0};
  NOH_SCOPE { NOH_LET(tag, (Tag){1, watched("bound")}); }
  probe = NOH_TO_POINTER(tag.label);
  CHECK_EQUAL(holders(probed()), 2);
}

static void (*const edges[])(noh_str *slot) = {
    overwrite_a_struct_in_a_scope, let_a_struct_out_of_a_scope, borrow_until_the_step_ends,
    overwrite_in_a_scope,          set_a_slot_to_itself,        let_out_of_scopes};

NOH_ASK(Owner, void, try_edges) {
  NOH_BEGIN(f, (size_t, i), (noh_str, slot));
  for (; f->i < 2 * COUNT_OF(edges); f->i++) {
    edges[f->i / 2](f->i % 2 ? &self->text : &f->slot);
    NOH_YIELD();
    CHECK_LET_GO(probed());
  }
  NOH_END;
}
NOH_DO(Owner, try_edge, (size_t, i)) { edges[i](&self->text); }

TEST(an_await_ends_the_step) { assert_int_equal(NOH_WAIT(Owner_try_edges(Owner_new())), NOH_OK); }

TEST(a_behaviours_end_ends_the_step) {
  Owner owner = Owner_new();
  for (size_t i = 0; i < COUNT_OF(edges); i++) {
    Owner_try_edge(owner, i);
    noh_wait_until_idle();
    CHECK_LET_GO(probed());
  }
}

TEST(a_plain_thread_ends_its_own_step) {
  noh_str *heap = calloc(1, sizeof *heap);
  for (size_t i = 0; i < 2 * COUNT_OF(edges); i++) {
    edges[i / 2](i % 2 ? &global : heap);
    noh_step_end();
    CHECK_LET_GO(probed());
  }
  free(heap);
}

static size_t edge_for_thread;

static void *try_edge_and_exit(void *unused) {
  static _Thread_local noh_str slot;
  edges[edge_for_thread](&slot);
  return unused;
}

TEST(a_threads_exit_ends_its_step) {
  for (edge_for_thread = 0; edge_for_thread < COUNT_OF(edges); edge_for_thread++) {
    run_threads(1, try_edge_and_exit);
    CHECK_LET_GO(probed());
  }
}

TEST(a_scope_lets_go_of_what_was_made_in_it_alone) {
  noh_str before = noh_str_new("before");
  NOH_SCOPE {
    noh_str outer = watched("outer");
    NOH_SCOPE { probe = NOH_TO_POINTER(watched("inner")); }
    CHECK_LET_GO(probed());
    CHECK_EQUAL(holders(outer), 2);
    probe = NOH_TO_POINTER(outer);
  }
  CHECK_LET_GO(probed());
  CHECK_TEXT(before, "before");
}

TEST(break_and_continue_leave_the_scope_and_not_the_loop) {
  int rounds = 0;
  for (int i = 0; i < 4; i++) {
    NOH_SCOPE {
      probe = NOH_TO_POINTER(watched("inside"));
      if (i % 2)
        break;
      continue;
    }
    CHECK_LET_GO(probed());
    rounds++;
  }
  assert_int_equal(rounds, 4);
}

static noh_str return_from_a_scope(bool early) {
  noh_str result = {0};
  NOH_SCOPE {
    probe = NOH_TO_POINTER(watched("scratch"));
    NOH_LET(result, noh_str_new("result"));
    if (early)
      return result;
  }
  return result;
}

NOH_ASK(Owner, Tag, answer_from_scopes, (bool, early)) {
  NOH_SCOPE {
    NOH_SCOPE {
      if (early)
        return (Tag){5, noh_str_new("answer")};
    }
  }
  return (Tag){0};
}

TEST(return_closes_a_scope_and_an_answer_is_kept) {
  CHECK_TEXT(return_from_a_scope(true), "result");
  CHECK_LET_GO(probed());
  noh_future(Tag) answer = Owner_answer_from_scopes(Owner_new(), true);
  assert_int_equal(NOH_WAIT(answer), NOH_OK);
  noh_wait_until_idle();
  CHECK_TEXT(NOH_VALUE(answer).label, "answer");
  assert_int_equal(holders(NOH_VALUE(answer).label), 1);
}

TEST(a_merged_scope_leaves_its_values_to_the_one_around_it) {
  noh_scope outer = noh_scope_enter();
  noh_scope inner = noh_scope_enter();
  noh_str text = watched("text");
  noh_scope_merge(inner);
  CHECK_EQUAL(holders(text), 2);
  noh_scope_leave(outer);
  CHECK_LET_GO(text);
}

NOH_ASK(Owner, noh_str, keep_across, (Gate, gate), (Tag, tag)) {
  NOH_BEGIN(f, (noh_str, copy));
  NOH_AWAIT(Gate_wait(gate, 0));
  NOH_SET(f->copy, tag.label);
  NOH_AWAIT(Gate_wait(gate, 0));
  note("%d:%s", tag.id, noh_str_data(tag.label));
  NOH_END;
  return f->copy;
}

TEST(parameters_and_the_frame_last_until_the_behaviour_ends) {
  Gate gate = Gate_new();
  NOH_SCOPE { NOH_SET(global, noh_str_new("label")); }
  NOH_SCOPE {
    Owner_keep_across(Owner_new(), gate, (Tag){4, global});
    noh_wait_until_idle();
    CHECK_EQUAL(holders(global), 2);
    open_gate(gate, 0, 0);
    CHECK_EQUAL(holders(global), 3);
    open_gate(gate, 0, 0);
    CHECK_EQUAL(holders(global), 2); /* the answer */
  }
  assert_events("4:label");
  noh_step_end(); /* takes the request back in */
  CHECK_EQUAL(holders(global), 1);
  NOH_SET(global, (noh_str){0});
}

NOH_DO(Owner, keep, (Job, job)) { NOH_SET(self->job, job); }
NOH_DO(Owner, swap_tags) {
  Tag first = self->job.tags[0];
  NOH_SET(self->job.tags[0], self->job.tags[1]);
  NOH_SET(self->job.tags[1], first);
}
NOH_ASK(Owner, Job, job) { return self->job; }

TEST(a_struct_is_copied_and_each_counted_field_in_it_is_kept) {
  noh_str name = watched("name");
  noh_str label = watched("label");
  Owner owner = Owner_new();
  Job job = {name, {1, 2, 3}, {{1, label}, {2, name}}, noh_bytes_from("\0x", 2)};
  Owner_keep(owner, job);
  job.weights[2] = 0;
  Owner_swap_tags(owner);
  noh_wait_until_idle();
  assert_int_equal(holders(name), 2 + 2);
  assert_int_equal(holders(label), 2 + 1);

  assert_int_equal(NOH_WAIT(job, Owner_job(owner)), NOH_OK);
  assert_int_equal(job.weights[2], 3);
  assert_ptr_equal(noh_str_data(job.tags[1].label), noh_str_data(label));
  assert_memory_equal(noh_bytes_data(job.data), "\0x", 2);
  stop_runtime();
  CHECK_LET_GO(name);
  CHECK_LET_GO(label);
}

NOH_ACTOR(Maker);
NOH_STATE(Maker);
NOH_INIT(Maker, (bool, fails)) {
  NOH_SCOPE {
    probe = NOH_TO_POINTER(watched("in the init"));
    if (fails)
      noh_fail("inside a scope");
    noh_str bound = {0};
    NOH_LET(bound, probed());
  }
}

TEST(an_init_is_a_step_of_its_own_inside_the_spawners) {
  for (int fails = 0; fails < 2; fails++)
    NOH_SCOPE {
      noh_str mine = noh_str_new("the spawner's");
      const char *failure;
      NOH_SPAWN(Maker, &(noh_spawn_options){.init_failure = &failure}, fails);
      CHECK_LET_GO(probed());
      CHECK_TEXT(mine, "the spawner's");
    }
}

static void *foreign_callback(void *unused) {
  Gate gate = NOH_FROM_POINTER(Gate, probe);
  int value = 0;
  CHECK_EQUAL(NOH_WAIT(value, Gate_echo(gate, 6)), NOH_OK);
  CHECK_EQUAL(value, 6);
  NOH_RELEASE(gate);
  return unused;
}

TEST(a_retained_handle_lives_in_foreign_memory_until_it_is_released) {
  only_for_real();
  Gate gate = Gate_new();
  NOH_RETAIN(gate);
  probe = NOH_TO_POINTER(gate);
  noh_step_end();
  noh_wait_until_idle();
  assert_int_equal(noh_get_stats().finalized, 0);
  run_threads(1, foreign_callback);
  noh_wait_until_idle();
  assert_int_equal(noh_get_stats().finalized, 1);
}

NOH_ASK(Owner, noh_unsafe(int *), bump, (noh_unsafe(int *), counter)) {
  ++*NOH_UNWRAP(counter);
  return NOH_UNSAFE(NOH_UNWRAP(counter) + 1);
}

TEST(the_unsafe_wrapper_carries_a_pointer_unchanged) {
  int counters[2] = {41, 0};
  noh_future(noh_unsafe(int *)) next = Owner_bump(Owner_new(), NOH_UNSAFE(&counters[0]));
  assert_int_equal(NOH_WAIT(next), NOH_OK);
  assert_ptr_equal(NOH_UNWRAP(NOH_VALUE(next)), &counters[1]);
  assert_int_equal(counters[0], 42);
}

NOH_ACTOR(Caller);
NOH_STATE(Caller);
NOH_ASYNC(Caller, void, at_once) {}
NOH_ASYNC(Caller, void, await_twice) {
  NOH_BEGIN(f);
  NOH_AWAIT(Caller_at_once(self));
  NOH_AWAIT(NOH_AFTER(0));
  NOH_END;
}

static void borrow_across_a_helper(Caller_state *self) {
  noh_str text = watched("borrowed");
  Caller_await_twice(self);
  CHECK_EQUAL(holders(text), 2);
  NOH_RELEASE(text);
}
NOH_INIT(Caller) { borrow_across_a_helper(self); }
NOH_DO(Caller, call) { borrow_across_a_helper(self); }

TEST(a_helpers_awaits_do_not_end_its_callers_step) { Caller_call(Caller_new()); }

NOH_DO(Caller, await_without_parking) {
  NOH_BEGIN(f);
  probe = NOH_TO_POINTER(watched("before"));
  NOH_AWAIT(Caller_at_once(self));
  CHECK_LET_GO(probed());
  NOH_END;
}

TEST(an_await_that_need_not_park_also_ends_the_step) { Caller_await_without_parking(Caller_new()); }

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(an_await_ends_the_step),
      RUNTIME_TEST(a_behaviours_end_ends_the_step),
      RUNTIME_TEST(a_plain_thread_ends_its_own_step),
      RUNTIME_TEST(a_threads_exit_ends_its_step),
      RUNTIME_TEST(a_scope_lets_go_of_what_was_made_in_it_alone),
      RUNTIME_TEST(break_and_continue_leave_the_scope_and_not_the_loop),
      RUNTIME_TEST(return_closes_a_scope_and_an_answer_is_kept),
      RUNTIME_TEST(a_merged_scope_leaves_its_values_to_the_one_around_it),
      RUNTIME_TEST(parameters_and_the_frame_last_until_the_behaviour_ends),
      RUNTIME_TEST(a_struct_is_copied_and_each_counted_field_in_it_is_kept),
      RUNTIME_TEST(an_init_is_a_step_of_its_own_inside_the_spawners),
      RUNTIME_TEST(a_retained_handle_lives_in_foreign_memory_until_it_is_released),
      RUNTIME_TEST(the_unsafe_wrapper_carries_a_pointer_unchanged),
      RUNTIME_TEST(a_helpers_awaits_do_not_end_its_callers_step),
      RUNTIME_TEST(an_await_that_need_not_park_also_ends_the_step),
  };
  return RUN_TESTS(tests);
}
