/* Parses the task file, links its names and looks for cycles. This is ordinary C, on the main
 * thread. All its memory is in noh's slots, so no path has anything to free. */
#include "plan.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define DIGITS "0123456789"
#define MAX_MISTAKES 20

NOH_MAP(Places, noh_str, size_t);
NOH_STRUCT(Need, (size_t, task), (noh_str, name), (int, line));
NOH_VECTOR(Needs, Need);

typedef struct Parser {
  const char *path;
  int line, mistakes;
  int run_line, timeout_line, retries_line; /* where the current task set each, or 0 */
  Plan *plan;
  Places *places;
  Needs *needs;
} Parser;

static void complain(Parser *parser, int line, noh_str words) {
  if (++parser->mistakes <= MAX_MISTAKES)
    fprintf(stderr, "%s:%d: %s\n", parser->path, line, noh_str_data(words));
}
#define COMPLAIN(parser, ...) complain(parser, (parser)->line, noh_str_format(__VA_ARGS__))

int whole_number(const char *text, int most) {
  if (!*text || text[strspn(text, DIGITS)])
    return -1;
  long number = strtol(text, NULL, 10);
  return number <= most ? (int)number : -1;
}

/* A time such as 90, 1.5s, 250ms, 10m or 2h, or 0 if `text` is none or is out of range. */
static noh_duration duration_of(const char *text) {
  static const struct {
    const char *name;
    double seconds;
  } units[] = {{"", 1}, {"s", 1}, {"ms", 0.001}, {"m", 60}, {"h", 3600}};
  char *unit;
  double number = strtod(text, &unit);
  if (unit != text + strspn(text, DIGITS "."))
    return 0;
  unit += strspn(unit, BLANKS);
  for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
    double seconds = number * units[i].seconds;
    if (strcmp(unit, units[i].name) == 0 && seconds >= 0.001 && seconds <= MAX_TIMEOUT_HOURS * 3600)
      return (noh_duration)(seconds * (double)NOH_SECONDS(1));
  }
  return 0;
}

/* Cuts the first word off *rest. */
static char *take_word(char **rest) {
  char *word = *rest + strspn(*rest, BLANKS);
  char *end = word + strcspn(word, BLANKS);
  *rest = end + strspn(end, BLANKS);
  *end = 0;
  return word;
}

static bool check_name(Parser *parser, const char *name) {
  size_t size = 0;
  while (isalnum((unsigned char)name[size]) || (unsigned char)name[size] > 127 ||
         (name[size] && strchr("_-./+", name[size])))
    size++;
  if (size > 0 && size <= MAX_NAME && !name[size])
    return true;
  COMPLAIN(parser, "'%.80s' is no name: use 1 to %d bytes of letters, digits and _-./+", name,
           MAX_NAME);
  return false;
}

static void begin_task(Parser *parser, const char *word) {
  noh_str name = noh_str_new(word);
  const size_t *earlier = Places_find(*parser->places, name);
  if (earlier)
    COMPLAIN(parser, "task '%s' is already defined on line %d", word,
             Plan_get(*parser->plan, *earlier).fields->line);
  else if (check_name(parser, word))
    NOH_EDIT(*parser->places, (name)) = Plan_size(*parser->plan);
  NOH_PUSH(*parser->plan,
           NOH_NEW_RECORD(Task, .name = name, .line = parser->line, .timeout = NOH_FOREVER));
  parser->run_line = parser->timeout_line = parser->retries_line = 0;
}

static void set_once(Parser *parser, const char *keyword, int *line) {
  if (*line)
    COMPLAIN(parser, "this task already has '%s', on line %d", keyword, *line);
  else
    *line = parser->line;
}

static void parse_setting(Parser *parser, size_t task, const char *keyword, char *value) {
  if (strcmp(keyword, "needs") == 0) {
    while (*value) {
      const char *name = take_word(&value);
      if (check_name(parser, name))
        NOH_PUSH(*parser->needs, (Need){task, noh_str_new(name), parser->line});
    }
  } else if (strcmp(keyword, "run") == 0) {
    set_once(parser, keyword, &parser->run_line);
    if (strlen(value) > MAX_COMMAND)
      COMPLAIN(parser, "the command is longer than %d bytes: put it in a script", MAX_COMMAND);
    NOH_SET(NOH_EDIT(*parser->plan, (task), command), noh_str_new(value));
  } else if (strcmp(keyword, "timeout") == 0) {
    set_once(parser, keyword, &parser->timeout_line);
    noh_duration timeout = duration_of(value);
    if (timeout == 0)
      COMPLAIN(parser, "'%.80s' is no time from 1ms to %dh: write 250ms, 1.5s, 10m or 2h", value,
               MAX_TIMEOUT_HOURS);
    NOH_EDIT(*parser->plan, (task), timeout) = timeout;
  } else if (strcmp(keyword, "retries") == 0) {
    set_once(parser, keyword, &parser->retries_line);
    int retries = whole_number(value, MAX_RETRIES);
    if (retries < 0)
      COMPLAIN(parser, "'%.80s' is no whole number from 0 to %d", value, MAX_RETRIES);
    NOH_EDIT(*parser->plan, (task), retries) = retries;
  } else {
    COMPLAIN(parser, "'%.80s' is not one of task, needs, run, timeout and retries", keyword);
  }
}

