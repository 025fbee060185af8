/* Operations on files and directories by name. The path is the job's subject. */
#include "io/file.h"

#include <stdlib.h>
#include <string.h>

struct path_job {
  struct job job;
  char *target; /* of a rename */
  size_t most;
  unsigned flags;
};

static struct path_job *job_new(const struct job_type *type, const char *path) {
  struct path_job *job = noh__job_new(type, sizeof *job, sizeof(noh_file_facts));
  job->job.subject = noh__io_copy_text(path ? path : "");
  return job;
}

static void *submit(struct path_job *job) {
  return noh__job_submit(&job->job, noh__io_here(), POOL_FILES, NULL);
}

/* The size only allows a quick refusal: files in /proc have none, and others may grow. */
static int read_whole(struct job *job) {
  size_t most = ((struct path_job *)job)->most;
  uv_file handle;
  int error = noh__fs_open(job->subject, NOH_FILE_READ, &handle);
  if (error)
    return error;
  uv_fs_t request;
  noh_file_facts facts = {0};
  error = noh__fs_end_stat(&request, uv_fs_fstat(NULL, &request, handle, NULL), &facts);
  if (error == 0 && S_ISFIFO(request.statbuf.st_mode)) /* else its writer's timing would decide */
    error = ESPIPE;
  if (error == 0 && facts.kind == NOH_FILE_IS_REGULAR && facts.size > most)
    error = EFBIG;
  if (error == 0)
    error = noh__fs_read(handle, -1, most + 1, job->value);
  noh__fs_close(handle);
  return error == 0 && noh_bytes_size(*(noh_bytes *)job->value) > most ? EFBIG : error;
}

noh_future(noh_bytes) noh_path_read(const char *path, size_t most) {
  static const struct job_type type = {
      .name = "read", .run = read_whole, .destroy = noh__job_release_bytes};
  struct path_job *job = job_new(&type, path);
  job->most = most < NOH_MAX_FILE_READ ? most : NOH_MAX_FILE_READ;
  return submit(job);
}

static int describe(struct job *job) {
  uv_fs_t request;
  int result = ((struct path_job *)job)->flags ? uv_fs_lstat(NULL, &request, job->subject, NULL)
                                               : uv_fs_stat(NULL, &request, job->subject, NULL);
  return noh__fs_end_stat(&request, result, job->value);
}

noh_future(noh_file_facts) noh_path_stat(const char *path, unsigned flags) {
  static const struct job_type type = {.name = "stat", .run = describe};
  if (flags != 0 && flags != NOH_FILE_NO_FOLLOW)
    noh_panic("noh_path_stat takes no flag but NOH_FILE_NO_FOLLOW");
  struct path_job *job = job_new(&type, path);
  job->flags = flags;
  return submit(job);
}

static int move(struct job *job) {
  uv_fs_t request;
  return fs_end(&request,
                uv_fs_rename(NULL, &request, job->subject, ((struct path_job *)job)->target, NULL));
}

static void free_target(struct job *job) { free(((struct path_job *)job)->target); }

noh_future(void) noh_path_rename(const char *from, const char *to) {
  static const struct job_type type = {
      .name = "rename", .flags = NOH_OUTSIDE_GOES_ON_, .run = move, .destroy = free_target};
  struct path_job *job = job_new(&type, from);
  job->target = noh__io_copy_text(to ? to : "");
  return submit(job);
}

static int remove_any(struct job *job) {
  uv_fs_t request;
  int error = fs_end(&request, uv_fs_unlink(NULL, &request, job->subject, NULL));
  if (error != EISDIR && error != EPERM) /* Windows gives the second for a directory */
    return error;
  int as_directory = fs_end(&request, uv_fs_rmdir(NULL, &request, job->subject, NULL));
  return as_directory == ENOTDIR || as_directory == ENOENT ? error : as_directory;
}

noh_future(void) noh_path_remove(const char *path) {
  static const struct job_type type = {
      .name = "remove", .flags = NOH_OUTSIDE_GOES_ON_, .run = remove_any};
  return submit(job_new(&type, path));
}

static int make_directory(struct job *job) {
  uv_fs_t request;
  return fs_end(&request, uv_fs_mkdir(NULL, &request, job->subject, 0777, NULL));
}

noh_future(void) noh_directory_make(const char *path) {
  static const struct job_type type = {
      .name = "make the directory", .flags = NOH_OUTSIDE_GOES_ON_, .run = make_directory};
  return submit(job_new(&type, path));
}

static int by_bytes(const void *left, const void *right) {
  return strcmp(*(char *const *)left, *(char *const *)right);
}

static int list(struct job *job) {
  uv_fs_t request;
  int found = uv_fs_scandir(NULL, &request, job->subject, 0, NULL);
  if (found <= 0)
    return fs_end(&request, found);
  char **names = noh__io_alloc((size_t)found * sizeof *names);
  size_t count = 0, size = 0;
  for (uv_dirent_t entry; uv_fs_scandir_next(&request, &entry) == 0; count++) {
    names[count] = noh__io_copy_text(entry.name);
    size += strlen(entry.name) + 1;
  }
  qsort(names, count, sizeof *names, by_bytes);
  uint8_t *at;
  noh_bytes bytes = noh_bytes_new(size, &at);
  for (size_t i = 0; i < count; i++) {
    size_t length = strlen(names[i]) + 1;
    memcpy(at, names[i], length);
    at += length;
    free(names[i]);
  }
  free(names);
  NOH_SET(*(noh_bytes *)job->value, bytes);
  return fs_end(&request, 0);
}

noh_future(noh_bytes) noh_directory_list(const char *path) {
  static const struct job_type type = {
      .name = "list", .run = list, .destroy = noh__job_release_bytes};
  return submit(job_new(&type, path));
}
