#include "remote/dial.h"

#include "remote/bytes.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#define LONGEST_LIMIT NOH_SECONDS(86400)

enum { LEAST_MESSAGE_LIMIT = 2048, LONGEST_URL = 4096 };

/* Takes the next one that is not empty off a list with commas. */
static bool next_server(const char **list, struct text *server) {
  for (server->size = 0; **list && server->size == 0; *list += **list == ',') {
    size_t size = strcspn(*list, ",");
    *server = noh__trimmed((struct text){*list, size});
    *list += size;
  }
  return server->size > 0;
}

/* Without one, NATS would connect to this machine. */
static bool has_host(struct text url) {
  size_t host = 0;
  for (size_t i = 0; i < url.size; i++)
    if (url.data[i] == '@' || (i >= 2 && memcmp(url.data + i - 2, "://", 3) == 0))
      host = i + 1;
  return host < url.size && url.data[host] != ':' && url.data[host] != '/';
}

/* NATS puts a URL's credentials in JSON as they are. */
static const char *check_url(const char *url) {
  int count = 0;
  for (struct text server; url && next_server(&url, &server); count++) {
    if (server.size > LONGEST_URL)
      return "a server's URL takes at most 4096 characters";
    if (!has_host(server))
      return "a server's URL has no host";
    for (size_t i = 0; i < server.size; i++)
      if ((unsigned char)server.data[i] <= ' ' || strchr("\"\\", server.data[i]))
        return "a URL cannot hold a space, a quote or a backslash: put commas between servers, "
               "and give such a password as an option";
  }
  return count == 0             ? "the option `url` is needed, such as \"nats://127.0.0.1:4222\""
         : count > MOST_SERVERS ? "a URL names at most 64 servers"
                                : NULL;
}

static bool is_given(const char *option) { return option && option[0] != '\0'; }

const char *noh__node_options_resolve(noh_node_options *options) {
  static const noh_node_options none;
  options->ask_timeout = options->ask_timeout ? options->ask_timeout : NOH_SECONDS(30);
  options->server_timeout = options->server_timeout ? options->server_timeout : NOH_SECONDS(10);
  options->patience = options->patience ? options->patience : NOH_SECONDS(5);
  options->lease = options->lease ? options->lease : NOH_SECONDS(60);
  options->message_limit = options->message_limit ? options->message_limit : (size_t)1 << 20;
  options->queue_limit = options->queue_limit ? options->queue_limit : 100000;
  options->buffer_limit = options->buffer_limit ? options->buffer_limit : (size_t)64 << 20;
  if (memcmp(options->reserved, none.reserved, sizeof none.reserved) != 0)
    return "noh_node_options has a reserved field set: zero the struct, or use a later noh";
  if (options->ask_timeout < NOH_MS(1))
    return "`ask_timeout` must be at least 1 ms; it is in nanoseconds, so write NOH_MS(n)";
  if (options->server_timeout < NOH_MS(10) || options->server_timeout > LONGEST_LIMIT)
    return "`server_timeout` must be from 10 ms to a day";
  if (options->patience < NOH_MS(50) || options->patience > LONGEST_LIMIT)
    return "`patience` must be from 50 ms to a day";
  if (options->lease < NOH_MS(300) || options->lease > LONGEST_LIMIT)
    return "`lease` must be from 300 ms to a day";
  if (options->message_limit < LEAST_MESSAGE_LIMIT || options->message_limit > (size_t)64 << 20)
    return "`message_limit` must be from 2 KiB to 64 MiB";
  if (is_given(options->password) && !is_given(options->user))
    return "a `password` needs a `user`";
  if (is_given(options->nkey) != is_given(options->nkey_seed_file))
    return "`nkey` and `nkey_seed_file` go together";
  if (is_given(options->certificate_file) != is_given(options->key_file))
    return "`certificate_file` and `key_file` go together";
  return check_url(options->url);
}

static char *copy(struct text text) {
  return memcpy(noh__remote_calloc(text.size + 1), text.data, text.size);
}

static char *copy_path(const char *path) { return is_given(path) ? copy(text_of(path)) : NULL; }

/* NATS puts these between quotes in JSON, and escapes nothing. */
static char *copy_escaped(struct text text) {
  char *escaped = noh__remote_calloc(6 * text.size + 1), *end = escaped;
  for (size_t i = 0; i < text.size; i++) {
    unsigned char byte = (unsigned char)text.data[i];
    if (byte < ' ' || byte == '"' || byte == '\\')
      end += snprintf(end, sizeof "\\u0000", "\\u%04x", byte);
    else
      *end++ = text.data[i];
  }
  return escaped;
}

