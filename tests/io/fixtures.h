/* What the tests of libnoh-io share. Each also checks that it leaves no descriptor open. */
#ifndef NOH_TESTS_IO_FIXTURES_H
#define NOH_TESTS_IO_FIXTURES_H

#include "support/support.h"

#include <errno.h>
#include <noh/io.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

enum { MORE_THAN_BUFFERS = 12 << 20 };

#define IO_TEST(test) cmocka_unit_test_setup_teardown(test, io_setup, io_teardown)

#define assert_done(future) assert_int_equal(NOH_WAIT(future), NOH_OK)
#define assert_ends(future, status) assert_int_equal(NOH_WAIT(future), status)
#define assert_refused(future, error) assert_int_equal(error_of(noh_untyped_(future)), error)
#define assert_gives(future, text) assert_string_equal(text_of(future), text)
#define SOON(future) NOH_WITHIN(NOH_MS(2), future)

static inline int error_of(noh_future *future) {
  return noh_wait(future) == NOH_IO_ERROR ? noh_io_errno(future) : 0;
}

static inline const char *text_of(noh_future(noh_bytes) future) {
  if (NOH_WAIT(future) != NOH_OK)
    return NOH_REASON(future);
  noh_bytes bytes = NOH_VALUE(future);
  return noh_str_data(noh_str_from((const char *)noh_bytes_data(bytes), noh_bytes_size(bytes)));
}

static inline noh_bytes bytes_of(const char *text) { return noh_bytes_from(text, strlen(text)); }
static inline noh_endpoint loopback(void) { return noh_endpoint_of("127.0.0.1", 0); }

typedef struct pair {
  noh_socket *here, *there;
} pair;

static inline pair pair_through(noh_listener *listener) {
  pair ends = {NOH_SLOT(noh_socket), NOH_SLOT(noh_socket)};
  assert_done(NOH_ALL(noh_listener_accept(listener, ends.there),
                      noh_tcp_connect(ends.here, noh_listener_local(listener), NULL)));
  return ends;
}

static inline noh_listener *listener_at(noh_endpoint at) {
  noh_listener *listener = NOH_SLOT(noh_listener);
  assert_done(noh_tcp_listen(listener, at, NULL));
  return listener;
}

static inline pair tcp_pair(void) { return pair_through(listener_at(loopback())); }

static inline int raw_peer(noh_listener *listener, noh_socket *accepted) {
  int peer = open_tcp_socket();
  struct sockaddr_in to = {.sin_family = AF_INET,
                           .sin_port = htons(noh_listener_local(listener).port),
                           .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  assert_int_equal(connect((uv_os_sock_t)peer, (struct sockaddr *)&to, sizeof to), 0);
  if (accepted)
    assert_done(noh_listener_accept(listener, accepted));
  return peer;
}

static inline void reset_peer(int peer) {
  struct linger abrupt = {1, 0};
  CHECK_EQUAL(setsockopt((uv_os_sock_t)peer, SOL_SOCKET, SO_LINGER, (void *)&abrupt, sizeof abrupt),
              0);
  close_socket(peer);
}

static inline unsigned events_of(noh_future(unsigned) future) {
  assert_done(future);
  return NOH_VALUE(future);
}

static inline noh_file_facts facts_of(noh_future(noh_file_facts) future) {
  assert_done(future);
  return NOH_VALUE(future);
}

#define COMMAND(...) ((const char *[]){__VA_ARGS__, NULL})

static inline noh_process_result exit_of(noh_process *process) {
  noh_future(noh_process_result) ending = noh_process_wait(process);
  assert_done(ending);
  return NOH_VALUE(ending);
}

/* Reads until it has `enough` or a read gives no value, and returns how much that was. */
static inline size_t drain(noh_socket *socket, size_t enough) {
  size_t total = 0;
  while (total < enough) {
    NOH_SCOPE {
      noh_future(noh_bytes) part =
          NOH_WITHIN(NOH_SECONDS(20), noh_socket_read(socket, NOH_MAX_READ));
      if (NOH_WAIT(part) != NOH_OK)
        return total;
      total += noh_bytes_size(NOH_VALUE(part));
    }
  }
  return total;
}

static char scratch_folder[256];
static size_t descriptors_before;

/* A path in a folder that lasts as long as the test. */
static inline const char *scratch(const char *name) {
  return noh_str_data(noh_str_format("%s/%s", scratch_folder, name));
}

/* The first I/O thread of a process leaves libuv with a pipe. */
static inline void warm_up(void **state) {
  runtime_setup(state);
  listener_at(loopback());
  runtime_teardown(state);
}

static inline int io_setup(void **state) {
  if (descriptors_before == 0)
    warm_up(state);
  descriptors_before = open_files();
  char parent[200];
  uv_fs_t request;
  assert_int_equal(uv_os_tmpdir(parent, &(size_t){sizeof parent}), 0);
  (void)snprintf(scratch_folder, sizeof scratch_folder, "%s/noh-io-XXXXXX", parent);
  assert_int_equal(uv_fs_mkdtemp(NULL, &request, scratch_folder, NULL), 0);
  (void)snprintf(scratch_folder, sizeof scratch_folder, "%s", request.path);
  uv_fs_req_cleanup(&request);
  return runtime_setup(state);
}

static inline int ended_request(uv_fs_t *request, int result) {
  uv_fs_req_cleanup(request);
  return result;
}

/* It holds only files and empty folders. */
static inline void remove_scratch_folder(void) {
  uv_fs_t listing, request;
  CHECK(uv_fs_scandir(NULL, &listing, scratch_folder, 0, NULL) >= 0);
  for (uv_dirent_t entry; uv_fs_scandir_next(&listing, &entry) == 0;) {
    char path[512];
    (void)snprintf(path, sizeof path, "%s/%s", scratch_folder, entry.name);
    CHECK(ended_request(&request, uv_fs_unlink(NULL, &request, path, NULL)) == 0 ||
          ended_request(&request, uv_fs_rmdir(NULL, &request, path, NULL)) == 0);
  }
  uv_fs_req_cleanup(&listing);
  CHECK_EQUAL(ended_request(&request, uv_fs_rmdir(NULL, &request, scratch_folder, NULL)), 0);
}

static inline int io_teardown(void **state) {
  int result = runtime_teardown(state);
  remove_scratch_folder();
  CHECK_EQUAL(open_files(), descriptors_before);
  return result != 0 || take_failed_checks() > 0 ? -1 : 0;
}

#endif
