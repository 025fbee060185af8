/* Files, lists of them, and reading them. There is no actor here. */
#ifndef DUPES_FILES_H
#define DUPES_FILES_H

/* Include this header first, so that every file has the same off_t. */
#define _XOPEN_SOURCE 700
#define _FILE_OFFSET_BITS 64
#include <noh/io.h>
#include <sys/stat.h>

/* Troubles that errno has no number for. */
enum { CHANGED = -1, WRONG_KIND = -2 };

/* A file first differs from its last pivot at `offset`, where it has the bytes `sample`. */
NOH_STRUCT(File, (noh_str, path), (dev_t, device), (ino_t, inode), (int64_t, changed),
           (off_t, size), (off_t, offset), (uint64_t, sample), (int, error), (noh_str, leader));

File file_new(noh_str path, const struct stat *status);
bool same_inode(const File *a, const File *b);
bool look_alike(const File *a, const File *b); /* in size, offset and sample */

NOH_VECTOR(Files, File);

/* Compares the others with the first, the pivot, from their common offset on. Gives them back with
 * a new offset, sample and error. If the pivot has an error, the others stay at their offset. */
noh_future(Files) compare_files(Files files);

NOH_STRUCT(List, (File *, at), (size_t, count), (size_t, room));

void list_add(List *list, File file);
void list_clear(List *list);
void list_sort_by_looks(List *list);  /* then by inode, then by path */
void list_sort_by_leader(List *list); /* then by path */

#endif
