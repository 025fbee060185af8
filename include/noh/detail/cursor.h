/* noh_gc_new's common case, for NOH_NEW to inline. All of this is part of the library's ABI. */
#ifndef NOH_DETAIL_CURSOR_H
#define NOH_DETAIL_CURSOR_H

#include "../collector.h"

/* An object's header is the word before it: the address of its descriptor. */
#define NOH_GC_HEADER_ 8
#define NOH_GC_LARGE_ 4096
#define NOH_GC_SPAN_(size) (((size) + NOH_GC_HEADER_ + 15) & ~(size_t)15)

/* Unused room in a region. `next` is where a header goes. */
typedef struct noh_gc_room_ {
  uintptr_t next;
  uintptr_t end;
} noh_gc_room_;

/* The library opens the cursor on a step's first allocation, and closes it when the step ends or
 * other code gets the thread. So a matching `state` proves that its actor is running here. */
typedef struct noh_gc_thread_ {
  const void *state;
  noh_gc_room_ *room;
} noh_gc_thread_;

#ifdef _WIN32

/* A DLL cannot export a thread's variable, so only the library uses it. */
extern _Thread_local noh_gc_thread_ noh_gc_cursor_;

static inline void *noh_gc_bump_(const void *state, const noh_type *type, size_t size) {
  (void)size;
  return noh_gc_new(state, type, NULL, NULL);
}

#else

NOH_API extern _Thread_local noh_gc_thread_ noh_gc_cursor_
    __attribute__((__tls_model__("initial-exec")));

/* For a small object that needs no finalizing. Its bytes are not set. */
__attribute__((__always_inline__)) static inline void *
noh_gc_bump_(const void *state, const noh_type *type, size_t size) {
  if (__builtin_expect(noh_gc_cursor_.state == state, 1)) {
    noh_gc_room_ *room = noh_gc_cursor_.room;
    uintptr_t header = room->next;
    if (__builtin_expect(header + NOH_GC_SPAN_(size) <= room->end, 1)) {
      room->next = header + NOH_GC_SPAN_(size);
      __builtin_prefetch((void *)(header + 1024), 1); /* fresh room is seldom in the cache */
      *(uintptr_t *)header = (uintptr_t)type;
      return (void *)(header + NOH_GC_HEADER_);
    }
  }
  return noh_gc_new(state, type, NULL, NULL);
}

#endif

#endif
