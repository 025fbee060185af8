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
 * that is about to wait, and thus needs no stand-in, puts off a round that is near. */
enum { ROUND_NS = 3500000, NEAR_NS = 700000 };

struct epoller {
  noh_poller_ poller;
  struct reactor *reactor;
  int epoll;
  int bell;  /* level-triggered, and silenced only by a wait, so that no look can swallow it */
  int alarm; /* for the next round. Nobody disarms it, so each call leads to a round. */
  _Atomic uint64_t round_due;
  uv_poll_t rounds;
  struct errand watch_alarm;
};

static void call_stand_in(noh_poller_ *poller) {
  struct epoller *epoller = (struct epoller *)poller;
  /* [round-due] Relaxed: a stale value only lets a round be made, or puts it off once more. */
  atomic_store_explicit(&epoller->round_due, uv_hrtime() + ROUND_NS, memory_order_relaxed);
  (void)timerfd_settime(epoller->alarm, 0, &(struct itimerspec){.it_value.tv_nsec = ROUND_NS},
                        NULL);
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

static size_t collect(struct epoller *epoller, noh_events_ *events, int timeout_ms, bool waits) {
  struct epoll_event *list = list_of(events);
  int count = epoll_wait(epoller->epoll, list, MAX_EVENTS, timeout_ms);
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

static size_t look(noh_poller_ *poller, noh_events_ *events) {
  return collect((struct epoller *)poller, events, 0, false);
}

/* epoll_wait counts whole milliseconds, so ppoll waits out what is less than one. */
static size_t wait_until(noh_poller_ *poller, noh_events_ *events, uint64_t deadline) {
  struct epoller *epoller = (struct epoller *)poller;
  uint64_t now = uv_hrtime();
  uint64_t due = atomic_load_explicit(&epoller->round_due, memory_order_relaxed); /* [round-due] */
  if (now < due && due < now + NEAR_NS)
    call_stand_in(poller);
  if (deadline == OS_NEVER)
    return collect(epoller, events, -1, true);
  uint64_t left = deadline > now ? deadline - now : 0;
  if (left > 0 && left < NS_IN_MS &&
      ppoll(&(struct pollfd){.fd = epoller->epoll, .events = POLLIN}, 1,
            &(struct timespec){.tv_nsec = (long)left}, NULL) <= 0)
    return 0;
  return collect(epoller, events, left / NS_IN_MS < INT_MAX ? (int)(left / NS_IN_MS) : INT_MAX,
                 true);
}

static void interrupt(noh_poller_ *poller) {
  (void)eventfd_write(((struct epoller *)poller)->bell, 1);
}

static void deliver(noh_poller_ *poller, noh_events_ *events, size_t count) {
  (void)poller;
  for (struct epoll_event *event = list_of(events); count > 0; event++, count--) {
    uint32_t bits = event->events;
    unsigned ready = 0;
    if (bits & (EPOLLIN | EPOLLERR | EPOLLHUP | EPOLLRDHUP))
      ready |= NOH_READABLE;
    if (bits & (EPOLLOUT | EPOLLERR | EPOLLHUP))
      ready |= NOH_WRITABLE;
    if (bits & (EPOLLPRI | EPOLLERR | EPOLLHUP | EPOLLRDHUP))
      ready |= EVENT_IRREGULAR;
    noh__channel_ready(event->data.ptr, ready);
  }
}

void noh__epoller_free(struct epoller *epoller) {
  if (epoller && epoller->alarm >= 0)
    close(epoller->alarm);
  if (epoller && epoller->bell >= 0)
    close(epoller->bell);
  if (epoller && epoller->epoll >= 0)
    close(epoller->epoll);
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
  if (LIKELY(events == channel->watched))
    return 0;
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
  noh__system_tidy(channel);
  close(channel->handle);
}

const struct backend noh__epoll_backend = {&noh__system_network, watch, close_channel};
