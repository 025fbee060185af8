# Each model, and the faults that it must catch. hooks.h tells what their names mean.

model(mailbox-pair
  mailbox_push.exchange.no-acquire              # [tail]
  mailbox_push.exchange.no-release
  mailbox_push_if_active.compare.no-acquire
  mailbox_try_wake.compare.no-acquire
  mailbox_try_claim.compare.no-acquire
  mailbox_put_back.compare.no-release
  mailbox_reset.compare.no-release
  mailbox_push.store.no-release                 # [link]
  mailbox_push_if_active.store.no-release
  mailbox_follow.load.no-acquire
  mailbox_push.exchange.split
  mailbox_reset.compare.split
  mailbox_try_wake.compare.split
  mailbox_set_first.store.dropped)
model(mailbox
  mailbox_push_if_active.compare.no-release)    # [tail]
model(mail
  mailbox_try_wake.compare.no-acquire           # [tail]
  mailbox_reset.compare.split)

model(queues
  worker_activate.store.no-release              # [next-slot]
  worker_take_next.exchange.no-acquire
  lock_give.store.no-release                    # [lock]
  lock_try.exchange.no-acquire
  worker_take_next.exchange.split
  steal-takes-no-lock)
model(balance
  hand-back-loses-the-slot)
model(tasks
  stack_offer.store.no-release                  # [offer]
  take.compare.no-acquire
  take.store.no-release                         # [unpin]
  noh__slot_take_back_slowly.load.no-acquire
  noh__job_leave.sub.no-release                 # [job-done]
  job_is_done.load.no-acquire
  add_stack.compare.no-release                  # [stacks]
  add_stack.compare.no-acquire
  first_stack.load.no-acquire
  noh__stack_return.store.no-release            # [stack-owner]
  take.compare.split
  stack_take_back.compare.split
  job_count_task.add.dropped
  owner-passes-a-pin)
model(pins
  noh__slot_take_back_slowly.compare.no-acquire # [unpin]
  stack_take_back.compare.no-acquire)
model(loose
  noh__job_leave.sub.no-acquire)                # [job-done]

model(parking
  noh__worker_get_up.store.dropped
  no-last-look-for-work
  last-lookout-sleeps
  no-successor
  injection-wakes-nobody
  timer-wakes-nobody)
model(polling
  noh__sched_set_poller.store.no-release        # [poller]
  sched_poller.load.no-acquire
  unlock_and_wake.sub.no-release                # [interrupts]
  noh__sched_await_interrupts.load.no-acquire
  poller-is-not-interrupted
  no-stand-in)
model(loops
  ask_for_tasks.store.no-seq-cst                # [wanted]
  strand_offer.load.no-seq-cst
  add_stack.compare.no-seq-cst
  first_stack.load.no-seq-cst
  claim.compare.no-seq-cst
  use_of.load.no-seq-cst
  no-summons)

model(counters
  worker_end_activations.store.no-release       # [quiet]
  noh__sched_ended.load.no-acquire
  noh__sched_count_wait.store.no-release        # [waits]
  noh__sched_waits.load.no-acquire
  signal_and_unlock.add.dropped
  begun-is-read-first
  waits-are-not-read)
model(holds
  noh__sched_unhold.add.no-release)             # [quiet]
model(quiet
  outsider-wakes-unlocked
  timer-fires-with-no-hold)

model(handles
  change_counts.compare.no-release              # [counts]
  change_counts.compare.no-acquire
  load_counts.load.no-acquire
  noh__weak_release.sub.no-release
  noh__weak_release.sub.no-acquire
  change_counts.compare.split
  upgrade-ignores-the-seal
  no-look-under-the-seal
  retiring-ignores-weak-handles)
model(death
  noh__counts_mark_ended.or.no-release          # [counts]
  actor_raise.or.no-release                     # [signal]
  actor_take_signals.and.no-acquire)

model(latches
  lock_give.store.no-release                    # [lock]
  lock_try.exchange.no-acquire
  reader-ignores-the-writer
  line-is-not-let-in)
model(ancestors
  noh__latch_release.sub.no-release
  noh__latch_release.sub.no-acquire
  latch_retain.add.dropped
  writer-ignores-readers
  reader-ignores-the-writer)
