#include "inspect/metrics.h"

#include "inspect/observer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static int by_type(const void *a, const void *b) {
  return strcmp(((const struct label *)a)->type, ((const struct label *)b)->type);
}

/* Copies of every lane's labels that have a type, in the order of that. */
static struct label *copy_labels(struct observer *observer, size_t *count) {
  struct label *copies = NULL;
  for (struct lane *lane = observer->lanes; lane < observer->lanes + observer->lane_count; lane++) {
    lock_take(&lane->lock);
    struct label *before = copies;
    copies = noh__lane_alloc(lane, (*count + lane->label_count + 1) * sizeof *copies);
    if (before)
      memcpy(copies, before, *count * sizeof *copies);
    free(before);
    for (size_t i = 0; i < lane->label_capacity; i++)
      if (lane->labels[i] && lane->labels[i]->type_key)
        copies[(*count)++] = *lane->labels[i];
    lock_give(&lane->lock);
  }
  if (*count > 1)
    qsort(copies, *count, sizeof *copies, by_type);
  return copies;
}

/* Lanes are read one after another, so an end can be seen without its beginning. */
static uint64_t surplus(uint64_t begun, uint64_t ended) {
  return begun > ended ? begun - ended : 0;
}

static noh_type_stats sum(const struct label *first, const struct label *end) {
  noh_type_stats stats = {.type = first->type};
  uint64_t facts[FACTS] = {0};
  for (const struct label *label = first; label < end; label++) {
    for (int fact = 0; fact < FACTS; fact++)
      facts[fact] += label->facts[fact];
    stats.messages += label->messages;
    stats.collections += label->collections;
    stats.busy += (noh_duration)label->busy;
    stats.collecting += (noh_duration)label->collecting;
    if ((noh_duration)label->longest > stats.longest_step)
      stats.longest_step = (noh_duration)label->longest;
  }
  stats.spawned = facts[FACT_SPAWNED];
  stats.alive = surplus(stats.spawned, facts[FACT_ENDED]);
  stats.failures = facts[FACT_FAILED];
  stats.dropped = facts[FACT_DROPPED];
  stats.backlog = surplus(facts[FACT_SENT], stats.messages + stats.dropped);
  return stats;
}

struct type_table noh__type_table(noh_runtime *runtime) {
  size_t count = 0;
  struct label *labels =
      runtime->options.type_stats ? copy_labels(runtime->observer, &count) : NULL;
  struct type_table table = {noh__calloc((count + 1) * sizeof *table.types), 0};
  for (size_t first = 0, end = 0; first < count; first = end) {
    while (end < count && by_type(&labels[first], &labels[end]) == 0)
      end++;
    table.types[table.count++] = sum(&labels[first], &labels[end]);
  }
  free(labels);
  return table;
}

/* Its name says whether it is a counter, and whether it is a time. */
struct metric {
  const char *name;
  size_t offset; /* of 64 bits */
  const char *help;
};

#define TOTAL(field, help) \
  { "noh_" #field "_total", offsetof(noh_stats, field), help }
#define OF_TYPE(name, field, help) \
  { "noh_type_" name, offsetof(noh_type_stats, field), help }

static const struct metric of_runtime[] = {
    TOTAL(messages, "Behaviours begun."),
    TOTAL(turns, "Times that a thread took up an actor."),
    TOTAL(steals, "Times that a worker took actors from another."),
    TOTAL(task_steals, "Loop pieces that a worker took from another."),
    TOTAL(parks, "Times that a worker slept."),
    TOTAL(spawned, "Actors made."),
    TOTAL(finalized, "Actors that have ended."),
    TOTAL(dropped, "Messages never begun."),
    TOTAL(failures, "Failures that nobody owned."),
    TOTAL(calls, "Calls on ports that were accepted."),
    TOTAL(refused, "Messages that a full mailbox refused."),
    TOTAL(overshoots, "Plain sends past a mailbox's limit."),
    TOTAL(restarts, "Restarts of supervised actors."),
};

static const struct metric of_type[] = {
    OF_TYPE("spawned_total", spawned, "Actors made."),
    OF_TYPE("alive", alive, "Actors that have not ended."),
    OF_TYPE("failures_total", failures, "Failures, owned or not."),
    OF_TYPE("messages_total", messages, "Behaviours begun."),
    OF_TYPE("dropped_total", dropped, "Messages never begun."),
    OF_TYPE("backlog", backlog, "Messages that have yet to begin."),
    OF_TYPE("busy_seconds_total", busy, "Time in steps and finalizers."),
    OF_TYPE("longest_step_seconds", longest_step, "The longest step or finalizer so far."),
    OF_TYPE("collections_total", collections, "Collections of regions."),
    OF_TYPE("collecting_seconds_total", collecting, "Time in collections."),
};

static void add_head(struct text *text, const char *name, const char *help) {
  noh__text_add(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                strstr(name, "_total") ? "counter" : "gauge");
}

/* Written from integers, as a locale may have another decimal point. */
static void add_value(struct text *text, const struct metric *metric, const void *stats) {
  uint64_t value;
  memcpy(&value, (const char *)stats + metric->offset, sizeof value);
  if (strstr(metric->name, "_seconds"))
    noh__text_add(text, " %" PRIu64 ".%09" PRIu64 "\n", value / 1000000000, value % 1000000000);
  else
    noh__text_add(text, " %" PRIu64 "\n", value);
}

void noh__metrics_write(struct text *text, noh_runtime *runtime, const noh_stats *totals) {
  add_head(text, "noh_workers", "Worker threads.");
  noh__text_add(text, "noh_workers %u\n", totals->workers);
  for (size_t i = 0; i < sizeof of_runtime / sizeof *of_runtime; i++) {
    add_head(text, of_runtime[i].name, of_runtime[i].help);
    noh__text_add(text, "%s", of_runtime[i].name);
    add_value(text, &of_runtime[i], totals);
  }
  struct type_table table = noh__type_table(runtime);
  for (size_t i = 0; table.count > 0 && i < sizeof of_type / sizeof *of_type; i++) {
    add_head(text, of_type[i].name, of_type[i].help);
    for (size_t k = 0; k < table.count; k++) {
      noh__text_add(text, "%s{type=", of_type[i].name);
      noh__text_escape(text, ESCAPE_PROMETHEUS, table.types[k].type);
      noh__text_add(text, "}");
      add_value(text, &of_type[i], &table.types[k]);
    }
  }
  free(table.types);
}
