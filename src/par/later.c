/* Loops that no thread waits for. Each starts as one loose task, holds its runtime open, and is
 * ended by the worker that finishes its last piece.
 *
 * An actor that awaits one lends it its activation: the turn ends with no idle mark, so senders
 * queue nothing, and the loop's end activates the actor again. Nothing else can reach the actor in
 * between, which is all that keeps messages, timeouts, the collector and death away. */
#include "par/loop.h"

#include "actor/exclusion.h"
#include "actor/tree.h"
#include "base/hooks.h"

#include <stdlib.h>
#include <string.h>

/* A function's data, which is a copy if it has a type. */
struct captures {
  void *data;
  const noh_type *type;
};

struct later {
  struct loop loop;
  struct captures captures;

  /* A completion, */
  noh_par_done *done;
  struct captures done_captures;

  /* or else an actor's future. */
  struct request *request;
  struct link link; /* in extra->loops */
  bool begun;
};

static size_t copy_size(const noh_type *type) { return type->size > 0 ? type->size : 1; }

static void refuse_local(void *pointer) {
  if (noh__is_local(pointer))
    noh_panic("a loop that outlasts the step was given a pointer to a local variable: use the "
              "state, the frame or the heap");
}

/* Recurses only as deep as struct types nest. */
static void refuse_locals_in(const noh_type *type, const char *fields) {
  for (const noh_field *field = type->fields; field < type->fields + type->field_count; field++) {
    for (size_t i = 0; i < field_items(field); i++) {
      const char *item = fields + field->offset + i * field->size;
      void *pointer;
      if (field->kind == NOH_KIND_STRUCT)
        refuse_locals_in(field->type, item);
      else if (field->kind == NOH_KIND_RAW && field->size == sizeof pointer)
        refuse_local(*(void **)memcpy(&pointer, item, sizeof pointer));
    }
  }
}

/* `refused` are traits. Only a behaviour's locals are sure to be gone before the loop ends. */
static struct captures captures_keep(void *data, const noh_type *type, unsigned refused) {
  bool in_behaviour =
      (noh__thread.worker || noh__thread.own_station) && noh__thread.step && noh__thread.step->call;
  if (!type) {
    if (in_behaviour)
      refuse_local(data);
    return (struct captures){data, NULL};
  }
  if (type->traits & refused)
    noh_panic("a loop's data holds what its passes cannot share, such as a future, an Rc or a "
              "collected reference");
  if (in_behaviour)
    refuse_locals_in(type, data);
  void *copy = pool_alloc(copy_size(type));
  memcpy(copy, data, type->size);
  fields_retain(type, copy);
  return (struct captures){copy, type};
}

static void captures_drop(struct captures captures) {
  if (!captures.type)
    return;
  fields_release(captures.type, captures.data);
  pool_free(captures.data, copy_size(captures.type));
}

static void do_nothing(size_t lo, size_t hi, void *data) { (void)lo, (void)hi, (void)data; }

static struct plan plan_of(const noh_par_loop *loop) {
  static const noh_par_loop none;
  if (!loop)
    noh_panic("the noh_par_loop is null");
  if ((loop->flags & ~(uint64_t)NOH_PAR_LOOP_EACH) ||
      memcmp(loop->reserved, none.reserved, sizeof none.reserved) != 0)
    noh_panic("noh_par_loop has a reserved field or flag set: zero the struct, or use a later noh");
  struct plan plan = loop->flags & NOH_PAR_LOOP_EACH
                         ? noh__plan_each(loop->lo, loop->hi, loop->piece, NULL)
                         : noh__plan_range(loop->lo, loop->hi, loop->grain, loop->piece, NULL);
  /* An empty loop too must reach a worker, to be ended there. */
  return plan.count > 0 ? plan : noh__plan_range(0, 1, 1, do_nothing, NULL);
}

static struct later *later_new(const noh_par_loop *given, unsigned refused) {
  struct plan plan = plan_of(given);
  struct later *later = aligned_new(_Alignof(struct later), sizeof *later);
  if (!later)
    noh__out_of_memory(sizeof *later);
  *later = (struct later){.captures = captures_keep(given->data, given->type, refused)};
  plan.data = later->captures.data;
  struct loop *loop = &later->loop;
  noh__loop_init(loop, &plan, NULL);
  loop->work.job.kind = JOB_DETACHED;
  loop->setting.gathers = plan.gathers;
  loop->setting.alone = sched_of(&loop->setting)->count == 1;
  return later;
}

static void later_free(struct later *later) {
  captures_drop(later->captures);
  captures_drop(later->done_captures);
  aligned_delete(later);
}

static void start(struct loop *loop) {
  struct sched *sched = sched_of(&loop->setting);
  touch_if_simulated(loop->setting.runtime);
  noh__sched_hold(sched, worker_in(loop->setting.runtime));
  noh__task_let_loose(sched, (struct task){&loop->work.job, 0, loop->plan.count});
}

/* Takes the count on `reason`, which may be NULL. */
static void report_unowned(noh_runtime *runtime, struct buffer *reason) {
  if (!reason)
    return;
  tally(runtime, TALLY_FAILURES);
  noh__log(&runtime->options, "failure in a parallel loop that nobody awaits: %s", reason->data);
  noh__buffer_release(reason);
}

static void call_done(size_t lo, size_t hi, void *data) {
  (void)lo, (void)hi;
  const struct later *later = data;
  const struct buffer *failure = work_failure(&later->loop.work);
  later->done(failure ? NOH_FAILED : NOH_OK, failure ? failure->data : "",
              later->done_captures.data);
}

