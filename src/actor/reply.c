/* A deferred answer. Of all its holders, exactly one takes the request and sends it back. */
#include "actor/proxy.h"
#include "actor/request.h"

struct noh_reply {
  _Atomic size_t count;
  _Atomic(struct request *) request;
};

noh_reply *noh__reply_new(struct request *request) {
  noh_reply *reply = pool_alloc(sizeof *reply);
  atomic_init(&reply->count, 1);
  atomic_init(&reply->request, request);
  borrow_made(NOH_KIND_REPLY, reply);
  return reply;
}

static struct request *take_request(noh_reply *reply) {
  flush_if_simulated();
  /* Relaxed: the request was published with the reply itself, and this only picks the winner. */
  return atomic_exchange_explicit(&reply->request, NULL, memory_order_relaxed);
}

bool noh_reply_send(noh_reply *reply, const void *value) {
  if (!reply)
    noh_panic("the reply is null");
  struct request *request = take_request(reply);
  if (!request)
    return false;
  noh__request_set_value(request, value);
  noh__request_send_back(request, NOH_OK, NULL);
  return true;
}

void noh_reply_refuse_(noh_reply *reply, noh_status status, const char *words) {
  struct request *request = take_request(reply);
  if (request)
    noh__request_send_back(request, status, noh__buffer_from(words, strlen(words)));
}

void noh__reply_retain(noh_reply *reply) {
  /* Relaxed: the caller's own count keeps it, and the increment publishes nothing. */
  atomic_fetch_add_explicit(&reply->count, 1, memory_order_relaxed);
}

void noh__reply_release(noh_reply *reply) {
  flush_if_simulated();
  /* Release and acquire: the last holder comes after every other's use. */
  if (atomic_fetch_sub_explicit(&reply->count, 1, memory_order_acq_rel) > 1)
    return;
  struct request *request = take_request(reply);
  pool_free(reply, sizeof *reply);
  if (!request)
    return;
  struct buffer *reason = NULL;
  noh_status outcome = NOH_UNANSWERED;
  if (ending_actor())
    outcome = noh__actor_fate(ending_actor(), &reason);
  noh__request_send_back(request, outcome, reason);
}
