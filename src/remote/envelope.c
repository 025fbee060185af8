#include "remote/envelope.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const char *const verdicts[] = {
    [VERDICT_OK] = "ok",           [VERDICT_REJECTED] = "rejected",
    [VERDICT_FULL] = "full",       [VERDICT_GONE] = "gone",
    [VERDICT_BUSY] = "busy",       [VERDICT_FAILED] = "failed",
    [VERDICT_STOPPED] = "stopped", [VERDICT_UNANSWERED] = "unanswered",
    [VERDICT_UNKNOWN] = "unknown"};

static const char *const causes[] = {
    [NOH_CAUSE_UNUSED] = "unused",   [NOH_CAUSE_QUIT] = "quit",
    [NOH_CAUSE_FAILED] = "failed",   [NOH_CAUSE_STOPPED] = "stopped",
    [NOH_CAUSE_OVERDUE] = "overdue", [NOH_CAUSE_KILLED] = "killed",
    [NOH_CAUSE_OWNER] = "owner",     [NOH_CAUSE_SHUTDOWN] = "shutdown",
    [NOH_CAUSE_LOST] = "lost"};

static const char malformed[] = "the MessagePack is malformed or cut short";

/* The last of the words stands for any other. */
static size_t index_among(struct text text, const char *const *words, size_t count) {
  size_t i = 0;
  while (i < count - 1 && !(words[i] && text_is(text, words[i])))
    i++;
  return i;
}

enum key {
  KEY_V,
  KEY_TYPE,
  KEY_TELL,
  KEY_ASK,
  KEY_ARGS,
  KEY_STATUS,
  KEY_VALUE,
  KEY_EPOCH,
  KEY_COUNT,
  KEY_REASON,
  KEY_CAUSE,
  KEY_PROBE,
  KEY_HOLD,
  KEY_WATCH,
  KEY_OTHER
};

static const struct {
  struct text name;
  mpack_token_type_t type; /* 0 for any */
} keys[] = {
#define KEY(name, type) \
  { {name, sizeof name - 1}, type }
    [KEY_V] = KEY("v", MPACK_TOKEN_UINT),
    [KEY_TYPE] = KEY("type", MPACK_TOKEN_STR),
    [KEY_TELL] = KEY("tell", MPACK_TOKEN_STR),
    [KEY_ASK] = KEY("ask", MPACK_TOKEN_STR),
    [KEY_ARGS] = KEY("args", 0),
    [KEY_STATUS] = KEY("status", MPACK_TOKEN_STR),
    [KEY_VALUE] = KEY("value", 0),
    [KEY_EPOCH] = KEY("epoch", MPACK_TOKEN_UINT),
    [KEY_COUNT] = KEY("count", MPACK_TOKEN_UINT),
    [KEY_REASON] = KEY("reason", MPACK_TOKEN_STR),
    [KEY_CAUSE] = KEY("cause", MPACK_TOKEN_STR),
    [KEY_PROBE] = KEY("probe", MPACK_TOKEN_BOOLEAN),
    [KEY_HOLD] = KEY("hold", MPACK_TOKEN_BOOLEAN),
    [KEY_WATCH] = KEY("watch", MPACK_TOKEN_BOOLEAN),
    [KEY_OTHER] = KEY("", 0),
#undef KEY
};

static enum key key_of(struct text name) {
  enum key key = 0;
  while (key < KEY_OTHER && !(keys[key].name.size == name.size &&
                              memcmp(keys[key].name.data, name.data, name.size) == 0))
    key++;
  return key;
}

static void note(struct envelope *envelope, enum key key, const struct item *item) {
  switch (key) {
  case KEY_TYPE:
    envelope->type = item->blob;
    break;
  case KEY_TELL:
  case KEY_ASK:
    envelope->behaviour = item->blob;
    break;
  case KEY_STATUS:
    envelope->verdict = (enum verdict)index_among(item->blob, verdicts, COUNT_OF(verdicts));
    break;
  case KEY_EPOCH:
    envelope->epoch = mpack_unpack_uint(item->token);
    break;
  case KEY_COUNT:
    envelope->count = mpack_unpack_uint(item->token);
    break;
  case KEY_REASON:
    envelope->reason = noh__shortened(item->blob, LONGEST_REASON);
    break;
  case KEY_CAUSE:
    envelope->cause = (noh_cause)index_among(item->blob, causes, COUNT_OF(causes));
    break;
  case KEY_HOLD:
  case KEY_WATCH:
    envelope->probe |= !item->token.data.value.lo ? 0U : key == KEY_HOLD ? PROBE_HOLD : PROBE_WATCH;
    break;
  default:
    break;
  }
}

