/* A spreadsheet's graph. A formula points to the cells that it reads, and each of those points
 * back to its readers, so every reference is part of a cycle. */
#ifndef SHEET_CELLS_H
#define SHEET_CELLS_H

#include <noh/noh.h>

NOH_GC(Cell);

/* One step of a formula in postfix order: a number, a cell, or the operator `kind`. */
enum { NUMBER = '0', REFERENCE = 'A' };
typedef union {
  double number;
  Cell_gc cell;
} Operand;
NOH_TRACED_STRUCT(Term, trace_term, (char, kind), (Operand, as));

NOH_LIST(Formula, Term);
NOH_LIST(Cells, Cell_gc);
NOH_DICT(Names, noh_str, Cell_gc);

enum progress { STALE, WAITING, KNOWN, CIRCULAR };
NOH_STRUCT(Cell, (Formula, formula), (Cells, readers), (enum progress, progress), (double, value));

NOH_ACTOR(Sheet);
NOH_STATE(Sheet, (Names, names));

/* The cell of that name, which is made empty if there is none. */
Cell_gc cell_named(Sheet_state *self, const char *name, size_t size);

/* Gives the cell a formula, and marks all that depends on it as stale. */
void cell_define(Sheet_state *self, Cell_gc cell, Formula formula);

/* Makes the cell KNOWN or CIRCULAR. */
void cell_evaluate(Sheet_state *self, Cell_gc cell);

/* parse.c */

/* How many bytes at the head of `text` are a cell's name. */
size_t name_size(const char *text);

/* Appends the terms of *text. Returns NULL, or what is wrong at the place where it leaves *text. */
const char *parse_formula(Sheet_state *self, const char **text, Formula formula);

#endif
