#include "hooks.h"

#include "os/compiler.h"

#include <stdio.h>
#include <string.h>

const char *const model_operation_names[MODEL_OPERATIONS] = {
    "load", "store", "exchange", "compare", "add", "sub", "and", "or", "xor"};

unsigned model_cpus = 4;
const char *model_fault;
bool model_fault_was_reached;
bool model_lists_faults;

bool model_is_cut(const char *name) {
  bool cut = model_fault && strcmp(model_fault, name) == 0;
  model_fault_was_reached |= cut;
  return cut;
}

/* What follows `word` and a dot at the start of `text`, or NULL. */
static const char *after(const char *text, const char *word) {
  while (*word && *text == *word)
    text++, word++;
  return !*word && *text == '.' ? text + 1 : NULL;
}

static bool is_planted(const struct model_access *access, const char *change) {
  const char *rest = model_fault ? after(model_fault, access->function) : NULL;
  rest = rest ? after(rest, model_operation_names[access->operation]) : NULL;
  bool planted = rest && strcmp(rest, change) == 0;
  model_fault_was_reached |= planted;
  return planted;
}

static void list_once(const struct model_access *access, const char *change) {
  static char listed[1 << 14] = "\n";
  char line[128];
  snprintf(line, sizeof line, "\n%s.%s.%s\n", access->function,
           model_operation_names[access->operation], change);
  size_t length = strlen(listed);
  if (strstr(listed, line))
    return;
  snprintf(listed + length, sizeof listed - length, "%s", line + 1);
  fputs(line + 1, stdout);
}

static void weaken(struct model_access *access, unsigned part, const char *change) {
  if (!(access->order & part))
    return;
  if (model_lists_faults)
    list_once(access, change);
  if (is_planted(access, change)) {
    access->order &= ~(part | MODEL_SEQ_CST);
    access->failure_order &= ~(part | MODEL_SEQ_CST);
  }
}

static uint64_t perform(struct model_access access, bool *wrote) {
  if (!model_fault && !model_lists_faults)
    return model_perform(&access, wrote);
  weaken(&access, MODEL_ACQUIRE, "no-acquire");
  weaken(&access, MODEL_RELEASE, "no-release");
  weaken(&access, MODEL_SEQ_CST, "no-seq-cst");
  bool dropped = is_planted(&access, "dropped");
  if (!dropped && !is_planted(&access, "split"))
    return model_perform(&access, wrote);
  struct model_access half = access;
  half.operation = MODEL_LOAD;
  uint64_t old = model_perform(&half, wrote);
  *wrote = access.operation != MODEL_COMPARE || old == access.expected;
  half.operation = MODEL_STORE;
  half.operand = model_result(&access, old);
  if (*wrote && !dropped)
    model_perform(&half, wrote);
  return old;
}

static unsigned parts_of(memory_order order, enum model_operation operation) {
  unsigned both = MODEL_ACQUIRE | MODEL_RELEASE;
  unsigned parts = order == memory_order_relaxed   ? 0
                   : order == memory_order_release ? MODEL_RELEASE
                   : order == memory_order_acq_rel ? both
                   : order == memory_order_seq_cst ? both | MODEL_SEQ_CST
                                                   : MODEL_ACQUIRE;
  unsigned void_part = operation == MODEL_LOAD    ? MODEL_RELEASE
                       : operation == MODEL_STORE ? MODEL_ACQUIRE
                                                  : 0;
  return parts & ~void_part;
}

void model_init(void *object, size_t size, uint64_t value) {
  model_touch(object, size, true, RETURN_ADDRESS());
  memcpy(object, &value, size);
}

uint64_t model_apply(const void *object, size_t size, enum model_operation operation,
                     uint64_t operand, memory_order order, const char *function, int line) {
  bool wrote;
  return perform((struct model_access){.object = (void *)object,
                                       .size = size,
                                       .operation = operation,
                                       .operand = operand,
                                       .order = parts_of(order, operation),
                                       .function = function,
                                       .line = line},
                 &wrote);
}

bool model_compare(void *object, size_t size, void *expected, uint64_t desired, bool may_fail,
                   memory_order order, memory_order failure_order, const char *function, int line) {
  struct model_access access = {.object = object,
                                .size = size,
                                .operation = MODEL_COMPARE,
                                .operand = desired,
                                .order = parts_of(order, MODEL_COMPARE),
                                .function = function,
                                .line = line,
                                .failure_order = parts_of(failure_order, MODEL_LOAD),
                                .may_fail = may_fail};
  memcpy(&access.expected, expected, size);
  bool wrote;
  uint64_t found = perform(access, &wrote);
  if (!wrote)
    model_init(expected, size, found);
  return wrote;
}

void *model_calloc(size_t count, size_t size) {
  return memset(model_allocate(16, count * size), 0, count * size);
}

void *model_realloc(void *block, size_t size) {
  void *moved = model_allocate(16, size);
  if (block)
    model_memmove(moved, block, size < model_size_of(block) ? size : model_size_of(block));
  model_free(block);
  return moved;
}

void *model_memset(void *to, int byte, size_t size) {
  model_touch(to, size, true, RETURN_ADDRESS());
  return memset(to, byte, size);
}

void *model_memmove(void *to, const void *from, size_t size) {
  model_touch(from, size, false, RETURN_ADDRESS());
  model_touch(to, size, true, RETURN_ADDRESS());
  return memmove(to, from, size);
}

void model_sleep(uint64_t nanoseconds) {
  static uint32_t never_woken;
  model_wait(&never_woken, 0, model_now() + nanoseconds);
}

/* What -fsanitize=thread calls. */

#define DEFINE(result, name, parameters, ...) \
  result __tsan_##name parameters;            \
  result __tsan_##name parameters { __VA_ARGS__; }
#define DEFINE_ACCESS(name, size, writes) \
  DEFINE(void, name, (void *address), model_touch(address, size, writes, RETURN_ADDRESS()))
#define DEFINE_SIZE(size)                          \
  DEFINE_ACCESS(read##size, size, false)           \
  DEFINE_ACCESS(write##size, size, true)           \
  DEFINE_ACCESS(unaligned_read##size, size, false) \
  DEFINE_ACCESS(unaligned_write##size, size, true)

DEFINE_SIZE(1)
DEFINE_SIZE(2)
DEFINE_SIZE(4)
DEFINE_SIZE(8)
DEFINE_SIZE(16)
DEFINE(void, read_range, (void *from, size_t size),
       model_touch(from, size, false, RETURN_ADDRESS()))
DEFINE(void, write_range, (void *to, size_t size), model_touch(to, size, true, RETURN_ADDRESS()))
DEFINE(void, init, (void), return )

/* For an atomic that is read as a plain variable is. */
DEFINE(uint32_t, atomic32_load, (void *object, memory_order order),
       return (uint32_t)model_apply(object, 4, MODEL_LOAD, 0, order, "unnamed", 0))
