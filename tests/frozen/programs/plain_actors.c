/* Actors, futures, awaits, ports, streams and the tree in the plain layer. */
#include "check.h"
#include <noh/plain.h>

#define INT_FIELD \
  { .name = "n", .kind = NOH_KIND_INT, .size = sizeof(int) }
#define INT_ARGS(text) \
  { .name = text, .fields = &int_field, .field_count = 1, .size = sizeof(int) }
#define SITE(number) \
  { .file = __FILE__, .line = __LINE__, .point = number }

enum { PORT = NOH_BEHAVIOUR_ANSWERS | NOH_BEHAVIOUR_PORT };
static const noh_field int_field = INT_FIELD;
static const noh_type no_frame = {.name = "frame"};

typedef struct {
  noh_actor *child;
  int sum;
} Shop;

static const noh_field shop_fields[] = {
    {.name = "child", .kind = NOH_KIND_CHILD, .size = sizeof(noh_actor *)}};
static const noh_actor_type shop_type = {.state = {.name = "Shop",
                                                   .fields = shop_fields,
                                                   .field_count = 1,
                                                   .size = sizeof(Shop),
                                                   .traits = NOH_TRAIT_COUNTED | NOH_TRAIT_LOCAL |
                                                             NOH_TRAIT_UNSHAREABLE |
                                                             NOH_TRAIT_LIMITED}};

static void *message(const noh_behaviour *behaviour, int n) {
  int *args = noh_message_new(behaviour);
  *args = n;
  return args;
}

static int int_from(noh_future *future) {
  CHECK_OK(noh_wait(future));
  return *(const int *)noh_future_value(future);
}

static void run_add(void *state, const void *args) { ((Shop *)state)->sum += *(const int *)args; }
static const noh_behaviour add = {.run = run_add, .args = INT_ARGS("add")};

static void run_plus(void *state, const void *args) {
  const int answer = ((Shop *)state)->sum + *(const int *)args;
  noh_reply *reply = noh_defer();
  CHECK(noh_reply_send(reply, &answer));
}
static const noh_behaviour plus = {
    .run = run_plus, .flags = NOH_BEHAVIOUR_ANSWERS, .args = INT_ARGS("plus"), .answer = INT_FIELD};

static void run_times(void *state, const void *args) {
  (void)state;
  noh_answer(&(int){((const Shop *)noh_ancestor_state("Shop"))->sum * *(const int *)args});
}
static const noh_behaviour times = {.run = run_times,
                                    .flags = NOH_BEHAVIOUR_ANSWERS,
                                    .args = INT_ARGS("times"),
                                    .answer = INT_FIELD};

static void count(size_t lo, size_t hi, void *state) { ((Shop *)state)->sum += (int)(hi - lo); }
static void run_same(void *state, const void *args) { (void)state, noh_answer(args); }

static void run_work(void *state, const void *args) {
  static const noh_await_site sites[] = {SITE(1), SITE(2), SITE(3), SITE(4)};
  static const noh_behaviour same = {.run = run_same,
                                     .flags = NOH_BEHAVIOUR_ANSWERS,
                                     .args = INT_ARGS("same"),
                                     .answer = INT_FIELD};
  static const noh_actor_type helper = {.state = {.name = "Helper"}};
  Shop *self = state;
  const noh_frame *frame = noh_frame_get(&no_frame);
  if (frame->point == 0 && noh_await(frame, noh_yield(), &sites[0]))
    return;
  const noh_par_loop loop = {.hi = 1, .piece = count, .data = self};
  if (frame->point <= 1 && noh_await(frame, noh_par_after_step(&loop), &sites[1]))
    return;
  if (frame->point <= 2) {
    const noh_spawn_options options = {.owner = self, .exclusive = true};
    noh_child_adopt(&self->child, noh_spawn(&helper, &options, NULL));
    CHECK_TEXT(noh_actor_name(noh_actor_of(self)), "shop");
    if (noh_await(frame, noh_async(self, message(&same, *(const int *)args)), &sites[2]))
      return;
  }
  if (frame->point <= 3) {
    const int factor = *(const int *)noh_future_value(noh_awaited());
    if (noh_await(frame, noh_ask(self->child, message(&times, factor)), &sites[3]))
      return;
  }
  noh_answer(noh_future_value(noh_awaited()));
}
static const noh_behaviour work = {
    .run = run_work, .flags = NOH_BEHAVIOUR_ANSWERS, .args = INT_ARGS("work"), .answer = INT_FIELD};

static const noh_behaviour knock = {.flags = PORT, .args = INT_ARGS("knock"), .answer = INT_FIELD};

/* Accepts one call, and answers it through a reply if its argument is 0. */
static void run_serve(void *state, const void *args) {
  static const noh_behaviour *const arms[] = {&knock};
  static const noh_alt_site site = {.await = SITE(1), .arms = arms, .arm_count = 1};
  (void)state;
  if (noh_alt(noh_frame_get(&no_frame), &site, NOH_FOREVER, 1, NULL))
    return;
  const noh_accepted *call = noh_alt_accepted();
  if (*(const int *)call->args)
    noh_alt_answer(call, &knock, args);
  else
    noh_reply_send(noh_alt_defer(call, &knock), args);

  noh_port_set *first = noh_port_set_new(), *second = noh_port_set_new();
  noh_port *port = noh_port_open(first, 0);
  noh_port_move(port, second);
  noh_port_close(port, NULL);
  CHECK(noh_port_waiting(noh_port_fixed(&knock)) == 0);
  CHECK(noh_port_call(port, message(&knock, 0)));
}
static const noh_behaviour serve = {.run = run_serve, .args = INT_ARGS("serve")};

