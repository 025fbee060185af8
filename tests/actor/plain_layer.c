/* Actors written on the plain layer alone, as a binding for another language would write them. */
#include "support/support.h"

#include <noh/plain.h>
#include <string.h>

#define FIELD(Struct, member, field_kind)                                    \
  {                                                                          \
    .name = #member, .kind = field_kind, .offset = offsetof(Struct, member), \
    .size = sizeof(void *)                                                   \
  }
#define COUNTED_TYPE(text, Struct, list)                                                 \
  {                                                                                      \
    .name = text, .fields = list, .size = sizeof(Struct), .field_count = COUNT_OF(list), \
    .traits = NOH_TRAIT_COUNTED                                                          \
  }
#define STR_ANSWER \
  { .kind = NOH_KIND_STR, .size = sizeof(noh_str) }

/* The state, the init's arguments, a message's and the frame all have this one shape. */
struct pair {
  noh_str text;
  noh_actor *next;
};

static const noh_field pair_fields[] = {FIELD(struct pair, text, NOH_KIND_STR),
                                        FIELD(struct pair, next, NOH_KIND_ACTOR)};
static const noh_type pair_type = COUNTED_TYPE("pair", struct pair, pair_fields);

static void init(void *state, const void *args) {
  noh_set(NOH_KIND_STRUCT, &pair_type, state, args);
}

static _Atomic size_t finalized_letters;

static void finalize(void *state) {
  finalized_letters += noh_str_size(((struct pair *)state)->text);
}

static const noh_actor_type word_type = {
    .state = COUNTED_TYPE("Word", struct pair, pair_fields), .init = init, .finalize = finalize};

static noh_actor *word(const char *text, noh_actor *next) {
  return noh_spawn(&word_type, NULL, &(struct pair){noh_str_new(text), next});
}

static void *message(const noh_behaviour *behaviour, noh_str text) {
  return memcpy(noh_message_new(behaviour), &(struct pair){text, NULL}, sizeof(struct pair));
}

static void run_rename(void *state, const void *args) {
  noh_set(NOH_KIND_STR, NULL, &((struct pair *)state)->text, &((const struct pair *)args)->text);
}

static const noh_behaviour renaming = {.run = run_rename,
                                       .args = COUNTED_TYPE("rename", struct pair, pair_fields)};

#define ANSWERING(function, text)                                              \
  {                                                                            \
    .run = function, .flags = NOH_BEHAVIOUR_ANSWERS,                           \
    .args = COUNTED_TYPE(text, struct pair, pair_fields), .answer = STR_ANSWER \
  }

static void run_join(void *state, const void *args);
static const noh_behaviour joining = ANSWERING(run_join, "join");

/* Answers with its own word and all that follow, each ended by the argument. */
static void run_join(void *state, const void *args) {
  enum { START, YIELDED, ANSWERED };
  static const noh_await_site yield = {__FILE__, __LINE__, YIELDED, 0, 0};
  static const noh_await_site ask = {__FILE__, __LINE__, ANSWERED, NOH_AWAIT_SITE_HOLDING, 0};
  const struct pair *self = state;
  const struct pair *given = args;
  const noh_frame *frame = noh_frame_get(&pair_type);
  struct pair *kept = frame->data;

  if (frame->point == START) {
    CHECK(noh_str_size(kept->text) == 0 && !kept->next);
    noh_str own = noh_str_concat(self->text, given->text);
    noh_set(NOH_KIND_STR, NULL, &kept->text, &own);
    if (noh_await(frame, noh_yield(), &yield))
      return;
  }
  if (!self->next) {
    noh_answer(&kept->text);
    return;
  }
  if (frame->point != ANSWERED &&
      noh_await(frame, noh_ask(self->next, message(&joining, given->text)), &ask))
    return;
  noh_str whole = noh_str_concat(kept->text, *(const noh_str *)noh_future_value(noh_awaited()));
  noh_answer(&whole);
}

static void run_silent(void *state, const void *args) { (void)state, (void)args; }
static const noh_behaviour silent = ANSWERING(run_silent, "silent");

static void run_delegate(void *state, const void *args) {
  noh_future *helper = noh_async(state, message(&silent, ((const struct pair *)args)->text));
  noh_str reason = noh_str_new(noh_future_reason(helper));
  noh_reply *reply = noh_defer();
  CHECK(noh_reply_send(reply, &reason));
  CHECK(!noh_reply_send(reply, &reason));
  noh_answer(&(noh_str){0});
}
static const noh_behaviour delegating = ANSWERING(run_delegate, "delegate");

static const char *answer_of(noh_future *future) {
  assert_int_equal(noh_wait(future), NOH_OK);
  return noh_str_data(*(const noh_str *)noh_future_value(future));
}

static void a_chain_of_actors_tells_asks_and_awaits(void **state) {
  (void)state;
  noh_scope scope = noh_scope_enter();
  noh_actor *last = word("wrong", NULL);
  noh_actor *first = word("one", word("two", last));
  noh_send(last, message(&renaming, noh_str_new("three")));
  noh_let(NOH_KIND_ACTOR, NULL, &first, &first);
  noh_scope_leave(scope);
  assert_string_equal(answer_of(noh_ask(first, message(&joining, noh_str_new(";")))),
                      "one;two;three;");
  assert_int_equal(stop_runtime().messages, 4);
  assert_int_equal(finalized_letters, strlen("onetwothree"));
}

static void a_behaviour_that_gives_no_answer_is_unanswered(void **state) {
  (void)state;
  noh_actor *actor = word("word", NULL);
  assert_int_equal(noh_wait(noh_ask(actor, message(&silent, (noh_str){0}))), NOH_UNANSWERED);
  assert_string_equal(answer_of(noh_ask(actor, message(&delegating, noh_str_new("x")))),
                      noh_status_name(NOH_UNANSWERED));
}

static void addresses_and_weak_handles_lead_back_to_their_actor(void **state) {
  (void)state;
  noh_scope scope = noh_scope_enter();
  noh_actor *actor = word("old", NULL);
  noh_address weak = noh_address_of(actor, &joining, true);
  noh_retain(NOH_KIND_ADDRESS, NULL, &weak);
  assert_ptr_equal(noh_address_actor(weak), actor);
  assert_ptr_equal(noh_weak_upgrade(noh_weak_of(actor)), actor);
  noh_address strong = noh_address_of(actor, &renaming, false);
  assert_true(noh_address_send(strong, message(strong.behaviour, noh_str_new("new"))));
  assert_string_equal(answer_of(noh_address_ask(weak, message(weak.behaviour, (noh_str){0}))),
                      "new");
  noh_scope_leave(scope);
  noh_wait_until_idle();
  assert_null(noh_address_actor(weak));
  noh_release(NOH_KIND_ADDRESS, NULL, &weak);
}

static void each_status_has_a_name_of_its_own(void **state) {
  (void)state;
  for (int a = NOH_OK; a <= NOH_NO_RESOURCES + 1; a++)
    for (int b = NOH_OK; b < a; b++)
      assert_string_not_equal(noh_status_name((noh_status)a), noh_status_name((noh_status)b));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_chain_of_actors_tells_asks_and_awaits),
      RUNTIME_TEST(a_behaviour_that_gives_no_answer_is_unanswered),
      RUNTIME_TEST(addresses_and_weak_handles_lead_back_to_their_actor),
      RUNTIME_TEST(each_status_has_a_name_of_its_own),
  };
  return RUN_TESTS(tests);
}
