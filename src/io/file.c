/* Open files. The jobs of each form a lane, so its handle and error need no lock. */
#include "io/file.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_READ = 65536, ALL_FLAGS = 2 * NOH_FILE_NO_FOLLOW - 1 };

struct file {
  _Atomic size_t count; /* its slot, and its jobs that have yet to run */
  struct io *io;        /* counted */
  char *path;
  struct lane lane;
  uv_file handle;
  int error; /* of its opening */
};

struct file_job {
  struct job job;
  struct file *file;
  int (*act)(struct file_job *job, uv_file handle);
  uint64_t offset;
  size_t size;
  unsigned flags;
  bool has_bytes; /* as its value */
};

int noh__fs_open(const char *path, unsigned flags, uv_file *handle) {
  int error = noh__before_opening(path, &flags);
  if (error)
    return error;
  bool writes = flags & (NOH_FILE_WRITE | NOH_FILE_APPEND);
  int mode = UV_FS_O_NONBLOCK | UV_FS_O_NOCTTY;
  mode |= !writes ? UV_FS_O_RDONLY : flags & NOH_FILE_READ ? UV_FS_O_RDWR : UV_FS_O_WRONLY;
  mode |= flags & NOH_FILE_APPEND ? UV_FS_O_APPEND : 0;
  mode |= flags & NOH_FILE_CREATE ? UV_FS_O_CREAT : 0;
  mode |= flags & NOH_FILE_EXCLUSIVE ? UV_FS_O_CREAT | UV_FS_O_EXCL : 0;
  mode |= flags & NOH_FILE_TRUNCATE ? UV_FS_O_TRUNC : 0;
  mode |= flags & NOH_FILE_NO_FOLLOW ? UV_FS_O_NOFOLLOW : 0;
  uv_fs_t request;
  *handle = uv_fs_open(NULL, &request, path, mode, flags & NOH_FILE_PRIVATE ? 0600 : 0666, NULL);
  return fs_end(&request, *handle);
}

/* uv_fs_close makes the system call itself, so ThreadSanitizer would take the next user of the
 * number for a race. */
void noh__fs_close(uv_file handle) { close(handle); }

static int64_t nanoseconds(uv_timespec_t time) {
  const int64_t most = INT64_MAX / NOH_SECONDS(1) - 1;
  int64_t seconds = time.tv_sec;
  seconds = seconds > most ? most : seconds < -most ? -most : seconds;
  return NOH_SECONDS(seconds) + time.tv_nsec;
}

int noh__fs_end_stat(uv_fs_t *request, int result, noh_file_facts *facts) {
  const uv_stat_t *status = &request->statbuf;
  if (result == 0)
    *facts = (noh_file_facts){.kind = S_ISREG(status->st_mode)   ? NOH_FILE_IS_REGULAR
                                      : S_ISDIR(status->st_mode) ? NOH_FILE_IS_DIRECTORY
                                      : (status->st_mode & S_IFMT) == S_IFLNK ? NOH_FILE_IS_LINK
                                                                              : NOH_FILE_IS_OTHER,
                              .permissions = status->st_mode & 07777,
                              .size = status->st_size,
                              .device = status->st_dev,
                              .inode = status->st_ino,
                              .modified = nanoseconds(status->st_mtim),
                              .changed = nanoseconds(status->st_ctim)};
  return fs_end(request, result);
}

/* The buffer grows with what is there, so that a generous `most` costs nothing. */
int noh__fs_read(uv_file handle, int64_t offset, size_t most, noh_bytes *bytes) {
  char *buffer = NULL;
  size_t size = 0, room = 0;
  int error = 0;
  for (int got = 1; got > 0 && size != most; size += got > 0 ? (size_t)got : 0) {
    if (size == room) {
      room = room ? 4 * room : FIRST_READ;
      room = room < most ? room : most;
      char *larger = realloc(buffer, room);
      if (!larger) {
        error = ENOMEM;
        break;
      }
      buffer = larger;
    }
    uv_fs_t request;
    uv_buf_t part = uv_buf_init(buffer + size, (unsigned)(room - size));
    got = uv_fs_read(NULL, &request, handle, &part, 1, offset < 0 ? -1 : offset + (int64_t)size,
                     NULL);
    error = fs_end(&request, got);
  }
  if (error == 0)
    noh_outside_bytes_(bytes, buffer, size);
  free(buffer);
  return error;
}

void noh__job_release_bytes(struct job *job) { noh_release(NOH_KIND_BYTES, NULL, job->value); }

void noh_file_destroy_(void *pointer) {
  struct file *file = pointer;
  /* Release and acquire: the last holder comes after every other's use. */
  if (io_inherited(file->io) ||
      atomic_fetch_sub_explicit(&file->count, 1, memory_order_acq_rel) > 1)
    return;
  if (file->error == 0)
    noh__fs_close(file->handle);
  noh__io_release(file->io);
  free(file->path);
  free(file);
}

void noh_file_close(noh_file *file) {
  void *pointer = file->pointer;
  file->noh_native_ = NULL;
  if (pointer)
    noh_file_destroy_(pointer);
}

static int run(struct job *job) {
  struct file_job *mine = (struct file_job *)job;
  struct file *file = mine->file;
  if (!mine->act)
    file->error = noh__fs_open(file->path, mine->flags, &file->handle);
  int error = file->error || !mine->act ? file->error : mine->act(mine, file->handle);
  if (error)
    job->subject = noh__io_copy_text(file->path);
  return error;
}

