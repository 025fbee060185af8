/* The wire format. The golden bytes are a promise: version 1 must go on giving and reading them. */
#include "fixtures/zoo.h"
#include "support/support.h"

#define BYTES(literal) ((struct text){literal, sizeof literal - 1})

static void assert_bytes(struct text actual, struct text expected) {
  assert_int_equal(actual.size, expected.size);
  assert_memory_equal(actual.data, expected.data, expected.size);
}

static struct text packed(void) { return (struct text){packer.bytes.data, packer.bytes.size}; }

static struct packer *fresh(void) {
  codec_begin(&codec);
  pack_begin(&packer, 1000);
  return &packer;
}

// clang-format off
#define MIRROR "\x84" "\xa1v\x01" "\xa4type\xa6Keeper" "\xa3" "ask\xa6mirror" "\xa4" "args\x81\xa3zoo"

static const char golden_zoo[] = MIRROR "\xde\x00\x18"
    "\xa4open\xc3"
    "\xa6letter\xcc\xe9"
    "\xa2i8\xd0\x80"
    "\xa3i16\xd1\xff\x7f"
    "\xa3i32\xd2\xff\xff\x7f\xff"
    "\xa3i64\xd3\xff\xff\xff\xfe\xff\xff\xff\xff"
    "\xa2u8\x7f"
    "\xa3u16\xcd\x01\x00"
    "\xa3u32\xce\x00\x01\x00\x00"
    "\xa3u64\xcf\xff\xff\xff\xff\xff\xff\xff\xff"
    "\xa6narrow\xca\x3f\xc0\x00\x00"
    "\xa4wide\xcb\x3f\xb9\x99\x99\x99\x99\x99\x9a"
    "\xa4name\xa3noh"
    "\xa6triple\x93\x01\xff\x00"
    "\xa4text\xa3" "a\x00z"
    "\xa4" "data\xc4\x02\x00\xff"
    "\xa5point\x82\xa1x\x03\xa1y\xfc"
    "\xa7numbers\x92\x05\xe0"
    "\xa4" "ages\x81\xa3oak\x63"
    "\xa6places\x91\x92\x82\xa1x\x01\xa1y\x02\xa4home"
    "\xa4tree\x82\xa5label\xa4root\xa8" "children\x91\xc0"
    "\xa5" "bulks\x90"
    "\xa4pair\xc4\x02\x01\xc8"
    "\xa6octets\xc4\x01\xff";

static const char golden_hand[] = "\x84" "\xa1v\x01" "\xa4type\xa6Keeper" "\xa4tell\xa4hand"
    "\xa4" "args\x83"
    "\xa6keeper\x82\xa7subject\xadnoh.node.1.h2\xa5lease\xcd\xea\x60"
    "\xa5" "crate\x82\xa1x\x07\xa1y\x00"
    "\xa8" "contacts\x81\xa7keepers\x92\xc0\xc0";

static const char golden_answer[] = "\x83\xa1v\x01\xa6status\xa2ok\xa5value\x2a";
static const char golden_receipt[] = "\x83\xa1v\x01\xa6status\xa2ok\xa5" "count\x03";
static const char golden_bundle[] = "\x92\xc4\x01\x80\xc4\x04\x81\xa1v\x01";
static const char golden_probe[] = "\x84\xa1v\x01\xa5probe\xc3\xa4hold\xc3\xa5watch\xc3";
static const char golden_farewell[] = "\x84\xa1v\x01\xa6status\xa4gone\xa6reason\xa2no\xa5" "cause\xa6" "failed";
// clang-format on

static const Zoo *golden_value(void) {
  Zoo *zoo = NOH_SLOT(Zoo);
  NOH_SET(*zoo,
          (Zoo){true,
                (char)0xe9,
                INT8_MIN,
                -129,
                -32769,
                -4294967297,
                127,
                256,
                65536,
                UINT64_MAX,
                1.5F,
                0.1,
                "noh",
                {1, -1},
                noh_str_from("a\0z", 3),
                noh_bytes_from("\0\xff", 2),
                .point = {.x = 3, .y = -4},
                .numbers = Numbers_from((int64_t[]){5, -32}, 2),
                .tree = NOH_NEW_RECORD(Tree, noh_str_new("root"), Trees_from(&(Tree){0}, 1))});
  NOH_EDIT(zoo->ages, (noh_str_new("oak"))) = 99;
  memcpy(zoo->pair, "\x01\xc8", 2);
  NOH_PUSH(zoo->octets, 255);
  const Point home = {.x = 1, .y = 2};
  NOH_SET(NOH_EDIT(zoo->places, (home)), noh_str_new("home"));
  return zoo;
}

