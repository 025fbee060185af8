/* Options, logging in, and TLS. */
#include "fixtures/counter.h"
#include "os/os.h"
#include "remote/dial.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#define TEXT(...) noh_str_data(noh_str_format(__VA_ARGS__))
#define READY(...) noh_node_ready(noh_node_connect(&(noh_node_options){.url = __VA_ARGS__}))

static const char *in_folder(const char *name) { return TEXT("%s/%s", broker_folder(), name); }

/* NAME.pem signs itself, and NAME.key is its key. */
static void make_certificate(const char *name, const char *host) {
  int status;
  pid_t openssl = process_start((const char *[]){"sh",
                                                 "-c",
                                                 "exec openssl \"$@\" 2>&1",
                                                 "sh",
                                                 "req",
                                                 "-x509",
                                                 "-newkey",
                                                 "ec",
                                                 "-pkeyopt",
                                                 "ec_paramgen_curve:P-256",
                                                 "-nodes",
                                                 "-days",
                                                 "2",
                                                 "-subj",
                                                 TEXT("/CN=%s", name),
                                                 "-addext",
                                                 TEXT("subjectAltName=IP:%s", host),
                                                 "-keyout",
                                                 in_folder(TEXT("%s.key", name)),
                                                 "-out",
                                                 in_folder(TEXT("%s.pem", name)),
                                                 NULL});
  assert_int_equal(waitpid(openssl, &status, 0), openssl);
  assert_int_equal(status, 0);
}

static const char *tls_block(const char *name, const char *more) {
  return TEXT("tls { cert_file: '%s.pem', key_file: '%s.key', timeout: 20 %s }\n", in_folder(name),
              in_folder(name), more);
}

static void assert_works(noh_node node) {
  assert_ok(export_counter(node, "counter", Counter_new()));
  Counter far = NOH_IMPORT(node, "counter", Counter);
  Counter_add(far, 3);
  assert_int_equal(total_of(far), 3);
  assert_ok(noh_node_close(node, NOH_FOREVER));
}

static void tls_and_a_password_right_and_wrong(void **state) {
  (void)state;
  const char *password = "s3\"cr\\et, \"x\":1";
  make_certificate("server", broker_host());
  make_certificate("other", "127.0.0.2");
  broker_start(TEXT("%sauthorization { user: app, password: '%s', timeout: 20 }",
                    tls_block("server", ""), password));
  const char *url = broker_url(), *ca = in_folder("server.pem");
  assert_works(CONNECT(.user = "app", .password = password, .ca_file = ca));
  assert_outcome(READY(url, .user = "app", .password = "hunter2", .ca_file = ca), NOH_IO_ERROR,
                 "Authorization Violation");
  assert_outcome(READY(url, .ca_file = ca), NOH_IO_ERROR, "Authorization Violation");
  assert_outcome(READY(url, .user = "app", .password = password), NOH_IO_ERROR, "SSL");
  assert_outcome(READY(url, .user = "app", .password = password, .ca_file = in_folder("other.pem")),
                 NOH_IO_ERROR, "SSL");
  assert_outcome(
      READY(url, .user = "app", .password = password, .ca_file = in_folder("absent.pem")),
      NOH_IO_ERROR, "absent.pem");
  assert_contains(runtime_log(), "node: cannot connect to NATS: Authorization Violation");
  assert_null(strstr(runtime_log(), "hunter2"));

  broker_start(tls_block("other", "")); /* trusted, but for another host */
  assert_outcome(READY(url, .ca_file = in_folder("other.pem")), NOH_IO_ERROR, "SSL");
}

static void a_client_certificate_right_and_missing(void **state) {
  (void)state;
  make_certificate("server", broker_host());
  make_certificate("client", "127.0.0.2");
  broker_start(tls_block("server", TEXT(", verify: true, ca_file: '%s'", in_folder("client.pem"))));
  const char *ca = in_folder("server.pem");
  assert_works(CONNECT(.ca_file = ca, .certificate_file = in_folder("client.pem"),
                       .key_file = in_folder("client.key")));
  assert_outcome(READY(broker_url(), .ca_file = ca), NOH_IO_ERROR, "cannot connect");
}

static void a_url_that_asks_for_tls_does_not_go_without(void **state) {
  (void)state;
  assert_outcome(READY(TEXT("TLS%s", broker_url() + strlen("nats"))), NOH_IO_ERROR, "ecure");
}

static void a_token_and_a_url_as_people_type_them(void **state) {
  (void)state;
  broker_start("authorization { token: opensesame, timeout: 20 }");
  const char *place = broker_url() + strlen("nats://");
  assert_works(connect_with(
      (noh_node_options){.url = TEXT(" , %s ,\r\n", broker_url()), .token = "opensesame\n"}));
  assert_works(connect_with((noh_node_options){.url = TEXT("nats://opensesame@%s", place)}));
  assert_outcome(READY(TEXT("nats://hunter2@%s", place)), NOH_IO_ERROR, "Authorization");
  assert_outcome(READY(TEXT("nats://app:hunter2@%s:port", broker_host())), NOH_IO_ERROR,
                 "cannot connect");
  assert_null(strstr(runtime_log(), "hunter2"));
}

