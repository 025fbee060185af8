/* Files and directories. Their operations run on a pool of threads.
 *
 * One that is cancelled or times out is dropped if it has not begun, and else runs to its end
 * unseen. One that opens or changes something goes on if its future is let go.
 *
 * Order: those on one noh_file run one at a time, in the order in which they were made. */
#ifndef NOH_IO_FILE_H
#define NOH_IO_FILE_H

#include "common.h"

NOH_EXTERN_C_BEGIN_

NOH_API void noh_file_destroy_(void *file);

/* An open file, from noh_file_open. */
NOH_RESOURCE_TYPE_(noh_file, noh_file_destroy_);

/* The most bytes that one read of a file gives. */
#define NOH_MAX_FILE_READ ((size_t)1 << 30)

/* The flags of noh_file_open. Combine them with |. */
enum {
  NOH_FILE_READ = 1,
  NOH_FILE_WRITE = 2,
  NOH_FILE_APPEND = 4,     /* writes go to the end, whatever their offset */
  NOH_FILE_CREATE = 8,     /* if it does not exist */
  NOH_FILE_EXCLUSIVE = 16, /* creates it, and gives EEXIST if it exists */
  NOH_FILE_TRUNCATE = 32,
  NOH_FILE_PRIVATE = 64,   /* a new file is for its user alone */
  NOH_FILE_NO_FOLLOW = 128 /* a symbolic link is not followed */
};

/* The `kind` in noh_file_facts. */
enum { NOH_FILE_IS_OTHER, NOH_FILE_IS_REGULAR, NOH_FILE_IS_DIRECTORY, NOH_FILE_IS_LINK };

/* What a stat gives. The times, of the last change to the contents and to anything about the file,
 * are in nanoseconds since 1970. */
#ifdef NOH_MACRO_LAYER_
NOH_STRUCT(noh_file_facts, (uint32_t, kind), (uint32_t, permissions), (uint64_t, size),
           (uint64_t, device), (uint64_t, inode), (int64_t, modified), (int64_t, changed),
           (uint64_t, reserved, 4));
#else
typedef struct noh_file_facts {
  uint32_t kind;
  uint32_t permissions;
  uint64_t size;
  uint64_t device;
  uint64_t inode;
  int64_t modified;
  int64_t changed;
  uint64_t reserved[4];
} noh_file_facts;
#endif

/* Opens a file. It never waits for the other end of a named pipe. Panics unless `flags` has
 * NOH_FILE_READ, NOH_FILE_WRITE or NOH_FILE_APPEND. */
NOH_API NOH_FUTURE_OF_(void) noh_file_open(noh_file *file, const char *path, unsigned flags);

/* `size` bytes from `offset` on; fewer only at the end of the file.
 *
 * Errors: EFBIG if `size` is past NOH_MAX_FILE_READ. */
NOH_API NOH_FUTURE_OF_(noh_bytes) noh_file_read(noh_file *file, uint64_t offset, size_t size);

/* Write all the bytes, or set the file's size. Either is on the disk only after noh_file_sync. */
NOH_API NOH_FUTURE_OF_(void) noh_file_write(noh_file *file, uint64_t offset, noh_bytes bytes);
NOH_API NOH_FUTURE_OF_(void) noh_file_resize(noh_file *file, uint64_t size);
NOH_API NOH_FUTURE_OF_(void) noh_file_sync(noh_file *file);

/* The facts of an open file. */
NOH_API NOH_FUTURE_OF_(noh_file_facts) noh_file_stat(noh_file *file);

/* Closes it after the operations already made, which are not cancelled. */
NOH_API void noh_file_close(noh_file *file);

/* The whole of a file.
 *
 * Errors: EFBIG if it has more than `most` bytes, or than NOH_MAX_FILE_READ. ESPIPE for a
 *         pipe: read that through noh_socket_open. */
NOH_API NOH_FUTURE_OF_(noh_bytes) noh_path_read(const char *path, size_t most);

/* The facts of a path. `flags` is 0 or NOH_FILE_NO_FOLLOW. */
NOH_API NOH_FUTURE_OF_(noh_file_facts) noh_path_stat(const char *path, unsigned flags);

/* Puts `from` in the place of `to`, atomically. */
NOH_API NOH_FUTURE_OF_(void) noh_path_rename(const char *from, const char *to);

/* Removes a file, a link or an empty directory. */
NOH_API NOH_FUTURE_OF_(void) noh_path_remove(const char *path);

/* Makes one directory, whose parent must exist. */
NOH_API NOH_FUTURE_OF_(void) noh_directory_make(const char *path);

/* The names in a directory but for "." and "..", sorted by bytes, each ended by a zero byte. */
NOH_API NOH_FUTURE_OF_(noh_bytes) noh_directory_list(const char *path);

NOH_EXTERN_C_END_

#endif
