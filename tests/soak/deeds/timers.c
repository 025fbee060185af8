/* Timers that send. Their actors are in the annex. */
#include "soak/agent.h"

#include <noh/timer.h>

NOH_ACTOR(Metronome);
NOH_STATE(Metronome, (noh_timer, timer), (noh_duration, started), (noh_duration, period),
          (uint64_t, expiries), (unsigned, beats), (noh_reply(void), done));
NOH_INIT(Metronome) { count(BORN); }
NOH_FINAL(Metronome) { count(ENDED); }

NOH_DO(Metronome, tick, (uint64_t, expiries)) {
  self->expiries += expiries;
  CHECK(noh_now() - self->started >= (noh_duration)self->expiries * self->period);
  if (CHECK(self->beats > 0) && --self->beats == 0) {
    noh_timer_stop(&self->timer);
    NOH_REPLY(self->done);
  }
}

NOH_ASK(Metronome, void, play, (noh_duration, period), (unsigned, beats)) {
  self->started = noh_now();
  self->period = period;
  self->beats = beats;
  NOH_SET(self->done, NOH_DEFER());
  noh_timer_start(&self->timer, NOH_ADDRESS_OF(noh_tick, Metronome, tick, Metronome_self(self)),
                  &(noh_timer_options){.every = period});
}

NOH_DO(Metronome, listen, (uint64_t, expiries)) { CHECK(expiries > 0); }

/* The agent's own timer stops with the frame, from another thread than the one that fires it. */
NOH_ASYNC(Agent, void, beat, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, dice), (Metronome, metronome), (noh_timer, timer), (noh_duration, period),
            (noh_status, status));
  f->dice = seed;
  f->period = NOH_US(20) + moment(&f->dice);
  NOH_SET(f->metronome, NOH_SPAWN(Metronome, &(noh_spawn_options){.runtime = stages[ANNEX]}));
  noh_timer_start(&f->timer, NOH_WEAK_ADDRESS_OF(noh_tick, Metronome, listen, f->metronome),
                  &(noh_timer_options){.every = f->period, .background = one_in(&f->dice, 2)});
  NOH_TRY_AWAIT(f->status,
                NOH_WITHIN(4 * f->period, Metronome_play(f->metronome, f->period, 1 + seed % 4)));
  CHECK(f->status == NOH_OK || f->status == NOH_TIMED_OUT);
  if (one_in(&f->dice, 2))
    NOH_KILL(f->metronome);
  NOH_END;
}
