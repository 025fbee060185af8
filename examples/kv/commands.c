/* Redis's commands, with their options and errors, as steps for the shards. */
#include "kv.h"

#include <strings.h>
#include <time.h>

enum { ANY = MOST_WORDS, QUOTED = 128 };

/* The request in hand. `words[0]` is the command's name, and `count` are the arguments after it. */
typedef struct {
  Steps *steps;
  unsigned shards, visits;
  const struct Command *command;
  const Word *words;
  size_t count;
} Call;

typedef struct Command {
  const char *name;
  size_t least, most;
  void (*plan)(Call *call);
  Kind kind;
  int64_t number;
} Command;

/* The line is written backwards, over the longest that there can be. */
void encode(Text *text, char mark, int64_t number, const char *body) {
  char line[] = "$-9223372036854775808\r\n", *end = strchr(line, '\r');
  char *at = print_integer(number, end);
  *--at = mark;
  size_t head = (size_t)(end + 2 - at), size = body ? (size_t)number : 0;
  char *to = memcpy(make_room(text, body ? head + size + 2 : head), at, head);
  if (body) {
    memcpy(to + head, body, size);
    memcpy(to + head + size, end, 2);
  }
}

static bool is(Word word, const char *name) {
  return word.size == strlen(name) && strncasecmp(word.data, name, word.size) == 0;
}

/* Its bit, by its place among the names, or 0. As in Redis, a zero byte ends an option. */
static unsigned option_in(Word word) {
  static const char *const names[] = {"nx", "xx", "gt", "lt", "ex", "px", "sync", "async"};
  const char *zero = memchr(word.data, '\0', word.size);
  for (unsigned i = 0; i < sizeof names / sizeof *names; i++)
    if (is((Word){word.data, zero ? (size_t)(zero - word.data) : word.size}, names[i]))
      return 1U << i;
  return 0;
}

/* The step is to be filled in before another is added. */
static Step *add(Call *call) {
  size_t count = Steps_size(*call->steps);
  return NOH_RESIZE(*call->steps, count + 1) + count;
}

/* An error is one line, whatever words of the client it quotes. Returns false. */
#define REFUSE(call, ...) refuse(call, noh_str_data(noh_str_format("-ERR " __VA_ARGS__)))
static bool refuse(Call *call, const char *why) {
  size_t size = strlen(why);
  while (strchr("\r\n", why[size - 1]))
    size--;
  char *line = make_room(&add(call)->text, size + 2);
  for (size_t i = 0; i < size; i++)
    line[i] = (char)(strchr("\r\n", why[i]) ? ' ' : why[i]);
  memcpy(line + size, (char[]){'\r', '\n'}, 2);
  return false;
}

static Step *ask(Call *call, unsigned shard) {
  Step *step = add(call);
  step->kind = (uint8_t)call->command->kind;
  step->shard = (uint8_t)shard;
  call->visits |= 1U << shard;
  return step;
}

/* Keys that are chosen to collide here only share a shard, whose own hash is secret. */
static Step *ask_about(Call *call, Word key, unsigned conditions, int64_t number) {
  uint32_t hash = 0;
  for (size_t i = 0; i < key.size; i++)
    hash = 33 * hash + (uint8_t)key.data[i];
  Step *step = ask(call, (hash * 0x9e3779b1U >> 16) * call->shards >> 16);
  memcpy(make_room(&step->key, key.size), key.data, key.size);
  step->conditions = (uint8_t)conditions;
  step->number = number;
  return step;
}

/* The word is a span from now of at least `least`, in a unit of that many milliseconds.
 * As in Redis, its end must fit in 64 bits of milliseconds since 1970. */
static bool read_deadline(Call *call, Word word, int64_t least, int64_t unit, int64_t *deadline) {
  int64_t span;
  if (!parse_integer(word, &span))
    return REFUSE(call, NOT_AN_INTEGER);
  if (span < least || span > (INT64_MAX - INT64_C(1000) * time(NULL)) / unit)
    return REFUSE(call, "invalid expire time in '%s' command", call->command->name);
  *deadline = milliseconds_now() + span * unit;
  return true;
}

static void echo(Call *call) {
  if (call->count > 0)
    encode(&add(call)->text, '$', (int64_t)call->words[1].size, call->words[1].data);
  else
    say(&add(call)->text, "+PONG\r\n");
}

static void on_each_key(Call *call) {
  for (uint32_t i = 0; i < call->count; i++)
    ask_about(call, call->words[1 + i], 0, call->command->number)->place = i;
}

static void mget(Call *call) {
  encode(&add(call)->text, '*', (int64_t)call->count, NULL);
  on_each_key(call);
}

static void incrby(Call *call) {
  int64_t number;
  if (parse_integer(call->words[2], &number))
    ask_about(call, call->words[1], 0, number);
  else
    REFUSE(call, NOT_AN_INTEGER);
}

