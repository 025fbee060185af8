/* The lines of one runtime. A gateway cannot wait for its line's thread, so that is joined here: by
 * the next line that opens, or when the runtime stops. */
#include "remote/line_state.h"

#include <stdlib.h>

struct service {
  noh_service_ base;
  pthread_mutex_t lock; /* guards `lines` */
  struct line *lines;
};

static void join(struct line *line) {
  noh_service_join_thread_(line->service, line->thread);
  noh__line_free(line);
}

/* Every gateway has ended, and so has left its line. */
static void stop(noh_service_ *base) {
  struct service *service = (struct service *)base;
  for (struct line *line; (line = service->lines);) {
    service->lines = line->next;
    join(line);
  }
  pthread_mutex_destroy(&service->lock);
  free(service);
}

static noh_service_ *make(void) {
  struct service *service = noh__remote_calloc(sizeof *service);
  service->base.stop = stop;
  pthread_mutex_init(&service->lock, NULL);
  return &service->base;
}

noh_service_ *noh__remote_service(void) { return noh_service_get_(make); }

bool noh__service_start_line(struct line *line) {
  struct service *service = (struct service *)line->service;
  pthread_mutex_lock(&service->lock);
  for (struct line **link = &service->lines, *old; (old = *link);) {
    if (noh__line_is_spent(old)) {
      *link = old->next;
      join(old);
    } else {
      link = &old->next;
    }
  }
  bool started = noh_service_start_thread_(line->service, &line->thread, noh__line_main, line,
                                           "noh-node") == 0;
  if (started) {
    line->next = service->lines;
    service->lines = line;
  }
  pthread_mutex_unlock(&service->lock);
  return started;
}
