/* A supervised pool whose workers fail, and whose jobs all finish.
 *
 * The boss counts the primes below a million, a range at a time. Some ranges make a worker fail at
 * the first try. Its owner restarts it behind the same handle, and the range is handed out again.
 */
#include <noh/noh.h>
#include <stdio.h>

enum { WORKERS = 4, JOBS = 100, JOB_SIZE = 10000, MOST_TRIES = 3 };

static bool is_prime(int n) {
  for (int divisor = 2; divisor * divisor <= n; divisor++)
    if (n % divisor == 0)
      return false;
  return n > 1;
}

NOH_ACTOR(Worker);
NOH_STATE(Worker);
NOH_INIT(Worker) {}

NOH_ASK(Worker, int, count, (int, job), (int, tries)) {
  if (job % 10 == 7 && tries == 0)
    noh_fail("job %d jammed", job);
  int primes = 0;
  for (int n = job * JOB_SIZE; n < (job + 1) * JOB_SIZE; n++)
    primes += is_prime(n);
  return primes;
}

NOH_ACTOR(Boss);
NOH_STATE(Boss, (int, next_job), (int, done), (int, primes));
NOH_INIT(Boss) {}

/* Keeps one worker busy until no job is left. A job that keeps failing fails the boss. */
NOH_ASYNC(Boss, void, feed, (Worker, worker)) {
  NOH_BEGIN(f, (int, job), (int, tries), (int, primes), (noh_status, status));
  while ((f->job = self->next_job++) < JOBS) {
    for (f->tries = 0, f->status = NOH_FAILED; f->status != NOH_OK; f->tries++) {
      if (f->tries == MOST_TRIES)
        noh_fail("job %d cannot be done", f->job);
      NOH_TRY_AWAIT(f->status, f->primes, Worker_count(worker, f->job, f->tries));
    }
    self->primes += f->primes;
    self->done++;
  }
  NOH_END;
}

static Worker hire(Boss_state *self) {
  noh_supervision restart = {.policy = NOH_RESTART_ONE,
                             .restart_limit = JOBS,
                             .back_off = NOH_MS(1),
                             .longest_back_off = NOH_MS(20),
                             .quiet = true};
  return NOH_SPAWN(Worker, &(noh_spawn_options){.owner = self, .supervision = &restart});
}

NOH_DO(Boss, run) {
  NOH_BEGIN(f, (noh_group(void), feeders));
  NOH_SET(f->feeders, NOH_GROUP_NEW(void));
  for (int i = 0; i < WORKERS; i++)
    NOH_GROUP_ADD(f->feeders, Boss_feed(self, hire(self)));
  NOH_AWAIT(NOH_GROUP_ALL(f->feeders));
  printf("%d jobs found %d primes, after %d restarts\n", self->done, self->primes,
         (int)noh_get_stats().restarts);
  NOH_END;
}

NOH_MAIN(argc, argv) { Boss_run(Boss_new()); }