static void parse_line(Parser *parser, char *line) {
  for (size_t size = strlen(line); size > 0 && strchr(BLANKS, line[size - 1]);)
    line[--size] = 0;
  const char *keyword = take_word(&line);
  size_t tasks = Plan_size(*parser->plan);
  if (!*keyword || *keyword == '#')
    return;
  if (strcmp(keyword, "task") == 0)
    begin_task(parser, line);
  else if (strstr(keyword, "\xC2\xA0"))
    COMPLAIN(parser, "found a no-break space: use an ordinary one");
  else if (tasks == 0)
    COMPLAIN(parser, "expected 'task NAME', but found '%.80s'", keyword);
  else if (!*line)
    COMPLAIN(parser, "'%.80s' has nothing after it", keyword);
  else
    parse_setting(parser, tasks - 1, keyword, line);
}

static void parse_lines(Parser *parser, noh_bytes text) {
  size_t size = noh_bytes_size(text);
  noh_bytes *copy = NOH_SLOT(noh_bytes);
  NOH_SET(*copy, text);
  char *line = (char *)noh_bytes_resize(copy, size + 1);
  const char *last = line + size;
  if (strncmp(line, "\xEF\xBB\xBF", 3) == 0)
    line += 3;
  for (parser->line = 1; line < last; parser->line++) {
    char *end = line + strcspn(line, "\r\n");
    if (!*end && end < last) {
      COMPLAIN(parser, "found a zero byte: save the file as UTF-8 text");
      return;
    }
    char *next = end + (end[0] == '\r' && end[1] == '\n' ? 2 : 1);
    *end = 0;
    parse_line(parser, line);
    line = next;
  }
}

static void link_needs(Parser *parser) {
  for (size_t i = 0; i < Needs_size(*parser->needs); i++) {
    Need need = Needs_get(*parser->needs, i);
    const size_t *place = Places_find(*parser->places, need.name);
    if (place) {
      NOH_PUSH(NOH_EDIT(*parser->plan, (need.task), needs), *place);
      NOH_PUSH(NOH_EDIT(*parser->plan, (*place), needed_by), need.task);
    } else {
      complain(parser, need.line, noh_str_format("no task is named '%s'", noh_str_data(need.name)));
    }
  }
}

/* `path` ends with the tasks of a cycle, from `first` on. */
static void name_cycle(Parser *parser, Indexes path, size_t first) {
  size_t from = Indexes_size(path) - 1;
  while (Indexes_get(path, from) != first)
    from--;
  noh_str *words = NOH_SLOT(noh_str);
  noh_str_append_format(words, "a cycle: ");
  for (size_t i = from; i < Indexes_size(path); i++) {
    Task task = Plan_get(*parser->plan, Indexes_get(path, i));
    noh_str_append_format(words, "%s (line %d) needs ", noh_str_data(task.fields->name),
                          task.fields->line);
  }
  Task task = Plan_get(*parser->plan, first);
  complain(parser, task.fields->line, noh_str_concat(*words, task.fields->name));
}

/* Names the first cycle that a depth-first search meets. It keeps its own stack, because a chain
 * can be as long as the file. */
static void find_cycle(Parser *parser) {
  Plan plan = *parser->plan;
  Indexes *path = NOH_SLOT(Indexes);
  /* For each task: 0 before it is met, then 1 + the needs followed, and SIZE_MAX once it is left.
   */
  size_t *progress = NOH_RESIZE(*NOH_SLOT(Indexes), Plan_size(plan));
  for (size_t root = 0; root < Plan_size(plan); root++) {
    if (progress[root] == 0) {
      progress[root] = 1;
      NOH_PUSH(*path, root);
    }
    while (Indexes_size(*path) > 0) {
      size_t top = Indexes_get(*path, Indexes_size(*path) - 1);
      Indexes needs = Plan_get(plan, top).fields->needs;
      if (progress[top] > Indexes_size(needs)) {
        progress[top] = SIZE_MAX;
        NOH_POP(*path);
        continue;
      }
      size_t next = Indexes_get(needs, progress[top]++ - 1);
      if (progress[next] == 0) {
        progress[next] = 1;
        NOH_PUSH(*path, next);
      } else if (progress[next] != SIZE_MAX) {
        name_cycle(parser, *path, next);
        return;
      }
    }
  }
}

bool plan_parse(Plan *plan, const char *path, noh_bytes text) {
  Parser parser = {
      .path = path, .plan = plan, .places = NOH_SLOT(Places), .needs = NOH_SLOT(Needs)};
  parse_lines(&parser, text);
  link_needs(&parser);
  find_cycle(&parser);
  if (parser.mistakes == 0 && Plan_size(*plan) == 0)
    complain(&parser, 1, noh_str_new("there are no tasks: begin one with 'task NAME'"));
  if (parser.mistakes > MAX_MISTAKES)
    fprintf(stderr, "%s: and %d more mistakes\n", path, parser.mistakes - MAX_MISTAKES);
  return parser.mistakes == 0;
}