static void calls_have_their_golden_bytes(void **state) {
  (void)state;
  assert_bytes(encode_call(mirror, golden_value()), BYTES(golden_zoo));
  const Zoo *read = decode_call(mirror, BYTES(golden_zoo));
  assert_non_null(read);
  assert_true(NOH_EQUAL(*read, *golden_value()));
  assert_bytes(encode_call(hand, decode_call(hand, BYTES(golden_hand))), BYTES(golden_hand));
}

static struct envelope read_envelope(struct text bytes) {
  struct envelope envelope;
  assert_null(noh__envelope_read(bytes, &envelope));
  return envelope;
}

static void replies_and_probes_have_their_golden_bytes(void **state) {
  (void)state;
  noh__envelope_answer(&codec, fresh(), &(noh_field){.kind = NOH_KIND_INT, .size = 4}, &(int){42});
  assert_bytes(packed(), BYTES(golden_answer));
  assert_bytes(read_envelope(packed()).body, BYTES("\x2a"));
  noh__envelope_notice(fresh(), (struct notice){.count = 3});
  assert_bytes(packed(), BYTES(golden_receipt));
  assert_int_equal(read_envelope(packed()).count, 3);
  noh__envelope_probe(fresh(), PROBE_HOLD | PROBE_WATCH);
  assert_bytes(packed(), BYTES(golden_probe));
  assert_int_equal(read_envelope(packed()).probe, PROBE_HOLD | PROBE_WATCH);
  noh__envelope_notice(fresh(), (struct notice){VERDICT_GONE, "no", .cause = NOH_CAUSE_FAILED});
  assert_bytes(packed(), BYTES(golden_farewell));
  assert_int_equal(read_envelope(packed()).cause, NOH_CAUSE_FAILED);

  struct text bundled[MOST_BUNDLED] = {BYTES("\x80"), BYTES("\x81\xa1v\x01")};
  noh__bundle_make(fresh(), bundled, 2);
  assert_bytes(packed(), BYTES(golden_bundle));
  assert_int_equal(noh__bundle_open(BYTES(golden_bundle), bundled), 2);
  assert_bytes(bundled[1], BYTES("\x81\xa1v\x01"));

  const char *const words[] = {"ok",     "rejected", "full",       "gone",   "busy",
                               "failed", "stopped",  "unanswered", "unknown"};
  for (enum verdict verdict = 0; verdict < COUNT_OF(words); verdict++) {
    noh__envelope_notice(fresh(), (struct notice){.verdict = verdict});
    assert_bytes((struct text){packed().data + 12, packed().size - 12}, text_of(words[verdict]));
    assert_int_equal(read_envelope(packed()).verdict, verdict);
  }
  assert_int_equal(read_envelope(BYTES("\x82\xa1v\x01\xa6status\xa3new")).verdict, VERDICT_UNKNOWN);
}

static const Zoo *zoo_from(struct text bytes) {
  const Zoo *zoo = decode_call(mirror, bytes);
  if (!zoo)
    fail_msg("%s", noh__codec_fault(&codec));
  return zoo;
}

// clang-format off
static void other_builds_and_languages_are_read(void **state) {
  (void)state;
  const Zoo *zoo = zoo_from(BYTES(MIRROR "\x83\xa3new\x92\x81\x01\x02\xd4\x01\x01\xa3u16\x09\xa2u8\x08"));
  assert_true(NOH_EQUAL(*zoo, ((Zoo){.u8 = 8, .u16 = 9})));

  zoo = zoo_from(BYTES("\x84\xa4" "args\x81\xa3zoo\x81\xa2u8\x08" "\xa5later\x90" "\xa3" "ask\xa1m" "\xa1v\x01"));
  assert_int_equal(zoo->u8, 8);

  zoo = zoo_from(BYTES("\x85\xa1v\x01\xa4type\xc0\xa5probe\xc2\xa3" "ask\xa1m\xa4" "args\x81\xa3zoo\x81\xa6octets\x91\x07"));
  assert_int_equal(Octets_get(zoo->octets, 0), 7);

  zoo = zoo_from(BYTES("\x84\xa1v\x01\xa3" "ask\xa1m\xa4" "args\x81\xa3zoo\x81\xa2u8\x06" "\xa5value\xc0"));
  assert_int_equal(zoo->u8, 6);

  zoo = zoo_from(BYTES(MIRROR "\x86" "\xa3u64\xcb\x42\x70\0\0\0\0\0\0" "\xa4wide\xfd" "\xa2i8\xd3\0\0\0\0\0\0\0\x05"
                       "\xa4text\xc4\x01x" "\xa6triple\x91\x07" "\xa7numbers\xc0"));
  assert_true(NOH_EQUAL(*zoo, ((Zoo){.u64 = UINT64_C(1) << 40, .wide = -3, .i8 = 5,
                                     .text = noh_str_new("x"), .triple = {7}})));
}

