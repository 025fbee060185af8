/* NATS's callbacks, and the passes by which they find their line. */
#include "remote/line_state.h"

#include <stdlib.h>

/* A pass is an entry's index, and above that how many passes the entry has had. */
#define INDEX_BITS (4 * sizeof(uintptr_t))
#define INDEX_MASK (((uintptr_t)1 << INDEX_BITS) - 1)

struct entry {
  uintptr_t pass;
  struct line *line; /* NULL while it is free */
  union {
    void *owner;
    size_t next_free; /* an index, plus one */
  };
};

/* It guards the next two, and is taken before a line's lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct growing table;
static size_t first_free;

static struct entry *entry_at(uintptr_t pass) {
  return (struct entry *)(void *)table.data + (pass & INDEX_MASK);
}

void *noh__pass_issue(struct line *line, void *owner) {
  pthread_mutex_lock(&lock);
  if (first_free == 0) {
    struct entry fresh = {.pass = table.size / sizeof fresh};
    growing_append(&table, &fresh, sizeof fresh);
    first_free = fresh.pass + 1;
  }
  struct entry *entry = entry_at(first_free - 1);
  first_free = entry->next_free;
  uintptr_t pass = entry->pass + INDEX_MASK + 1;
  *entry = (struct entry){pass, line, {owner}};
  pthread_mutex_unlock(&lock);
  return (void *)pass;
}

void noh__pass_revoke(void *pass) {
  pthread_mutex_lock(&lock);
  struct entry *entry = entry_at((uintptr_t)pass);
  entry->line = NULL;
  entry->next_free = first_free;
  first_free = ((uintptr_t)pass & INDEX_MASK) + 1;
  pthread_mutex_unlock(&lock);
}

/* Returns with the lock taken. */
static struct entry enter(void *pass) {
  pthread_mutex_lock(&lock);
  const struct entry *entry = entry_at((uintptr_t)pass);
  return entry->pass == (uintptr_t)pass ? *entry : (struct entry){0};
}

void noh__on_message(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                     void *pass) {
  (void)connection, (void)subscription;
  struct entry entry = enter(pass);
  if (entry.line)
    noh__line_receive(entry.line, entry.owner, message);
  else
    natsMsg_Destroy(message);
  pthread_mutex_unlock(&lock);
}

void noh__on_closed(natsConnection *connection, void *pass) {
  (void)connection;
  struct line *line = enter(pass).line;
  if (line)
    noh__line_flag(line, &line->lost);
  pthread_mutex_unlock(&lock);
}

void noh__on_error(natsConnection *connection, natsSubscription *subscription, natsStatus error,
                   void *pass) {
  (void)connection, (void)subscription, (void)error;
  struct line *line = enter(pass).line;
  if (line)
    noh__line_flag(line, &line->complained);
  pthread_mutex_unlock(&lock);
}
