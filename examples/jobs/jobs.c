/* jobs: runs the tasks of a file side by side, each after those that it needs.
 *
 * A Scheduler owns a Runner for each command, and puts their reports in a stream, which a Printer
 * writes out. The main thread waits for the end, or for a signal. */
#define _POSIX_C_SOURCE 200809L

#include "runner.h"
#include "scheduler.h"

#include <errno.h>
#include <noh/io.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define MAX_AT_ONCE 200 /* a start takes 4 descriptors, and a process often has 1,024 */
#define BAD_INPUT 2

static void print_help(void) {
  printf("usage: jobs [-j N] FILE\n"
         "Runs the tasks in FILE, at most N at once (default: one for each CPU).\n\n"
         "  # A comment has a line to itself. Indentation means nothing.\n"
         "  task test\n"
         "    needs build data   tasks that must pass first; this line may be repeated\n"
         "    run make check     one line for sh, with an empty standard input\n"
         "    timeout 1.5m       for each attempt, in ms, s (the default), m or h\n"
         "    retries 2          further attempts after a failure or a timeout\n\n"
         "All but the first line are optional. A task's output and errors are printed together\n"
         "when it ends. Those that need a failed task are skipped, and the rest go on.\n"
         "When a command ends or times out, or on SIGINT, SIGTERM or SIGHUP, its process group\n"
         "gets SIGTERM, and SIGKILL at most %d s later.\n\n"
         "Limits: N up to %d, a file of %d MiB, names of %d bytes, commands of %d bytes,\n"
         "%d retries, timeouts of %d h, and the first %d MiB of each attempt's output.\n"
         "Commands have no terminal. A process that leaves its group is not stopped.\n\n"
         "Exit status: 0 if all passed, 1 if not, 2 for bad input, or 128 + the signal.\n",
         GRACE_SECONDS, MAX_AT_ONCE, MAX_FILE_MIB, MAX_NAME, MAX_COMMAND, MAX_RETRIES,
         MAX_TIMEOUT_HOURS, MAX_OUTPUT_MIB);
}

NOH_ACTOR(Printer);
NOH_STATE(Printer, (noh_socket, out));
NOH_INIT(Printer) { noh_socket_open(&self->out, STDOUT_FILENO); }

/* Answers whether it could write all the reports. */
NOH_ASK(Printer, bool, print, (Reports_receiver, reports)) {
  NOH_BEGIN(f, (noh_status, status), (noh_bytes, report));
  for (;;) {
    NOH_TRY_AWAIT(f->status, f->report, Reports_get(reports));
    if (f->status != NOH_OK)
      return f->status == NOH_CLOSED;
    NOH_TRY_AWAIT(f->status, noh_socket_write(&self->out, f->report));
    if (f->status != NOH_OK) {
      fprintf(stderr, "jobs: standard output: %s\n", noh_future_reason(noh_awaited()));
      break;
    }
  }
  NOH_END;
  return false;
}

/* The main thread may block, so it uses stdio, which also waits for a pipe's writer. */
static bool load(Plan *plan, const char *path) {
  const size_t most = (size_t)MAX_FILE_MIB << 20;
  uint8_t *data;
  noh_bytes room = noh_bytes_new(most + 1, &data);
  FILE *file = fopen(path, "rb");
  size_t size = file ? fread(data, 1, most + 1, file) : 0;
  bool failed = !file || ferror(file);
  if (failed)
    fprintf(stderr, "jobs: %s: %s\n", path, strerror(errno));
  else if (size > most)
    fprintf(stderr, "jobs: %s is larger than %d MiB\n", path, MAX_FILE_MIB);
  if (file)
    fclose(file);
  return !failed && size <= most && plan_parse(plan, path, noh_bytes_slice(room, 0, size));
}

static noh_future(unsigned) watch_for(int number) {
  noh_signal *watch = NOH_SLOT(noh_signal);
  NOH_WAIT(noh_signal_watch(watch, number));
  return noh_signal_next(watch);
}

static int run(Plan plan, int most_at_once) {
  const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  noh_future(unsigned) signals[] = {watch_for(SIGINT), watch_for(SIGTERM), watch_for(SIGHUP)};
  Printer printer = Printer_new();
  Scheduler scheduler = {0};
  noh_future(bool) printed;
  NOH_SCOPE { /* so that this thread holds neither end of the stream */
    Reports reports = Reports_new(1);
    NOH_LET(scheduler, Scheduler_new(plan, most_at_once, reports.sender));
    NOH_LET(printed, Printer_print(printer, reports.receiver));
  }
  noh_future(bool) passed = Scheduler_run(scheduler);

  size_t first = 0;
  NOH_WAIT(first, NOH_ANY(signals[0], signals[1], signals[2], printed));
  Scheduler_stop(scheduler);
  if (NOH_WAIT(NOH_WITHIN(NOH_SECONDS(GRACE_SECONDS + 3), printed)) != NOH_OK)
    NOH_KILL(printer); /* nobody reads the output */
  if (NOH_WAIT(passed) != NOH_OK)
    return 1;
  if (first < 3)
    return 128 + numbers[first];
  return NOH_VALUE(printed) && NOH_VALUE(passed) ? 0 : 1;
}

NOH_MAIN(argc, argv) {
  if (argc == 2 && (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0)) {
    print_help();
    return 0;
  }
  long cpus = sysconf(_SC_NPROCESSORS_ONLN);
  int most_at_once = cpus < MAX_AT_ONCE ? (int)cpus : MAX_AT_ONCE;
  int option;
  while ((option = getopt(argc, argv, "j:")) == 'j') {
    most_at_once = whole_number(optarg, MAX_AT_ONCE);
    if (most_at_once < 1) {
      fprintf(stderr, "jobs: -j takes a number from 1 to %d, not '%s'\n", MAX_AT_ONCE, optarg);
      return BAD_INPUT;
    }
  }
  if (option != -1 || optind != argc - 1) {
    fputs("usage: jobs [-j N] FILE, or jobs --help\n", stderr);
    return BAD_INPUT;
  }
  Plan *plan = NOH_SLOT(Plan);
  return load(plan, argv[optind]) ? run(*plan, most_at_once) : BAD_INPUT;
}