static void a_call_never_brings_a_null_handle_or_box(void **state) {
  (void)state;
  const struct { Keeper keeper; Crate crate; Contacts contacts; } *args =
      decode_call(hand, BYTES("\x82\xa1v\x01\xa4tell\xa4hand"));
  assert_false(NOH_IS_NULL(args->keeper));
  assert_false(Crate_is_empty(args->crate));
  assert_false(NOH_IS_NULL(args->contacts.keepers[1]));
}

#define HAND "\x83\xa1v\x01\xa4tell\xa4hand\xa4" "args\x81\xa6keeper"

static void bad_bytes_are_refused_with_their_cause(void **state) {
  (void)state;
  const struct { const noh_behaviour *behaviour; struct text bytes; const char *part; } cases[] = {
      {mirror, BYTES(""), "is a MessagePack map"},
      {mirror, BYTES("{\"v\":1}"), "is a MessagePack map"},
      {mirror, BYTES("\x81\xa3" "ask\xa1m"), "\"v\": 1"},
      {mirror, BYTES("\x82\xa1v\x02\xa3" "ask\xa1m"), "\"v\": 1"},
      {mirror, BYTES("\x81\xa1v\x01"), "needs one of"},
      {mirror, BYTES("\x83\xa1v\x01\xa3" "ask\xa1m\xa4tell\xa1m"), "needs one of"},
      {mirror, BYTES("\x82\xa1v\x01\xa3" "ask\x01"), "wrong type"},
      {mirror, BYTES("\x82\xa1v\x01\xa1v\x01"), "key twice"},
      {mirror, BYTES("\x83\xa1v\x01\xa3" "ask\xa1m\xa5value\x80"), "a call has \"args\""},
      {mirror, BYTES("\x83\xa1v\x01\xa3" "ask\xa1m\xa4" "args"), "cut short"},
      {mirror, BYTES(MIRROR "\x80\x00"), "bytes follow"},
      {mirror, BYTES(MIRROR "\xc1"), "malformed"},
      {mirror, BYTES(MIRROR "\x90"), "zoo: expected a map of fields, not an array"},
      {mirror, BYTES(MIRROR "\x81\x01\x01"), "the name of a field"},
      {mirror, BYTES(MIRROR "\x82\xa2u8\x01\xa2u8\x01"), "zoo.u8: it is given twice"},
      {mirror, BYTES(MIRROR "\x81\xa4open\x01"), "zoo.open: expected a boolean, not an integer"},
      {mirror, BYTES(MIRROR "\x81\xa2u8\xcd\x01\x00"), "256 does not fit in an unsigned integer of 8"},
      {mirror, BYTES(MIRROR "\x81\xa3u64\xff"), "-1 does not fit in an unsigned"},
      {mirror, BYTES(MIRROR "\x81\xa2i8\xd1\xff\x7f"), "-129 does not fit in a signed integer of 8"},
      {mirror, BYTES(MIRROR "\x81\xa3i64\xcf\x80\0\0\0\0\0\0\0"), "does not fit in a signed"},
      {mirror, BYTES(MIRROR "\x81\xa3i32\xca\x3f\xc0\0\0"), "1.5 is not an integer"},
      {mirror, BYTES(MIRROR "\x81\xa3i32\xca\x7f\xc0\0\0"), "nan is not an integer"},
      {mirror, BYTES(MIRROR "\x81\xa6narrow\xcb\x7f\xe0\0\0\0\0\0\0"), "does not fit in a float"},
      {mirror, BYTES(MIRROR "\x81\xa4name\xa6sixsix"), "zoo.name: it takes at most 5 characters"},
      {mirror, BYTES(MIRROR "\x81\xa6triple\x94\1\2\3\4"), "at most 3 items"},
      {mirror, BYTES(MIRROR "\x81\xa4pair\xc4\x03xyz"), "at most 2 items"},
      {mirror, BYTES(MIRROR "\x81\xa7numbers\xc4\x01x"), "expected an array, not binary"},
      {mirror, BYTES(MIRROR "\x81\xa7numbers\x92\x01\xa1x"), "zoo.numbers[1]: expected an integer"},
      {mirror, BYTES(MIRROR "\x81\xa7numbers\xdd\xff\xff\xff\xff"), "cut short"},
      {mirror, BYTES(MIRROR "\x81\xa4text\xdb\xff\xff\xff\xff"), "cut short"},
      {mirror, BYTES(MIRROR "\x81\xa4" "ages\x82\xa1k\x01\xa1k\x02"), "its key is given twice"},
      {mirror, BYTES(MIRROR "\x81\xa6places\x91\x91\x80"), "a key and its value"},
      {hand, BYTES(HAND "\xa1x"), "expected a handle"},
      {hand, BYTES(HAND "\x80"), "a plain subject"},
      {hand, BYTES(HAND "\x81\xa7subject\xaanoh.name.>"), "a plain subject"},
      {hand, BYTES(HAND "\x81\xa7subject\xacnoh.node.a b"), "a plain subject"},
      {hand, BYTES(HAND "\x81\xa7subject\xa9$SYS.stop"), "a plain subject"},
  };
  // clang-format on
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    if (decode_call(cases[i].behaviour, cases[i].bytes))
      fail_msg("case %zu was let through", i);
    assert_contains(noh__codec_fault(&codec), cases[i].part);
  }
}

