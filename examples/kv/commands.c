#include "commands.h"

#include <ctype.h>
#include <time.h>

enum { ANY = MOST_WORDS, QUOTED_BYTES = 128 };

typedef struct Command Command;

/* A request whose command is known, and has a right number of arguments. */
typedef struct {
  Steps *steps;
  Plan *plan;
  unsigned shards;
  const Command *command;
  const Word *arguments;
  size_t count;
} Call;

struct Command {
  const char *name;
  size_t least, most;
  void (*plan)(const Call *call);
  Kind kind;
  int64_t number;
};

static bool is(Word word, const char *name) {
  size_t i = 0;
  while (i < word.size && name[i] && tolower((uint8_t)word.data[i]) == name[i])
    i++;
  return i == word.size && !name[i];
}

/* As in Redis, a zero byte ends an option. */
static bool is_option(Word word, const char *name) {
  const char *zero = memchr(word.data, '\0', word.size);
  return is((Word){word.data, zero ? (size_t)(zero - word.data) : word.size}, name);
}

/* The step is to be filled in before another is added. */
static Step *add(const Call *call, Kind kind) {
  size_t count = Steps_size(*call->steps);
  Step *step = NOH_RESIZE(*call->steps, count + 1) + count;
  step->kind = kind;
  return step;
}

static void reply_with(const Call *call, Word word) { fill(&add(call, BULK)->text, word); }

/* An error is one line, whatever words of the client it quotes. */
static void refuse(const Call *call, const char *why) {
  size_t size = strlen(why);
  while (size > 0 && strchr("\r\n", why[size - 1]))
    size--;
  uint8_t *line = noh_bytes_resize(&add(call, ERROR)->text.shared, size);
  for (size_t i = 0; i < size; i++)
    line[i] = strchr("\r\n", why[i]) ? ' ' : (uint8_t)why[i];
}

#define REFUSE(call, ...) refuse(call, noh_str_data(noh_str_format(__VA_ARGS__)))

static Step *ask(const Call *call, unsigned shard) {
  Step *step = add(call, call->command->kind);
  step->shard = (uint8_t)shard;
  call->plan->visits |= (uint16_t)(1U << shard);
  return step;
}

/* Keys that are chosen to collide here only share a shard, whose own hash is secret. */
static Step *ask_about(const Call *call, Word key) {
  uint32_t hash = 0;
  for (size_t i = 0; i < key.size; i++)
    hash = 33 * hash + (uint8_t)key.data[i];
  Step *step = ask(call, (hash * 0x9e3779b1U >> 16) * call->shards >> 16);
  fill(&step->key, key);
  return step;
}

static bool read_integer(const Call *call, Word word, int64_t *number) {
  bool valid = parse_integer(word, number);
  if (!valid)
    refuse(call, NOT_AN_INTEGER);
  return valid;
}

/* The word is a span from now of at least `least`, in a unit of that many milliseconds.
 * As in Redis, its end must fit in 64 bits of milliseconds since 1970. */
static bool read_deadline(const Call *call, Word word, int64_t least, int64_t unit,
                          int64_t *deadline) {
  int64_t span;
  if (!read_integer(call, word, &span))
    return false;
  bool valid = span >= least && span <= (INT64_MAX - INT64_C(1000) * time(NULL)) / unit;
  if (valid)
    *deadline = milliseconds_now() + span * unit;
  else
    REFUSE(call, "invalid expire time in '%s' command", call->command->name);
  return valid;
}

static void echo(const Call *call) {
  if (call->count > 0)
    reply_with(call, call->arguments[0]);
  else
    add(call, PONG);
}

static void on_one_key(const Call *call) {
  int64_t number = call->command->number;
  if (call->count == 1 || read_integer(call, call->arguments[1], &number))
    ask_about(call, call->arguments[0])->number = number;
}

static void get_each(const Call *call) {
  add(call, ARRAY)->number = (int64_t)call->count;
  for (size_t i = 0; i < call->count; i++)
    ask_about(call, call->arguments[i]);
}

static void count_each(const Call *call) {
  for (size_t i = 0; i < call->count; i++)
    ask_about(call, call->arguments[i])->adds = i + 1 < call->count;
}

static void on_all_shards(const Call *call) {
  if (call->count > 1 || (call->count == 1 && !is_option(call->arguments[0], "sync") &&
                          !is_option(call->arguments[0], "async"))) {
    refuse(call, "syntax error");
    return;
  }
  for (unsigned shard = 0; shard < call->shards; shard++)
    ask(call, shard)->adds = shard + 1 < call->shards;
}

static unsigned condition_in(Word word) {
  static const char *const names[] = {"nx", "xx", "gt", "lt"}; /* in the order of their bits */
  for (unsigned i = 0; i < 4; i++)
    if (is_option(word, names[i]))
      return 1U << i;
  return 0;
}

static Step *ask_if(const Call *call, unsigned conditions, int64_t deadline) {
  Step *step = ask_about(call, call->arguments[0]);
  step->conditions = (uint8_t)conditions;
  step->number = deadline;
  return step;
}

