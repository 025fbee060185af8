/* The backend for Linux: one edge-triggered epoll, in which the runtime's workers rest. A channel
 * joins it when an operation first has to wait. */
#include "io/channel.h"

#include "os/os.h"

#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/timerfd.h>
#include <time.h>
#include <unistd.h>

enum { MAX_EVENTS = sizeof(noh_events_) / sizeof(struct epoll_event), NS_IN_MS = 1000000 };

/* A round of the stand-in wakes a thread, and delays a request by as long as one takes. So a worker
 * that looks or waits, and thus does what the stand-in would, puts off a round that is near. */
enum { ROUND_NS = 3500000, NEAR_NS = 700000 };

/* A peer that has the runtime to itself waits for each reply, and then mostly for a worker to wake.
 * So a worker polls for a moment before it sleeps, and does so less often each time that is in
 * vain. With several peers it sleeps at once, since one wake then serves many. */
enum { LINGER_NS = 60000, LONGEST_RESPITE = 255 };

/* Of whichever worker waits; the scheduler lets in one at a time. */
struct lingering {
  const void *last_alone; /* the channel of the last wait's only event, or NULL; only compared */
  bool dialogue;          /* the wait before that had the same */
  unsigned respite;       /* waits with no lingering, after the last that was in vain */
  unsigned respite_left;
};

struct epoller {
  noh_poller_ poller;
  struct reactor *reactor;
  int epoll;
  int bell;  /* level-triggered, and silenced only by a wait, so that no look can swallow it */
  int alarm; /* for the next round. Nobody disarms it, so each call leads to a round. */
  _Atomic uint64_t round_due;
  uv_poll_t rounds;
  struct lingering lingering;
  struct errand watch_alarm;
  _Atomic(char *) spare_buffer; /* to read ahead through; a worker's stack may be too small */
};

static void call_stand_in(noh_poller_ *poller) {
  struct epoller *epoller = (struct epoller *)poller;
  /* [round-due] Relaxed: a stale value only lets a round be made, or puts it off once more. */
  atomic_store_explicit(&epoller->round_due, uv_hrtime() + ROUND_NS, memory_order_relaxed);
  (void)timerfd_settime(epoller->alarm, 0, &(struct itimerspec){.it_value.tv_nsec = ROUND_NS},
                        NULL);
}

static void put_off_round(struct epoller *epoller, uint64_t now) {
  uint64_t due = atomic_load_explicit(&epoller->round_due, memory_order_relaxed); /* [round-due] */
  if (now < due && due < now + NEAR_NS)
    call_stand_in(&epoller->poller);
}

static void make_round(uv_poll_t *rounds, int status, int events) {
  (void)status;
  (void)events;
  struct epoller *epoller = CONTAINER_OF(rounds, struct epoller, rounds);
  uint64_t expiries;
  if (read(epoller->alarm, &expiries, sizeof expiries) > 0 &&
      noh_service_stand_in_(epoller->reactor->service))
    call_stand_in(&epoller->poller);
}

static void watch_alarm(struct errand *errand) {
  struct epoller *epoller = CONTAINER_OF(errand, struct epoller, watch_alarm);
  int error = uv_poll_init(&epoller->reactor->uv, &epoller->rounds, epoller->alarm);
  if (error || (error = uv_poll_start(&epoller->rounds, UV_READABLE, make_round)))
    noh_panic("the I/O thread cannot watch its timer: %s", uv_strerror(error));
  epoller->reactor->rounds = (uv_handle_t *)&epoller->rounds;
}

static struct epoll_event *list_of(noh_events_ *events) { return (void *)events->room; }

/* Takes the bell out of what epoll_wait gave, and counts the rest. */
static size_t sift(struct epoller *epoller, noh_events_ *events, int count, bool waits) {
  struct epoll_event *list = list_of(events);
  for (int i = 0; i < count; i++) {
    if (!list[i].data.ptr) {
      eventfd_t rings;
      if (waits)
        (void)eventfd_read(epoller->bell, &rings);
      list[i] = list[--count];
      break;
    }
  }
  return count > 0 ? (size_t)count : 0;
}

static int collect(struct epoller *epoller, noh_events_ *events, int timeout_ms) {
  return epoll_wait(epoller->epoll, list_of(events), MAX_EVENTS, timeout_ms);
}

static size_t look(noh_poller_ *poller, noh_events_ *events) {
  struct epoller *epoller = (struct epoller *)poller;
  put_off_round(epoller, uv_hrtime());
  return sift(epoller, events, collect(epoller, events, 0), false);
}

/* epoll_wait counts whole milliseconds, so ppoll waits out what is less than one. */
static int sleep_until(struct epoller *epoller, noh_events_ *events, uint64_t now,
                       uint64_t deadline) {
  if (deadline == OS_NEVER)
    return collect(epoller, events, -1);
  uint64_t left = deadline > now ? deadline - now : 0;
  if (left > 0 && left < NS_IN_MS &&
      ppoll(&(struct pollfd){.fd = epoller->epoll, .events = POLLIN}, 1,
            &(struct timespec){.tv_nsec = (long)left}, NULL) <= 0)
    return 0;
  return collect(epoller, events, left / NS_IN_MS < INT_MAX ? (int)(left / NS_IN_MS) : INT_MAX);
}

