/* Plain layer: type descriptors. Keeping, letting go of and tracing a value derive from them.
 *
 * A descriptor must outlive everything it describes. Fill one in by field name and leave the
 * rest zero: later versions give the reserved fields a meaning. */
#ifndef NOH_TYPE_H
#define NOH_TYPE_H

#include "base.h"

NOH_EXTERN_C_BEGIN_

/* No state, message, answer or frame may need more alignment than this. */
#define NOH_MAX_ALIGN 16

/* What a field or a value is, and so how noh keeps it. */
typedef enum noh_kind {
  NOH_KIND_VOID = 0,
  NOH_KIND_BOOL = 1,
  NOH_KIND_CHAR = 2,
  NOH_KIND_INT = 3,
  NOH_KIND_UINT = 4,
  NOH_KIND_FLOAT = 5,
  NOH_KIND_RAW = 6,    /* bytes that noh copies and never looks into, such as a raw pointer */
  NOH_KIND_STRUCT = 7, /* described by a noh_type */
  NOH_KIND_GC = 8,     /* NULL, or the start of an object in this actor's region; Local */

  /* The counted kinds. All-zero bytes are a valid null value of each. */
  NOH_KIND_STR = 16,     /* noh_str */
  NOH_KIND_BYTES = 17,   /* noh_bytes */
  NOH_KIND_ACTOR = 18,   /* noh_actor *, a handle */
  NOH_KIND_WEAK = 19,    /* noh_weak *, a weak handle */
  NOH_KIND_ADDRESS = 20, /* noh_address */
  NOH_KIND_REPLY = 21,   /* noh_reply * */
  NOH_KIND_FUTURE = 22,  /* noh_future *; Local */
  NOH_KIND_GROUP = 23,   /* noh_group *; Local */
  NOH_KIND_LIST = 24,    /* noh_list *; Local */
  NOH_KIND_DICT = 25,    /* noh_dict *; Local */
  NOH_KIND_RC = 26,      /* what noh_rc_new returns; Local */
  NOH_KIND_VECTOR = 27,  /* noh_vector * */
  NOH_KIND_MAP = 28,     /* noh_map * */
  NOH_KIND_RECORD = 29,  /* what noh_record_new returns */
  NOH_KIND_BOX = 30,     /* noh_box * */

  NOH_KIND_PORT = 40,     /* noh_port *, a dynamic port */
  NOH_KIND_PORT_SET = 41, /* noh_port_set *; Local */
  NOH_KIND_STREAM = 42,   /* noh_stream_end * */
  NOH_KIND_CHILD = 43,    /* noh_actor *, the ownership of a child; limited */
  NOH_KIND_NODE = 44      /* noh_node; see remote.h */
} noh_kind;

/* A type's traits are those of all its fields, or-ed together. Whoever fills in a descriptor
 * must set them: noh looks no further into a type that lacks one. */
enum {
  NOH_TRAIT_COUNTED = 1,      /* holds a counted kind, or has a `destroy` hook */
  NOH_TRAIT_LOCAL = 2,        /* cannot be sent; raw, traced, limited and bound types are Local */
  NOH_TRAIT_RAW = 4,          /* holds a raw pointer or an undescribed struct */
  NOH_TRAIT_TRACED = 8,       /* holds a collected reference, list, dict or Rc, or has `trace` */
  NOH_TRAIT_UNSHAREABLE = 16, /* holds what two threads may not use at once, such as a future */
  NOH_TRAIT_LIMITED = 32,     /* holds a child or has a `destroy` hook: is moved, never copied */
  NOH_TRAIT_PINNED = 64,      /* is limited, and cannot even move */
  NOH_TRAIT_BOUND = 128,      /* holds a future, a group or a port set */
  NOH_TRAIT_BOXED = 256,      /* holds a box */
  NOH_TRAIT_NESTED = 512      /* holds a vector, a map or a shared record */
};

/* Describes a struct: the state of an actor, the arguments of a message, a frame or a value. */
typedef struct noh_type noh_type;

/* What a `trace` hook is given, to pass on to noh_gc_trace. */
typedef struct noh_tracer noh_tracer;

/* What a list of fields cannot say. Either may be NULL. */
typedef struct noh_type_hooks {
  /* Ends a foreign value, in place of letting its fields go. It is not called on all-zero bytes.
   * It may send, reply and let values go. It must not fail, wait, spawn or use a region. */
  void (*destroy)(void *value);
  /* Calls noh_gc_trace on each collected reference that the fields do not show. */
  void (*trace)(void *value, noh_tracer *tracer);
  const void *reserved[6];
} noh_type_hooks;

/* Describes one field of a struct, or an answer, or the items of a container. */
typedef struct noh_field {
  const char *name;
  const noh_type *type; /* of a struct, or of what a vector, map, record or box holds */
  uint32_t kind;        /* a noh_kind */
  uint32_t offset;
  uint32_t size;  /* of one item */
  uint32_t count; /* items of an array; 0 for a field that is no array */
} noh_field;

/* The members of a noh_type. `traits` holds NOH_TRAIT_COUNTED and the like. */
struct noh_type {
  const char *name;
  const noh_field *fields;
  uint32_t size;
  uint16_t field_count;
  uint16_t traits;
  const noh_type_hooks *hooks; /* may be NULL */
};

/* In the next four, `value` and `slot` point to a value of a counted `kind`, or to a struct that
 * `type` describes and that is not limited. `type` is read for NOH_KIND_STRUCT alone. Keeping a box
 * moves it; see box.h. */

/* Keeps *value in *slot, which must hold a kept value or zeros. What it overwrites stays valid
 * until the step ends. Panics if `slot` is a local variable. */
NOH_API void noh_set(noh_kind kind, const noh_type *type, void *slot, const void *value);

/* Copies *value to the variable *slot, whose old bytes are not read, and keeps it valid until the
 * step ends, past any inner scope. `slot` must not be one that owns its value. This panics for the
 * running actor's state or frame, an open box's content and the thread's 64 newest slots from
 * noh_slot_new, and for all else that is not a local variable if that actor has a region. */
NOH_API void noh_let(noh_kind kind, const noh_type *type, void *slot, const void *value);

/* For values kept in memory that noh does not know. Each retain needs one release, which takes
 * effect at once. Any thread may call them, unless the value is Local. noh_release also takes a
 * limited value, and destroys it. */
NOH_API void noh_retain(noh_kind kind, const noh_type *type, const void *value);
NOH_API void noh_release(noh_kind kind, const noh_type *type, const void *value);

/* These three take a limited value that is not pinned: a NOH_KIND_CHILD, or a struct. *slot must
 * hold a value or zeros, and what it held is destroyed when the step ends. noh_adopt takes over
 * *value, which has had no owner. noh_move takes over *source, and zeroes it. noh_drop leaves
 * zeros, and takes any counted value too. They panic if `slot` or `source` is a local variable. */
NOH_API void noh_adopt(noh_kind kind, const noh_type *type, void *slot, const void *value);
NOH_API void noh_move(noh_kind kind, const noh_type *type, void *slot, void *source);
NOH_API void noh_drop(noh_kind kind, const noh_type *type, void *slot);

/* A zeroed slot for a counted or limited value. It is borrowed: when the scope or step ends, so
 * does the slot, and what it then holds is let go. */
NOH_API void *noh_slot_new(noh_kind kind, const noh_type *type);

NOH_EXTERN_C_END_

#endif