static bool starts_with_nil(struct text bytes) { return bytes.size > 0 && bytes.data[0] == '\xc0'; }

/* A body that comes last is left for the decoder, so that it is read only once. */
static const char *pass_over(struct text *rest, enum key key, bool last, struct text *body) {
  struct text from = *rest;
  enum skipped skipped = SKIPPED;
  if (last && key != KEY_OTHER && rest->size > 0)
    rest->size = 0;
  else
    skipped = noh__unpack_skip(rest, NOH_MAX_REMOTE_DEPTH);
  if (key != KEY_OTHER)
    *body = (struct text){from.data, from.size - rest->size};
  return skipped == SKIPPED ? NULL
         : skipped == SKIP_MALFORMED
             ? malformed
             : "values are nested more than " NOH_TEXT_(NOH_MAX_REMOTE_DEPTH) " deep";
}

static const char *find_purpose(struct envelope *envelope, unsigned seen) {
  switch (seen & (1 << KEY_TELL | 1 << KEY_ASK | 1 << KEY_PROBE | 1 << KEY_STATUS)) {
  case 1 << KEY_TELL:
    envelope->purpose = FOR_TELL;
    break;
  case 1 << KEY_ASK:
    envelope->purpose = FOR_ASK;
    break;
  case 1 << KEY_PROBE:
    envelope->purpose = FOR_PROBE;
    break;
  case 1 << KEY_STATUS:
    envelope->purpose = FOR_REPLY;
    break;
  default:
    return "an envelope needs one of \"tell\", \"ask\", \"probe\" and \"status\"";
  }
  return seen & 1U << (envelope->purpose == FOR_REPLY ? KEY_ARGS : KEY_VALUE)
             ? "a call has \"args\", and a reply has a \"value\""
             : NULL;
}

const char *noh__envelope_read(struct text message, struct envelope *envelope) {
  static const char other_version[] =
      "an envelope needs \"v\": 1, the version that this node reads";
  *envelope = (struct envelope){.cause = NOH_CAUSE_LOST};
  struct item map, name, item;
  if (!noh__unpack(&message, &map) || map.token.type != MPACK_TOKEN_MAP)
    return "an envelope is a MessagePack map";
  unsigned seen = 0;
  for (size_t left = map.token.length; left > 0; left--) {
    if (!noh__unpack(&message, &name))
      return malformed;
    if (name.token.type != MPACK_TOKEN_STR)
      return "an envelope's keys are strings";
    enum key key = key_of(name.blob);
    if (key != KEY_OTHER && (seen & 1U << key))
      return "an envelope has a key twice";
    seen |= 1U << key;
    if (keys[key].type == 0 && !starts_with_nil(message)) {
      const char *fault = pass_over(&message, key, left == 1, &envelope->body);
      if (fault)
        return fault;
      continue;
    }
    if (!noh__unpack(&message, &item))
      return malformed;
    if (item.token.type == MPACK_TOKEN_NIL ||
        (key == KEY_PROBE && item.token.type == MPACK_TOKEN_BOOLEAN && !item.token.data.value.lo)) {
      seen &= ~(1U << key);
      continue;
    }
    bool fits = item.token.type == keys[key].type;
    if (key == KEY_V && !(fits && mpack_unpack_uint(item.token) == WIRE_VERSION))
      return other_version;
    if (!fits)
      return "a key of the envelope has a value of the wrong type";
    note(envelope, key, &item);
  }
  if (message.size > 0)
    return "bytes follow the envelope";
  return seen & 1U << KEY_V ? find_purpose(envelope, seen) : other_version;
}

