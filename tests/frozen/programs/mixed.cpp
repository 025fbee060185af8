/* C++11 defines an actor through the plain layer, which sends to and awaits an actor of C's. */
#include "mixed.h"
#include "check.h"
#include <new>
#include <noh/io.h> /* these two only have to compile as C++ */
#include <noh/remote.h>
#include <set>

namespace {

/* Passes each number on to a Counter, unless it has seen that before. */
struct Filter {
  Counter counter;
  std::set<long> seen;

  explicit Filter(Counter to) : counter(to) { noh_retain(NOH_KIND_ACTOR, nullptr, &counter); }
  ~Filter() {
    noh_release(NOH_KIND_ACTOR, nullptr, &counter);
    printf("the filter saw %zu numbers\n", seen.size());
  }
};

const noh_actor_type filter_type = [] {
  noh_actor_type type{};
  type.state.name = "Filter";
  type.state.size = sizeof(Filter);
  type.init = [](void *state, const void *args) noexcept {
    new (state) Filter(*static_cast<const Counter *>(args));
  };
  type.finalize = [](void *state) noexcept { static_cast<Filter *>(state)->~Filter(); };
  return type;
}();

const noh_behaviour offer = [] {
  noh_behaviour behaviour{};
  behaviour.args.name = "offer";
  behaviour.args.size = sizeof(long);
  behaviour.run = [](void *state, const void *args) noexcept {
    Filter &self = *static_cast<Filter *>(state);
    const long n = *static_cast<const long *>(args);
    if (self.seen.insert(n).second)
      Counter_add(self.counter, n);
  };
  return behaviour;
}();

const noh_behaviour report = [] {
  noh_behaviour behaviour{};
  behaviour.flags = NOH_BEHAVIOUR_ANSWERS;
  behaviour.args.name = "report";
  behaviour.answer.kind = NOH_KIND_STR;
  behaviour.answer.size = sizeof(noh_str);
  behaviour.run = [](void *state, const void *) noexcept {
    static const noh_type nothing{};
    static const noh_await_site site{__FILE__, __LINE__, 1, 0, 0};
    const Counter counter = static_cast<Filter *>(state)->counter;
    const noh_frame *frame = noh_frame_get(&nothing);
    if (frame->point == 0 && noh_await(frame, Counter_describe(counter, noh_str_new("sum")), &site))
      return;
    noh_answer(noh_future_value(noh_awaited()));
  };
  return behaviour;
}();

void show(noh_future *text) {
  CHECK_OK(noh_wait(text));
  puts(noh_str_data(*static_cast<const noh_str *>(noh_future_value(text))));
}

} // namespace

int main() {
  const Counter counter = Counter_new(30);
  Counter_add(counter, 2);
  show(Counter_describe(counter, noh_str_new("at first")));

  noh_actor *filter = noh_spawn(&filter_type, nullptr, &counter);
  for (long n : {7, 7, 3})
    noh_send(filter, new (noh_message_new(&offer)) long(n));
  show(noh_ask(filter, noh_message_new(&report)));
  return noh_shutdown() != NOH_OK;
}
