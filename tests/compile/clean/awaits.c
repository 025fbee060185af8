/* Awaits in every position, and typed futures. */
#include <noh/noh.h>

NOH_STRUCT(Pair, (noh_str, key), (const int, value));

NOH_ACTOR(Store);
NOH_STATE(Store, (int, n), (Pair, pairs, 2), (noh_future(int), pending));
NOH_INIT(Store) {}
NOH_ASK(Store, int, get) { return self->n; }
NOH_ASK(Store, Pair, pair) { return self->pairs[0]; }
NOH_ASK(Store, void, ping) {}

NOH_ASYNC(Store, int, depth, (int, n)) {
  NOH_BEGIN(f, (int, below));
  if (n == 0)
    return 0;
  NOH_AWAIT(f->below, Store_depth(self, n - 1));
  NOH_END;
  return f->below + 1;
}

NOH_ASYNC(Store, noh_future(int), pass, (noh_future(int), future), (noh_group(int), group)) {
  return future;
}

NOH_DO(Store, no_awaits) {
  NOH_BEGIN(f);
  NOH_END;
}

NOH_ASK(Store, Pair, positions, (Store, other), (int, mode)) {
  NOH_BEGIN(f, (int, i), (int, got), (noh_status, status), (Pair, pair));
  for (f->i = 0; f->i < 2; f->i++) {
    if (mode == 9)
      continue;
    NOH_AWAIT(self->pairs[f->i], Store_pair(other));
  }
  switch (mode) {
  case 0:
    NOH_AWAIT_HOLDING(f->got, Store_get(other));
    break;
  case 1:
    NOH_AWAIT_HOLDING(Store_get(other));
    /* fall through */
  default:
    NOH_TRY_AWAIT(f->status, f->pair, Store_pair(other));
  }
  if (mode > 1)
    NOH_TRY_AWAIT(f->status, Store_ping(other));
  else
    NOH_SLEEP(NOH_MS(1));
  do
    NOH_TRY_AWAIT_HOLDING(f->status, f->got, NOH_WITHIN(NOH_SECONDS(1), Store_get(other)));
  while (f->status == NOH_TIMED_OUT);
  NOH_SCOPE {
    noh_str key = noh_str_new("key");
    NOH_SCOPE { NOH_SET(f->pair.key, key); }
  }
  // clang-format off
  NOH_YIELD(); NOH_TRY_AWAIT_HOLDING(f->status, Store_ping(other));
  // clang-format on
  Pair after_the_last_await = f->pair;
  return after_the_last_await;
  NOH_END;
}

NOH_DO(Store, futures, (Store, other)) {
  NOH_BEGIN(f, (noh_future(int), some, 2), (noh_future(Pair), pair), (noh_group(int), group),
            (size_t, index), (int, got));
  NOH_SET(f->some[0], Store_get(other));
  NOH_SET(f->some[1], Store_depth(self, 3));
  NOH_SET(f->pair, Store_pair(other));
  NOH_WITHIN(NOH_SECONDS(1), f->pair);
  NOH_AWAIT(f->index, NOH_ANY(f->some[0], f->pair, NOH_AFTER(NOH_MS(5))));
  NOH_AWAIT(f->index, NOH_ANY_OF(f->some, 2));
  NOH_AWAIT(NOH_ALL_OF(f->some, 2));
  NOH_AWAIT(NOH_WITHIN(NOH_SECONDS(2), NOH_ALL(NOH_ALL(f->pair), NOH_WITHIN(1000, f->some[1]))));
  if (NOH_STATUS(f->pair) == NOH_OK || *NOH_REASON(f->pair) == '\0')
    self->n = NOH_VALUE(f->pair).value + NOH_VALUE(f->some[1]);
  NOH_CANCEL(f->pair);

  NOH_SET(f->group, NOH_GROUP_NEW(int));
  NOH_GROUP_ADD(f->group, Store_get(other));
  NOH_GROUP_ADD(f->group, NOH_GROUP_OLDEST(f->group));
  NOH_AWAIT(NOH_GROUP_ALL(f->group));
  while (NOH_GROUP_SIZE(f->group) > 0)
    NOH_AWAIT(f->got, NOH_GROUP_NEXT(f->group));
  NOH_AWAIT(self->pending, Store_pass(self, f->some[0], f->group));
  NOH_END;
}

NOH_MAIN(argc, argv) {
  Store store = Store_new();
  Store other = Store_new();
  Store_no_awaits(store);
  Store_futures(store, other);
  for (int mode = 0; mode < 3; mode++)
    if (NOH_WAIT(Store_positions(store, other, mode)) != NOH_OK)
      return 1;
}
