/* What an owner does about a child's failure, and how a child starts again. */
#include "actor/backlog.h"
#include "actor/collector.h"
#include "actor/tree.h"

#define DEFAULT_RESTART_LIMIT 10
#define DEFAULT_BACK_OFF NOH_MS(10)
#define DEFAULT_LONGEST_BACK_OFF NOH_SECONDS(10)
#define DEFAULT_RESET_AFTER NOH_SECONDS(5)

/* What a restartable child has besides its node. */
struct care {
  noh_supervision rules; /* constant, with the defaults filled in */
  size_t size;

  /* The owner's runner's. */
  uint64_t started;
  noh_duration back_off; /* of the last restart */
  unsigned restarts;     /* in this row */
  bool down;             /* and not yet told to start */
  bool halting;          /* it counts in its owner's `halting` */

  /* The child's runner's. */
  struct watch pause;
  bool announced; /* to its monitors, since it went down */
  _Alignas(NOH_MAX_ALIGN) char args[];
};

static void start_again(struct step *step, struct watch *watch);

static noh_duration or_default(noh_duration given, noh_duration otherwise) {
  return given > 0 ? given : given < 0 ? 0 : otherwise;
}

void noh__care_new(struct tree_node *node, const noh_supervision *supervision, const void *args) {
  const noh_type *type = node->actor->type->args;
  if (!type && args)
    noh_panic("a %s cannot be restarted, since its noh_actor_type does not describe `args`",
              node->actor->type->state.name);
  size_t size = sizeof(struct care) + (type ? type->size : 0);
  struct care *care = node->care = pool_alloc(size);
  *care = (struct care){
      .rules = *supervision,
      .size = size,
      .started = sched_now(&node->actor->runtime->sched),
      .pause.notify = start_again,
  };
  noh_supervision *rules = &care->rules;
  if (rules->restart_limit == 0)
    rules->restart_limit = DEFAULT_RESTART_LIMIT;
  rules->back_off = or_default(rules->back_off, DEFAULT_BACK_OFF);
  rules->longest_back_off = or_default(
      rules->longest_back_off,
      rules->back_off > DEFAULT_LONGEST_BACK_OFF ? rules->back_off : DEFAULT_LONGEST_BACK_OFF);
  rules->reset_after = or_default(rules->reset_after, DEFAULT_RESET_AFTER);
  if (type && type->size > 0) {
    memcpy(care->args, args, type->size);
    fields_retain(type, care->args);
  }
}

void noh__care_end(struct step *step, struct tree_node *node) {
  const noh_type *type = node->actor->type->args;
  watch_stop(step, &node->care->pause);
  if (type)
    fields_release(type, node->care->args);
}

void noh__care_free(struct care *care) { pool_free(care, care->size); }

/* The child's side. */

void noh__care_start_at(struct step *step, uint64_t time) {
  struct tree_node *node = tree_node_of(step->actor);
  INVARIANT(node->down);
  if (!node->care->announced)
    noh__monitors_tell(node, NOH_CAUSE_RESTART);
  node->care->announced = true;
  watch_stop(step, &node->care->pause);
  watch_start(&node->care->pause, noh__sleep_until(step, time));
}

void noh__care_call_off_start(struct step *step) {
  watch_stop(step, &tree_node_of(step->actor)->care->pause);
}

static void start_again(struct step *step, struct watch *watch) {
  struct care *care = CONTAINER_OF(watch, struct care, pause);
  noh_actor *actor = step->actor;
  struct tree_node *node = tree_node_of(actor);
  watch_stop(step, watch);
  care->announced = node->down = node->restarts = false;
  noh__buffer_release(node->elsewhere);
  node->elsewhere = NULL;
  noh__buffer_release(actor_failure(actor));
  actor_set_failure(actor, NULL);
  actor->flags &= ~(uint32_t)ACTOR_FROZEN;
  noh__hold_end(step);
  tally(actor->runtime, TALLY_RESTARTS);
  noh__actor_run_init(step, actor->type->args ? care->args : NULL);
  actor->flags &= ~(uint32_t)ACTOR_UNBORN;
}