bool noh__envelope_open(struct codec *codec, const struct envelope *envelope,
                        const noh_field *field, void *slot) {
  struct text rest = envelope->body;
  if (rest.size == 0)
    return noh__decode_absent(codec, field, slot);
  return noh__decode(codec, &rest, field, slot) &&
         (rest.size == 0 || noh__codec_fail(codec, "bytes follow the envelope"));
}

static void pack_key(struct packer *out, enum key key) {
  noh__pack_blob(out, MPACK_TOKEN_STR, keys[key].name);
}

static void begin(struct packer *out, size_t other_keys) {
  noh__pack_count(out, MPACK_TOKEN_MAP, 1 + other_keys);
  pack_key(out, KEY_V);
  noh__pack(out, mpack_pack_uint(WIRE_VERSION));
}

static void begin_reply(struct packer *out, enum verdict verdict, size_t other_keys) {
  begin(out, 1 + other_keys);
  pack_key(out, KEY_STATUS);
  pack_words(out, verdicts[verdict]);
}

bool noh__envelope_call(struct codec *codec, struct packer *out, struct text type, uint64_t epoch,
                        const noh_behaviour *behaviour, const void *args) {
  begin(out, 2U + (type.size > 0) + (epoch > 0));
  if (epoch > 0) {
    pack_key(out, KEY_EPOCH);
    noh__pack(out, mpack_pack_uint(epoch));
  }
  if (type.size > 0) {
    pack_key(out, KEY_TYPE);
    noh__pack_blob(out, MPACK_TOKEN_STR, type);
  }
  pack_key(out, behaviour->flags & NOH_BEHAVIOUR_ANSWERS ? KEY_ASK : KEY_TELL);
  pack_words(out, behaviour->args.name);
  pack_key(out, KEY_ARGS);
  const noh_field field = field_of_struct(&behaviour->args);
  return noh__encode(codec, out, &field, args);
}

bool noh__envelope_answer(struct codec *codec, struct packer *out, const noh_field *answer,
                          const void *value) {
  begin_reply(out, VERDICT_OK, 1);
  pack_key(out, KEY_VALUE);
  return noh__encode(codec, out, answer, value);
}

static void pack_flag(struct packer *out, enum key key) {
  pack_key(out, key);
  noh__pack(out, mpack_pack_boolean(true));
}

void noh__envelope_probe(struct packer *out, unsigned probe) {
  begin(out, 1U + !!(probe & PROBE_HOLD) + !!(probe & PROBE_WATCH));
  pack_flag(out, KEY_PROBE);
  if (probe & PROBE_HOLD)
    pack_flag(out, KEY_HOLD);
  if (probe & PROBE_WATCH)
    pack_flag(out, KEY_WATCH);
}

void noh__envelope_notice(struct packer *out, struct notice notice) {
  begin_reply(out, notice.verdict, (size_t) !!notice.reason + !!notice.cause + !!notice.count);
  if (notice.reason) {
    pack_key(out, KEY_REASON);
    noh__pack_blob(out, MPACK_TOKEN_STR, noh__shortened(text_of(notice.reason), LONGEST_REASON));
  }
  if (notice.cause) {
    pack_key(out, KEY_CAUSE);
    pack_words(out, causes[notice.cause]);
  }
  if (notice.count) {
    pack_key(out, KEY_COUNT);
    noh__pack(out, mpack_pack_uint(notice.count));
  }
}

size_t noh__bundle_open(struct text message, struct text envelopes[MOST_BUNDLED]) {
  envelopes[0] = message;
  struct item array, item;
  if (!noh__unpack(&message, &array) || array.token.type != MPACK_TOKEN_ARRAY)
    return 1;
  if (array.token.length > MOST_BUNDLED)
    return 0;
  for (size_t i = 0; i < array.token.length; i++) {
    if (!noh__unpack(&message, &item) || item.token.type != MPACK_TOKEN_BIN)
      return 0;
    envelopes[i] = item.blob;
  }
  return message.size == 0 ? array.token.length : 0;
}

void noh__bundle_make(struct packer *out, const struct text *envelopes, size_t count) {
  noh__pack_count(out, MPACK_TOKEN_ARRAY, count);
  for (size_t i = 0; i < count; i++)
    noh__pack_blob(out, MPACK_TOKEN_BIN, envelopes[i]);
}
