/* Boxes: each way of moving one leaves its content where it is, and its source empty. */
#include "actor/shelf.h"

NOH_STRUCT(Page, (int, n), (noh_str, title), (Ints, marks), (char, paper, 100000));
NOH_BOX(Folder, Page);
NOH_STRUCT(Parcel, (noh_str, address), (Folder, folders, 2));
NOH_BOX(Crate, Parcel);

static Folder folder_of(int n) {
  Folder folder = Folder_new();
  NOH_OPEN(folder, page) { page->n = n; }
  return folder;
}

static uintptr_t place_of(Folder folder) {
  uintptr_t place = 0;
  NOH_OPEN(folder, page) { place = (uintptr_t)page; }
  return place;
}

static int number_in(Folder folder) {
  int n = 0;
  NOH_OPEN(folder, page) { n = page->n; }
  return n;
}

NOH_ACTOR(Desk);
NOH_STATE(Desk, (Folder, folder));
NOH_INIT(Desk, (Folder, folder)) { NOH_MOVE(self->folder, folder); }
NOH_DO(Desk, put, (Folder, folder)) { NOH_MOVE(self->folder, folder); }
NOH_ASK(Desk, Folder, take) { return self->folder; }
NOH_ASK(Desk, bool, is_bare) { return Folder_is_empty(self->folder); }
NOH_ASK(Desk, Folder, stamp, (Folder, folder)) {
  NOH_BEGIN(f);
  NOH_YIELD();
  NOH_OPEN(folder, page) {
    NOH_PUSH(page->marks, ++page->n);
    return folder;
  }
  noh_panic("NOH_OPEN ran no body");
  NOH_END;
}
NOH_ASYNC(Desk, Folder, relay, (Desk, to), (Folder, folder)) {
  NOH_BEGIN(f, (Folder, back));
  NOH_AWAIT(f->back, Desk_stamp(to, folder));
  CHECK(Folder_is_empty(folder));
  return f->back;
  NOH_END;
}
NOH_DO(Desk, circulate, (Desk, to), (int, rounds)) {
  NOH_BEGIN(f, (int, i));
  for (; f->i < rounds; f->i++)
    NOH_AWAIT(self->folder, Desk_relay(self, to, self->folder));
  NOH_END;
}
NOH_ASK(Desk, Crate, echo, (Crate, crate)) { return crate; }

TEST(messages_answers_and_spawns_move_a_box) {
  Folder folder = folder_of(0), borrow = folder;
  uintptr_t place = place_of(folder);
  Desk desk = Desk_new(folder);
  assert_true(Folder_is_empty(folder) && Folder_is_empty(borrow));
  Desk_circulate(desk, Desk_new((Folder){0}), 100);
  noh_wait_until_idle();
  assert_int_equal(NOH_WAIT(folder, Desk_take(desk)), NOH_OK);
  assert_answer(Desk_is_bare(desk), true);
  assert_int_equal(place_of(folder), place);
  NOH_OPEN(folder, page) { assert_int_equal(Ints_get(page->marks, 99), 100); }
  Desk_put(desk, folder);
  assert_true(Folder_is_empty(folder));
  assert_answer(Desk_is_bare(desk), false);
}

TEST(a_box_holds_boxes) {
  Crate crate = Crate_new();
  Folder folder = folder_of(7);
  NOH_OPEN(crate, parcel) { NOH_MOVE(*parcel, ((Parcel){noh_str_new("here"), {{0}, folder}})); }
  assert_true(Folder_is_empty(folder));
  assert_int_equal(NOH_WAIT(crate, Desk_echo(Desk_new((Folder){0}), crate)), NOH_OK);
  NOH_OPEN(crate, parcel) {
    CHECK_TEXT(parcel->address, "here");
    NOH_OPEN(parcel->folders[1], page) { assert_int_equal(page->n, 7); }
  }
}

static Folder folder_titled(noh_str title) {
  Folder folder = Folder_new();
  NOH_OPEN(folder, page) { NOH_SET(page->title, title); }
  return folder;
}

NOH_DO(Desk, stop) { noh_quit(); }

TEST(a_box_that_nobody_takes_is_freed) {
  noh_str title = noh_str_new("title");
  NOH_SCOPE {
    folder_titled(title);
    Desk desk = Desk_new(folder_titled(title));
    Desk_stamp(desk, folder_titled(title));
    Desk_stop(desk);
    Desk_put(desk, folder_titled(title));
    noh_wait_until_idle();
  }
  noh_wait_until_idle();
  assert_int_equal(holders(title), 1);
}

