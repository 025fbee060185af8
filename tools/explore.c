/* noh explore. Seeds start in order, and after a failure only lower ones are waited for. So the
 * seed that is shown does not depend on the number of jobs. */
#include "run.h"

#include "os/os.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
  MOST_JOBS = 1000,
  MOST_SECONDS = 1000000,
  MOST_WARNINGS = 20,
  BAR_WIDTH = 30,
  LOOK_EVERY_MS = 100
};

struct search {
  char **command;
  uint64_t seeds;
  uint64_t jobs;
  uint64_t seconds;

  struct run *runs;
  uint64_t started;
  uint64_t passed;
  struct run failure; /* its seed is 0 while there is none */
  int signals;        /* a signalfd */
  bool has_bar;
  uint64_t next_bar;
};

static char *warnings[MOST_WARNINGS];

static void note_warning(const char *line) {
  const char *words = strstr(line, "this simulated run cannot be replayed");
  for (size_t i = 0; words && i < MOST_WARNINGS; i++) {
    if (!warnings[i])
      warnings[i] = strdup(words);
    if (!warnings[i] || strcmp(warnings[i], words) == 0)
      return;
  }
}

static void clear_bar(const struct search *search) {
  if (search->has_bar)
    (void)fputs("\r\033[K", stderr);
}

static void draw_bar(struct search *search, uint64_t now) {
  if (!search->has_bar || now < search->next_bar)
    return;
  search->next_bar = now + (uint64_t)NOH_MS(LOOK_EVERY_MS);
  char bar[BAR_WIDTH + 1] = "";
  memset(bar, '#', (size_t)((double)search->passed / (double)search->seeds * BAR_WIDTH));
  (void)fprintf(stderr, "\r[%-*s] %" PRIu64 " of %" PRIu64 " seeds\033[K", BAR_WIDTH, bar,
                search->passed, search->seeds);
}

static void end_runs_after(struct search *search, uint64_t seed) {
  for (struct run *run = search->runs; run < search->runs + search->jobs; run++)
    if (run->pid != 0 && run->seed > seed)
      run_end(run, note_warning);
}

static void judge(struct search *search, struct run *run) {
  run_end(run, note_warning);
  if (run->status == 0 && !run->timed_out) {
    search->passed++;
    return;
  }
  char *spare = search->failure.output;
  search->failure = *run;
  run->output = spare;
  end_runs_after(search, run->seed);
}

/* Returns how many are running. */
static size_t start_runs(struct search *search) {
  size_t running = 0;
  for (struct run *run = search->runs; run < search->runs + search->jobs; run++) {
    if (run->pid == 0 && search->started < search->seeds && search->failure.seed == 0) {
      int error = run_start(run, search->command, ++search->started);
      if (error != 0) {
        end_runs_after(search, 0);
        clear_bar(search);
        refuse("cannot run %s: %s", search->command[0], strerror(error));
      }
      run->deadline = noh__os_now() + (uint64_t)NOH_SECONDS((noh_duration)search->seconds);
    }
    running += run->pid != 0;
  }
  return running;
}

/* The runs are in groups of their own, which a terminal's signals do not reach. One that was
 * ignored from the start stays so. */
static int catch_signals(void) {
  static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
  sigset_t set;
  sigemptyset(&set);
  for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
    struct sigaction action;
    if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
      sigaddset(&set, fatal[i]);
  }
  (void)signal(SIGCHLD, SIG_DFL);
  sigaddset(&set, SIGCHLD);
  sigprocmask(SIG_BLOCK, &set, NULL);
  int signals = signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC);
  if (signals < 0)
    refuse("cannot wait for signals: %s", strerror(errno));
  return signals;
}

static void take_signals(struct search *search) {
  for (struct signalfd_siginfo info; read(search->signals, &info, sizeof info) > 0;) {
    if (info.ssi_signo == SIGCHLD)
      continue;
    end_runs_after(search, 0);
    clear_bar(search);
    sigset_t none;
    sigemptyset(&none);
    (void)raise((int)info.ssi_signo);
    sigprocmask(SIG_SETMASK, &none, NULL);
  }
}