static int linger(struct epoller *epoller, noh_events_ *events, uint64_t *now, uint64_t deadline) {
  struct lingering *lingering = &epoller->lingering;
  if (lingering->respite_left > 0) {
    lingering->respite_left--;
    return 0;
  }
  for (uint64_t start = *now; *now < start + LINGER_NS; *now = uv_hrtime()) {
    int count = collect(epoller, events, 0);
    if (count > 0 && *now > start) /* what was there at once shows no gain */
      lingering->respite /= 2;
    if (count != 0 || *now >= deadline)
      return count;
  }
  lingering->respite_left = lingering->respite;
  if (lingering->respite < LONGEST_RESPITE) /* both are one less than a power of two */
    lingering->respite = 2 * lingering->respite + 1;
  return 0;
}

static size_t wait_until(noh_poller_ *poller, noh_events_ *events, uint64_t deadline) {
  struct epoller *epoller = (struct epoller *)poller;
  struct lingering *lingering = &epoller->lingering;
  uint64_t now = uv_hrtime();
  put_off_round(epoller, now);
  int given = lingering->dialogue ? linger(epoller, events, &now, deadline) : 0;
  if (given == 0)
    given = sleep_until(epoller, events, now, deadline);
  size_t count = sift(epoller, events, given, true);
  const void *alone = count == 1 ? list_of(events)->data.ptr : NULL;
  lingering->dialogue = alone && alone == lingering->last_alone;
  lingering->last_alone = alone;
  return count;
}

static void interrupt(noh_poller_ *poller) {
  (void)eventfd_write(((struct epoller *)poller)->bell, 1);
}

static char *swap_buffer(struct epoller *epoller, char *buffer) {
  /* Acquire and release: one poller's use of a buffer comes before the next one's. */
  return atomic_exchange_explicit(&epoller->spare_buffer, buffer, memory_order_acq_rel);
}

static void deliver(noh_poller_ *poller, noh_events_ *events, size_t count) {
  struct epoller *epoller = (struct epoller *)poller;
  struct channel_event found[MAX_EVENTS];
  for (size_t i = 0; i < count; i++) {
    uint32_t bits = list_of(events)[i].events;
    unsigned ready = 0;
    if (bits & (EPOLLIN | EPOLLERR | EPOLLHUP | EPOLLRDHUP))
      ready |= NOH_READABLE;
    if (bits & (EPOLLOUT | EPOLLERR | EPOLLHUP))
      ready |= NOH_WRITABLE;
    if (bits & (EPOLLPRI | EPOLLERR | EPOLLHUP | EPOLLRDHUP))
      ready |= EVENT_IRREGULAR;
    found[i] = (struct channel_event){list_of(events)[i].data.ptr, ready};
  }
  char *buffer = swap_buffer(epoller, NULL);
  buffer = buffer ? buffer : malloc(NOH_MAX_READ);
  noh__channels_ready(found, count, buffer);
  if (UNLIKELY(buffer = swap_buffer(epoller, buffer)))
    free(buffer);
}

void noh__epoller_free(struct epoller *epoller) {
  if (!epoller)
    return;
  if (epoller->alarm >= 0)
    close(epoller->alarm);
  if (epoller->bell >= 0)
    close(epoller->bell);
  if (epoller->epoll >= 0)
    close(epoller->epoll);
  free(swap_buffer(epoller, NULL));
  free(epoller);
}

int noh__epoller_start(struct io *io) {
  if (io->epoller)
    return 0;
  struct epoller *epoller = noh__io_alloc(sizeof *epoller);
  *epoller = (struct epoller){
      .poller = {look, wait_until, interrupt, deliver, call_stand_in},
      .reactor = &io->reactor,
      .epoll = epoll_create1(EPOLL_CLOEXEC),
      .bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
      .alarm = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
  };
  if (epoller->epoll < 0 || epoller->bell < 0 || epoller->alarm < 0 ||
      epoll_ctl(epoller->epoll, EPOLL_CTL_ADD, epoller->bell,
                &(struct epoll_event){.events = EPOLLIN}) != 0) {
    int error = errno;
    noh__epoller_free(epoller);
    return error;
  }
  io->epoller = epoller;
  errand_init(&epoller->watch_alarm, watch_alarm);
  noh__reactor_post(&io->reactor, &epoller->watch_alarm);
  noh_service_set_poller_(&io->service, &epoller->poller);
  return 0;
}

static int watch(struct channel *channel, unsigned events) {
  events |= channel->watched;
  struct epoll_event event = {.events = EPOLLET, .data.ptr = channel};
  if (events & NOH_READABLE)
    event.events |= EPOLLIN | EPOLLRDHUP | EPOLLPRI;
  if (events & NOH_WRITABLE)
    event.events |= EPOLLOUT;
  if (epoll_ctl(channel->io->epoller->epoll, channel->watched ? EPOLL_CTL_MOD : EPOLL_CTL_ADD,
                channel->handle, &event) != 0)
    return errno;
  channel->watched = (uint8_t)events;
  return 0;
}

/* Closing alone would leave it in the epoll while a copy of the descriptor is open. */
static void close_channel(struct channel *channel) {
  if (channel->handle == NO_HANDLE)
    return;
  if (channel->watched)
    (void)epoll_ctl(channel->io->epoller->epoll, EPOLL_CTL_DEL, channel->handle, NULL);
  if (channel->ahead.noh_ref_) /* a reset, as the system tells a peer whose bytes were not read */
    (void)setsockopt(channel->handle, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1},
                     sizeof(struct linger));
  noh__system_tidy(channel);
  close(channel->handle);
}

static const struct backend backend = {&noh__system_network, watch, close_channel};
const struct backend *const noh__native_backend = &backend;