TEST(a_box_that_is_dropped_while_open_lasts) {
  Folder *slot = NOH_SLOT(Folder);
  NOH_SCOPE { NOH_MOVE(*slot, folder_of(3)); }
  NOH_OPEN(*slot, page) {
    NOH_SCOPE { NOH_DROP(*slot); }
    assert_int_equal(page->n, 3);
  }
}

TEST(every_way_out_of_the_block_closes_it) {
  Folder *slot = NOH_SLOT(Folder);
  NOH_MOVE(*slot, folder_of(0));
  for (int i = 0; i < 3; i++) {
    NOH_OPEN(*slot, page) {
      page->n += (int)noh_str_size(noh_str_new("1"));
      if (i == 0)
        break;
      if (i == 1)
        continue;
      goto out;
    }
    NOH_MOVE(*slot, *slot);
  }
out:
  assert_int_equal(number_in(*slot), 3);
  Desk_new(*slot);
}

NOH_ACTOR(Clumsy);
NOH_STATE(Clumsy, (Folder, folder), (Desk, heir));
NOH_INIT(Clumsy, (Desk, heir)) {
  NOH_SET(self->heir, heir);
  NOH_MOVE(self->folder, folder_of(5));
}
NOH_DO(Clumsy, trip) {
  NOH_OPEN(self->folder, page) { noh_fail("tripped over %d", page->n); }
}
NOH_FINAL(Clumsy) { Desk_put(self->heir, self->folder); }

TEST(a_failure_closes_the_box) {
  expect_runtime_status(NOH_FAILED);
  Desk heir = Desk_new((Folder){0});
  Clumsy_trip(Clumsy_new(heir));
  noh_wait_until_idle();
  assert_answer(Desk_is_bare(heir), false);
}

NOH_GC(Parcel);
NOH_LIST(Folders, Folder);
NOH_ACTOR(Store);
NOH_STATE(Store, (Parcel_gc, parcel), (Folders, list));
NOH_INIT(Store, (Folder, one), (Folder, other)) {
  self->parcel = NOH_NEW(self, Parcel, .folders = {one});
  NOH_SET(self->list, Folders_new(self));
  Folders_push(self->list, other);
  CHECK(Folder_is_empty(one) && Folder_is_empty(other));
  noh_gc_collect(self);
}
NOH_ASK(Store, Folder, take, (bool, listed)) {
  return listed ? Folders_pop(self->list) : self->parcel->folders[0];
}

TEST(collected_objects_and_lists_own_boxes) {
  Store store = Store_new(folder_of(1), folder_of(2));
  for (int i = 0; i < 2; i++) {
    Folder folder = {0};
    assert_int_equal(NOH_WAIT(folder, Store_take(store, i == 1)), NOH_OK);
    assert_int_equal(number_in(folder), i + 1);
  }
}

NOH_STREAM(Belt, Folder);

TEST(a_stream_moves_boxes) {
  Belt belt = Belt_new(2);
  for (int i = 0; i < 2; i++)
    assert_int_equal(NOH_WAIT(Belt_put(belt.sender, folder_of(i))), NOH_OK);
  for (int i = 0; i < 2; i++) {
    Folder folder = {0};
    assert_int_equal(NOH_WAIT(folder, Belt_get(belt.receiver)), NOH_OK);
    assert_int_equal(number_in(folder), i);
  }
}

NOH_PORT(Desk, Folder, swap, (Folder, folder));
NOH_DO(Desk, serve) {
  NOH_BEGIN(f, (Folder, old));
  NOH_ALT(NOH_FOREVER, (Desk_swap));
  NOH_MOVE(f->old, self->folder);
  NOH_MOVE(self->folder, NOH_ARG(Desk_swap, folder));
  NOH_REPLY(NOH_DEFER_CALL(Desk_swap), f->old);
  CHECK(Folder_is_empty(f->old));
  NOH_END;
}

TEST(a_call_and_a_late_reply_move_boxes) {
  Desk desk = Desk_new(folder_of(1));
  Desk_serve(desk);
  Folder folder = {0};
  assert_int_equal(NOH_WAIT(folder, Desk_swap(desk, folder_of(2))), NOH_OK);
  assert_int_equal(number_in(folder), 1);
  assert_int_equal(NOH_WAIT(folder, Desk_take(desk)), NOH_OK);
  assert_int_equal(number_in(folder), 2);
}

