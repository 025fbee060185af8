/* How a layer reaches one above it. Each is bound when the library is linked. The only others are
 * the spans of actor/span.h, which inspect/ defines, and the collector's call of noh_fail. */
#ifndef NOH_BASE_HOOKS_H
#define NOH_BASE_HOOKS_H

#include <noh/runtime.h>
#include <noh/type.h>

/* Defined in actor/. */

struct noh_actor;

/* Count and uncount the pointer, not NULL, that a value of a counted kind begins with. The value
 * layer counts shared values and boxes itself. */
void noh__ref_retain(noh_kind kind, void *ref);
void noh__ref_release(noh_kind kind, void *ref);

/* A NOH_KIND_CHILD was let go; or was moved, and the running step, if any, is now its owner's. */
void noh__child_release(struct noh_actor *child);
void noh__child_moved(struct noh_actor *child);

/* Whether `address` lies in the running actor's state or frame. */
bool noh__step_owns(const void *address);

/* The region of the running actor, made if need be, with the thread's cursor open on it. Panics
 * unless `state` is that actor's. */
struct region *noh__step_region(const void *state);

bool noh__step_has_region(void);

/* The block of a helper's answer that needs tracing, or else NULL. */
struct block_head *noh__future_block(void *future);

/* A value that holds much memory, or a resource, was stored in `slot`, perhaps in a region. */
void noh__step_stored(noh_kind kind, const noh_type *type, const void *slot);

/* Names the running actor and behaviour, or writes "". */
void noh__step_describe(char *text, size_t size);

/* Defined in par/. */

struct buffer;
struct step;
struct task;
struct task_stack;
struct worker;

/* Runs a counted task and uncounts it; see sched/task.h. */
void noh__loop_run_task(const struct task *task, struct task_stack *stack,
                        struct worker *free_worker);

/* Fails the running pass, and takes the count on `reason`. */
_Noreturn void noh__pass_fail(struct buffer *reason);

/* For an actor that is ACTOR_LOOPING. Returns true if a loop now has it, and the caller has not. */
bool noh__loops_take_turn(struct step *step);

/* Defined in inspect/. */

/* For an actor that is about to be freed. Returns true if a dump has taken that on. */
bool noh__actor_keep(struct noh_actor *actor);

/* Defined in sim/. All but the first three are for a thread that has a seam. */

struct message;

enum outsider { OUTSIDER_THREAD, OUTSIDER_RUNTIME, OUTSIDER_LIBRARY };

/* Reports that a simulated run has let something in: once for each kind, which is below 32. */
void noh__sim_name(noh_runtime *runtime, unsigned kind, const char *what);

/* Delivers, now or later, for a sender or a receiver that has a seam. */
void noh__sim_post(struct noh_actor *to, struct message *message);

/* For a thread that is about to act on `runtime` at once, where either has a seam. */
void noh__sim_touch(noh_runtime *runtime);

/* Makes all happen that the running step has put off. */
void noh__sim_flush(void);

/* Each returns false if the caller is to do it now, in the usual way. */
bool noh__sim_put_off_release(struct noh_actor *actor);
bool noh__sim_put_off_opening(struct noh_actor *actor);
bool noh__sim_activate(struct noh_actor *actor);

/* Whether to collect a region that is not due. */
bool noh__sim_collects(size_t live_bytes);

uint32_t noh__sim_below(uint32_t bound);

/* Defined in runtime/. */

/* The calling thread's, made if NOH_SEED asks for one; or NULL. */
struct seam *noh__thread_seam(void);

/* The calling thread now holds something that its exit must let go. */
void noh__thread_enrol(void);

/* The default runtime, started if need be. */
noh_runtime *noh__default_runtime(void);

#endif
