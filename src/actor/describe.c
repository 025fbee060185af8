/* Words for panics and the log. */
#include "actor/call.h"

#include "base/hooks.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MAX_LINE = 1024 };

void noh__actor_describe(const noh_actor *actor, char *text, size_t size) {
  const char *name = noh_actor_name(actor);
  (void)snprintf(text, size, "%s #%" PRIu64 "%s%.100s%s", actor->type->state.name,
                 (uint64_t)actor->number, *name ? " \"" : "", name, *name ? "\"" : "");
}

static void describe_pass(const struct origin *origin, char *text, size_t size) {
  char actor[160] = "";
  if (origin->actor)
    noh__actor_describe(origin->actor, actor, sizeof actor);
  (void)snprintf(text, size, "a pass%s%s%s%s", origin->actor ? " of " : "", actor,
                 origin->behaviour ? ", behaviour " : "",
                 origin->behaviour ? origin->behaviour : "");
}

void noh__step_describe(char *text, size_t size) {
  const struct step *step = noh__thread.step;
  *text = '\0';
  if (in_pass())
    describe_pass(noh__thread.pass->origin, text, size);
  if (!step || !step->actor || !step->actor->type)
    return;
  noh__actor_describe(step->actor, text, size);
  size_t used = strlen(text);
  if (step->call)
    (void)snprintf(text + used, size - used, ", behaviour %s",
                   step->call->message->behaviour->args.name);
  else
    (void)snprintf(text + used, size - used,
                   actor_alive(step->actor) && !step->finalizing ? ", init" : ", finalizer");
}

void noh__log(const noh_options *options, const char *format, ...) {
  char raw[MAX_LINE];
  va_list arguments;
  va_start(arguments, format);
  int size = vsnprintf(raw, sizeof raw, format, arguments);
  va_end(arguments);
  if (size >= MAX_LINE)
    memcpy(raw + MAX_LINE - sizeof "...", "...", sizeof "...");

  /* A name or a reason is the user's text: it must not start a line of its own. */
  char line[4 * MAX_LINE];
  char *end = line;
  for (const char *next = raw; *next; next++) {
    unsigned char byte = (unsigned char)*next;
    if (byte < ' ' || byte == 0x7f)
      end += snprintf(end, sizeof "\\x00", "\\x%02x", byte);
    else
      *end++ = *next;
  }
  *end = '\0';
  if (options->log)
    options->log(line, options->log_context);
  else
    (void)fprintf(stderr, "noh: %s\n", line);
}
