/* Remote actors: two nodes in the annex, which talk through a real server. */
#include "soak/agent.h"

#include <noh/remote.h>

const char *nats_url;

NOH_ACTOR(Outpost);
NOH_STATE(Outpost, (uint64_t, serials, SEATS));
NOH_INIT(Outpost) { count(BORN); }
NOH_FINAL(Outpost) { count(ENDED); }

NOH_DO(Outpost, report, (unsigned, sender), (uint64_t, serial)) {
  count(HANDLED_FAR);
  CHECK_EQUAL(serial, ++self->serials[sender]);
}

NOH_ASK(Outpost, uint64_t, last_of, (unsigned, sender)) { return self->serials[sender]; }

static noh_node nodes[2];
static Outpost outpost;

void nodes_open(void) {
  if (!nats_url || (!plan.tour && plan.weights[DEED_call_far] == 0))
    return;
  noh_runtime *before = noh_runtime_use(stages[ANNEX]);
  for (size_t i = 0; i < COUNT_OF(nodes); i++)
    NOH_SET(nodes[i], noh_node_connect(&(noh_node_options){.url = nats_url}));
  const char *name = noh_str_data(noh_str_format("outpost.%ju", (uintmax_t)plan.seed));
  CHECK_EQUAL(NOH_WAIT(NOH_EXPORT(nodes[0], name, Outpost, Outpost_new(), report, last_of)),
              NOH_OK);
  NOH_SET(outpost, NOH_IMPORT(nodes[1], name, Outpost));
  noh_runtime_use(before);
}

void nodes_close(void) {
  if (NOH_IS_NULL(outpost))
    return;
  CHECK_EQUAL(NOH_WAIT(Outpost_last_of(outpost, 0)), NOH_OK); /* it comes behind all reports */
  CHECK_EQUAL(noh_node_get_stats(nodes[1]).not_delivered, 0);
  NOH_DROP(outpost);
  for (size_t i = 0; i < COUNT_OF(nodes); i++) {
    noh_node_close(nodes[i], 0);
    NOH_DROP(nodes[i]);
  }
}

NOH_ASYNC(Agent, void, call_far, (uint64_t, seed)) {
  NOH_BEGIN(f, (uint64_t, sent), (uint64_t, heard));
  if (NOH_IS_NULL(outpost))
    return;
  for (uint64_t left = 1 + seed % 20; left > 0; left--) {
    count(SENT_FAR);
    Outpost_report(outpost, self->index, ++self->seat->far_serial);
  }
  f->sent = self->seat->far_serial;
  NOH_AWAIT(f->heard, Outpost_last_of(outpost, self->index));
  CHECK_EQUAL(f->heard, f->sent);
  NOH_END;
}
