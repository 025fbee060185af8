/* A region's accounts: what it holds, when it is due, and when it is past its limit. */
#include "gc/region.h"

#include "mem/pool.h"
#include "os/os.h"
#include "value/node.h"
#include "value/value.h"

#include <noh/actor.h>
#include <stdlib.h>

/* Descriptors run out long before memory does, so resources have a trigger of their own. Each one
 * past the first few pays for tracing about as much as opening and closing a file costs. */
enum { DEFAULT_FLOOR = 64 * 1024, FEW_RESOURCES = 64, BYTES_PER_RESOURCE = 64 * 1024 };

const char noh__no_state;
THREAD_LOCAL noh_gc_thread_ noh_gc_cursor_ = {.state = &noh__no_state};

/* Relaxed, both: whoever sets one before an actor allocates is ordered by the spawn or a send. */
static _Atomic size_t floor_setting = DEFAULT_FLOOR;
static _Atomic bool stress_setting;

void noh_gc_set_floor(size_t bytes) {
  atomic_store_explicit(&floor_setting, bytes, memory_order_relaxed);
}

void noh_gc_set_stress(bool on) {
  atomic_store_explicit(&stress_setting, on, memory_order_relaxed);
}

static bool stress_from_environment(void) {
  const char *text = noh__os_setting("NOH_GC_STRESS");
  if (!text || strcmp(text, "0") == 0)
    return false;
  if (strcmp(text, "1") != 0)
    noh_panic("NOH_GC_STRESS is \"%.64s\", but must be 0 or 1", text);
  return true;
}

void noh__region_init(struct region *region, const void *state, size_t state_size, uint64_t payer,
                      size_t limit) {
  bool stress =
      stress_from_environment() || atomic_load_explicit(&stress_setting, memory_order_relaxed);
  *region = (struct region){
      .space.guard = stress ? noh__space_claim_guard() : GUARD_NONE,
      .mark = MARK_EVEN,
      .state = state,
      .state_size = state_size,
      .payer = payer,
      .limit = limit ? limit : SIZE_MAX,
      .floor = atomic_load_explicit(&floor_setting, memory_order_relaxed),
      .stress = stress,
  };
  list_init(&region->blocks);
  list_init(&region->answers);
  noh__region_reset_trigger(region, 0);
}

void noh__region_open_cursor(struct region *region) {
  noh_gc_cursor_ = (noh_gc_thread_){region->state, &region->space.room};
}

static size_t add_or_saturate(size_t a, size_t b) { return a + b < a ? SIZE_MAX : a + b; }

static size_t bumped(const struct region *region) {
  return space_used(&region->space) - region->copied;
}

bool noh__region_is_due(const struct region *region) {
  size_t allocated = add_or_saturate(bumped(region), region->pressure);
  size_t resources =
      FEW_RESOURCES + region->old_resources + region->stats.survived / BYTES_PER_RESOURCE;
  return (allocated > region->stats.survived && allocated >= region->floor) ||
         region->new_resources >= resources || region_held(region) > region->crowded ||
         region->requested || region->stress;
}

/* Under a limit a collection comes early, so that a step finds half of the room that was left. */
void noh__region_reset_trigger(struct region *region, size_t survived) {
  size_t held = region_held(region);
  region->stats.survived = survived;
  region->crowded = held < region->limit ? held + (region->limit - held) / 2 : held;
}

void noh__region_check_limit(const struct region *region, size_t size) {
  if (LIKELY(add_or_saturate(region_held(region), size) <= region->limit))
    return;
  noh_fail("its heap limit of %zu bytes was reached: it holds %zu and needs %zu more",
           region->limit, region_held(region), size);
}

void *noh__region_take(struct region *region, size_t size) {
  noh__region_check_limit(region, size);
  if (size > PTRDIFF_MAX)
    noh__out_of_memory(size);
  region->apart += size;
  region->pressure = add_or_saturate(region->pressure, size);
  region->stats.allocated += size;
  return pool_alloc(size);
}

void noh__region_give(struct region *region, void *memory, size_t size) {
  if (size == 0)
    return;
  region->apart -= size;
  pool_free(memory, size);
}

static void charge(struct region *region, size_t bytes) {
  region->pressure = add_or_saturate(region->pressure, bytes);
  region->stats.charged += bytes;
}

static void charge_held(noh_kind kind, const noh_type *type, void *held, void *context) {
  (void)type;
  struct region *region = context;
  size_t enough = add_or_saturate(region->stats.survived, region->floor); /* for a collection */
  if (kind == NOH_KIND_STRUCT || kind == NOH_KIND_CHILD)
    region->new_resources++;
  else if (kind_is_buffer(kind))
    charge(region, noh__buffer_charge(value_ref(held), region->payer));
  else if (kind_is_nested(kind) || kind == NOH_KIND_BOX)
    charge(region, noh__shared_charge(kind, value_ref(held), region->payer, enough));
}

void noh__region_charge(struct region *region, uint32_t kind, const noh_type *type,
                        const void *value) {
  noh__each_held(kind, type, value, charge_held, region);
}

static void keep_held(noh_kind kind, const noh_type *type, void *held, void *region) {
  noh_retain(kind, type, held);
  charge_held(kind, type, held, region);
}

void noh__region_keep(struct region *region, uint32_t kind, const noh_type *type,
                      const void *value) {
  noh__each_held(kind, type, value, keep_held, region);
}

void noh_gc_charge(const void *state, size_t bytes) { charge(region_of(state), bytes); }
void noh_gc_collect(const void *state) { region_of(state)->requested = true; }

noh_gc_stats noh_gc_get_stats(const void *state) {
  const struct region *region = region_of(state);
  noh_gc_stats stats = region->stats;
  stats.allocated += bumped(region);
  stats.held = region_held(region);
  return stats;
}