static void run_seeds(struct search *search) {
  struct pollfd *waits = allocate(search->jobs + 1, sizeof *waits);
  while (start_runs(search) > 0) {
    for (size_t i = 0; i < search->jobs; i++)
      waits[i] = (struct pollfd){search->runs[i].pid != 0 ? search->runs[i].pipe : -1, POLLIN, 0};
    waits[search->jobs] = (struct pollfd){search->signals, POLLIN, 0};
    (void)poll(waits, search->jobs + 1, LOOK_EVERY_MS);
    take_signals(search);
    uint64_t now = noh__os_now();
    for (size_t i = 0; i < search->jobs; i++) {
      struct run *run = &search->runs[i];
      if (run->pid == 0)
        continue;
      if (waits[i].revents)
        run_read(run, note_warning);
      bool exited = run_has_exited(run);
      run->timed_out = !exited && now >= run->deadline;
      if (exited || run->timed_out)
        judge(search, run);
    }
    draw_bar(search, now);
  }
  clear_bar(search);
  free(waits);
}

/* So that a POSIX shell reads it back as one word, and never as an assignment. */
static void print_quoted(const char *word) {
  static const char plain[] =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,@";
  if (*word && !word[strspn(word, plain)]) {
    printf("%s", word);
    return;
  }
  putchar('\'');
  for (; *word; word++)
    if (*word == '\'')
      printf("'\\''");
    else
      putchar(*word);
  putchar('\'');
}

/* `prefix` stands before the program. */
static void print_command(const struct search *search, const char *title, const char *prefix) {
  static const char *const settings[] = {"NOH_FAULTS", "NOH_WORKERS", "NOH_GC_STRESS"};
  printf("%s:\n  NOH_SEED=%" PRIu64, title, search->failure.seed);
  for (size_t i = 0; i < sizeof settings / sizeof *settings; i++) {
    const char *value = getenv(settings[i]);
    if (value && *value) {
      printf(" %s=", settings[i]);
      print_quoted(value);
    }
  }
  printf("%s", prefix);
  for (char **word = search->command; *word; word++) {
    putchar(' ');
    print_quoted(*word);
  }
  putchar('\n');
}

static void print_failure(const struct search *search) {
  const struct run *run = &search->failure;
  printf("Seed %" PRIu64 " fails: ", run->seed);
  if (run->timed_out)
    printf("it did not end within %" PRIu64 " s", search->seconds);
  else if (WIFSIGNALED(run->status))
    printf("signal %d (%s)", WTERMSIG(run->status), strsignal(WTERMSIG(run->status)));
  else
    printf("exit status %d", WEXITSTATUS(run->status));
  puts(run->bytes > 0 ? ". Its output:\n" : ", with no output.");
  run_print_output(run);
  print_command(search, "\nTo repeat it", "");
  print_command(search, "Under gdb", " gdb -ex run --args");
  print_command(search, "To draw its last messages", " NOH_TRACE=trace.json");
  puts("  noh trace --svg trace.svg trace.json");
}

int explore_command(char **words) {
  struct search search = {.seeds = 1000, .jobs = noh__os_cpu_count(), .seconds = 10};
  while (*words && **words == '-' && strcmp(*words, "--") != 0)
    if (!take_count(&words, "--seeds", INT64_MAX, &search.seeds) &&
        !take_count(&words, "--jobs", MOST_JOBS, &search.jobs) &&
        !take_count(&words, "--timeout", MOST_SECONDS, &search.seconds))
      refuse("explore has no option %s: see noh --help", *words);
  search.command = *words && strcmp(*words, "--") == 0 ? words + 1 : words;
  if (!*search.command)
    refuse("explore needs a program to run: see noh --help");

  unsetenv("NOH_TRACE"); /* every run would write the same file */
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  search.runs = allocate(search.jobs, sizeof *search.runs);
  search.signals = catch_signals();
  search.has_bar = isatty(STDERR_FILENO);
  run_seeds(&search);

  for (size_t i = 0; i < MOST_WARNINGS && warnings[i]; i++)
    (void)fprintf(stderr, "noh: warning: %s\n", warnings[i]);
  if (search.failure.seed != 0)
    print_failure(&search);
  else
    printf(search.seeds == 1 ? "Seed %" PRIu64 " passes.\n" : "All %" PRIu64 " seeds pass.\n",
           search.seeds);
  for (size_t i = 0; i < search.jobs; i++)
    free(search.runs[i].output);
  free(search.runs);
  free(search.failure.output);
  return search.failure.seed != 0;
}
