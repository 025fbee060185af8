/* From a node's options to a NATS connection. */
#ifndef NOH_REMOTE_DIAL_H
#define NOH_REMOTE_DIAL_H

#include <nats/nats.h>
#include <noh/remote.h>

enum { DIAL_WORDS = 300, MOST_SERVERS = 64 };

/* Copies of the options. Those not given are NULL. */
struct dial {
  char *servers[MOST_SERVERS];
  int server_count;
  char *user, *password, *token, *credentials_file, *nkey, *nkey_seed_file;
  char *ca_file, *certificate_file, *key_file;
  bool secure;
  int64_t limit_ms;
};

/* Fills in the defaults. Returns what is wrong with the options, or NULL. */
const char *noh__node_options_resolve(noh_node_options *options);

/* For options that have been resolved. */
void noh__dial_init(struct dial *dial, const noh_node_options *options);
void noh__dial_free(struct dial *dial);

/* Blocks. Returns NULL with the cause in `words`, which never holds a secret. */
natsConnection *noh__dial(const struct dial *dial, natsConnectionHandler closed,
                          natsErrHandler complained, void *closure, char words[DIAL_WORDS]);

/* For the calling thread's last failure. */
void noh__nats_words(natsStatus status, const char *deed, char words[DIAL_WORDS]);

#endif
