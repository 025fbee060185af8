/* A thousand callers on eight ports of one server, which takes each call with a fair alt. */
#include "bench.h"

enum { PORTS = 8, CALLERS = 1000 };

NOH_ACTOR(Hub);
NOH_STATE(Hub);
NOH_INIT(Hub) {}
NOH_PORT(Hub, uint64_t, p0, (uint64_t, value));
NOH_PORT(Hub, uint64_t, p1, (uint64_t, value));
NOH_PORT(Hub, uint64_t, p2, (uint64_t, value));
NOH_PORT(Hub, uint64_t, p3, (uint64_t, value));
NOH_PORT(Hub, uint64_t, p4, (uint64_t, value));
NOH_PORT(Hub, uint64_t, p5, (uint64_t, value));
NOH_PORT(Hub, uint64_t, p6, (uint64_t, value));
NOH_PORT(Hub, uint64_t, p7, (uint64_t, value));

NOH_DO(Hub, serve) {
  NOH_BEGIN(f);
  for (;;) {
    NOH_ALT(NOH_FOREVER, (Hub_p0), (Hub_p1), (Hub_p2), (Hub_p3), (Hub_p4), (Hub_p5), (Hub_p6),
            (Hub_p7));
    switch (NOH_ARM()) {
    case 0:
      NOH_ANSWER(Hub_p0, NOH_ARG(Hub_p0, value) + 0);
      break;
    case 1:
      NOH_ANSWER(Hub_p1, NOH_ARG(Hub_p1, value) + 1);
      break;
    case 2:
      NOH_ANSWER(Hub_p2, NOH_ARG(Hub_p2, value) + 2);
      break;
    case 3:
      NOH_ANSWER(Hub_p3, NOH_ARG(Hub_p3, value) + 3);
      break;
    case 4:
      NOH_ANSWER(Hub_p4, NOH_ARG(Hub_p4, value) + 4);
      break;
    case 5:
      NOH_ANSWER(Hub_p5, NOH_ARG(Hub_p5, value) + 5);
      break;
    case 6:
      NOH_ANSWER(Hub_p6, NOH_ARG(Hub_p6, value) + 6);
      break;
    default:
      NOH_ANSWER(Hub_p7, NOH_ARG(Hub_p7, value) + 7);
      break;
    }
  }
  NOH_END;
}

NOH_ASK_ADDRESS(Port, uint64_t, (uint64_t, value));

NOH_ACTOR(Caller);
NOH_STATE(Caller);
NOH_INIT(Caller) {}

NOH_ASK(Caller, uint64_t, run, (Port, port), (uint64_t, n)) {
  NOH_BEGIN(f, (uint64_t, value), (uint64_t, reply), (uint64_t, sum));
  for (f->value = 1; f->value <= n; f->value++) {
    NOH_AWAIT(f->reply, Port_ask(port, f->value));
    f->sum += f->reply;
  }
  return f->sum;
  NOH_END;
}

uint64_t fair_select(uint64_t n) {
  Hub hub = Hub_new();
  Hub_serve(hub);
  Port ports[PORTS] = {NOH_ADDRESS_OF(Port, Hub, p0, hub), NOH_ADDRESS_OF(Port, Hub, p1, hub),
                       NOH_ADDRESS_OF(Port, Hub, p2, hub), NOH_ADDRESS_OF(Port, Hub, p3, hub),
                       NOH_ADDRESS_OF(Port, Hub, p4, hub), NOH_ADDRESS_OF(Port, Hub, p5, hub),
                       NOH_ADDRESS_OF(Port, Hub, p6, hub), NOH_ADDRESS_OF(Port, Hub, p7, hub)};
  noh_group(uint64_t) sums = NOH_GROUP_NEW(uint64_t);
  for (unsigned i = 0; i < CALLERS; i++)
    NOH_GROUP_ADD(sums, Caller_run(Caller_new(), ports[i % PORTS], n));
  uint64_t total = 0;
  while (NOH_GROUP_SIZE(sums) > 0)
    total += wait_for_check(NOH_GROUP_OLDEST(sums));
  return total;
}
