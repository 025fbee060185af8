/* Comes before each file that runs under Relacy, and turns its atomics, its allocations and its
 * calls on the system into calls of the engine. Plain accesses get there through the hooks that
 * -fsanitize=thread inserts, which hooks.c defines in place of the sanitizer's library. */
#ifndef NOH_MODELS_SEAM_H
#define NOH_MODELS_SEAM_H

#include "hooks.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#undef atomic_init
#undef atomic_load
#undef atomic_load_explicit
#undef atomic_store
#undef atomic_store_explicit
#undef atomic_exchange_explicit
#undef atomic_fetch_add_explicit
#undef atomic_fetch_sub_explicit
#undef atomic_fetch_and_explicit
#undef atomic_fetch_or_explicit
#undef atomic_fetch_xor_explicit
#undef atomic_compare_exchange_strong
#undef atomic_compare_exchange_strong_explicit
#undef atomic_compare_exchange_weak
#undef atomic_compare_exchange_weak_explicit

#define SEAM_APPLY(operation, object, operand, order)                               \
  ((__typeof__((void)0, *(object)))model_apply(object, sizeof *(object), operation, \
                                               (uint64_t)(operand), order, __func__, __LINE__))
#define SEAM_COMPARE(may_fail, object, expected, desired, order, failure_order)           \
  model_compare(object, sizeof *(object), expected, (uint64_t)(desired), may_fail, order, \
                failure_order, __func__, __LINE__)

#define atomic_init(object, value) model_init(object, sizeof *(object), (uint64_t)(value))
#define atomic_load_explicit(object, order) SEAM_APPLY(MODEL_LOAD, object, 0, order)
#define atomic_store_explicit(...) (void)SEAM_APPLY(MODEL_STORE, __VA_ARGS__)
#define atomic_exchange_explicit(...) SEAM_APPLY(MODEL_EXCHANGE, __VA_ARGS__)
#define atomic_fetch_add_explicit(...) SEAM_APPLY(MODEL_ADD, __VA_ARGS__)
#define atomic_fetch_sub_explicit(...) SEAM_APPLY(MODEL_SUB, __VA_ARGS__)
#define atomic_fetch_and_explicit(...) SEAM_APPLY(MODEL_AND, __VA_ARGS__)
#define atomic_fetch_or_explicit(...) SEAM_APPLY(MODEL_OR, __VA_ARGS__)
#define atomic_fetch_xor_explicit(...) SEAM_APPLY(MODEL_XOR, __VA_ARGS__)
#define atomic_compare_exchange_strong_explicit(...) SEAM_COMPARE(false, __VA_ARGS__)
#define atomic_compare_exchange_weak_explicit(...) SEAM_COMPARE(true, __VA_ARGS__)

/* Any form that is missing here calls a hook that hooks.c lacks, and so fails to link. */
#define atomic_load(object) atomic_load_explicit(object, memory_order_seq_cst)
#define atomic_store(...) atomic_store_explicit(__VA_ARGS__, memory_order_seq_cst)
#define atomic_compare_exchange_strong(...) \
  SEAM_COMPARE(false, __VA_ARGS__, memory_order_seq_cst, memory_order_seq_cst)
#define atomic_compare_exchange_weak(...) \
  SEAM_COMPARE(true, __VA_ARGS__, memory_order_seq_cst, memory_order_seq_cst)

#define malloc(size) model_allocate(16, size)
#define aligned_alloc model_allocate
#define calloc model_calloc
#define realloc model_realloc
#define free(block) model_free(block)
#define memset model_memset
#define memcpy model_memmove
#define memmove model_memmove
#define abort() model_fail("a panic", NULL, 0)

/* Their inline functions get the macros above, and keep their names from those below. */
#include "os/compiler.h"
#include "os/os.h"

/* As under AddressSanitizer, each block of the pools is then an allocation of its own. */
#undef ADDRESS_SANITIZER
#define ADDRESS_SANITIZER 1

#define cpu_relax model_yield
#define noh__os_yield model_yield
#define noh__os_sleep model_sleep
#define noh__os_now model_now
#define noh__os_wait model_wait
#define noh__os_wake model_wake
#define noh__os_thread_start(thread, main, argument, stack_size, name) \
  (*(thread) = model_start(main, argument), 0)
#define noh__os_thread_join model_join
#define noh__os_at_thread_exit model_at_thread_exit
#define noh__os_at_unload(hook) (void)(hook)
#define noh__os_at_fork_child(hook) (void)(hook)
#define noh__os_cpu_count() model_cpus
#define noh__os_stack_bounds(low, size) (*(low) = 0, *(size) = 0)
#define noh__os_thread_count() 0U
#define noh__os_setting(name) ((const char *)NULL)

#endif
