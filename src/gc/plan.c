#include "gc/plan.h"

#include "mem/pool.h"

/* Returns false if the struct at `offset` has more to trace than a plan can show. */
static bool add_to_plan(struct plan *plan, const noh_type *type, size_t offset) {
  for (size_t i = 0; i < type->field_count; i++) {
    const noh_field *field = &type->fields[i];
    if (!may_reach(field->kind, field->type))
      continue;
    for (size_t k = 0; k < field_items(field); k++) {
      size_t at = offset + field->offset + k * field->size;
      if (field->kind == NOH_KIND_GC && plan->count < MOST_OFFSETS)
        plan->offsets[plan->count++] = (uint16_t)at;
      else if (field->kind != NOH_KIND_STRUCT || !add_to_plan(plan, field->type, at))
        return false;
    }
  }
  return !type->hooks || !type->hooks->trace;
}

struct plan *noh__plan_new(const noh_type *type) {
  struct plan *plan = pool_alloc(sizeof *plan);
  *plan = (struct plan){.type = type};
  if (type == &noh__array_type)
    return plan;
  plan->span = NOH_GC_SPAN_(type->size);
  plan->enough = add_to_plan(plan, type, 0);
  return plan;
}

void noh__plans_free(struct plans *plans) {
  for (size_t i = 0; i < PLAN_BUCKETS; i++)
    for (struct plan *plan; (plan = plans->buckets[i]);) {
      plans->buckets[i] = plan->next;
      pool_free(plan, sizeof *plan);
    }
}