static void release_file(struct job *job) {
  if (((struct file_job *)job)->file)
    noh_file_destroy_(((struct file_job *)job)->file);
}

enum { CHANGES = 1, HAS_BYTES = 2 };

static void release_bytes(struct job *job) {
  if (((struct file_job *)job)->has_bytes)
    noh__job_release_bytes(job);
}

/* With no `act`, the job opens the file. */
static struct file_job *job_new(const char *name, unsigned traits,
                                int (*act)(struct file_job *, uv_file)) {
  static const struct job_type looking = {
      .run = run, .after = release_file, .destroy = release_bytes};
  static const struct job_type changing = {
      .flags = NOH_OUTSIDE_GOES_ON_, .run = run, .after = release_file, .destroy = release_bytes};
  struct file_job *job =
      noh__job_new(traits & CHANGES ? &changing : &looking, sizeof *job, sizeof(noh_file_facts));
  job->job.name = name;
  job->act = act;
  job->has_bytes = traits & HAS_BYTES;
  return job;
}

static void *submit(struct file_job *job, const noh_file *slot) {
  struct file *file = slot->pointer;
  if (!file)
    return noh__job_refuse(&job->job, EBADF);
  if (job->offset > (uint64_t)INT64_MAX - job->size)
    return noh__job_refuse(&job->job, EINVAL);
  /* Relaxed: the slot's count keeps it, and the increment publishes nothing. */
  atomic_fetch_add_explicit(&file->count, 1, memory_order_relaxed);
  job->file = file;
  return noh__job_submit(&job->job, file->io, POOL_FILES, &file->lane);
}

noh_future(void) noh_file_open(noh_file *file, const char *path, unsigned flags) {
  if (!(flags & (NOH_FILE_READ | NOH_FILE_WRITE | NOH_FILE_APPEND)) || flags > ALL_FLAGS)
    noh_panic("noh_file_open needs NOH_FILE_READ, NOH_FILE_WRITE or NOH_FILE_APPEND, and no flag "
              "that it does not know");
  struct file_job *job = job_new("open", CHANGES, NULL);
  job->flags = flags;
  struct io *io = noh__io_here();
  struct file *opened = io ? noh__io_alloc(sizeof *opened) : NULL;
  if (opened) {
    atomic_init(&opened->count, 1);
    opened->io = noh__io_retain(io);
    opened->path = noh__io_copy_text(path ? path : "");
    list_init(&opened->lane.waiting);
    opened->error = ECANCELED; /* if the job never runs */
  }
  NOH_ADOPT(*file, opened);
  return opened ? submit(job, file) : noh__job_refuse(&job->job, ECANCELED);
}

static int read_part(struct file_job *job, uv_file handle) {
  return noh__fs_read(handle, (int64_t)job->offset, job->size, job->job.value);
}

noh_future(noh_bytes) noh_file_read(noh_file *file, uint64_t offset, size_t size) {
  struct file_job *job = job_new("read", HAS_BYTES, read_part);
  job->offset = offset;
  job->size = size;
  return size > NOH_MAX_FILE_READ ? noh__job_refuse(&job->job, EFBIG) : submit(job, file);
}

static int write_all(struct file_job *job, uv_file handle) {
  char *data = (char *)(uintptr_t)noh_bytes_data(*(noh_bytes *)job->job.value);
  for (size_t done = 0; done < job->size;) {
    size_t left = job->size - done;
    uv_buf_t part =
        uv_buf_init(data + done, (unsigned)(left < NOH_MAX_FILE_READ ? left : NOH_MAX_FILE_READ));
    uv_fs_t request;
    int wrote = uv_fs_write(NULL, &request, handle, &part, 1, (int64_t)(job->offset + done), NULL);
    int error = fs_end(&request, wrote);
    if (wrote <= 0)
      return error ? error : EIO;
    done += (size_t)wrote;
  }
  return 0;
}

noh_future(void) noh_file_write(noh_file *file, uint64_t offset, noh_bytes bytes) {
  struct file_job *job = job_new("write", CHANGES | HAS_BYTES, write_all);
  noh_retain(NOH_KIND_BYTES, NULL, &bytes);
  ((noh_bytes *)job->job.value)->noh_ref_ = bytes.noh_ref_;
  job->offset = offset;
  job->size = noh_bytes_size(bytes);
  return submit(job, file);
}

static int resize(struct file_job *job, uv_file handle) {
  uv_fs_t request;
  return fs_end(&request, uv_fs_ftruncate(NULL, &request, handle, (int64_t)job->offset, NULL));
}

noh_future(void) noh_file_resize(noh_file *file, uint64_t size) {
  struct file_job *job = job_new("resize", CHANGES, resize);
  job->offset = size;
  return submit(job, file);
}

static int synchronize(struct file_job *job, uv_file handle) {
  (void)job;
  uv_fs_t request;
  return fs_end(&request, uv_fs_fsync(NULL, &request, handle, NULL));
}

noh_future(void) noh_file_sync(noh_file *file) {
  return submit(job_new("sync", CHANGES, synchronize), file);
}

static int describe(struct file_job *job, uv_file handle) {
  uv_fs_t request;
  return noh__fs_end_stat(&request, uv_fs_fstat(NULL, &request, handle, NULL), job->job.value);
}

noh_future(noh_file_facts) noh_file_stat(noh_file *file) {
  return submit(job_new("stat", 0, describe), file);
}