static void the_servers_permissions_are_heard(void **state) {
  (void)state;
  broker_start(
      "authorization { timeout: 20, users: ["
      "{ user: app, password: p, permissions: { subscribe: { deny: 'noh.name.private' } } },"
      "{ user: shop, password: p, permissions: { subscribe: ['noh.node.shop.>', 'noh.name.*'] } } "
      "] }");
  noh_node node = CONNECT(.user = "app", .password = "p");
  assert_outcome(export_counter(node, "private", Counter_new()), NOH_IO_ERROR,
                 "Permissions Violation");
  assert_works(node);
  assert_works(CONNECT(.group = " Shop", .user = "shop", .password = "p"));
  assert_outcome(READY(broker_url(), .user = "shop", .password = "p"), NOH_IO_ERROR,
                 "Permissions Violation");
}

static void a_node_that_cannot_connect_refuses_all(void **state) {
  (void)state;
  broker_kill();
  noh_node node = noh_node_connect(&(noh_node_options){.url = broker_url()});
  Counter far = NOH_IMPORT(node, "counter", Counter);
  Counter_add(far, 1);
  noh_future(void) exported = export_counter(node, "counter", Counter_new());
  assert_outcome(Counter_total(far), NOH_NOT_DELIVERED, "cannot connect to NATS");
  assert_outcome(exported, NOH_IO_ERROR, "cannot connect to NATS");
  assert_outcome(noh_node_ready(node), NOH_IO_ERROR, "cannot connect to NATS");
  assert_ok(noh_node_close(node, NOH_FOREVER));
  assert_int_equal(settled_stats(node).not_delivered, 2);
}

static void bad_options_are_named(void **state) {
  (void)state;
  const char *url = broker_url();
  assert_outcome(noh_node_ready(noh_node_connect(NULL)), NOH_INVALID, "`url` is needed");
  assert_outcome(READY(" , "), NOH_INVALID, "`url` is needed");
  assert_outcome(READY(TEXT("%s %s", url, url)), NOH_INVALID, "commas");
  assert_outcome(READY(url, .group = "a.*"), NOH_INVALID, "`group`");
  assert_outcome(READY(url, .ask_timeout = 30), NOH_INVALID, "nanoseconds");
  assert_outcome(READY(url, .server_timeout = -1), NOH_INVALID, "`server_timeout`");
  assert_outcome(READY(url, .patience = NOH_FOREVER), NOH_INVALID, "`patience`");
  assert_outcome(READY(url, .lease = NOH_MS(1)), NOH_INVALID, "`lease`");
  assert_outcome(READY(url, .message_limit = 1), NOH_INVALID, "`message_limit`");
  assert_outcome(READY(url, .password = "p"), NOH_INVALID, "`user`");
  assert_outcome(READY(url, .key_file = "k"), NOH_INVALID, "go together");
  assert_outcome(READY(url, .reserved = {1}), NOH_INVALID, "reserved");
  assert_contains(runtime_log(), "node: the option `url` is needed");

  /* Asked of the check alone, so that nothing is dialled should it fail. */
  const char *const hostless[] = {"nats://", "nats://:4222", "tls://user:secret@", ":4222"};
  for (size_t i = 0; i < COUNT_OF(hostless); i++)
    assert_string_equal(noh__node_options_resolve(&(noh_node_options){.url = hostless[i]}),
                        "a server's URL has no host");

  restart_runtime((noh_options){.simulated = true});
  assert_outcome(READY(url), NOH_INVALID, "simulated");
}

static bool has_at_most(void *threads) { return noh__os_thread_count() <= *(unsigned *)threads; }

static void a_node_that_nothing_uses_closes(void **state) {
  (void)state;
  assert_works(CONNECT()); /* NATS keeps a few threads from here on */
  unsigned threads = noh__os_thread_count();
  NOH_SCOPE {
    for (int i = 0; i < 10; i++)
      Counter_add(NOH_IMPORT(CONNECT(), "nobody", Counter), 1);
    assert_false(has_at_most(&threads));
  }
  assert_true(eventually(has_at_most, &threads));
  noh_wait_until_idle();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      BROKER_TEST(a_url_that_asks_for_tls_does_not_go_without),
      BROKER_TEST(bad_options_are_named),
      BROKER_TEST(a_node_that_nothing_uses_closes),
      BROKER_TEST(a_node_that_cannot_connect_refuses_all),
      RUNTIME_TEST(tls_and_a_password_right_and_wrong),
      RUNTIME_TEST(a_client_certificate_right_and_missing),
      RUNTIME_TEST(a_token_and_a_url_as_people_type_them),
      RUNTIME_TEST(the_servers_permissions_are_heard),
  };
  return RUN_TESTS(tests);
}
