/* outside-memory: tiny objects that own large values and descriptors are collected in time, though
 * the region itself hardly grows. */
#include "fixtures/scenario.h"

#include <fcntl.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)

enum { DESCRIPTORS = 256, MOST_MIB = 64 };

NOH_GC(Upload, close_upload);
NOH_STRUCT(Upload, (noh_bytes, content), (int, descriptor), (size_t, number));

_Static_assert(NOH_GC_SPAN_(sizeof(Upload)) == 32, "the scenario's size");

static shared_count closed;

void close_upload(Upload *upload) {
  CHECK_EQUAL(close(upload->descriptor), 0);
  count_up(&closed);
}

NOH_ACTOR(Server);
NOH_STATE(Server, (size_t, opened), (size_t, most_open));
NOH_INIT(Server) {}
NOH_ASK(Server, size_t, most_open) { return self->most_open; }

NOH_DO(Server, take, (size_t, size)) {
  int descriptor = open(null_device, O_RDONLY);
  CHECK(descriptor >= 0);
  NOH_NEW(self, Upload, noh_bytes_new(size, NULL), descriptor, ++self->opened);
  if (self->opened - count_of(&closed) > self->most_open)
    self->most_open = self->opened - count_of(&closed);
}

/* Returns how many were open at most. The last are left to the collection of an idle actor. */
static size_t serve(size_t count, size_t size) {
  count_set(&closed, 0);
  Server server = Server_new();
  for (size_t i = 0; i < count; i++)
    Server_take(server, size);
  Server_take(server, 0);
  size_t most_open = 0;
  assert_int_equal(NOH_WAIT(most_open, Server_most_open(server)), NOH_OK);
  assert_true(count_reaches(&closed, count + 1));
  assert_int_equal(noh_get_stats().finalized, 0);
  return most_open;
}

static void large_values_are_let_go(void **state) {
  (void)state;
  assert_in_range(serve(scaled(SLOWED ? 40 : 300, 10000), MIB), 1, MOST_MIB / 2);
  if (!SANITIZED) /* a sanitizer holds freed memory back */
    assert_in_range(peak_resident_bytes(), 1, MOST_MIB * MIB);
}

static void descriptors_alone_are_closed(void **state) {
  (void)state;
  assert_in_range(serve(scaled(2000, 10000), 0), 1, DESCRIPTORS / 2);
}

int main(void) {
  limit_descriptors_to(DESCRIPTORS);
  const struct CMUnitTest tests[] = {EACH_WORKERS_TEST(large_values_are_let_go),
                                     WORKERS_TEST(descriptors_alone_are_closed, 2)};
  return RUN_TESTS(tests);
}