/* The owner's side. */

static void order_start(struct tree_node *child, noh_duration pause) {
  child->care->down = false;
  child->care->started = noh__alarm_deadline(child->actor, pause);
  noh__tree_command(child, COMMAND_START, NULL, child->care->started);
}

static bool is_of_the_group(const struct tree_node *child) {
  return child->policy == NOH_RESTART_ALL && !child->doomed;
}

static void halt_group(struct tree_node *owner, struct buffer *reason) {
  for (struct link *link = owner->children.prev; link != &owner->children; link = link->prev) {
    struct tree_node *child = sibling_node(link);
    if (!is_of_the_group(child) || child->care->down || child->care->halting)
      continue;
    child->care->halting = true;
    owner->halting++;
    noh__tree_command(child, COMMAND_HALT, reason, 0);
  }
}

static void start_group(struct tree_node *owner) {
  for (struct link *link = owner->children.next; link != &owner->children; link = link->next)
    if (is_of_the_group(sibling_node(link)) && sibling_node(link)->care->down)
      order_start(sibling_node(link), owner->pause);
  owner->pause = 0;
}

static unsigned restarts_in_a_row(const struct care *care, uint64_t now) {
  bool reset = now >= care->started && now - care->started >= (uint64_t)care->rules.reset_after;
  return reset ? 0 : care->restarts;
}

bool noh__care_would_restart(const noh_actor *actor) {
  const struct tree_node *node = tree_node_of(actor);
  return node && node->care && !node->doomed && !node->asked &&
         restarts_in_a_row(node->care, sched_now(&actor->runtime->sched)) <
             node->care->rules.restart_limit;
}

/* Counts one more restart, and finds its back-off. Returns false if that is one too many. */
static bool count_restart(struct care *care, uint64_t now) {
  const noh_supervision *rules = &care->rules;
  care->restarts = restarts_in_a_row(care, now);
  if (care->restarts == rules->restart_limit)
    return false;
  noh_duration longest = rules->longest_back_off;
  if (care->restarts++ == 0)
    care->back_off = rules->back_off < longest ? rules->back_off : longest;
  else
    care->back_off = care->back_off < longest / 2 ? 2 * care->back_off : longest;
  return true;
}

/* For a child that has gone down by its own failure. Returns false if it is not to be restarted. */
static bool plan_restart(struct tree_node *owner, struct tree_node *child, struct buffer *reason) {
  struct care *care = child->care;
  if (!count_restart(care, sched_now(&owner->actor->runtime->sched)))
    return false;
  if (child->policy == NOH_RESTART_ONE) {
    order_start(child, care->back_off);
  } else {
    owner->pause = care->back_off > owner->pause ? care->back_off : owner->pause;
    halt_group(owner, reason);
  }
  return true;
}

void noh__supervise(struct step *step, struct tree_node *child, unsigned news,
                    struct failure failure) {
  struct tree_node *owner = tree_node_of(step->actor);
  struct care *care = child->care;
  bool group_waited = care && care->halting && news != 0;
  if (group_waited) {
    care->halting = false;
    owner->halting--;
  }
  bool waits = care && news == NEWS_DOWN && !child->doomed;
  if (waits)
    care->down = true;

  bool restarts = waits && failure.story && plan_restart(owner, child, failure.reason);
  bool escalates =
      failure.story && !restarts && !child->doomed && (waits || child->policy == NOH_ESCALATE);
  if (failure.story && !escalates && !child->quiet)
    noh__log(&step->actor->runtime->options, "%s failure in %s",
             restarts ? "restarting after a" : "going on after a", failure.story->data);
  if (escalates)
    noh__escalate(step, failure.reason, failure.story);
  else if ((group_waited || restarts) && child->policy == NOH_RESTART_ALL && owner->halting == 0)
    start_group(owner);
  noh__buffer_release(failure.reason);
  noh__buffer_release(failure.story);
}
