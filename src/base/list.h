/* Intrusive circular lists. The head is a link too, so a member can leave without knowing which
 * list it is in. A link in no list points to itself. */
#ifndef NOH_BASE_LIST_H
#define NOH_BASE_LIST_H

#include <stdbool.h>

struct link {
  struct link *next;
  struct link *prev;
};

static inline void list_init(struct link *head) { head->next = head->prev = head; }
static inline bool list_empty(const struct link *head) { return head->next == head; }

static inline void list_append(struct link *head, struct link *link) {
  link->next = head;
  link->prev = head->prev;
  head->prev->next = link;
  head->prev = link;
}

static inline void list_prepend(struct link *head, struct link *link) {
  list_append(head->next, link);
}

static inline void list_remove(struct link *link) {
  link->prev->next = link->next;
  link->next->prev = link->prev;
  list_init(link);
}

/* The list must not be empty. */
static inline struct link *list_take_first(struct link *head) {
  struct link *first = head->next;
  head->next = first->next;
  first->next->prev = head;
  list_init(first);
  return first;
}

/* Moves all of `from` to the end of `to`. */
static inline void list_splice(struct link *to, struct link *from) {
  if (list_empty(from))
    return;
  from->next->prev = to->prev;
  to->prev->next = from->next;
  from->prev->next = to;
  to->prev = from->prev;
  list_init(from);
}

#endif
