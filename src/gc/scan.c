/* Scanning values and gray objects for references, by their fields. */
#include "gc/trace.h"

void noh__trace_block(noh_tracer *tracer, struct block_head *head) {
  if (!head || head->mark == tracer->mark || !head->region)
    return;
  head->mark = (uint8_t)tracer->mark;
  head->next = tracer->gray_blocks;
  tracer->gray_blocks = head;
  tracer->marked_blocks += head->kind != NOH_KIND_FUTURE;
}

static void trace_run(noh_tracer *tracer, struct run run);

/* Recurses only as deep as struct types nest. */
static void trace_struct(noh_tracer *tracer, const noh_type *type, char *value) {
  for (size_t i = 0; i < type->field_count; i++) {
    const noh_field *field = &type->fields[i];
    if (field->kind >= NOH_KIND_STRUCT)
      trace_run(tracer, run_of(field, value + field->offset, field_items(field)));
  }
  if (type->hooks && type->hooks->trace)
    type->hooks->trace(value, tracer);
}

static void trace_run(noh_tracer *tracer, struct run run) {
  if (!may_reach(run.kind, run.type))
    return;
  for (size_t i = 0; i < run.count; i++) {
    char *item = run.items + i * run.size;
    if (run.kind == NOH_KIND_GC)
      noh_gc_trace(tracer, item);
    else if (run.kind == NOH_KIND_STRUCT)
      trace_struct(tracer, run.type, item);
    else if (value_ref(item))
      noh__trace_block(tracer, block_behind(run.kind, value_ref(item)));
  }
}

void noh__trace_value(noh_tracer *tracer, uint32_t kind, const noh_type *type, void *value) {
  trace_run(tracer, (struct run){.items = value, .type = type, .kind = kind, .count = 1});
}

/* The page may be listed again meanwhile. */
static void scan_grays(noh_tracer *tracer, struct page *page) {
  uint64_t *grays = page_grays(page);
  for (size_t word = 0; word < page->words; word++)
    while (grays[word] != 0) {
      size_t index = word * MARKS_PER_WORD + lowest_bit(grays[word]);
      void *object = (void *)(page->start + index * page->stride);
      grays[word] ^= bit_of(index);
      trace_run(tracer, run_of_struct(page->type, page->moving ? value_ref(object) : object));
    }
}

static void scan_copy(noh_tracer *tracer, void *copy) {
  const struct page *page = page_of(&tracer->region->pages, copy);
  trace_run(tracer, object_run(page ? page->type : header_type(*header_of(copy)), copy));
}

void noh__trace_onward(noh_tracer *tracer) {
  for (;;) {
    void *original = tracer->gray_copies;
    struct page *page = tracer->gray_pages;
    struct large *large = tracer->gray_large;
    struct block_head *head = tracer->gray_blocks;
    if (original) {
      tracer->gray_copies = value_ref(original);
      scan_copy(tracer, headed_now(original));
    } else if (page) {
      tracer->gray_pages = page->next_gray;
      page->listed = false;
      scan_grays(tracer, page);
    } else if (large) {
      tracer->gray_large = large->next_gray;
      trace_run(tracer, object_run(header_type(large->header), large + 1));
    } else if (head) {
      tracer->gray_blocks = head->next;
      trace_run(tracer, block_run(head));
    } else if (tracer->awaited_out != tracer->awaited_in) {
      noh__trace_awaited(tracer);
    } else {
      return;
    }
  }
}