TEST(a_call_that_times_out_frees_its_box_and_takes_none) {
  Desk desk = Desk_new(folder_of(1));
  noh_str title = noh_str_new("title");
  assert_int_equal(NOH_WAIT(NOH_WITHIN(NOH_US(1), Desk_swap(desk, folder_titled(title)))),
                   NOH_TIMED_OUT);
  noh_wait_until_idle();
  assert_int_equal(holders(title), 1);
  Desk_serve(desk);
  Folder folder = {0};
  assert_int_equal(NOH_WAIT(folder, Desk_swap(desk, folder_of(2))), NOH_OK);
  assert_int_equal(number_in(folder), 1);
}

NOH_DO(Desk, overfill) {
  Folder first = folder_of(1), second = folder_of(2);
  CHECK(NOH_TRY_SEND(Desk_put, Desk_self(self), first) && Folder_is_empty(first));
  CHECK(!NOH_TRY_SEND(Desk_put, Desk_self(self), second));
  note("%d", number_in(second));
}

TEST(a_refused_send_leaves_the_box_with_its_sender) {
  Desk_overfill(NOH_SPAWN(Desk, &(noh_spawn_options){.mailbox_limit = 1}, (Folder){0}));
  assert_events("2");
}

NOH_ASYNC(Desk, void, pause) {
  NOH_BEGIN(f);
  NOH_YIELD();
  NOH_END;
}
NOH_ASK(Desk, noh_str, title) {
  NOH_OPEN(self->folder, page) {
    Desk_pause(self);
    return page->title;
  }
  return (noh_str){0};
}

TEST(an_answer_from_inside_the_block_outlives_the_box) {
  noh_str title = {0};
  NOH_SCOPE {
    Desk desk = Desk_new(folder_titled(noh_str_new("title")));
    assert_int_equal(NOH_WAIT(title, Desk_title(desk)), NOH_OK);
  }
  noh_wait_until_idle();
  CHECK_TEXT(title, "title");
}

static void close_nothing(void *unused) { (void)unused; }
NOH_NATIVE(Seal, void *, close_nothing);
NOH_STRUCT(Sealed, (Seal, seal), (Folder, folder));
NOH_ACTOR(Vault);
NOH_STATE(Vault);
NOH_INIT(Vault, (Sealed, sealed)) { note("%d", number_in(sealed->folder)); }

TEST(a_limited_struct_leaves_its_borrows_empty) {
  Sealed *sealed = NOH_SLOT(Sealed);
  NOH_MOVE(sealed->folder, folder_of(4));
  Folder borrow = sealed->folder;
  Vault_new(sealed);
  assert_events("4");
  assert_true(Folder_is_empty(borrow));
}

CHILD(misuse) {
  Desk desk = Desk_new((Folder){0});
  Folder folder = folder_of(1);
  if (strcmp(argument, "null") == 0)
    number_in((Folder){0});
  if (strcmp(argument, "open") == 0)
    NOH_OPEN(folder, page) { Desk_put(desk, folder); }
  if (strcmp(argument, "step") == 0)
    NOH_OPEN(folder, page) { noh_step_end(); }
  Desk_put(desk, folder);
  if (strcmp(argument, "again") == 0)
    Desk_put(desk, folder);
  return number_in(folder);
}

static void misuse_is_a_panic(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"null", "the box is null"},
      {"open", "a Folder was moved or sent inside the NOH_OPEN"},
      {"step", "noh_step_end was called inside a NOH_SCOPE or a NOH_OPEN"},
      {"again", "a box was used after it was moved or sent"},
      {"read", "a box was used after it was moved or sent"},
  };
  for (size_t i = 0; i < COUNT_OF(cases); i++)
    assert_panicked(run_child(misuse, &(child_options){.argument = cases[i][0]}), cases[i][1]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(messages_answers_and_spawns_move_a_box),
      RUNTIME_TEST(a_box_holds_boxes),
      RUNTIME_TEST(a_box_that_nobody_takes_is_freed),
      RUNTIME_TEST(a_box_that_is_dropped_while_open_lasts),
      RUNTIME_TEST(every_way_out_of_the_block_closes_it),
      RUNTIME_TEST(a_failure_closes_the_box),
      RUNTIME_TEST(collected_objects_and_lists_own_boxes),
      RUNTIME_TEST(a_stream_moves_boxes),
      RUNTIME_TEST(a_call_and_a_late_reply_move_boxes),
      RUNTIME_TEST(a_call_that_times_out_frees_its_box_and_takes_none),
      RUNTIME_TEST(a_refused_send_leaves_the_box_with_its_sender),
      RUNTIME_TEST(an_answer_from_inside_the_block_outlives_the_box),
      RUNTIME_TEST(a_limited_struct_leaves_its_borrows_empty),
      cmocka_unit_test(misuse_is_a_panic),
  };
  return RUN_TESTS(tests);
}
