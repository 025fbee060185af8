/* dupes finds identical files.
 *
 * A Walker for each directory sends its files to one Grouper, which gives each set of equal size to
 * a Comparer. That notes where each file first differs from one of them, the pivot, and has a new
 * Grouper part them by those notes, and so on until a set has one file or no difference. As in
 * quicksort, random pivots make for O(log n) rounds.
 *
 * Files are read on libnoh-io's pool for blocking calls, where a thread has at most two open. */
#include "report.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_READERS = 64 };

static const char help[] =
    "usage: dupes [-0] [--stats] [--] DIR...\n"
    "Lists identical non-empty regular files, with a blank line between groups. It follows no\n"
    "symbolic link. Hard links are one file, listed under the path that sorts first. A path that\n"
    "a line or a terminal cannot show is quoted for the shell, as in $'a\\012b'.\n"
    "  -0       end lines with a zero byte, and quote nothing except on a terminal\n"
    "  --stats  end with the runtime's statistics, on standard error\n"
    "Exit status: 0, or 1 if something could not be read or written, or 2 for a bad command.\n";

NOH_ACTOR(Grouper);
NOH_STATE(Grouper, (Report, report), (List, files));
NOH_INIT(Grouper, (Report, report)) { NOH_SET(self->report, report); }
NOH_DO(Grouper, add, (File, file)) { list_add(&self->files, file); }
static noh_future(void) Grouper_finish(Grouper to);

NOH_ACTOR(Comparer);
NOH_STATE(Comparer, (Report, report), (Files, files));
NOH_INIT(Comparer, (Report, report), (File, pivot)) {
  NOH_SET(self->report, report);
  NOH_PUSH(self->files, pivot);
}
NOH_DO(Comparer, add, (File, file)) { NOH_PUSH(self->files, file); }

NOH_ASK(Comparer, void, finish) {
  NOH_BEGIN(f, (Grouper, next));
  NOH_AWAIT(self->files, compare_files(self->files));
  Report_progress(self->report, 0, Files_size(self->files) - 1);
  NOH_SET(f->next, Grouper_new(self->report));
  for (size_t i = 0; i < Files_size(self->files); i++) {
    File file = Files_get(self->files, i);
    if (file.error)
      Report_trouble(self->report, file.path, file.error);
    else
      Grouper_add(f->next, file);
  }
  NOH_DROP(self->files);
  NOH_AWAIT(Grouper_finish(f->next));
  NOH_END;
}

static void report_group(const File *set, size_t count, Report report) {
  const File *leader = set;
  for (size_t i = 1; i < count; i++)
    if (noh_str_compare(set[i].path, leader->path) < 0)
      leader = &set[i];
  for (size_t i = 0; i < count; i++)
    Report_duplicate(report, set[i].path, leader->path);
}

/* The names of one inode lie together, and only the first takes part. */
static noh_future(void) compare_set(const File *set, size_t count, Report report) {
  const File *pivot = &set[(size_t)random() % count];
  while (pivot > set && same_inode(pivot, pivot - 1))
    pivot--;
  Comparer comparer = Comparer_new(report, *pivot);
  for (const File *file = set; file < set + count; file++)
    if (file != pivot && (file == set || !same_inode(file, file - 1)))
      Comparer_add(comparer, *file);
  return Comparer_finish(comparer);
}

NOH_ASK(Grouper, void, finish) {
  NOH_BEGIN(f, (noh_group(void), comparing));
  NOH_SET(f->comparing, NOH_GROUP_NEW(void));
  list_sort_by_looks(&self->files);
  for (size_t start = 0, count; start < self->files.count; start += count) {
    const File *set = &self->files.at[start];
    for (count = 1; start + count < self->files.count && look_alike(set, &set[count]);)
      count++;
    if (same_inode(set, &set[count - 1]))
      continue;
    if (set->offset == set->size)
      report_group(set, count, self->report);
    else
      NOH_GROUP_ADD(f->comparing, compare_set(set, count, self->report));
  }
  list_clear(&self->files);
  NOH_AWAIT(NOH_GROUP_ALL(f->comparing));
  NOH_END;
}

NOH_STRUCT(Search, (Grouper, grouper), (Report, report));

NOH_ACTOR(Walker);
NOH_STATE(Walker, (Search, search));
NOH_INIT(Walker, (Search, search)) { NOH_SET(self->search, search); }
static noh_future(void) Walker_walk(Walker to, noh_str directory);