static char *copy_word(const char *word) {
  return is_given(word) ? copy_escaped(noh__trimmed(text_of(word))) : NULL;
}

void noh__dial_init(struct dial *dial, const noh_node_options *options) {
  *dial = (struct dial){
      .user = copy_word(options->user),
      .password = is_given(options->password) ? copy_escaped(text_of(options->password)) : NULL,
      .token = copy_word(options->token),
      .nkey = copy_word(options->nkey),
      .credentials_file = copy_path(options->credentials_file),
      .nkey_seed_file = copy_path(options->nkey_seed_file),
      .ca_file = copy_path(options->ca_file),
      .certificate_file = copy_path(options->certificate_file),
      .key_file = copy_path(options->key_file),
      .limit_ms = options->server_timeout / NOH_MS(1),
  };
  dial->secure = dial->ca_file || dial->certificate_file;
  const char *list = options->url;
  for (struct text server; next_server(&list, &server);) {
    char *url = dial->servers[dial->server_count++] = copy(server);
    dial->secure |= strncasecmp(url, "tls://", strlen("tls://")) == 0;
  }
}

void noh__dial_free(struct dial *dial) {
  char *const copies[] = {dial->user,    dial->password,         dial->token,
                          dial->nkey,    dial->credentials_file, dial->nkey_seed_file,
                          dial->ca_file, dial->certificate_file, dial->key_file};
  for (size_t i = 0; i < sizeof copies / sizeof *copies; i++)
    free(copies[i]);
  for (int i = 0; i < dial->server_count; i++)
    free(dial->servers[i]);
}

void noh__nats_words(natsStatus status, const char *deed, char words[DIAL_WORDS]) {
  natsStatus last;
  const char *detail = nats_GetLastError(&last);
  /* It begins with a place in NATS's source, and may quote a URL with its password. */
  const char *cause =
      detail && last == status && !strchr(detail, '@') ? strstr(detail, "): ") : NULL;
  (void)snprintf(words, DIAL_WORDS, "%s: %s", deed,
                 cause && cause[3] ? cause + 3 : natsStatus_GetText(status));
}

static natsStatus set_login(natsOptions *options, const struct dial *dial) {
  natsStatus status = natsOptions_SetUserInfo(options, dial->user, dial->password);
  if (status == NATS_OK && dial->token)
    status = natsOptions_SetToken(options, dial->token);
  if (status == NATS_OK && dial->credentials_file)
    status = natsOptions_SetUserCredentialsFromFiles(options, dial->credentials_file, NULL);
  if (status == NATS_OK && dial->nkey)
    status = natsOptions_SetNKeyFromSeed(options, dial->nkey, dial->nkey_seed_file);
  if (status == NATS_OK && dial->secure)
    status = natsOptions_SetSecure(options, true);
  if (status == NATS_OK && dial->ca_file)
    status = natsOptions_LoadCATrustedCertificates(options, dial->ca_file);
  if (status == NATS_OK && dial->certificate_file)
    status = natsOptions_LoadCertificatesChain(options, dial->certificate_file, dial->key_file);
  return status;
}

natsConnection *noh__dial(const struct dial *dial, natsConnectionHandler closed,
                          natsErrHandler complained, void *closure, char words[DIAL_WORDS]) {
  natsOptions *options = NULL;
  natsConnection *connection = NULL;
  natsStatus status = natsOptions_Create(&options);
  if (status == NATS_OK) { /* these fail only on a bad argument */
    natsOptions_SetAllowReconnect(options, false);
    natsOptions_UseGlobalMessageDelivery(options, true); /* not a thread for each subscription */
    natsOptions_SetSendAsap(options, true);              /* else each message waits for 1 ms */
    natsOptions_SetTimeout(options, dial->limit_ms);
    natsOptions_SetWriteDeadline(options, dial->limit_ms);
    natsOptions_SetPingInterval(options, dial->limit_ms);
    natsOptions_SetClosedCB(options, closed, closure);
    natsOptions_SetErrorHandler(options, complained, closure);
    status = natsOptions_SetServers(options, (const char **)(uintptr_t)dial->servers,
                                    dial->server_count);
  }
  if (status == NATS_OK)
    status = set_login(options, dial);
  if (status == NATS_OK)
    status = natsConnection_Connect(&connection, options);
  if (status != NATS_OK)
    noh__nats_words(status, "cannot connect to NATS", words);
  natsOptions_Destroy(options);
  return status == NATS_OK ? connection : NULL;
}
