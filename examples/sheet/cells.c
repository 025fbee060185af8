/* Keeping cells up to date. Both walks use a list, so that no chain can overflow the stack. */
#include "cells.h"

NOH_LIST(Numbers, double);

void trace_term(Term *term, noh_tracer *tracer) {
  if (term->kind == REFERENCE)
    NOH_TRACE(tracer, term->as.cell);
}

Cell_gc cell_named(Sheet_state *self, const char *name, size_t size) {
  noh_str key = noh_str_from(name, size);
  if (!Names_find(self->names, key))
    Names_put(self->names, key, NOH_NEW(self, Cell, .readers = Cells_new(self)));
  return Names_get(self->names, key);
}

/* NULL if that term is no reference. */
static Cell_gc input_at(Cell_ro cell, size_t index) {
  Term term = Formula_get(cell->formula, index);
  return term.kind == REFERENCE ? term.as.cell : NULL;
}

static void stop_reading(Cell_gc reader, Cell_ro input) {
  size_t index = Cells_size(input->readers) - 1;
  while (Cells_get(input->readers, index) != reader)
    index--;
  Cells_remove(input->readers, index);
}

void cell_define(Sheet_state *self, Cell_gc cell, Formula formula) {
  for (size_t i = 0; i < Formula_size(cell->formula); i++)
    if (input_at(cell, i))
      stop_reading(cell, input_at(cell, i));
  NOH_SET(cell->formula, formula);
  for (size_t i = 0; i < Formula_size(formula); i++)
    if (input_at(cell, i))
      Cells_push(input_at(cell, i)->readers, cell);

  Cells changed = Cells_new(self);
  for (Cells_push(changed, cell); Cells_size(changed) > 0;) {
    Cell_gc next = Cells_pop(changed);
    if (next->progress == STALE)
      continue;
    next->progress = STALE;
    for (size_t i = 0; i < Cells_size(next->readers); i++)
      Cells_push(changed, Cells_get(next->readers, i));
  }
}

static double apply(char sign, double left, double right) {
  return sign == '+'   ? left + right
         : sign == '-' ? left - right
         : sign == '*' ? left * right
                       : left / right;
}

/* No input is stale. One that is still waiting depends on this cell. */
static void compute(Cell_gc cell, Numbers stack) {
  Numbers_clear(stack);
  Numbers_push(stack, 0); /* the value of an empty formula */
  bool circular = false;
  for (size_t i = 0; i < Formula_size(cell->formula); i++) {
    Term term = Formula_get(cell->formula, i);
    if (term.kind == NUMBER) {
      Numbers_push(stack, term.as.number);
    } else if (term.kind == REFERENCE) {
      circular |= term.as.cell->progress != KNOWN;
      Numbers_push(stack, term.as.cell->value);
    } else {
      double right = Numbers_pop(stack);
      Numbers_push(stack, apply(term.kind, Numbers_pop(stack), right));
    }
  }
  cell->value = Numbers_pop(stack);
  cell->progress = circular ? CIRCULAR : KNOWN;
}

/* In `pending`, a NULL says that the cell beneath it has had its inputs. */
void cell_evaluate(Sheet_state *self, Cell_gc cell) {
  Numbers stack = Numbers_new(self);
  Cells pending = Cells_new(self);
  for (Cells_push(pending, cell); Cells_size(pending) > 0;) {
    Cell_gc next = Cells_pop(pending);
    if (!next) {
      compute(Cells_pop(pending), stack);
    } else if (next->progress == STALE) {
      next->progress = WAITING;
      Cells_push(pending, next);
      Cells_push(pending, NULL);
      for (size_t i = 0; i < Formula_size(next->formula); i++)
        if (input_at(next, i))
          Cells_push(pending, input_at(next, i));
    }
  }
}
