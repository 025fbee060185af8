/* Owners, failures, restarts, monitors and stops. */
#include "check.h"
#include <noh/noh.h>

NOH_ACTOR(Boss);
NOH_ACTOR(Clerk);
NOH_STATE(Boss, (int, rate), (Clerk, restarted), (noh_child(Clerk), held), (int, restarts));
NOH_STATE(Clerk, (int, done));

NOH_INIT(Clerk) {}
NOH_FINAL(Clerk) {
  if (noh_end_cause() == NOH_CAUSE_FAILED)
    printf("a clerk fails: %s\n", noh_end_reason());
}
NOH_ASK(Clerk, int, work) { return noh_is_stopping() ? 0 : ++self->done; }
NOH_ASK(Clerk, int, pay) { return NOH_ANCESTOR(Boss, rate); }
NOH_ASK(Clerk, void, slip) { noh_fail("slip %d", self->done); }
NOH_DO(Clerk, leave) { noh_quit(); }

NOH_INIT(Boss) {
  self->rate = 12;
  const noh_policy policy = NOH_RESTART_ONE;
  const noh_supervision plan = {.policy = policy, .back_off = -1, .quiet = true};
  NOH_SET(self->restarted,
          NOH_SPAWN(Clerk, &(noh_spawn_options){.owner = self, .supervision = &plan}));
  NOH_ADOPT_CHILD(self->held,
                  NOH_SPAWN(Clerk, &(noh_spawn_options){.owner = self, .exclusive = true}));
}
NOH_DO(Boss, hear, (uint64_t, tag), (noh_cause, cause), (noh_str, reason)) {
  CHECK(tag == 1 && noh_str_size(reason) > 0);
  self->restarts += cause == NOH_CAUSE_RESTART;
}
NOH_ASK(Boss, void, manage) {
  NOH_BEGIN(f, (noh_watcher, watcher), (noh_status, status), (int, done), (int, pay));
  NOH_SET(f->watcher, NOH_WEAK_ADDRESS_OF(noh_watcher, Boss, hear, Boss_self(self)));
  NOH_MONITOR(self->restarted, f->watcher, 1);
  NOH_MONITOR(self->restarted, f->watcher, 2);
  NOH_UNMONITOR(self->restarted, f->watcher, 2);
  Clerk_work(self->restarted);
  NOH_TRY_AWAIT(f->status, Clerk_slip(self->restarted));
  CHECK(f->status == NOH_FAILED);
  NOH_AWAIT(f->done, Clerk_work(self->restarted));
  NOH_AWAIT(f->pay, Clerk_pay(NOH_CHILD_HANDLE(self->held)));
  while (self->restarts == 0)
    NOH_YIELD();
  printf("restarts %d, done %d, pay %d\n", self->restarts, f->done, f->pay);
  NOH_END;
}

NOH_MAIN(argc, argv) {
  Boss boss = Boss_new();
  CHECK_OK(NOH_WAIT(Boss_manage(boss)));
  noh_cause cause = NOH_CAUSE_UNUSED;
  CHECK(NOH_WAIT(cause, NOH_STOP(boss, NOH_FOREVER)) == NOH_OK && cause == NOH_CAUSE_STOPPED);
  CHECK(NOH_WAIT(cause, NOH_KILL(Clerk_new())) == NOH_OK && cause == NOH_CAUSE_KILLED);
  CHECK(*noh_cause_name(cause) && *noh_status_name(NOH_STOPPED));

  Clerk clerk = NOH_SPAWN(Clerk, &(noh_spawn_options){.own_thread = true});
  Clerk_leave(clerk);
  CHECK(NOH_WAIT(Clerk_work(clerk)) == NOH_STOPPED);
}