static void run_hear(void *state, const void *args) {
  (void)state;
  const noh_end_notice *notice = args;
  CHECK(notice->cause == NOH_CAUSE_KILLED);
  printf("monitor %d has heard\n", (int)notice->tag);
}
static const noh_field notice_fields[] = {
    {.name = "tag", .kind = NOH_KIND_UINT, .size = sizeof(uint64_t)},
    {.name = "cause",
     .kind = NOH_KIND_UINT,
     .offset = offsetof(noh_end_notice, cause),
     .size = sizeof(noh_cause)},
    {.name = "reason",
     .kind = NOH_KIND_STR,
     .offset = offsetof(noh_end_notice, reason),
     .size = sizeof(noh_str)}};
static const noh_behaviour hear = {.run = run_hear,
                                   .args = {.name = "hear",
                                            .fields = notice_fields,
                                            .field_count = 3,
                                            .size = sizeof(noh_end_notice),
                                            .traits = NOH_TRAIT_COUNTED}};

static void send_to(noh_actor *shop) {
  noh_weak *weak = noh_weak_of(shop);
  CHECK(noh_actor_compare(noh_weak_upgrade(weak), shop) == 0);
  CHECK(noh_actor_hash((noh_actor *)weak) == noh_actor_hash(shop));
  const noh_address sink = noh_address_of(shop, &add, false);
  CHECK(noh_address_actor(sink) == shop &&
        noh_address_equal(sink, noh_address_of(shop, &add, true)));
  CHECK(noh_address_send(sink, message(&add, 2)));
  noh_offer offer;
  CHECK(noh_offer_begin(&offer, shop, true));
  noh_send(shop, message(&add, 3));
  CHECK_OK(noh_wait(noh_offer_end(&offer)));
  const noh_load load = noh_actor_load(shop);
  CHECK(load.refused == 0 && noh_future_status(noh_refusal()) == NOH_FULL);
}

static void ask(noh_actor *shop) {
  noh_future *futures[] = {noh_after(NOH_FOREVER),
                           noh_within(NOH_SECONDS(100), noh_ask(shop, message(&plus, 1)))};
  noh_future *first = noh_any(futures, 2);
  CHECK(noh_wait(first) == NOH_OK && *(const size_t *)noh_future_value(first) == 1);
  CHECK(noh_future_cancel(futures[0]) && noh_wait(noh_all(futures, 2)) == NOH_CANCELLED);
  noh_group *group = noh_group_new();
  noh_group_add(group, futures[1]);
  noh_group_add(group, noh_address_ask(noh_address_of(shop, &work, false), message(&work, 7)));
  CHECK(noh_wait(noh_group_all(group)) == NOH_OK && noh_group_size(group) == 2);
  printf("plus gave %d\n", int_from(noh_group_oldest(group)));
  printf("work gave %d\n", int_from(noh_group_next(group)));
  for (int at_once = 0; at_once < 2; at_once++) {
    noh_send(shop, message(&serve, 10 + at_once));
    printf("the port gave %d\n", int_from(noh_ask(shop, message(&knock, at_once))));
  }
}

static void use_stream(void) {
  static const noh_behaviour put = {.flags = PORT, .args = INT_ARGS("put")};
  static const noh_behaviour get = {.flags = PORT, .args = {.name = "get"}, .answer = INT_FIELD};
  static const noh_stream_type type = {.name = "Ints", .put = &put, .get = &get};
  noh_stream_end *sender, *receiver;
  noh_stream_new(&type, 1, &sender, &receiver);
  CHECK_OK(noh_wait(noh_stream_put(sender, &(int){12})));
  noh_stream_close(sender, "torn");
  printf("the stream gave %d\n", int_from(noh_stream_get(receiver)));
  noh_future *last = noh_stream_get(receiver);
  CHECK(noh_wait(last) == NOH_FAILED && strstr(noh_future_reason(last), "torn"));
}

int main(void) {
  noh_actor *shop = noh_spawn(&shop_type, &(noh_spawn_options){.name = "shop"}, NULL);
  send_to(shop);
  ask(shop);
  use_stream();

  noh_actor *doomed = noh_spawn(&shop_type, NULL, NULL);
  const noh_address watcher = noh_address_of(shop, &hear, false);
  noh_monitor(doomed, watcher, 1);
  noh_monitor(doomed, watcher, 2);
  noh_unmonitor(doomed, watcher, 1);
  noh_wait_until_idle();
  CHECK_OK(noh_wait(noh_kill(doomed)));
  noh_wait_until_idle();
  CHECK(int_from(noh_stop(shop, NOH_FOREVER)) == NOH_CAUSE_STOPPED);
  return noh_shutdown() != NOH_OK;
}
