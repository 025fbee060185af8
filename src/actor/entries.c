#include "actor/entries.h"

#include <stdlib.h>
#include <string.h>

static uint32_t capacity_of(unsigned order) { return (uint32_t)(((uint64_t)1 << order) / 2); }

/* Leaves a quarter free, so that no queue doubles again right after a copy. */
static unsigned order_for(uint32_t count) {
  return count <= 1 ? count : highest_bit(count + (count - 1) / 3) + 2;
}

static uint32_t population(const struct entries *entries) {
  return entries->callers > entries->queues ? entries->callers : entries->queues;
}

static void move_queue(struct control *control, struct entry **from, struct entry **to,
                       uint32_t offset, unsigned order) {
  if (control->count > 0)
    memcpy(to + offset, from + control->offset, control->count * sizeof(struct entry *));
  control->offset = offset & 0x3fffffff;
  control->order = order & 0x3f;
}

/* Copies every queue to a new space, with room for one more caller in `growing`, if not NULL. */
static NEVER_INLINE void flip(struct entries *entries, const struct control *growing) {
  struct control *controls = entries->controls;
  uint32_t size = population(entries) / 2;
  for (uint32_t i = 0; i < entries->queues; i++)
    size += capacity_of(order_for(controls[i].count + (&controls[i] == growing ? 1U : 0U)));
  if (size < ENTRIES_MIN_SPACE)
    size = ENTRIES_MIN_SPACE;

  struct entry **space = noh__realloc(NULL, size * sizeof(struct entry *));
  entries->end = 0;
  for (uint32_t i = 0; i < entries->queues; i++) {
    unsigned order = order_for(controls[i].count + (&controls[i] == growing ? 1U : 0U));
    move_queue(&controls[i], entries->space, space, entries->end, order);
    entries->end += capacity_of(order);
  }
  free(entries->space);
  entries->space = space;
  entries->space_size = size;
}

static void shrink_if_sparse(struct entries *entries) {
  if (UNLIKELY(entries->space_size > ENTRIES_MIN_SPACE &&
               (uint64_t)entries->space_size * 2 > (uint64_t)population(entries) * 7))
    flip(entries, NULL);
}

static NEVER_INLINE void double_queue(struct entries *entries, struct control *control) {
  unsigned order = control->order + 1U;
  if (capacity_of(order) > entries->space_size - entries->end) {
    flip(entries, control);
    return;
  }
  move_queue(control, entries->space, entries->space, entries->end, order);
  entries->end += capacity_of(order);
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
  queue->place = entries->queues++;
  entries->controls[queue->place] = (struct control){.queue = queue};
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
  struct control *control = &entries->controls[queue->place];
  if (UNLIKELY(++entries->callers > ENTRIES_MAX))
    noh_panic("at most %d calls can wait on one actor's ports", ENTRIES_MAX);
  if (UNLIKELY(control->count == capacity_of(control->order)))
    double_queue(entries, control);
  entry->place = control->count++;
  entries->space[control->offset + entry->place] = entry;
}

void noh__entries_remove(struct entries *entries, struct entry_queue *queue, struct entry *entry) {
  struct control *control = &entries->controls[queue->place];
  struct entry **vector = entries->space + control->offset;
  struct entry *last = vector[--control->count];
  vector[entry->place] = last;
  last->place = entry->place;
  entries->callers--;
  /* An empty queue keeps a word or two, so that a lone caller does not use the space up. */
  if (control->order > 2 && control->count <= capacity_of(control->order) / 4)
    control->order--;
  shrink_if_sparse(entries);
}
