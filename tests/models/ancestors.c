/* The ancestor rule. Each step of a member writes its own count and reads its ancestors', so one
 * that runs beside an ancestor's, or is not ordered with it, is a data race. No turn is lost in a
 * line, each life ends once, and the latches are freed after their last use. */
#include "fixtures.h"

#include <noh/continuation.h>
#include <noh/loop.h>
#include <noh/tree.h>

enum { ROOT, CHILD, SIBLING, GRANDCHILD, MEMBERS };

struct family {
  int size;
  noh_actor *members[MEMBERS]; /* the first of each rank: a restart has new children */
  int steps[MEMBERS];
  int lives[MEMBERS];
  int ends[MEMBERS];
};

struct member {
  struct family *family;
  int rank;
};

static int owner_of(int rank) { return rank == GRANDCHILD ? CHILD : rank == ROOT ? -1 : ROOT; }
static bool lives(const struct family *family, int rank) {
  return family->lives[rank] > family->ends[rank];
}

static void read_ancestors(const struct member *self) {
  for (int above = owner_of(self->rank); above >= 0; above = owner_of(above))
    EXPECT(self->family->steps[above] >= 0 && lives(self->family, above));
}

static void init(void *state, const void *args);

static void finalize(void *state) {
  const struct member *self = state;
  read_ancestors(self);
  self->family->ends[self->rank]++;
  if (self->rank == ROOT)
    noh__actor_release(self->family->members[CHILD]);
}

static const noh_type member_args = TYPE_OF(member);
static const noh_actor_type type = {
    .state = TYPE_OF(member), .init = init, .finalize = finalize, .args = &member_args};

static void init(void *state, const void *args) {
  static const noh_supervision restarts = {
      .policy = NOH_RESTART_ONE, .back_off = -1, .quiet = true};
  struct member *self = state;
  *self = *(const struct member *)args;
  read_ancestors(self);
  struct family *family = self->family;
  bool first = family->lives[self->rank]++ == 0;
  noh_spawn_options options = {.owner = self, .supervision = &restarts, .exclusive = true};
  for (int rank = 0; rank < family->size; rank++) {
    if (owner_of(rank) != self->rank)
      continue;
    noh_actor *child = noh_spawn(&type, &options, &(struct member){family, rank});
    if (first)
      noh__actor_retain(family->members[rank] = child);
    if (rank == CHILD) /* for kill_child */
      noh__actor_retain(child);
  }
}

static void work(void *state, const void *args) {
  (void)args;
  const struct member *self = state;
  read_ancestors(self);
  self->family->steps[self->rank]++;
}

static void work_in_pass(size_t lo, size_t hi, void *state) {
  (void)hi;
  if (lo == 0)
    work(state, NULL);
  else
    read_ancestors(state);
}

/* The loop gets the step's latches. */
static void work_in_loop(void *state, const void *args) {
  (void)args;
  static const noh_type nothing = {.name = "nothing"};
  static const noh_await_site site = {.file = __FILE__, .line = __LINE__, .point = 1};
  noh_par_loop loop = {.hi = 2, .grain = 1, .piece = work_in_pass, .data = state};
  const noh_frame *frame = noh_frame_get(&nothing);
  if (frame->point == 0)
    noh_await(frame, noh_par_after_step(&loop), &site);
  else
    read_ancestors(state);
}

static void fail(void *state, const void *args) {
  (void)state, (void)args;
  noh_fail("on purpose");
}

/* The owner runs the ends of its child and grandchild itself, within this step. */
static void kill_child(void *state, const void *args) {
  (void)args;
  struct family *family = ((struct member *)state)->family;
  noh_kill(family->members[CHILD]);
  EXPECT(!lives(family, CHILD) && !lives(family, GRANDCHILD));
}

static const noh_behaviour working = BEHAVIOUR(work), looping = BEHAVIOUR(work_in_loop),
                           failing = BEHAVIOUR(fail), killing = BEHAVIOUR(kill_child);

static void found(struct family *family, int size) {
  *family = (struct family){.size = size};
  family->members[ROOT] = spawn(&type, NULL, &(struct member){family, ROOT});
}

static void end_family(struct family *family, noh_runtime *runtime) {
  for (int rank = 0; rank < family->size; rank++)
    noh__actor_release(family->members[rank]);
  end_runtime(runtime);
  for (int rank = 0; rank < family->size; rank++)
    EXPECT(family->ends[rank] == family->lives[rank]);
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

static void disturb(struct family *family) {
  switch (model_choose(4)) {
  case 0:
    tell(family->members[ROOT], &killing);
    break;
  case 1:
    tell(family->members[CHILD + model_choose(MEMBERS - CHILD)], &failing);
    break;
  case 2:
    noh_kill(family->members[model_choose(MEMBERS)]);
    break;
  default:
    noh_stop(family->members[model_choose(MEMBERS)], NOH_FOREVER);
  }
}

void ancestors_on_workers(void) {
  noh_runtime *runtime = runtime_with_workers(2 + model_choose(2));
  struct family family;
  found(&family, MEMBERS);
  int sent[MEMBERS] = {0};
  bool calm = model_choose(2);
  for (int i = 0; i < 4; i++) {
    unsigned rank = model_choose(MEMBERS);
    tell(family.members[rank], model_choose(4) ? &working : &looping);
    sent[rank]++;
    if (!calm && model_choose(2))
      disturb(&family);
  }
  if (calm) {
    noh_wait_until_idle();
    for (int rank = 0; rank < MEMBERS; rank++)
      EXPECT(family.steps[rank] == sent[rank]);
  }
  end_family(&family, runtime);
}