static struct text with_tail(struct text head, char byte, size_t times, char last) {
  uint8_t *bytes;
  noh_bytes_new(head.size + times + 1, &bytes);
  memcpy(bytes, head.data, head.size);
  memset(bytes + head.size, byte, times);
  bytes[head.size + times] = (uint8_t)last;
  return (struct text){(char *)bytes, head.size + times + 1};
}

static Tree chain(unsigned links) {
  Tree tree = {0};
  while (links-- > 0)
    NOH_LET(tree, NOH_NEW_RECORD(Tree, .children = Trees_from(&tree, 1)));
  return tree;
}

static void depth_and_memory_have_limits(void **state) {
  (void)state;
  /* The arguments and the zoo are two levels, and each link two more. */
  const Zoo deepest = {.tree = chain(NOH_MAX_REMOTE_DEPTH / 2 - 1)};
  assert_true(NOH_EQUAL(*zoo_from(encode_call(mirror, &deepest)), deepest));
  assert_int_equal(encode_call(mirror, &(Zoo){.tree = chain(NOH_MAX_REMOTE_DEPTH / 2)}).size, 0);
  assert_contains(noh__codec_fault(&codec), "nested more than 100 deep");

  const struct text unknown = BYTES(MIRROR "\x81\xa3new");
  zoo_from(with_tail(unknown, '\x91', NOH_MAX_REMOTE_DEPTH - 2, 0));
  assert_null(decode_call(mirror, with_tail(unknown, '\x91', NOH_MAX_REMOTE_DEPTH - 1, 0)));
  assert_null(decode_call(mirror, with_tail(unknown, '\x91', 1000000, 0)));
  assert_contains(noh__codec_fault(&codec), "nested more than 100 deep");

  /* 64 KiB of empty maps would be 256 MiB of structs. */
  assert_null(decode_call(mirror, with_tail(BYTES(MIRROR "\x81\xa5"
                                                         "bulks\xdc\xff\xff"),
                                            '\x80', 65534, '\x80')));
  assert_contains(noh__codec_fault(&codec), "over 32 times its size");

  /* A tree of 2^40 leaves takes little memory here. */
  Tree wide = {0};
  for (int i = 0; i < 40; i++)
    NOH_LET(wide, NOH_NEW_RECORD(Tree, .children = Trees_from((Tree[]){wide, wide}, 2)));
  assert_int_equal(encode_call(mirror, &(Zoo){.tree = wide}).size, 0);
  assert_contains(noh__codec_fault(&codec), "over the limit of 1048576 bytes");
}

/* Only the plain layer can declare one. A call has no null box, so nil alone would never end it. */
static const noh_behaviour follow;
static const noh_field next = {"next", &follow.args, NOH_KIND_BOX, .size = sizeof(noh_box *)};
static const noh_behaviour follow = {
    .args = {"follow", &next, sizeof(noh_box *), .field_count = 1, .traits = NOH_TRAIT_COUNTED}};

static void a_box_that_holds_itself_meets_the_depth_limit(void **state) {
  (void)state;
  assert_null(decode_call(&follow, BYTES("\x82\xa1v\x01\xa4tell\xa1m")));
  assert_contains(noh__codec_fault(&codec), "nested more than 100 deep");
}