static void complete(struct later *later, struct task_stack *stack) {
  struct setting setting = later->loop.setting;
  setting.gathers = false;
  struct work work;
  work_init(&work, NULL, 0, &setting);
  struct plan plan = noh__plan_range(0, 1, 1, call_done, later);
  report_unowned(setting.runtime, buffer_retain(work_failure(&later->loop.work)));
  noh__strand_run(&work, &plan, 0, 1, stack, NULL);
  report_unowned(setting.runtime, work_failure(&work));
  noh__buffer_release(work_failure(&later->loop.work));
  later_free(later);
}

void noh__later_end(struct loop *loop, struct task_stack *stack) {
  struct later *later = CONTAINER_OF(loop, struct later, loop);
  struct worker *worker = noh__thread.worker;
  noh_actor *awaiter = later->request ? later->request->future.owner : NULL;
  struct borrow_mark borrows = borrows_begin(); /* no step is left to keep anything for */
  noh__work_conclude(&loop->work);
  if (!awaiter)
    complete(later, stack);
  noh__borrows_end(&borrows);
  if (awaiter)
    noh__activate(awaiter, false);
  noh__sched_unhold(worker->sched, worker);
}

/* For a finalizer at shutdown, when the workers have gone. */
static void run_here(struct later *later) {
  struct loop *loop = &later->loop;
  struct task_stack *stack = noh__stack_claim(sched_of(&loop->setting), NULL);
  noh__strand_run(&loop->work, &loop->plan, 0, loop->plan.count, stack, NULL);
  noh__work_conclude(&loop->work);
  complete(later, stack);
  noh__stack_return(stack, NULL);
}

void noh_par_then(const noh_par_loop *loop, noh_par_done *done, void *data, const noh_type *type) {
  if (!done)
    noh_panic("a parallel loop's completion is null");
  unsigned refused = NOH_TRAIT_UNSHAREABLE | NOH_TRAIT_TRACED;
  struct later *later = later_new(loop, refused);
  later->done = done;
  later->done_captures = captures_keep(data, type, refused);
  later->loop.setting.origin = (struct origin){0};
  noh_runtime *runtime = later->loop.setting.runtime;
  if (sched_phase(&runtime->sched) == SCHED_RUNNING)
    start(&later->loop);
  else if (noh__thread.closing == runtime)
    run_here(later);
  else
    noh_panic("a parallel loop was started after its runtime has stopped, so nothing would run it");
}

/* A request that stays in its actor, as a helper's does, since it can carry a reason. */
static struct request *request_new(noh_actor *actor) {
  static const noh_behaviour awaited = {.flags = NOH_BEHAVIOUR_ANSWERS,
                                        .args.name = "a parallel loop"};
  struct request *request = request_of(message_of(noh_message_new(&awaited)));
  future_init(&request->future, actor, FUTURE_HELPER);
  future_leave(&request->future);
  request_clear(request);
  return request;
}

noh_future *noh_par_after_step(const noh_par_loop *loop) {
  noh__refuse_in_pass("an await");
  struct step *step = noh__thread.step;
  if (!step || !step->call)
    noh_panic("only a behaviour or an async helper can await a parallel loop");
  noh_actor *actor = step->actor;
  struct later *later = later_new(loop, NOH_TRAIT_UNSHAREABLE);
  later->request = request_new(actor);
  list_append(&noh__actor_need_extra(actor)->loops, &later->link);
  actor->flags |= ACTOR_LOOPING;
  noh__post_bare(actor, SYSTEM_NUDGE); /* a helper that an init called is in no turn */
  return &later->request->future;
}

/* An actor that was ended while its loop failed cannot fail any more, but it still has its owner.
 */
static void report_unawaited(noh_actor *actor, struct buffer *failure) {
  const struct tree_node *node = ending_actor() ? tree_node_of(actor) : NULL;
  if (!node || !node->owned)
    report_unowned(actor->runtime, buffer_retain(failure));
  else if (!node->quiet)
    noh__log(&actor->runtime->options, "going on after a failure in an ended actor's loop: %s",
             failure->data);
}

static void take_outcome(struct later *later) {
  struct request *request = later->request;
  struct buffer *failure = work_failure(&later->loop.work);
  if (failure && (request->future.count == 0 || ending_actor()))
    report_unawaited(request->future.owner, failure);
  noh_status outcome = !later->begun ? NOH_CANCELLED : failure ? NOH_FAILED : NOH_OK;
  list_remove(&later->link);
  later_free(later);
  noh__request_send_back(request, outcome, failure);
}

bool noh__loops_take_turn(struct step *step) {
  noh_actor *actor = step->actor;
  struct actor_extra *extra = actor_extra(actor);
  struct later *later = CONTAINER_OF(extra->loops.next, struct later, link);
  if (!later->begun && !ending_actor() && later->request->future.status == NOH_PENDING) {
    later->begun = true;
    if (step->latch)
      noh__latch_lend(step);
    start(&later->loop);
    return true;
  }
  take_outcome(later);
  if (list_empty(&extra->loops)) {
    actor->flags &= ~(uint32_t)ACTOR_LOOPING;
    list_splice(&step->ready, &extra->after_loops);
    /* The continuation comes before a collection that is due, unless that is overdue. */
    if (!list_empty(&step->ready) && !(actor->flags & ACTOR_REGION_USED))
      notify_next(step);
  }
  noh__step_finish(step);
  return false;
}
