/* A first program: one actor sends another a thousand numbers, and awaits their total. */
#include <inttypes.h>
#include <noh/noh.h>
#include <stdio.h>

NOH_ACTOR(Counter);
NOH_STATE(Counter, (uint64_t, n));
NOH_INIT(Counter, (uint64_t, n)) { self->n = n; }
NOH_DO(Counter, add, (uint64_t, k)) { self->n += k; }
NOH_ASK(Counter, uint64_t, total) { return self->n; }

NOH_ACTOR(Boss);
NOH_STATE(Boss, (Counter, counter));
NOH_INIT(Boss, (Counter, counter)) { NOH_SET(self->counter, counter); }

NOH_DO(Boss, run) {
  NOH_BEGIN(f, (uint64_t, total));
  for (uint64_t i = 1; i <= 1000; i++)
    Counter_add(self->counter, i);
  NOH_AWAIT(f->total, Counter_total(self->counter));

  noh_stats stats = noh_get_stats();
  printf("total %" PRIu64 " from %u workers\n", f->total, stats.workers);
  printf("at least %" PRIu64 " messages handled so far\n", stats.messages);
  NOH_END;
}

NOH_MAIN(argc, argv) {
  noh_configure(&(noh_options){.workers = 4, .batch = 16});
  Boss_run(Boss_new(Counter_new(0)));
  return 0;
}
