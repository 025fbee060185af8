/* From infix text to a formula in postfix order. */
#include "cells.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { DEEPEST = 200 };

struct parser {
  Sheet_state *sheet;
  const char *next;
  Formula formula;
  int depth;
};

size_t name_size(const char *text) {
  size_t size = 0;
  while (isalpha((unsigned char)*text) && (isalnum((unsigned char)text[size]) || text[size] == '_'))
    size++;
  return size;
}

/* Takes the next character if it is one of `wanted`, and returns it or 0. */
static char take(struct parser *parser, const char *wanted) {
  parser->next += strspn(parser->next, " \t");
  if (!*parser->next || !strchr(wanted, *parser->next))
    return 0;
  return *parser->next++;
}

static void emit(struct parser *parser, Term term) { Formula_push(parser->formula, term); }

static const char *parse_chain(struct parser *parser, const char *signs);

static const char *parse_atom(struct parser *parser) {
  size_t size = name_size(parser->next);
  if (size > 0) {
    emit(parser,
         (Term){.kind = REFERENCE, .as.cell = cell_named(parser->sheet, parser->next, size)});
    parser->next += size;
    return NULL;
  }
  char *end;
  emit(parser, (Term){.kind = NUMBER, .as.number = strtod(parser->next, &end)});
  if (end == parser->next)
    return "expected a number, a name or (";
  parser->next = end;
  return NULL;
}

static const char *parse_factor(struct parser *parser) {
  char opener = take(parser, "(-");
  if (!opener)
    return parse_atom(parser);
  if (++parser->depth > DEEPEST)
    return "nested more than 200 deep";
  if (opener == '-')
    emit(parser, (Term){.kind = NUMBER});
  const char *error = opener == '-' ? parse_factor(parser) : parse_chain(parser, "+-");
  parser->depth--;
  if (opener == '-')
    emit(parser, (Term){.kind = '-'});
  return error || opener == '-' || take(parser, ")") ? error : "expected )";
}

/* Operands joined by `signs`: products by "+-", or factors by the other two. */
static const char *parse_chain(struct parser *parser, const char *signs) {
  char sign = 0;
  do {
    const char *error = *signs == '+' ? parse_chain(parser, "*/") : parse_factor(parser);
    if (error)
      return error;
    if (sign)
      emit(parser, (Term){.kind = sign});
  } while ((sign = take(parser, signs)));
  return NULL;
}

const char *parse_formula(Sheet_state *self, const char **text, Formula formula) {
  struct parser parser = {self, *text, formula, 0};
  const char *error = parse_chain(&parser, "+-");
  *text = parser.next;
  return error || !*parser.next ? error : "expected an operator";
}
