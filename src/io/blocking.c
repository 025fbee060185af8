#include "io/service.h"

#include <string.h>

/* The arguments follow. */
struct blocking_call {
  struct job job;
  const noh_blocking *blocking;
  bool answered;
};

static void *args_of(struct blocking_call *call) {
  return (char *)call + aligned_size(sizeof *call);
}

static bool is_counted(const noh_field *answer) {
  return answer->kind == NOH_KIND_STRUCT ? answer->type->traits & NOH_TRAIT_COUNTED
                                         : answer->kind >= NOH_KIND_STR;
}

static int run(struct job *job) {
  struct blocking_call *call = (struct blocking_call *)job;
  const noh_field *answer = &call->blocking->answer;
  call->blocking->run(args_of(call), job->value);
  if ((call->answered = is_counted(answer)))
    noh_retain((noh_kind)answer->kind, answer->type, job->value);
  return 0;
}

static void release_args(struct job *job) {
  struct blocking_call *call = (struct blocking_call *)job;
  noh_release(NOH_KIND_STRUCT, &call->blocking->args, args_of(call));
}

static void release_answer(struct job *job) {
  const struct blocking_call *call = (struct blocking_call *)job;
  const noh_field *answer = &call->blocking->answer;
  if (call->answered)
    noh_release((noh_kind)answer->kind, answer->type, job->value);
}

noh_future *noh_blocking_call(const noh_blocking *blocking, const void *args) {
  static const struct job_type type = {
      .flags = NOH_OUTSIDE_GOES_ON_, .run = run, .after = release_args, .destroy = release_answer};
  noh__io_check_reserved("noh_blocking", blocking->reserved, sizeof blocking->reserved);
  if (blocking->args.traits & NOH_TRAIT_LOCAL)
    noh_panic("the blocking call %s has a Local parameter", blocking->args.name);
  struct blocking_call *call =
      noh__job_new(&type, aligned_size(sizeof *call) + blocking->args.size, blocking->answer.size);
  call->job.name = blocking->args.name;
  call->blocking = blocking;
  if (blocking->args.size > 0)
    memcpy(args_of(call), args, blocking->args.size);
  noh_retain(NOH_KIND_STRUCT, &blocking->args, args_of(call));
  return noh__job_submit(&call->job, noh__io_here(), POOL_BLOCKING, NULL);
}