/* Mostly near a power of two, where the encodings change. */
static uint64_t edgy(test_random *random) {
  uint64_t near = (UINT64_C(1) << random_below(random, 64)) + random_below(random, 5) - 2;
  return random_below(random, 4) == 0 ? random_next(random)
         : random_below(random, 2)    ? near
                                      : -near;
}

static noh_str random_text(test_random *random) {
  char text[300];
  size_t size = random_below(random, random_below(random, 8) ? 34 : sizeof text);
  for (size_t i = 0; i < size; i++)
    text[i] = (char)random_next(random);
  return noh_str_from(text, size);
}

static Tree random_tree(test_random *random, unsigned depth) {
  Trees *children = NOH_SLOT(Trees);
  for (uint64_t left = depth ? random_below(random, 3) : 0; left > 0; left--)
    NOH_PUSH(*children, random_tree(random, depth - 1));
  return random_below(random, 5) ? NOH_NEW_RECORD(Tree, random_text(random), *children) : (Tree){0};
}

static const Zoo *random_zoo(test_random *random) {
  Zoo *zoo = NOH_SLOT(Zoo);
  void *const numbers[] = {&zoo->letter, &zoo->i8,  &zoo->i16, &zoo->i32,    &zoo->i64, &zoo->u8,
                           &zoo->u16,    &zoo->u32, &zoo->u64, &zoo->narrow, &zoo->wide};
  const size_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 4, 8};
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    memcpy(numbers[i], &(uint64_t){edgy(random)}, sizes[i]);
  NOH_SET(zoo->text, random_text(random));
  NOH_SET(zoo->data, noh_str_bytes(random_text(random)));
  NOH_SET(zoo->tree, random_tree(random, 4));
  for (uint64_t left = random_below(random, 20); left > 0; left--) {
    NOH_PUSH(zoo->numbers, (int64_t)edgy(random));
    NOH_EDIT(zoo->ages, (random_text(random))) = (uint8_t)edgy(random);
    const Point place = {.x = (int)edgy(random), .y = (int)edgy(random)};
    NOH_SET(NOH_EDIT(zoo->places, (place)), random_text(random));
  }
  return zoo;
}

static void any_value_comes_back_and_no_prefix_of_it_does(void **state) {
  (void)state;
  test_random random = random_stream(0);
  for (size_t round = scaled(1000, 200000); round > 0; round--) {
    const Zoo *zoo = random_zoo(&random);
    struct text bytes = encode_call(mirror, zoo);
    assert_true(NOH_EQUAL(*zoo_from(bytes), *zoo));
    assert_null(decode_call(mirror, (struct text){bytes.data, random_below(&random, bytes.size)}));
    noh_step_end();
  }
}

static void names_cannot_smuggle_anything_in(void **state) {
  (void)state;
  char subject[SUBJECT_SIZE];
  const char *const bad[] = {
      NULL,           "",     " ",  "*",  ">",   "a.*",         "a.>",  "a b",
      "a\r\nPUB x 0", "a..b", ".a", "a.", "a*b", "caf\xc3\xa9", "$SYS", "a\tb"};
  for (size_t i = 0; i < COUNT_OF(bad); i++)
    assert_non_null(noh__subject_of_name(bad[i], subject));
  assert_null(noh__subject_of_name(" Shop.Cart_2-b\r\n", subject));
  assert_string_equal(subject, "noh.name.shop.cart_2-b");
  char longest[NOH_MAX_REMOTE_NAME + 2] = "";
  assert_null(noh__subject_of_name(memset(longest, 'n', NOH_MAX_REMOTE_NAME), subject));
  assert_contains(noh__subject_of_name(memset(longest, 'n', sizeof longest - 1), subject), "200");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(calls_have_their_golden_bytes),
      RUNTIME_TEST(replies_and_probes_have_their_golden_bytes),
      RUNTIME_TEST(other_builds_and_languages_are_read),
      RUNTIME_TEST(a_call_never_brings_a_null_handle_or_box),
      RUNTIME_TEST(bad_bytes_are_refused_with_their_cause),
      RUNTIME_TEST(depth_and_memory_have_limits),
      RUNTIME_TEST(a_box_that_holds_itself_meets_the_depth_limit),
      RUNTIME_TEST(any_value_comes_back_and_no_prefix_of_it_does),
      RUNTIME_TEST(names_cannot_smuggle_anything_in),
  };
  return RUN_TESTS(tests);
}
