#include "files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* Most files differ early, so the first read is small. */
enum { FIRST_BLOCK = 4096, LATER_BLOCK = 65536 };

static int64_t change_time(const struct stat *status) {
  return status->st_ctim.tv_sec * INT64_C(1000000000) + status->st_ctim.tv_nsec;
}

File file_new(noh_str path, const struct stat *status) {
  return (File){.path = path,
                .device = status->st_dev,
                .inode = status->st_ino,
                .changed = change_time(status),
                .size = status->st_size};
}

bool same_inode(const File *a, const File *b) {
  return a->device == b->device && a->inode == b->inode;
}

bool look_alike(const File *a, const File *b) {
  return a->size == b->size && a->offset == b->offset && a->sample == b->sample;
}

/* The flags keep us from following, or blocking on, whatever may have taken the file's place. */
static int file_open(File *file) {
  int fd = open(noh_str_data(file->path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  file->error = fd < 0 ? errno : 0;
  return fd;
}

static bool file_read(File *file, int fd, char *block, size_t size, off_t offset) {
  for (size_t done = 0; done < size && !file->error;) {
    ssize_t got = pread(fd, block + done, size - done, offset + (off_t)done);
    file->error = got < 0 ? errno : got == 0 ? CHANGED : 0;
    done += (size_t)got;
  }
  return !file->error;
}

/* What was read counts only if the file is still the one that the walk saw. */
static void file_close(File *file, int fd) {
  if (fd < 0)
    return;
  struct stat now;
  if (fstat(fd, &now) != 0 || now.st_dev != file->device || now.st_ino != file->inode ||
      now.st_size != file->size || change_time(&now) != file->changed)
    file->error = CHANGED;
  close(fd);
}

static void find_difference(File *file, int fd, File *pivot, int pivot_fd) {
  char ours[LATER_BLOCK], theirs[LATER_BLOCK];
  for (off_t block = FIRST_BLOCK; file->offset < file->size; block = LATER_BLOCK) {
    size_t size = (size_t)MIN(block, file->size - file->offset), same = 0;
    if (!file_read(file, fd, ours, size, file->offset) ||
        !file_read(pivot, pivot_fd, theirs, size, file->offset))
      return;
    if (memcmp(ours, theirs, size) != 0) {
      while (ours[same] == theirs[same])
        same++;
      memcpy(&file->sample, ours + same, MIN(sizeof file->sample, size - same));
      file->offset += (off_t)same;
      return;
    }
    file->offset += (off_t)size;
  }
}

static void compare_with(File *pivot, File *others, size_t count) {
  int pivot_fd = file_open(pivot);
  for (File *file = others; file < others + count; file++) {
    int fd = file_open(file);
    file->sample = 0;
    find_difference(file, fd, pivot, pivot_fd);
    file_close(file, fd);
  }
  file_close(pivot, pivot_fd);
  for (size_t i = 0; pivot->error && i < count; i++) {
    others[i].offset = pivot->offset;
    others[i].sample = 0;
  }
  pivot->offset = pivot->size;
  pivot->sample = 0;
}

/* One blocking call does a whole set. An await for each open, read and close would cost more than
 * the call that it waits for, while the files are in the cache. */
NOH_BLOCKING(Files, compare_files, (Files, files)) {
  Files *compared = NOH_SLOT(Files);
  NOH_SET(*compared, files);
  File *all = NOH_RESIZE(*compared, Files_size(files));
  compare_with(&all[0], &all[1], Files_size(files) - 1);
  return *compared;
}

void list_add(List *list, File file) {
  if (list->count == list->room) {
    list->room = list->room ? 2 * list->room : 2;
    if (!(list->at = realloc(list->at, list->room * sizeof(File))))
      noh_panic("out of memory for %zu files", list->room);
  }
  memset(&list->at[list->count], 0, sizeof(File)); /* NOH_SET reads what it overwrites */
  NOH_SET(list->at[list->count++], file);
}

void list_clear(List *list) {
  while (list->count > 0)
    NOH_RELEASE(list->at[--list->count]);
  free(list->at);
  *list = (List){0};
}

#define ORDER(x, y) (((x) > (y)) - ((x) < (y)))

static int by_looks(const void *left, const void *right) {
  const File *a = left, *b = right;
  return a->size != b->size       ? ORDER(a->size, b->size)
         : a->offset != b->offset ? ORDER(a->offset, b->offset)
         : a->sample != b->sample ? ORDER(a->sample, b->sample)
         : a->device != b->device ? ORDER(a->device, b->device)
         : a->inode != b->inode   ? ORDER(a->inode, b->inode)
                                  : noh_str_compare(a->path, b->path);
}

static int by_leader(const void *left, const void *right) {
  const File *a = left, *b = right;
  int order = noh_str_compare(a->leader, b->leader);
  return order != 0 ? order : noh_str_compare(a->path, b->path);
}

void list_sort_by_looks(List *list) {
  if (list->count > 0)
    qsort(list->at, list->count, sizeof(File), by_looks);
}

void list_sort_by_leader(List *list) {
  if (list->count > 0)
    qsort(list->at, list->count, sizeof(File), by_leader);
}
