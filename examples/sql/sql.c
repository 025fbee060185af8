/* sql FILE: runs each line of standard input in an SQLite database, and prints the rows.
 *
 * The program has its own loop around poll(2), and noh has no worker. The Console lives on the
 * loop's thread, so the two share plain variables. The Database blocks a thread of its own, and the
 * loop meanwhile hears signals and runs timers. */
#define _POSIX_C_SOURCE 200809L

#include "database.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/signalfd.h>
#include <unistd.h>

enum { LONGEST_LINE = 1 << 20 };

static struct {
  char bytes[LONGEST_LINE + 1];
  size_t start, end;
  size_t line; /* the number of the last that was taken */
  bool closed;
} input;

static bool busy; /* with a line; no other is taken, so memory stays bounded */
static bool quitting;
static int exit_status;

static void complain(const char *about, const char *cause) {
  (void)fprintf(stderr, "sql: %s: %s\n", about, cause);
  exit_status = 1;
}

static void complain_of_line(const char *cause) {
  complain(noh_str_data(noh_str_format("line %zu", input.line)), cause);
}

static void give_up(const char *about) {
  complain(about, strerror(errno));
  quitting = true;
}

static void show(Page page) {
  size_t size = noh_str_size(page.rows);
  if (fwrite(noh_str_data(page.rows), 1, size, stdout) < size || fflush(stdout) != 0)
    give_up("standard output");
  if (noh_str_size(page.error) > 0)
    complain_of_line(noh_str_data(page.error));
}

NOH_ACTOR(Console);
NOH_STATE(Console, (Database, database));
NOH_INIT(Console, (Database, database)) { NOH_SET(self->database, database); }

NOH_DO(Console, run, (noh_str, sql)) {
  NOH_BEGIN(f, (noh_future(Page), next), (Page, page));
  Database_begin(self->database, sql);
  do {
    NOH_SET(f->next, Database_next_page(self->database));
    NOH_AWAIT(NOH_ANY(f->next, NOH_AFTER(NOH_SECONDS(1))));
    if (NOH_STATUS(f->next) == NOH_PENDING)
      (void)fprintf(stderr, "sql: line %zu is still running\n", input.line);
    NOH_AWAIT(f->page, f->next);
    show(f->page);
  } while (f->page.more && !quitting);
  busy = false;
  NOH_END;
}

static void read_input(void) {
  input.end -= input.start;
  memmove(input.bytes, input.bytes + input.start, input.end);
  input.start = 0;
  ssize_t size = read(STDIN_FILENO, input.bytes + input.end, sizeof input.bytes - input.end);
  if (size < 0 && errno != EAGAIN)
    give_up("standard input");
  input.end += size > 0 ? (size_t)size : 0;
  input.closed = size == 0;
}

/* Returns false if more must be read first. */
static bool take_line(Console console) {
  const char *line = input.bytes + input.start;
  size_t left = input.end - input.start;
  const char *end = memchr(line, '\n', left);
  if (!end && left <= LONGEST_LINE && !input.closed)
    return false;
  size_t size = end ? (size_t)(end - line) : left;
  input.start += end ? size + 1 : size;
  input.line++;
  if (left == 0) {
    quitting = true;
  } else if (size > LONGEST_LINE) {
    complain_of_line("it is longer than 1 MiB");
    quitting = true;
  } else if (memchr(line, '\0', size)) {
    complain_of_line("it holds a null byte");
  } else {
    busy = true;
    Console_run(console, noh_str_from(line, size));
  }
  return true;
}

static void hear_signal(int signals) {
  struct signalfd_siginfo heard;
  if (read(signals, &heard, sizeof heard) != sizeof heard)
    give_up("signalfd");
  quitting = true;
  database_interrupt();
  exit_status = 1;
}

/* Called on any thread when the runtime has work. */
static void ring(void *bell) { (void)eventfd_write(*(int *)bell, 1); }

/* Rounds up, or the loop would spin through the last millisecond before a timer. */
static int milliseconds(noh_duration pause) {
  return pause >= NOH_MS(INT_MAX) ? -1 : (int)((pause + NOH_MS(1) - 1) / NOH_MS(1));
}

static void run_loop(noh_runtime *runtime, Console console, int bell, int signals) {
  for (;;) {
    NOH_SCOPE {
      while (!busy && !quitting && take_line(console)) {
      }
    }
    if (quitting && !busy)
      return;
    bool hungry = !busy;
    noh_duration pause;
    noh_runtime_poll(runtime, &(noh_budget){.time = NOH_MS(5)}, &pause);
    bool line_is_done = !hungry && !busy;
    struct pollfd watched[] = {{.fd = bell, .events = POLLIN},
                               {.fd = signals, .events = POLLIN},
                               {.fd = hungry ? STDIN_FILENO : -1, .events = POLLIN}};
    if (poll(watched, 3, line_is_done ? 0 : milliseconds(pause)) < 0 && errno != EINTR) {
      give_up("poll");
      return;
    }
    if (watched[0].revents)
      (void)eventfd_read(bell, &(eventfd_t){0});
    if (watched[1].revents)
      hear_signal(signals);
    if (watched[2].revents)
      read_input();
  }
}

static int watch_signals(void) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGINT);
  sigaddset(&set, SIGTERM);
  sigprocmask(SIG_BLOCK, &set, NULL);
  return signalfd(-1, &set, SFD_CLOEXEC);
}

int main(int argc, char **argv) {
  if (argc != 2 || argv[1][0] == '-') {
    (void)fputs("usage: sql FILE\n"
                "Runs each line of standard input in that SQLite database.\n",
                stderr);
    return 2;
  }
  int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  int signals = watch_signals();
  if (bell < 0 || signals < 0) {
    give_up("cannot start");
    return 1;
  }
  noh_runtime *runtime;
  noh_options options = {.polled = true, .wake = ring, .wake_context = &bell};
  if (noh_runtime_create(&options, &runtime) != NOH_OK)
    return 1;

  NOH_SCOPE {
    const char *failure = NULL;
    Database database = database_open(runtime, argv[1], &failure);
    if (failure)
      complain(argv[1], failure);
    else
      run_loop(runtime, NOH_SPAWN(Console, &(noh_spawn_options){.runtime = runtime}, database),
               bell, signals);
  }
  /* This runs what is left, so the database is closed, and its thread has ended. */
  return noh_runtime_destroy(runtime) == NOH_OK ? exit_status : 1;
}