/* Takes in `name` of the directory `at`. Returns false if it is of a kind that we pass over. */
static bool visit(Search search, int at, const char *name, noh_str path, noh_group(void) walking) {
  struct stat status;
  if (fstatat(at, name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
    Report_trouble(search.report, path, errno);
  } else if (S_ISDIR(status.st_mode)) {
    NOH_GROUP_ADD(walking, Walker_walk(Walker_new(search), path));
  } else if (!S_ISREG(status.st_mode)) {
    return false;
  } else if (status.st_size > 0) {
    /* A file of unique size is never opened, so ask now if not everyone may read it. */
    if ((status.st_mode & 0444) != 0444 && faccessat(at, name, R_OK, 0) != 0)
      Report_trouble(search.report, path, errno);
    else
      Grouper_add(search.grouper, file_new(path, &status));
  }
  return true;
}

/* Returns 0 or an errno value. */
static int visit_entries(Search search, const char *path, noh_group(void) walking) {
  int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  DIR *entries = fd < 0 ? NULL : fdopendir(fd);
  const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
  size_t found = 0;
  for (struct dirent *entry; entries && (errno = 0, entry = readdir(entries));)
    if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
      found += visit(search, fd, entry->d_name,
                     noh_str_format("%s%s%s", path, slash, entry->d_name), walking);
  int error = errno;
  if (entries)
    closedir(entries);
  else if (fd >= 0)
    close(fd);
  Report_progress(search.report, found, 0);
  return error;
}

NOH_ASK(Walker, void, walk, (noh_str, directory)) {
  NOH_BEGIN(f, (noh_group(void), walking), (int, error));
  NOH_SET(f->walking, NOH_GROUP_NEW(void));
  f->error = visit_entries(self->search, noh_str_data(directory), f->walking);
  if (f->error)
    Report_trouble(self->search.report, directory, f->error);
  NOH_AWAIT(NOH_GROUP_ALL(f->walking));
  NOH_END;
}

static bool find_duplicates(char **paths, int count, char line_end) {
  Report report = Report_new();
  noh_io_configure(
      &(noh_io_options){.blocking_threads = MIN(noh_get_stats().workers, MOST_READERS)});
  Search search = {Grouper_new(report), report};
  noh_group(void) walking = NOH_GROUP_NEW(void);
  for (int i = 0; i < count; i++)
    if (!visit(search, AT_FDCWD, paths[i], noh_str_new(paths[i]), walking))
      Report_trouble(report, noh_str_new(paths[i]), WRONG_KIND);

  /* Messages keep their causal order, so all that the Walkers sent arrives before `finish`. */
  bool flawless = false;
  if (NOH_WAIT(NOH_GROUP_ALL(walking)) == NOH_OK &&
      NOH_WAIT(Grouper_finish(search.grouper)) == NOH_OK)
    NOH_WAIT(flawless, Report_print(report, line_end));
  return flawless;
}

static void print_statistics(noh_stats run) {
  fprintf(stderr,
          "workers %u, actors %" PRIu64 ", messages %" PRIu64 ", turns %" PRIu64 ", steals %" PRIu64
          ", task steals %" PRIu64 "\n",
          run.workers, run.spawned, run.messages, run.turns, run.steals, run.task_steals);
}

NOH_MAIN(argc, argv) {
  setlocale(LC_CTYPE, "");
  bool options = true, stats = false;
  char line_end = '\n';
  int count = 0;
  for (int i = 1; i < argc; i++) {
    if (!options || argv[i][0] != '-') {
      argv[count++] = argv[i];
    } else if (strcmp(argv[i], "--") == 0) {
      options = false;
    } else if (strcmp(argv[i], "-0") == 0) {
      line_end = '\0';
    } else if (strcmp(argv[i], "--stats") == 0) {
      stats = true;
    } else if (strcmp(argv[i], "--help") == 0) {
      fputs(help, stdout);
      return !flush_output();
    } else {
      fputs("dupes: unknown option ", stderr);
      put_path(stderr, argv[i], true);
      fputs("; try --help\n", stderr);
      return 2;
    }
  }
  if (count == 0) {
    fputs(help, stderr);
    return 2;
  }

  bool flawless = find_duplicates(argv, count, line_end);
  noh_shutdown();
  if (stats)
    print_statistics(noh_get_stats());
  return !flawless;
}
