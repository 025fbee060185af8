/* limit-cycle: how soon congestion ends, by the work being done or by a named deadlock. */
#include "harness/harness.h"

enum { LIMIT = 16, TOKENS = 1000, HOPS = 10, TICKS = 3 };

static const noh_spawn_options limited = {.mailbox_limit = LIMIT};

/* It keeps its mailbox shut until its third tick. */
NOH_ACTOR(Drain);
NOH_STATE(Drain, (int, taken));
NOH_DO(Drain, take) { self->taken++; }
NOH_ASK(Drain, int, taken) { return self->taken; }

NOH_DO(Drain, recover) {
  NOH_BEGIN(f, (int, ticks));
  for (; f->ticks < TICKS; f->ticks++)
    NOH_AWAIT_HOLDING(NOH_AFTER(NOH_MS(10)));
  NOH_END;
}

NOH_INIT(Drain) { Drain_recover(Drain_self(self)); }

static void measure_congested_sink(void) {
  usage start = usage_now();
  Drain drain = NOH_SPAWN(Drain, &limited);
  for (int i = 0; i < TOKENS; i++)
    require(NOH_WAIT(NOH_SEND_WHEN_ROOM(Drain_take, drain)) == NOH_OK, "room comes");
  int taken = 0;
  require(NOH_WAIT(taken, Drain_taken(drain)) == NOH_OK && taken == TOKENS, "nothing is lost");
  report_at_most("a sink that recovers on its third 10 ms tick", in_ms(usage_since(start).wall),
                 1000, "ms");
}

NOH_ACTOR(Juggler);
NOH_STATE(Juggler, (bool, holds), (int, landed), (int, deadlocked));
NOH_INIT(Juggler, (bool, holds)) { self->holds = holds; }
NOH_ASK(Juggler, int, landed) { return self->landed; }
NOH_ASK(Juggler, int, deadlocked) { return self->deadlocked; }

/* A deadlock ends the exchange: after it the juggler drops what it is thrown. */
NOH_DO(Juggler, toss, (Juggler, other), (int, hops)) {
  NOH_BEGIN(f, (noh_future(void), room), (noh_status, status));
  if (hops == 0 || self->deadlocked) {
    self->landed++;
    return;
  }
  NOH_SET(f->room, NOH_SEND_WHEN_ROOM(Juggler_toss, other, Juggler_self(self), hops - 1));
  if (self->holds)
    NOH_TRY_AWAIT_HOLDING(f->status, f->room);
  else
    NOH_TRY_AWAIT(f->status, f->room);
  self->deadlocked += f->status == NOH_DEADLOCK;
  NOH_END;
}

static int sum_of(noh_future(int) first, noh_future(int) second) {
  require(NOH_WAIT(NOH_ALL(first, second)) == NOH_OK, "the jugglers answer");
  return NOH_VALUE(first) + NOH_VALUE(second);
}

/* Returns the number of deadlock errors. */
static int measure_exchange(const char *what, bool holds) {
  usage start = usage_now();
  Juggler a = NOH_SPAWN(Juggler, &limited, holds);
  Juggler b = NOH_SPAWN(Juggler, &limited, holds);
  for (int i = 0; i < TOKENS / 2; i++) {
    Juggler_toss(a, b, HOPS);
    Juggler_toss(b, a, HOPS);
  }
  noh_wait_until_idle();
  report_at_most(what, in_ms(usage_since(start).wall), 1000, "ms");
  int deadlocked = sum_of(Juggler_deadlocked(a), Juggler_deadlocked(b));
  require(sum_of(Juggler_landed(a), Juggler_landed(b)) + deadlocked == TOKENS,
          "every token lands or meets a deadlock error");
  return deadlocked;
}

void limit_cycle(void) {
  start_runtime(2);
  measure_congested_sink();
  require(measure_exchange("two actors exchange 1,000 tokens", false) == 0,
          "open mailboxes never jam");
  report("deadlock errors among those", measure_exchange("the same with holding awaits", true), "");
  end_runtime();
}
