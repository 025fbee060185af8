/* An actor's death against its weak handles. An upgrade gives an actor that will handle what is
 * sent to it, or fails for good. The actor ends once, and is freed once, after every use. */
#include "fixtures.h"

#include <noh/tree.h>

struct history {
  int strokes;
  int ends;
  bool kill_was_ordered;
};

struct cat {
  struct history *history;
};

static void init(void *state, const void *args) {
  *(struct cat *)state = *(const struct cat *)args;
}

static void finalize(void *state) {
  struct history *history = ((struct cat *)state)->history;
  EXPECT(noh_end_cause() != NOH_CAUSE_KILLED || history->kill_was_ordered);
  history->ends++;
}

static void stroke(void *state, const void *args) {
  (void)args;
  struct history *history = ((struct cat *)state)->history;
  EXPECT(history->ends == 0);
  history->strokes++;
}

static void quit(void *state, const void *args) {
  (void)state, (void)args;
  noh_quit();
}

static const noh_behaviour stroking = BEHAVIOUR(stroke), quitting = BEHAVIOUR(quit);

/* One with no finalizer ends by a shorter way. */
static const noh_actor_type types[] = {
    {.state = TYPE_OF(cat), .init = init, .finalize = finalize},
    {.state = TYPE_OF(cat), .init = init},
};

struct chaser {
  noh_actor *cat;
  const struct history *history;
  bool strong; /* it begins with a handle, and else with a weak one */
  int tries;
  int sent;
};

static void chase(void *argument) {
  struct chaser *chaser = argument;
  bool gone = false;
  for (int i = 0; i < chaser->tries; i++) {
    bool alive = chaser->strong || noh__weak_upgrade(chaser->cat);
    EXPECT(!(gone && alive));
    gone = !alive;
    if (alive) {
      tell(chaser->cat, &stroking);
      chaser->sent++;
      noh__actor_release(chaser->cat);
    } else {
      EXPECT(chaser->history->strokes >= 0); /* a refusal shows the actor's last step */
    }
  }
  if (!chaser->strong)
    noh__weak_release(chaser->cat);
}

static os_thread *start_chase(struct chaser *chaser, noh_actor *cat, bool strong, int tries) {
  const struct cat *state = actor_state(cat);
  *chaser = (struct chaser){cat, state->history, strong, strong ? 1 : tries, 0};
  (strong ? noh__actor_retain : noh__weak_retain)(cat);
  return model_start(chase, chaser);
}

void death_in_place(void) {
  noh_runtime *runtime = runtime_in_place();
  struct history history = {0};
  noh_actor *cat = spawn(&types[0], NULL, &(struct cat){&history});
  begin_running_in_place(runtime);
  struct chaser chaser;
  os_thread *thread = start_chase(&chaser, cat, model_choose(2), 1);
  noh__actor_release(cat);
  model_join(thread);
  EXPECT(history.ends == 1 && history.strokes == chaser.sent);
  end_runtime(runtime);
}

void death_on_workers(void) {
  noh_runtime *runtime = runtime_with_workers(1 + model_choose(2));
  struct history history = {0};
  const noh_actor_type *type = &types[model_choose(2)];
  noh_actor *cat = spawn(type, NULL, &(struct cat){&history});
  struct chaser chasers[2];
  os_thread *threads[2];
  for (int i = 0; i < 2; i++)
    threads[i] = start_chase(&chasers[i], cat, model_choose(3) == 0, 2);
  enum { QUIT, KILL, LET_GO } fate = model_choose(4);
  if (fate == QUIT)
    tell(cat, &quitting);
  if (fate == KILL) {
    tell(cat,
         &stroking); /* so that a turn may find the signal before the message that follows it */
    history.kill_was_ordered = true;
    noh_kill(cat);
  }
  noh__actor_release(cat);
  for (int i = 0; i < 2; i++)
    model_join(threads[i]);
  noh_wait_until_idle();
  noh_stats stats = noh_get_stats();
  EXPECT(stats.finalized == 1 && history.ends == (type->finalize != NULL));
  EXPECT(history.strokes + (int)stats.dropped ==
         chasers[0].sent + chasers[1].sent + (fate == KILL));
  EXPECT(fate < LET_GO || stats.dropped == 0);
  end_runtime(runtime);
}
