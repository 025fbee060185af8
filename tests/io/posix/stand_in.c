/* Who comes to the poller while workers are stuck in steps. Each test holds back the threads that
 * would come anyway, so a missed call is a wait with no end and not just a delay. */
#include "io/fixtures.h"

#include "runtime/runtime.h"
#include "sched/internal.h"

#include <ctype.h>
#include <pthread.h>
#include <sys/socket.h>

static _Atomic bool released;
static _Atomic unsigned stuck;

static void stick_until(_Atomic bool *flag) {
  for (stuck++; !*flag;)
    usleep(200);
}

static bool stuck_are(void *count) { return stuck == *(unsigned *)count; }
static bool come_to_be_stuck(unsigned count) { return eventually(stuck_are, &count); }

static struct sched *scheduler(void) { return &test_runtime()->sched; }

static _Atomic bool workers_are_late, first_may_start, io_thread_is_late;

/* Each of noh's threads names itself before all else, so this is where one can be held. */
int pthread_setname_np(pthread_t thread, const char *name) {
  (void)thread;
  if (workers_are_late && isdigit((unsigned char)name[strlen(name) - 1]))
    stick_until(strcmp(name, "noh-0") == 0 ? &first_may_start : &released);
  else if (io_thread_is_late && strcmp(name, "noh-io") == 0)
    stick_until(&released);
  return 0;
}

static bool stand_in_has_left(void *unused) {
  (void)unused;
  lock_take(&scheduler()->lock);
  bool left = !scheduler()->stood_in;
  lock_give(&scheduler()->lock);
  return left;
}

NOH_ACTOR(Hog);
NOH_STATE(Hog);
NOH_INIT(Hog) {}
NOH_DO(Hog, block) { stick_until(&released); }

static void a_worker_that_starts_late_calls_the_stand_in(void **state) {
  (void)state;
  only_for_real();
  int ends[2];
  assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  released = false;
  stuck = 0;
  stop_runtime(); /* else its workers could be the ones to be held */
  workers_are_late = true;
  restart_runtime((noh_options){0});
  unsigned workers = scheduler()->count;
  CHECK(come_to_be_stuck(workers));
  workers_are_late = false;

  noh_socket *socket = NOH_SLOT(noh_socket);
  CHECK_EQUAL(NOH_WAIT(noh_socket_open(socket, ends[0])), NOH_OK);
  Hog_block(Hog_new());
  CHECK(eventually(stand_in_has_left, NULL));
  first_may_start = true;
  CHECK(come_to_be_stuck(workers + 1));

  noh_future(noh_bytes) reading = NOH_WITHIN(NOH_SECONDS(20), noh_socket_read(socket, 100));
  CHECK_EQUAL(send(ends[1], "heard", 5, 0), 5);
  const char *heard = text_of(reading);
  released = true;
  close(ends[0]);
  close(ends[1]);
  assert_string_equal(heard, "heard");
}

static _Atomic bool may_spin;

NOH_DO(Hog, spin_later) {
  NOH_BEGIN(f);
  NOH_YIELD(); /* the first that a worker queues may wake a lookout, so have that over with */
  stick_until(&may_spin);
  while (!released)
    NOH_YIELD();
  NOH_END;
}

NOH_ACTOR(Reader);
NOH_STATE(Reader, (noh_socket, socket));
NOH_INIT(Reader, (noh_socket, socket)) { NOH_MOVE(self->socket, *socket); }
NOH_DO(Reader, read_and_block) {
  NOH_BEGIN(f, (noh_status, status));
  NOH_TRY_AWAIT(f->status, noh_socket_read(&self->socket, 1));
  stick_until(&released);
  NOH_END;
}

/* Whether `count` workers rest, and none will go to the poller unless it is called. One that has
 * yet to trim its memory would wake for that, and a napper after its nap. */
static bool have_settled(void *count) {
  struct sched *sched = scheduler();
  unsigned settled = 0;
  lock_take(&sched->lock);
  for (struct worker *worker = sched->workers; worker < sched->workers + sched->count; worker++) {
    bool rests =
        worker == sched->napper ? sched_polling(sched) != NULL : !list_empty(&worker->asleep);
    settled += rests && !worker->untrimmed;
  }
  lock_give(&sched->lock);
  return settled == *(unsigned *)count;
}

static bool has_lookout_or_poller(void) {
  lock_take(&scheduler()->lock);
  bool has = scheduler()->lookouts > 0 || sched_polling(scheduler());
  lock_give(&scheduler()->lock);
  return has;
}

static bool a_worker_is_in_the_poller(void *unused) {
  (void)unused;
  return sched_polling(scheduler()) != NULL;
}

/* A worker that an event makes busy wakes no successor. So each reader takes one from the poller,
 * until the lookout has gone too and all who rest sleep elsewhere. That mostly takes one or two. */
static void a_busy_worker_calls_a_resting_one_to_the_poller(void **state) {
  (void)state;
  enum { READERS = 4 };
  only_for_real();
  listener_at(loopback());
  if (!sched_poller(scheduler()))
    skip(); /* libuv does the polling */
  restart_runtime((noh_options){.workers = scheduler()->count + READERS + 1});
  released = false;
  stuck = 0;
  io_thread_is_late = true; /* looks keep the stand-in away only while they have a processor */
  noh_listener *listener = listener_at(loopback());
  CHECK(come_to_be_stuck(1));
  io_thread_is_late = false;

  int peers[READERS];
  for (size_t i = 0; i < READERS; i++) {
    noh_socket *socket = NOH_SLOT(noh_socket);
    peers[i] = raw_peer(listener, socket);
    Reader_read_and_block(Reader_new(socket));
  }

  Hog_spin_later(Hog_new());
  for (unsigned fed = 0;; fed++) {
    unsigned resting = scheduler()->count - 1 - fed;
    if (!CHECK(come_to_be_stuck(2 + fed)) || !CHECK(eventually(have_settled, &resting)) ||
        !has_lookout_or_poller() || fed == READERS)
      break;
    CHECK_EQUAL(send(peers[fed], "!", 1, 0), 1);
  }
  may_spin = true;
  CHECK(eventually(a_worker_is_in_the_poller, NULL));

  released = true;
  for (size_t i = 0; i < READERS; i++)
    close(peers[i]);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      IO_TEST(a_worker_that_starts_late_calls_the_stand_in),
      IO_TEST(a_busy_worker_calls_a_resting_one_to_the_poller),
  };
  return RUN_TESTS(tests);
}
