/* An actor's garbage-collected region: for graphs, cycles included, that you never free.
 *
 * A collected reference is a plain pointer, stored with `=` or NOH_SET. It is Local: a message or
 * an answer that holds one does not compile. Objects move between steps. A reference is rewritten
 * where a field list shows it: in state, frames, helpers' parameters and answers, objects and
 * containers. Anywhere else, such as in a global, it lasts only until the step ends.
 *
 * A reference is NULL, or exactly what NOH_NEW or an array's _new returned in this actor. It must
 * not point to a part of an object, or to a T that lies anywhere else.
 *
 * collector.h has the threads' rules, the heap limit, the settings and the statistics. */
#ifndef NOH_GC_H
#define NOH_GC_H

#include "detail/gc_type.h"

/* NOH_GC(T);
 * NOH_GC(T, finalize);
 *
 * Declares T, still incomplete, and two references to a T in a region: T_gc, a pointer to T, and
 * T_ro, a pointer to const T, whose own references stay writable. A field written `T *` is a raw
 * pointer instead, and is not traced. It stands at file scope, also in a header. Define T with
 * NOH_STRUCT, before or after.
 *
 * The second form also declares `void finalize(T *)`, for you to define. It runs once for each
 * object made by NOH_NEW, when a collection finds the object unreached or its actor ends. What the
 * object reaches is still whole. It runs as the actor, and may send, spawn and allocate, but not
 * await or call an async helper. noh_gc_state gives it `self`, or NULL at the actor's end. An
 * object that it makes reachable again stays, with its counted fields null. */
#define NOH_GC(...) \
  NOH_PICK_(NOH_IS_SINGLE_(__VA_ARGS__), NOH_DEFINE_GC_, NOH_DEFINE_FINALIZED_GC_)(__VA_ARGS__)

/* T_gc NOH_NEW(self, T, initializers...)
 *
 * Makes an object in the region of `self`, the running actor's state. The initializers are those of
 * a struct, and must be none if T is over 64 KiB. What they leave out is zero.
 *
 * Ownership: the object keeps its counted fields. Change one with NOH_SET.
 * Errors:    past the heap limit, the actor fails. Panics if `self` is another actor's, inside a
 *            loop's pass, or if a limited field has an initializer. */
#define NOH_NEW(self, ...) NOH_NEW_NAMED_(self, NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)
#define NOH_NEW_NAMED_(...) NOH_MAKE_OBJECT_(__VA_ARGS__)

/* NOH_GC_ARRAY(Name, T);
 *
 * Declares Name_gc and Name_ro, references to a collected array whose length is fixed when it is
 * made. Its members are `const size_t count` and `T items[]`. It also defines
 * `Name_gc Name_new(self, size_t count)`, which zeroes the items and is otherwise as NOH_NEW. */
#define NOH_GC_ARRAY(Name, T) NOH_DEFINE_GC_ARRAY_(Name, item_##Name, T)

/* NOH_TRACED_STRUCT(Name, trace, fields...);
 *
 * As NOH_STRUCT, for a struct with collected references that its field list cannot show, such as
 * those in a tagged union. It declares `void trace(Name *, noh_tracer *)`, for you to define.
 *
 * That function calls NOH_TRACE on each such reference that is in use, and nothing else of noh's.
 * It must not follow them, and must accept a Name that is all zeros. The listed fields are traced
 * and kept as usual. A counted value must be one of those: it cannot stand in the union. */
#define NOH_TRACED_STRUCT(Name, ...) \
  NOH_DEFINE_TRACED_STRUCT_(Name, __COUNTER__, NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)

/* Keeps the object that the lvalue `reference` points to, and rewrites the lvalue. */
#define NOH_TRACE(tracer, reference)                                                   \
  __extension__({                                                                      \
    NOH_REQUIRE_(NOH_IS_GC_(__typeof__(reference)),                                    \
                 "NOH_TRACE needs a collected reference, declared as a T_gc or T_ro"); \
    noh_gc_trace(tracer, noh_untyped_(&(reference)));                                  \
  })

#endif
