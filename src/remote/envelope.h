/* What stands around the arguments or the answer. docs/wire.md has the format. */
#ifndef NOH_REMOTE_ENVELOPE_H
#define NOH_REMOTE_ENVELOPE_H

#include "remote/codec.h"

enum { WIRE_VERSION = 1, LONGEST_REASON = 1000 };

enum purpose { FOR_TELL, FOR_ASK, FOR_PROBE, FOR_REPLY };

enum verdict {
  VERDICT_OK,
  VERDICT_REJECTED,
  VERDICT_FULL,
  VERDICT_GONE,
  VERDICT_BUSY,
  VERDICT_FAILED,
  VERDICT_STOPPED,
  VERDICT_UNANSWERED,
  VERDICT_UNKNOWN /* also any that a later version adds */
};

enum { PROBE_HOLD = 1, PROBE_WATCH = 2 };

/* Its texts lie in the message. */
struct envelope {
  enum purpose purpose;
  struct text behaviour, type;
  uint64_t epoch;
  unsigned probe;
  enum verdict verdict;
  struct text reason;
  noh_cause cause;
  uint64_t count;   /* 0 if it is left out */
  struct text body; /* the arguments or the value, not yet looked at; empty if there are none */
};

/* Returns what is wrong with it, or NULL. It allocates nothing, so any thread may call it. */
const char *noh__envelope_read(struct text message, struct envelope *envelope);

/* Decodes all of the body. */
bool noh__envelope_open(struct codec *codec, const struct envelope *envelope,
                        const noh_field *field, void *slot);

/* `type` may be empty. */
bool noh__envelope_call(struct codec *codec, struct packer *out, struct text type, uint64_t epoch,
                        const noh_behaviour *behaviour, const void *args);
bool noh__envelope_answer(struct codec *codec, struct packer *out, const noh_field *answer,
                          const void *value);
void noh__envelope_probe(struct packer *out, unsigned probe);

/* A reply with no value. What is zero is left out. */
struct notice {
  enum verdict verdict;
  const char *reason;
  noh_cause cause;
  uint64_t count;
};

void noh__envelope_notice(struct packer *out, struct notice notice);

/* A bundle is several tells in one NATS message. Each is an envelope, as binary data in an array.
 */
enum { MOST_BUNDLED = 64, BUNDLE_BYTES = 2048 };

/* Returns how many envelopes the message has: 1 if it is no bundle, and 0 if it is a bad one. */
size_t noh__bundle_open(struct text message, struct text envelopes[MOST_BUNDLED]);
void noh__bundle_make(struct packer *out, const struct text *envelopes, size_t count);

#endif
