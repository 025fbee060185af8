/* The ancestor rule. Each step of a member writes its own state and reads its ancestors', so one
 * that runs beside an ancestor's, or is not ordered with it, is a data race. Every message is
 * handled, so no turn is lost in a line. */
#include "fixtures.h"

#include <noh/tree.h>

enum { ROOT, CHILD, SIBLING, GRANDCHILD, MEMBERS };

struct family {
  int size;
  noh_actor *members[MEMBERS];
  int steps[MEMBERS];
  int ends[MEMBERS];
};

struct member {
  struct family *family;
  int rank;
};

static int owner_of(int rank) { return rank == GRANDCHILD ? CHILD : rank == ROOT ? -1 : ROOT; }

static void init(void *state, const void *args);

static void finalize(void *state) {
  const struct member *self = state;
  self->family->ends[self->rank]++;
}

static const noh_actor_type type = {.state = TYPE_OF(member), .init = init, .finalize = finalize};

static void init(void *state, const void *args) {
  struct member *self = state;
  *self = *(const struct member *)args;
  for (int rank = 0; rank < self->family->size; rank++)
    if (owner_of(rank) == self->rank)
      self->family->members[rank] =
          spawn(&type, &(noh_spawn_options){.owner = self, .exclusive = true},
                &(struct member){self->family, rank});
}

static void work(void *state, const void *args) {
  (void)args;
  const struct member *self = state;
  for (int above = owner_of(self->rank); above >= 0; above = owner_of(above))
    EXPECT(self->family->steps[above] >= 0 && self->family->ends[above] == 0);
  self->family->steps[self->rank]++;
}

/* The owner runs the ends of its child and grandchild itself, within this step. */
static void kill_child(void *state, const void *args) {
  (void)args;
  struct family *family = ((struct member *)state)->family;
  noh_kill(family->members[CHILD]);
  EXPECT(family->ends[CHILD] == 1 && family->ends[GRANDCHILD] == (family->size > GRANDCHILD));
}

static const noh_behaviour working = BEHAVIOUR(work), killing = BEHAVIOUR(kill_child);

static void found(struct family *family, int size) {
  *family = (struct family){.size = size};
  family->members[ROOT] = spawn(&type, NULL, &(struct member){family, ROOT});
}

static void end_family(struct family *family, noh_runtime *runtime) {
  for (int rank = 0; rank < family->size; rank++)
    noh__actor_release(family->members[rank]);
  end_runtime(runtime);
  for (int rank = 0; rank < family->size; rank++)
    EXPECT(family->ends[rank] == 1);
}

static void tell_to_work(void *member) { tell(member, &working); }

void ancestors_in_place(void) {
  noh_runtime *runtime = runtime_in_place();
  struct family family;
  found(&family, 2);
  begin_running_in_place(runtime);
  os_thread *thread = model_start(tell_to_work, family.members[CHILD]);
  tell_to_work(family.members[ROOT]);
  model_join(thread);
  EXPECT(family.steps[ROOT] == 1 && family.steps[CHILD] == 1);
  end_family(&family, runtime);
}

void ancestors_on_workers(void) {
  noh_runtime *runtime = runtime_with_workers(2 + model_choose(2));
  struct family family;
  found(&family, MEMBERS);
  int sent[MEMBERS] = {0};
  bool kills = model_choose(3) == 0;
  for (int i = 0; i < 5; i++) {
    unsigned rank = model_choose(MEMBERS);
    tell_to_work(family.members[rank]);
    sent[rank]++;
    if (kills && i == 2)
      tell(family.members[ROOT], &killing);
  }
  if (model_choose(2)) {
    noh_wait_until_idle();
    for (int rank = 0; rank < MEMBERS; rank++)
      EXPECT(family.steps[rank] == sent[rank] || (kills && rank != ROOT && rank != SIBLING));
  }
  end_family(&family, runtime);
}
