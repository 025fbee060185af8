/* A spreadsheet that reads commands from standard input. No cell is ever freed by hand. */
#define _POSIX_C_SOURCE 200809L
#include "cells.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "usage: sheet < COMMANDS\n"
                            "  NAME = FORMULA   defines a cell, with numbers, names, + - * / ( )\n"
                            "  NAME             prints its value; a cell with no formula is 0\n"
                            "  !                forgets every cell\n";

NOH_INIT(Sheet) { NOH_SET(self->names, Names_new(self)); }

static const char *skip_spaces(const char *text) { return text + strspn(text, " \t"); }

static void print_value(Sheet_state *self, Cell_gc cell) {
  cell_evaluate(self, cell);
  if (cell->progress == CIRCULAR)
    puts("circular");
  else
    printf("%.15g\n", cell->value);
}

/* Returns NULL, or what is wrong at the place where it leaves *text. */
static const char *obey(Sheet_state *self, const char **text) {
  if (**text == '!' && !*skip_spaces(*text + 1)) {
    NOH_SET(self->names, Names_new(self));
    return NULL;
  }
  size_t size = name_size(*text);
  if (size == 0)
    return **text ? "expected a name or !" : NULL;
  Cell_gc cell = cell_named(self, *text, size);
  *text = skip_spaces(*text + size);
  if (!**text) {
    print_value(self, cell);
    return NULL;
  }
  if (**text != '=')
    return "expected =";
  ++*text;
  Formula formula = Formula_new(self);
  const char *error = parse_formula(self, text, formula);
  if (!error)
    cell_define(self, cell, formula);
  return error;
}

/* A bad line changes no cell. */
NOH_ASK(Sheet, bool, line, (size_t, number), (noh_str, line)) {
  const char *start = noh_str_data(line);
  const char *text = start + strlen(start);
  const char *error = "a zero byte";
  if (text == start + noh_str_size(line)) {
    text = skip_spaces(start);
    error = obey(self, &text);
  }
  if (error)
    (void)fprintf(stderr, "sheet: line %zu, column %td: %s\n", number, text - start + 1, error);
  return !error;
}

NOH_MAIN(argc, argv) {
  if (argc > 1) {
    bool asked = strcmp(argv[1], "--help") == 0;
    (void)fputs(usage, asked ? stdout : stderr);
    return asked ? 0 : 2;
  }
  Sheet sheet = Sheet_new();
  bool all_good = true;
  char *line = NULL;
  size_t room = 0;
  size_t number = 0;
  for (ssize_t size; (size = getline(&line, &room, stdin)) >= 0;)
    NOH_SCOPE {
      while (size > 0 && (line[size - 1] == '\n' || line[size - 1] == '\r'))
        size--;
      bool good = false;
      (void)NOH_WAIT(good, Sheet_line(sheet, ++number, noh_str_from(line, (size_t)size)));
      all_good &= good;
    }
  free(line);
  if (ferror(stdin) || fflush(stdout) != 0 || ferror(stdout)) {
    perror(ferror(stdin) ? "sheet: standard input" : "sheet: standard output");
    return 1;
  }
  return !all_good;
}
