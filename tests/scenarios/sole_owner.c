/* sole-owner: holders of one value read, write and drop it, and none sees another's write. */
#include "scenarios/fixtures/scenario.h"

enum { HOLDERS = 8, WIDTH = 4, ROUNDS_A_STEP = 4 };

/* A write gives every cell one stamp, so another's write shows as a stamp that was not expected. */
NOH_VECTOR(Cells, uint64_t);
NOH_RECORD(Sheet, (uint64_t, stamp), (Cells, cells));

static void stamp_with(Sheet *sheet, uint64_t stamp) {
  NOH_EDIT(*sheet, stamp) = stamp;
  uint64_t *cells = NOH_RESIZE(NOH_EDIT(*sheet, cells), WIDTH);
  for (size_t i = 0; i < WIDTH; i++)
    cells[i] = stamp;
}

static bool bears(Sheet sheet, uint64_t stamp) {
  bool all = sheet.fields->stamp == stamp;
  for (size_t i = 0; i < WIDTH; i++)
    all &= Cells_get(sheet.fields->cells, i) == stamp;
  return all;
}

NOH_ACTOR(Holder);
static Holder holders[HOLDERS];
static shared_count rounds_done, copies, writes_in_place;

NOH_STATE(Holder, (Sheet, sheet), (uint64_t, stamp), (test_random, random));
NOH_INIT(Holder, (uint64_t, stream)) { self->random = random_stream(stream); }

static void play_round(Holder_state *self) {
  count_up(&rounds_done);
  if (NOH_IS_NULL(self->sheet))
    stamp_with(&self->sheet, self->stamp);
  CHECK(bears(self->sheet, self->stamp));
  uint64_t choice = random_below(&self->random, 8);
  if (choice == 0) {
    NOH_DROP(self->sheet);
  } else if (choice < 4) {
    const void *before = self->sheet.fields;
    stamp_with(&self->sheet, self->stamp = random_next(&self->random));
    count_up(self->sheet.fields == before ? &writes_in_place : &copies);
  }
}

/* The sender goes on with the value while the next holder has it. */
NOH_DO(Holder, share, (Sheet, sheet), (uint64_t, stamp), (size_t, steps)) {
  if (!NOH_IS_NULL(sheet) && CHECK(bears(sheet, stamp)) && random_below(&self->random, 2) == 0) {
    NOH_SET(self->sheet, sheet);
    self->stamp = stamp;
  }
  for (int i = 0; i < ROUNDS_A_STEP; i++) {
    if (i == ROUNDS_A_STEP / 2 && steps > 1)
      Holder_share(holders[random_below(&self->random, HOLDERS)], self->sheet, self->stamp,
                   steps - 1);
    play_round(self);
  }
}

static void no_holder_sees_anothers_write(void **state) {
  (void)state;
  size_t steps = scaled(64000, HOLDERS * 1000000) / HOLDERS / ROUNDS_A_STEP;
  count_set(&rounds_done, 0);
  count_set(&copies, 0);
  count_set(&writes_in_place, 0);
  Sheet *first = NOH_SLOT(Sheet);
  stamp_with(first, 1);
  for (size_t i = 0; i < HOLDERS; i++)
    NOH_SET(holders[i], Holder_new(i));
  for (size_t i = 0; i < HOLDERS; i++)
    Holder_share(holders[i], *first, 1, steps);
  noh_wait_until_idle();
  assert_true(bears(*first, 1));
  assert_int_equal(count_of(&rounds_done), steps * HOLDERS * ROUNDS_A_STEP);
  assert_true(count_of(&copies) > 0 && count_of(&writes_in_place) > 0);
  for (size_t i = 0; i < HOLDERS; i++)
    NOH_DROP(holders[i]);
}

/* A copy is made while the old value still lasts, so it cannot have the old one's address. */
NOH_ASK(Holder, size_t, copies_in, (size_t, writes)) {
  NOH_BEGIN(f, (size_t, done), (size_t, copies));
  stamp_with(&self->sheet, 0);
  for (; f->done < writes; f->done++) {
    {
      const Sheet_fields *sheet = self->sheet.fields;
      const uint64_t *cells = Cells_items(sheet->cells);
      NOH_EDIT(self->sheet, cells, (f->done % WIDTH)) += 1;
      f->copies += self->sheet.fields != sheet || Cells_items(sheet->cells) != cells;
    }
    if (f->done % 1000 == 0)
      NOH_YIELD();
  }
  CHECK(Cells_get(self->sheet.fields->cells, 0) == writes / WIDTH);
  return f->copies;
  NOH_END;
}

static void a_sole_owner_makes_no_copy(void **state) {
  (void)state;
  size_t made = 1, writes = scaled(100000, 1000000);
  assert_int_equal(NOH_WAIT(made, Holder_copies_in(Holder_new(0), writes)), NOH_OK);
  assert_int_equal(made, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      EACH_WORKERS_TEST(no_holder_sees_anothers_write),
      EACH_WORKERS_TEST(a_sole_owner_makes_no_copy),
  };
  return RUN_TESTS(tests);
}
