/* A line's thread, which carries out its orders, and connects again when it must. */
#include "remote/line_state.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Every export is in this queue group. Else two nodes with one name would both get each message. */
#define QUEUE_GROUP "noh"

enum { FIRST_PAUSE_MS = 20, LONGEST_PAUSE_MS = 1000 };

/* Half of the 16 KiB that Linux gives a new socket to send from. */
enum { MOST_ALLOWANCE = 8192 };

static struct subscription *subscription_at(struct link *link) {
  return CONTAINER_OF(link, struct subscription, link);
}

static void log_line(struct line *line, const char *before, const char *words) {
  char text[DIAL_WORDS + 100];
  (void)snprintf(text, sizeof text, "node: %s%s", before, words);
  noh_service_log_(line->service, text);
}

static natsStatus confirm(struct line *line) {
  natsStatus status = natsConnection_FlushTimeout(line->connection, line->dial.limit_ms);
  line->is_confirmed = status == NATS_OK;
  return status;
}

/* The callback never waits, and the line bounds and counts what it keeps. So NATS is to drop none.
 */
static natsStatus attach(struct line *line, struct subscription *subscription) {
  void *pass = subscription->pass = noh__pass_issue(line, subscription->owner);
  natsStatus status = subscription == &line->inbox
                          ? natsConnection_Subscribe(&subscription->nats, line->connection,
                                                     subscription->subject, noh__on_message, pass)
                          : natsConnection_QueueSubscribe(&subscription->nats, line->connection,
                                                          subscription->subject, QUEUE_GROUP,
                                                          noh__on_message, pass);
  return status == NATS_OK ? natsSubscription_SetPendingLimits(subscription->nats, -1, -1) : status;
}

static void detach(struct subscription *subscription) {
  if (subscription->pass)
    noh__pass_revoke(subscription->pass);
  natsSubscription_Destroy(subscription->nats);
  subscription->pass = subscription->nats = NULL;
}

static void disconnect(struct line *line) {
  noh__pass_revoke(line->pass);
  natsConnection_Close(line->connection);
  for (struct link *link = line->subscriptions.next; link != &line->subscriptions;
       link = link->next)
    detach(subscription_at(link));
  detach(&line->inbox);
  natsConnection_Destroy(line->connection);
  line->connection = NULL;
  pthread_mutex_lock(&line->lock);
  line->lost = line->complained = false;
  pthread_mutex_unlock(&line->lock);
}

/* The last error that the server sent, or that closed the connection; or "". */
static const char *last_error(struct line *line) {
  const char *words = NULL;
  return natsConnection_GetLastError(line->connection, &words) != NATS_OK && words ? words : "";
}

/* The server's refusal comes before its confirmation, and names the subject in quotes. */
static bool was_refused(struct line *line, const struct subscription *subscription) {
  char refusal[SUBJECT_SIZE + 32];
  (void)snprintf(refusal, sizeof refusal, "Subscription to \"%s\"", subscription->subject);
  return strstr(last_error(line), refusal) != NULL;
}

static bool connect_line(struct line *line) {
  line->pass = noh__pass_issue(line, NULL);
  line->connection =
      noh__dial(&line->dial, noh__on_closed, noh__on_error, line->pass, line->trouble);
  if (!line->connection) {
    disconnect(line);
    return false;
  }
  natsStatus status = attach(line, &line->inbox);
  for (struct link *link = line->subscriptions.next;
       link != &line->subscriptions && status == NATS_OK; link = link->next)
    status = attach(line, subscription_at(link));
  status = status == NATS_OK ? confirm(line) : status;
  if (status != NATS_OK || was_refused(line, &line->inbox)) {
    if (status == NATS_OK)
      (void)snprintf(line->trouble, DIAL_WORDS, "cannot connect to NATS: %s", last_error(line));
    else
      noh__nats_words(status, "cannot connect to NATS", line->trouble);
    disconnect(line);
    return false;
  }
  line->has_logged = false;
  line->server_limit = (size_t)natsConnection_GetMaxPayload(line->connection);
  noh__line_tell(line, (struct event){EVENT_UP, .number = line->server_limit}, NULL);
  return true;
}

static void lose(struct line *line, natsStatus status) {
  (void)snprintf(line->trouble, DIAL_WORDS, "the connection to NATS was lost: %s",
                 status == NATS_TIMEOUT ? "the server did not answer in time"
                 : last_error(line)[0]  ? last_error(line)
                                        : natsStatus_GetText(status));
  log_line(line, "", line->trouble);
  disconnect(line);
  line->unheeded_losses++;
  noh__line_tell(line, (struct event){.kind = EVENT_DOWN}, line->trouble);
}

/* Whether the connection is still there. */
static bool survives(struct line *line, natsStatus status) {
  if (status != NATS_OK)
    lose(line, status);
  return status == NATS_OK;
}

static void subscribe(struct line *line, struct subscription *subscription) {
  list_append(&line->subscriptions, &subscription->link);
  bool confirmed = line->connection && survives(line, attach(line, subscription)) &&
                   survives(line, confirm(line));
  bool refused = confirmed && was_refused(line, subscription);
  line->has_logged |= refused; /* the gateway will */
  noh__line_tell(line, (struct event){EVENT_ATTACHED, .owner = subscription->owner},
                 refused     ? last_error(line)
                 : confirmed ? NULL
                             : line->trouble);
}

