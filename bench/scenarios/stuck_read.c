/* stuck-read: how long a runtime takes to end while an actor reads a pipe that is never written. */
#include "harness/harness.h"

#include <noh/io.h>

enum { RUNS = 100 };

NOH_ACTOR(StuckReader);
NOH_STATE(StuckReader, (noh_socket, reader), (noh_socket, writer));
NOH_INIT(StuckReader) { noh_pipe_open(&self->reader, &self->writer); }
NOH_DO(StuckReader, read) {
  NOH_BEGIN(f);
  NOH_AWAIT(noh_socket_read(&self->reader, 1));
  NOH_END;
}

void stuck_read(void) {
  noh_duration endings[RUNS];
  for (size_t run = 0; run < RUNS; run++) {
    start_runtime(4);
    StuckReader_read(StuckReader_new());
    sleep_for(NOH_MS(1));
    noh_duration start = noh_now();
    end_runtime();
    endings[run] = noh_now() - start;
  }
  report("the end of the runtime, median", in_ms(percentile(endings, RUNS, 50)), "ms");
  report_at_most("the end of the runtime, longest", in_ms(percentile(endings, RUNS, 100)), 100,
                 "ms");
}
