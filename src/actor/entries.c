#include "actor/entries.h"

#include <stdlib.h>
#include <string.h>

/* Leaves a quarter free, so that no queue doubles again right after a copy. */
static uint32_t capacity_for(uint32_t count) {
  return count <= 1 ? count : 2U << highest_bit(count + (count - 1) / 3);
}

static uint32_t population(const struct entries *entries) {
  return entries->callers > entries->queues ? entries->callers : entries->queues;
}

/* The smallest population for which the space is not too large. */
static uint32_t least_population(const struct entries *entries) {
  return entries->space_size > ENTRIES_MIN_SPACE ? (2 * entries->space_size + 6) / 7 : 0;
}

static void set_fewest_callers(struct entries *entries) {
  uint32_t least = least_population(entries);
  entries->fewest_callers = entries->queues < least ? least : 0;
}

static void move_queue(struct entries *entries, struct control *control, struct entry **to,
                       uint32_t capacity) {
  if (control->count > 0)
    memcpy(to + entries->end, entries->space + control->offset,
           control->count * sizeof(struct entry *));
  control->offset = entries->end;
  control->queue->capacity = capacity;
  entries->end += capacity;
}

/* Copies every queue to a new space, with room for one more caller in `growing`, if not NULL. */
static void flip(struct entries *entries, const struct control *growing) {
  struct control *controls = entries->controls;
  uint32_t size = population(entries) / 2;
  for (uint32_t i = 0; i < entries->queues; i++)
    size += capacity_for(controls[i].count + (&controls[i] == growing));
  if (size < ENTRIES_MIN_SPACE)
    size = ENTRIES_MIN_SPACE;

  struct entry **space = noh__realloc(NULL, size * sizeof(struct entry *));
  entries->end = 0;
  for (uint32_t i = 0; i < entries->queues; i++)
    move_queue(entries, &controls[i], space,
               capacity_for(controls[i].count + (&controls[i] == growing)));
  free(entries->space);
  entries->space = space;
  entries->space_size = size;
  set_fewest_callers(entries);
}

static void shrink_if_sparse(struct entries *entries) {
  if (population(entries) < least_population(entries))
    flip(entries, NULL);
  set_fewest_callers(entries);
}

static void resize_controls(struct entries *entries) {
  uint32_t capacity = entries->queues + entries->queues / 4 + 1;
  entries->control_capacity = capacity < ENTRIES_MIN_CONTROLS ? ENTRIES_MIN_CONTROLS : capacity;
  entries->controls =
      noh__realloc(entries->controls, entries->control_capacity * sizeof *entries->controls);
}

void noh__entries_open(struct entries *entries, struct entry_queue *queue) {
  if (entries->queues == ENTRIES_MAX)
    noh_panic("one actor can have at most %d ports open", ENTRIES_MAX);
  if (entries->queues == entries->control_capacity)
    resize_controls(entries);
  *queue = (struct entry_queue){.place = entries->queues++};
  entries->controls[queue->place] = (struct control){.queue = queue};
  set_fewest_callers(entries);
}

void noh__entries_close(struct entries *entries, struct entry_queue *queue) {
  struct control *control = &entries->controls[queue->place];
  INVARIANT(control->count == 0);
  *control = entries->controls[--entries->queues];
  control->queue->place = queue->place;
  if (entries->queues == 0) {
    free(entries->controls);
    free(entries->space);
    *entries = (struct entries){0};
    return;
  }
  if (entries->control_capacity > ENTRIES_MIN_CONTROLS + entries->queues + entries->queues / 2)
    resize_controls(entries);
  shrink_if_sparse(entries);
}

void noh__entries_add(struct entries *entries, struct entry_queue *queue, struct entry *entry) {
  while (!entries_try_add(entries, queue, entry)) {
    if (entries->callers == ENTRIES_MAX)
      noh_panic("at most %d calls can wait on one actor's ports", ENTRIES_MAX);
    struct control *control = &entries->controls[queue->place];
    uint32_t capacity = queue->capacity ? 2 * queue->capacity : 1;
    if (capacity > entries->space_size - entries->end)
      flip(entries, control);
    else
      move_queue(entries, control, entries->space, capacity);
  }
}

void noh__entries_remove(struct entries *entries, struct entry_queue *queue, struct entry *entry) {
  if (LIKELY(entries_try_take(entries, queue, entry->place)))
    return;
  entries->fewest_callers = 0;
  entries_try_take(entries, queue, entry->place);
  shrink_if_sparse(entries);
}
