/* What operations on open files and on paths share. All of it blocks, in libuv's own calls. */
#ifndef NOH_IO_PRIVATE_FILE_H
#define NOH_IO_PRIVATE_FILE_H

#include "io/service.h"

/* Cleans up after a call of libuv's, and gives 0 or an errno value. */
static inline int fs_end(uv_fs_t *request, int result) {
  uv_fs_req_cleanup(request);
  return noh__errno_of(result);
}

int noh__fs_open(const char *path, unsigned flags, uv_file *handle);
void noh__fs_close(uv_file handle);

/* The same as fs_end, for a call that tells of a file. */
int noh__fs_end_stat(uv_fs_t *request, int result, noh_file_facts *facts);

/* Reads until the end of the file, but at most `most` bytes, into an empty slot. An `offset` of -1
 * is the file's own position. */
int noh__fs_read(uv_file handle, int64_t offset, size_t most, noh_bytes *bytes);

/* A `destroy` for a job whose value is bytes. */
void noh__job_release_bytes(struct job *job);

#endif