static void on_all_shards(Call *call) {
  if (call->count > 1 || (call->count == 1 && !(option_in(call->words[1]) & (SYNC | ASYNC))))
    REFUSE(call, "syntax error");
  else
    for (unsigned shard = 0; shard < call->shards; shard++)
      ask(call, shard)->place = shard;
}

static void set(Call *call) {
  unsigned options = 0;
  size_t next = 3, span = 0;
  for (unsigned option; next <= call->count; next++, options |= option) {
    option = option_in(call->words[next]);
    if ((option & (EX | PX)) && next < call->count)
      span = ++next;
    else if (!(option & (NX | XX)))
      break;
  }
  int64_t deadline = 0;
  if (next <= call->count || (options & NX && options & XX) || (options & EX && options & PX))
    REFUSE(call, "syntax error");
  else if (!span || read_deadline(call, call->words[span], 1, options & EX ? 1000 : 1, &deadline))
    encode(&ask_about(call, call->words[1], options & (NX | XX), deadline)->text, '$',
           (int64_t)call->words[2].size, call->words[2].data);
}

static void expire(Call *call) {
  unsigned options = 0;
  const Word *option = call->words + 3, *end = call->words + 1 + call->count;
  while (option < end && (option_in(*option) & (NX | XX | GT | LT)))
    options |= option_in(*option++);
  int64_t deadline = 0;
  if (option < end)
    REFUSE(call, "Unsupported option %.*s", (int)option->size, option->data);
  else if (options & NX && options != NX)
    REFUSE(call, "NX and XX, GT or LT options at the same time are not compatible");
  else if (options & GT && options & LT)
    REFUSE(call, "GT and LT options at the same time are not compatible");
  else if (read_deadline(call, call->words[2], INT64_MIN / 1000, 1000, &deadline))
    ask_about(call, call->words[1], options, deadline);
}

/* redis-benchmark begins with these two questions, and warns unless they are answered. */
static void config(Call *call) {
  Word name = call->count == 2 && is(call->words[1], "get") ? call->words[2] : (Word){"", 0};
  if (is(name, "save") || is(name, "appendonly"))
    say(&add(call)->text,
        noh_str_data(noh_str_format("*2\r\n$%zu\r\n%.*s\r\n%s\r\n", name.size, (int)name.size,
                                    name.data, is(name, "save") ? "$0\r\n" : "$2\r\nno")));
  else
    REFUSE(call, "CONFIG takes only GET save and GET appendonly");
}

static int at_most(size_t size, int most) { return size < (size_t)most ? (int)size : most; }

static void refuse_unknown(Call *call) {
  char quoted[QUOTED + 4] = "";
  int size = 0;
  for (size_t i = 1; i <= call->count && size < QUOTED; i++)
    size += snprintf(quoted + size, sizeof quoted - (size_t)size, "'%.*s' ",
                     at_most(call->words[i].size, QUOTED - size), call->words[i].data);
  REFUSE(call, "unknown command '%.*s', with args beginning with: %s",
         at_most(call->words->size, QUOTED), call->words->data, quoted);
}

static const Command commands[] = {
    {"get", 1, 1, on_each_key, .kind = GET},
    {"set", 2, ANY, set, .kind = SET},
    {"incr", 1, 1, on_each_key, INCREASE, 1},
    {"decr", 1, 1, on_each_key, INCREASE, -1},
    {"incrby", 2, 2, incrby, .kind = INCREASE},
    {"mget", 1, ANY, mget, .kind = GET},
    {"del", 1, ANY, on_each_key, .kind = DELETE},
    {"exists", 1, ANY, on_each_key, .kind = EXISTS},
    {"expire", 2, ANY, expire, .kind = EXPIRE},
    {"ttl", 1, 1, on_each_key, .kind = TTL},
    {"ping", 0, 1, .plan = echo},
    {"echo", 1, 1, .plan = echo},
    {"dbsize", 0, 0, on_all_shards, .kind = COUNT},
    {"flushall", 0, ANY, on_all_shards, .kind = CLEAR},
    {"config", 1, ANY, .plan = config},
    {NULL, 0, ANY, .plan = refuse_unknown},
};

uint16_t plan_requests(Steps *steps, Parser *parser, unsigned shards) {
  Call call = {.steps = steps, .shards = shards};
  while (!*parser->error && parse_request(parser)) {
    call.words = parser->words;
    call.count = parser->count - 1;
    for (call.command = commands; call.command->name && !is(*call.words, call.command->name);)
      call.command++;
    /* A web page can make a browser post to a loopback port, with commands as the body. */
    if (!call.command->name && (is(*call.words, "post") || is(*call.words, "host:")))
      snprintf(parser->error, sizeof parser->error, "this is not an HTTP server");
    else if (call.count < call.command->least || call.count > call.command->most)
      REFUSE(&call, "wrong number of arguments for '%s' command", call.command->name);
    else
      call.command->plan(&call);
  }
  if (*parser->error)
    REFUSE(&call, "Protocol error: %s", parser->error);
  return (uint16_t)call.visits;
}