/* Draining lets the gateway refuse what the server had already sent, so no asker waits for that. */
static void unsubscribe(struct line *line, struct subscription *subscription) {
  if (subscription->nats &&
      natsSubscription_DrainTimeout(subscription->nats, line->dial.limit_ms) == NATS_OK &&
      natsSubscription_WaitForDrainCompletion(subscription->nats, line->dial.limit_ms) ==
          NATS_TIMEOUT)
    lose(line, NATS_TIMEOUT);
  detach(subscription);
  list_remove(&subscription->link);
  noh__line_tell(line, (struct event){EVENT_DETACHED, .owner = subscription->owner}, NULL);
  free(subscription);
}

static void carry_out(struct line *line, struct growing *batch) {
  for (size_t at = 0; at < batch->size;) {
    struct placed_order placed = order_at(batch, at);
    if (placed.order.kind == ORDER_PUBLISH) {
      survives(line, noh__line_publish(line, batch, &at));
      continue;
    }
    if (placed.order.kind == ORDER_SUBSCRIBE)
      subscribe(line, placed.order.subscription);
    else if (placed.order.kind == ORDER_UNSUBSCRIBE)
      unsubscribe(line, placed.order.subscription);
    else
      line->unheeded_losses--;
    at = placed.next;
  }
  if (line->connection && !line->is_confirmed)
    survives(line, confirm(line));
  noh__growing_clear(batch);
}

static struct timespec after_ms(long ms) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  long ns = time.tv_nsec + ms % 1000 * 1000000;
  return (struct timespec){time.tv_sec + ms / 1000 + ns / 1000000000, ns % 1000000000};
}

struct news {
  bool closing, lost, complained, due;
};

static size_t allowance_of(const struct line *line) {
  if (!line->connection || !line->is_confirmed || line->unheeded_losses > 0)
    return 0;
  return line->server_limit < MOST_ALLOWANCE ? line->server_limit : MOST_ALLOWANCE;
}

/* Sleeps until there is something to do, or until `deadline` if there is one. */
static struct news take_orders(struct line *line, struct growing *batch,
                               const struct timespec *deadline) {
  size_t allowance = allowance_of(line);
  pthread_mutex_lock(&line->lock);
  line->allowance = allowance;
  for (int error = 0; error != ETIMEDOUT &&
                      !(line->orders.size > 0 || line->closing || line->lost || line->complained);)
    error = deadline ? pthread_cond_timedwait(&line->stirred, &line->lock, deadline)
                     : pthread_cond_wait(&line->stirred, &line->lock);
  line->is_confirmed &= line->allowance == allowance;
  line->allowance = 0;
  struct growing taken = line->orders;
  line->orders = *batch;
  *batch = taken;
  struct news news = {line->closing, line->lost, .complained = line->complained};
  line->complained = false;
  pthread_mutex_unlock(&line->lock);
  if (deadline) {
    struct timespec now = after_ms(0);
    news.due = now.tv_sec != deadline->tv_sec ? now.tv_sec > deadline->tv_sec
                                              : now.tv_nsec >= deadline->tv_nsec;
  }
  return news;
}

/* Until the line is closed. */
static void serve(struct line *line, struct growing *batch) {
  long pause_ms = FIRST_PAUSE_MS;
  struct timespec retry = {0};
  for (;;) {
    bool connected = line->connection != NULL;
    struct news news = take_orders(line, batch, connected ? NULL : &retry);
    if (news.lost) {
      lose(line, NATS_CONNECTION_CLOSED);
    } else if (news.complained && !line->has_logged) {
      log_line(line, "the NATS server says: ", last_error(line));
      line->has_logged = true;
    }
    carry_out(line, batch);
    if (news.closing)
      return;
    if (news.due && connect_line(line)) {
      log_line(line, "", "connected to NATS again");
    } else if (!line->connection && (connected || news.due)) {
      pause_ms = connected ? FIRST_PAUSE_MS : 2 * pause_ms;
      pause_ms = pause_ms < LONGEST_PAUSE_MS ? pause_ms : LONGEST_PAUSE_MS;
      retry = after_ms(pause_ms);
    }
  }
}

void noh__line_main(void *argument) {
  struct line *line = argument;
  struct growing batch = {0};
  if (connect_line(line)) {
    serve(line, &batch);
  } else { /* the gateway closes the line when it hears, so no order is left behind */
    log_line(line, "", line->trouble);
    noh__line_tell(line, (struct event){.kind = EVENT_FAILED}, line->trouble);
    for (bool closing = false; !closing; carry_out(line, &batch))
      closing = take_orders(line, &batch, NULL).closing;
  }
  if (line->connection)
    disconnect(line);
  while (!list_empty(&line->subscriptions))
    free(subscription_at(list_take_first(&line->subscriptions)));
  free(batch.data);
  nats_ReleaseThreadMemory();
  noh__line_tell(line, (struct event){.kind = EVENT_CLOSED}, NULL);
  noh__line_flag(line, &line->ended);
}
