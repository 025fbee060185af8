/* Counts primes on a pool of processes, and survives the loss of some. `make cluster` runs it.
 *
 *   cluster URL          joins the pool, until it is killed
 *   cluster URL LIMIT    joins it too, and has the pool count the primes below LIMIT
 *
 * Counting a range twice does no harm, so the boss simply asks again when it gets no answer. */
#include <inttypes.h>
#include <noh/remote.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { RANGES = 200, AT_ONCE = 6, MOST_TRIES = 20 };
#define LARGEST UINT64_C(10000000000)

NOH_STRUCT(Tally, (uint64_t, primes), (int, process));

NOH_ACTOR(Sieve);
NOH_STATE(Sieve);
NOH_INIT(Sieve) {}

/* Anyone on the network may ask, so a range that is too much for one step gets process -1. */
NOH_ASK(Sieve, Tally, count, (uint64_t, from), (uint64_t, to)) {
  Tally tally = {.process = getpid()};
  if (from > to || to > LARGEST || to - from > LARGEST / RANGES)
    return (Tally){.process = -1};
  uint8_t *struck;
  noh_bytes_new(to - from, &struck);
  for (uint64_t factor = 2; factor * factor < to; factor += 1 + (factor > 2)) {
    uint64_t first = (from + factor - 1) / factor;
    for (uint64_t n = factor * (first > factor ? first : factor); n < to; n += factor)
      struck[n - from] = 1;
  }
  for (uint64_t n = from > 2 ? from : 2; n < to; n++)
    tally.primes += !struck[n - from];
  return tally;
}

NOH_MAP(Shares, int, int);

NOH_ACTOR(Boss);
NOH_STATE(Boss, (Sieve, pool), (uint64_t, limit), (uint64_t, next), (int, done), (int, repeats),
          (uint64_t, primes), (Shares, shares));
NOH_INIT(Boss, (Sieve, pool), (uint64_t, limit)) {
  NOH_SET(self->pool, pool);
  self->limit = limit;
}

NOH_ASYNC(Boss, void, feed) {
  NOH_BEGIN(f, (uint64_t, range), (int, tries), (Tally, tally), (noh_status, status));
  while ((f->range = self->next++) < RANGES) {
    for (f->tries = 1;; f->tries++) {
      NOH_TRY_AWAIT(f->status, f->tally,
                    Sieve_count(self->pool, self->limit * f->range / RANGES,
                                self->limit * (f->range + 1) / RANGES));
      if (f->status == NOH_OK)
        break;
      if (f->tries == MOST_TRIES)
        noh_fail("range %" PRIu64 ": %s", f->range, noh_future_reason(noh_awaited()));
      self->repeats++;
      NOH_SLEEP(NOH_MS(100));
    }
    self->primes += f->tally.primes;
    NOH_EDIT(self->shares, (f->tally.process)) += 1;
    if (++self->done == RANGES / 2)
      puts("half way");
  }
  NOH_END;
}

NOH_DO(Boss, run) {
  NOH_BEGIN(f, (noh_group(void), feeders));
  NOH_SET(f->feeders, NOH_GROUP_NEW(void));
  for (int i = 0; i < AT_ONCE; i++)
    NOH_GROUP_ADD(f->feeders, Boss_feed(self));
  NOH_AWAIT(NOH_GROUP_ALL(f->feeders));
  for (size_t i = 0; i < Shares_size(self->shares); i++)
    printf("process %d counted %d ranges\n", Shares_key_at(self->shares, i),
           Shares_value_at(self->shares, i));
  printf("%d asks were repeated\n", self->repeats);
  printf("%" PRIu64 " primes below %" PRIu64 "\n", self->primes, self->limit);
  NOH_END;
}

NOH_MAIN(argc, argv) {
  char *end = "";
  uint64_t limit = argc == 3 ? strtoull(argv[2], &end, 10) : 1;
  if (argc < 2 || argc > 3 || *end || limit < 1 || limit > LARGEST) {
    fprintf(stderr, "usage: cluster URL [LIMIT], with a limit from 1 to %" PRIu64 "\n", LARGEST);
    return 2;
  }
  setvbuf(stdout, NULL, _IOLBF, 0);
  noh_duration patience = NOH_SECONDS(2 + (noh_duration)(limit / 1000000000));
  noh_node node = noh_node_connect(&(noh_node_options){.url = argv[1], .ask_timeout = patience});
  if (NOH_WAIT(NOH_EXPORT(node, "primes", Sieve, Sieve_new(), count)) != NOH_OK)
    return 1; /* the cause has been logged */
  printf("process %d has joined the pool\n", getpid());
  if (argc == 3)
    Boss_run(Boss_new(NOH_IMPORT(node, "primes", Sieve), limit));
  else
    noh_wait_until_idle();
  return 0;
}