static void set(const Call *call) {
  unsigned conditions = 0;
  int64_t unit = 0, deadline = 0;
  const Word *span = NULL, *end = call->arguments + call->count;
  for (const Word *option = call->arguments + 2; option < end; option++) {
    unsigned more = conditions | condition_in(*option);
    int64_t its_unit = is_option(*option, "ex") ? 1000 : is_option(*option, "px");
    if (its_unit && (!unit || unit == its_unit) && option + 1 < end) {
      unit = its_unit;
      span = ++option;
    } else if (condition_in(*option) && (more == NX || more == XX)) {
      conditions = more;
    } else {
      refuse(call, "syntax error");
      return;
    }
  }
  if (!span || read_deadline(call, *span, 1, unit, &deadline))
    fill(&ask_if(call, conditions, deadline)->text, call->arguments[1]);
}

static void expire(const Call *call) {
  unsigned conditions = 0;
  int64_t deadline;
  for (const Word *option = call->arguments + 2; option < call->arguments + call->count; option++) {
    if (!condition_in(*option)) {
      REFUSE(call, "Unsupported option %.*s", (int)option->size, option->data);
      return;
    }
    conditions |= condition_in(*option);
  }
  if ((conditions & NX) && conditions != NX)
    refuse(call, "NX and XX, GT or LT options at the same time are not compatible");
  else if ((conditions & GT) && (conditions & LT))
    refuse(call, "GT and LT options at the same time are not compatible");
  else if (read_deadline(call, call->arguments[1], INT64_MIN / 1000, 1000, &deadline))
    ask_if(call, conditions, deadline);
}

/* redis-benchmark begins with these two questions, and warns unless they are answered. */
static void config(const Call *call) {
  bool gets = call->count == 2 && is(call->arguments[0], "get");
  bool save = gets && is(call->arguments[1], "save");
  if (!save && !(gets && is(call->arguments[1], "appendonly"))) {
    refuse(call, "CONFIG takes only GET save and GET appendonly");
    return;
  }
  add(call, ARRAY)->number = 2;
  reply_with(call, call->arguments[1]);
  reply_with(call, save ? (Word){"", 0} : (Word){"no", 2});
}

static const Command commands[] = {
    {"get", 1, 1, on_one_key, .kind = GET},
    {"set", 2, ANY, set, .kind = SET},
    {"incr", 1, 1, on_one_key, INCREASE, 1},
    {"decr", 1, 1, on_one_key, INCREASE, -1},
    {"incrby", 2, 2, on_one_key, .kind = INCREASE},
    {"mget", 1, ANY, get_each, .kind = GET},
    {"del", 1, ANY, count_each, .kind = DELETE},
    {"exists", 1, ANY, count_each, .kind = EXISTS},
    {"expire", 2, ANY, expire, .kind = EXPIRE},
    {"ttl", 1, 1, on_one_key, .kind = TTL},
    {"ping", 0, 1, .plan = echo},
    {"echo", 1, 1, .plan = echo},
    {"dbsize", 0, 0, on_all_shards, .kind = COUNT},
    {"flushall", 0, ANY, on_all_shards, .kind = CLEAR},
    {"config", 1, ANY, .plan = config},
};

static int at_most(size_t size, int most) { return size < (size_t)most ? (int)size : most; }

static void refuse_unknown(const Call *call, const Word *words, size_t count) {
  char quoted[QUOTED_BYTES + 4] = "";
  int size = 0;
  for (size_t i = 1; i < count && size < QUOTED_BYTES; i++)
    size += snprintf(quoted + size, sizeof quoted - (size_t)size, "'%.*s' ",
                     at_most(words[i].size, QUOTED_BYTES - size), words[i].data);
  REFUSE(call, "unknown command '%.*s', with args beginning with: %s",
         at_most(words->size, QUOTED_BYTES), words->data, quoted);
}

/* A web page can make a browser post to a loopback port, with commands as the body. So those
 * requests end the connection, and for them this returns false. */
static bool plan_request(Call *call, const Word *words, size_t count) {
  const Command *command = commands, *end = commands + sizeof commands / sizeof *commands;
  while (command < end && !is(*words, command->name))
    command++;
  if (command == end && (is(*words, "post") || is(*words, "host:")))
    return false;
  call->command = command;
  call->arguments = words + 1;
  call->count = count - 1;
  if (command == end)
    refuse_unknown(call, words, count);
  else if (call->count < command->least || call->count > command->most)
    REFUSE(call, "wrong number of arguments for '%s' command", command->name);
  else
    command->plan(call);
  return true;
}

Plan plan_requests(Batch batch, Parser *parser, unsigned shards) {
  Plan plan = {0};
  NOH_OPEN(batch, steps) {
    Call call = {.steps = steps, .plan = &plan, .shards = shards};
    Request request;
    Outcome outcome;
    do
      outcome = parser_next(parser, &request);
    while (outcome == PARSED && plan_request(&call, request.words, request.count));
    plan.hangs_up = outcome != INCOMPLETE;
    if (plan.hangs_up)
      REFUSE(&call, "Protocol error: %s",
             outcome == MALFORMED ? request.error : "this is not an HTTP server");
  }
  return plan;
}
