/* outside-memory: the peak, and how soon an idle actor finalizes the last of its garbage. */
#include "harness/harness.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/resource.h>
#include <unistd.h>

enum { UPLOADS = 10000, DESCRIPTORS = 256, MIB = 1 << 20 };

NOH_GC(Upload, close_upload);
NOH_STRUCT(Upload, (noh_bytes, content), (int, descriptor));

static atomic_int closed; /* relaxed: it publishes nothing */

void close_upload(Upload *upload) {
  close(upload->descriptor);
  atomic_fetch_add_explicit(&closed, 1, memory_order_relaxed);
}

NOH_ACTOR(Uploads);
NOH_STATE(Uploads, (Upload_gc, last));
NOH_INIT(Uploads) {}
NOH_ASK(Uploads, void, finish) { self->last = NULL; }

NOH_DO(Uploads, take) {
  int descriptor = open("/dev/null", O_RDONLY | O_CLOEXEC);
  require(descriptor >= 0, "no open fails");
  self->last = NOH_NEW(self, Upload, noh_bytes_new(MIB, NULL), descriptor);
}

void outside_memory(void) {
  require(setrlimit(RLIMIT_NOFILE, &(struct rlimit){DESCRIPTORS, DESCRIPTORS}) == 0,
          "descriptors can be limited");
  start_runtime(2);
  Uploads uploads = Uploads_new();
  for (int i = 0; i < UPLOADS; i++)
    Uploads_take(uploads);
  require(NOH_WAIT(Uploads_finish(uploads)) == NOH_OK, "the actor answers");
  usage idle = usage_now();
  while (atomic_load_explicit(&closed, memory_order_relaxed) < UPLOADS) {
    require(usage_since(idle).wall < NOH_SECONDS(10), "the last is finalized");
    sleep_for(NOH_MS(1));
  }
  report_at_most("from going idle to the last finalizer", in_ms(usage_since(idle).wall), 1000,
                 "ms");
  report_at_most("peak resident memory", peak_resident_mib(), 64, "MiB");
  end_runtime();
}
