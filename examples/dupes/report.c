#include "report.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

/* A path that begins like a quoted one is quoted too, so that no line has two readings. */
static bool needs_quotes(const char *path, bool terminal) {
  mbstate_t state = {0};
  for (size_t at = 0, size = strlen(path), step; at < size; at += step) {
    wchar_t letter = (unsigned char)path[at];
    step = terminal ? mbrtowc(&letter, path + at, size - at, &state) : 1;
    bool invalid = step > size;
    if (invalid || (letter != '\t' && (terminal || letter < 128) && !iswprint((wint_t)letter)))
      return true;
  }
  return strncmp(path, "$'", 2) == 0;
}

void put_path(FILE *out, const char *path, bool terminal) {
  if (!needs_quotes(path, terminal)) {
    fputs(path, out);
    return;
  }
  fputs("$'", out);
  for (const unsigned char *c = (const unsigned char *)path; *c; c++)
    fprintf(out, *c < ' ' || *c > '~' || *c == '\'' || *c == '\\' ? "\\%03o" : "%c", *c);
  fputc('\'', out);
}

bool flush_output(void) {
  bool written = fflush(stdout) == 0 && !ferror(stdout);
  if (!written && errno != EPIPE) /* a reader that has seen enough needs no message */
    perror("dupes: standard output");
  return written;
}

NOH_STATE(Report, (List, files), (bool, live), (noh_duration, next_frame), (size_t, found),
          (size_t, compared), (bool, troubled));
NOH_INIT(Report) { self->live = isatty(STDERR_FILENO); }

NOH_DO(Report, duplicate, (noh_str, path), (noh_str, leader)) {
  list_add(&self->files, (File){.path = path, .leader = leader});
}

NOH_DO(Report, progress, (size_t, found), (size_t, compared)) {
  self->found += found;
  self->compared += compared;
  if (self->live && noh_now() >= self->next_frame) {
    fprintf(stderr, "\r%zu files, %zu comparisons", self->found, self->compared);
    self->next_frame = noh_now() + NOH_MS(100);
  }
}

NOH_DO(Report, trouble, (noh_str, path), (int, error)) {
  self->troubled = true;
  fputs(self->live ? "\r\033[Kdupes: " : "dupes: ", stderr);
  put_path(stderr, noh_str_data(path), true);
  fprintf(stderr, ": %s\n",
          error == CHANGED      ? "Changed during the search"
          : error == WRONG_KIND ? "Not a directory or regular file (links are not followed)"
                                : strerror(error));
}

NOH_ASK(Report, bool, print, (char, line_end)) {
  bool terminal = isatty(STDOUT_FILENO);
  fputs(self->live ? "\r\033[K" : "", stderr);
  list_sort_by_leader(&self->files);
  for (size_t i = 0; i < self->files.count && !ferror(stdout); i++) {
    const File *file = &self->files.at[i];
    if (i > 0 && noh_str_equal(file->path, file->leader))
      putchar(line_end);
    if (line_end == '\0' && !terminal)
      fputs(noh_str_data(file->path), stdout);
    else
      put_path(stdout, noh_str_data(file->path), terminal);
    putchar(line_end);
  }
  list_clear(&self->files);
  return flush_output() && !self->troubled;
}
