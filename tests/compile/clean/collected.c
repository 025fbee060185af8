/* Every macro of the collector, the containers and the foreign types. */
#include <noh/noh.h>

#include <stdio.h>

NOH_ACTOR(Keeper);
NOH_GC(Node);
NOH_GC(Log, close_log);
NOH_RC(Link);
NOH_GC_ARRAY(Row, Node_gc);
NOH_GC_ARRAY(Names, noh_str);
NOH_LIST(Nodes, Node_gc);
NOH_LIST(Counts, unsigned long);
NOH_LIST(Waits, noh_future(int));
NOH_STRUCT(Place, (char, column), (double, row), (noh_str, sheet));
NOH_DICT(Index, Place, Node_ro);
NOH_DICT(Lists, Keeper, Nodes);
NOH_DICT(Later, int, noh_future(int));
NOH_NATIVE(File, FILE *, fclose);

struct parser {
  char *cursor, text[8];
};
void parser_end(struct parser *parser);
NOH_OPAQUE(Parser, struct parser, parser_end);

typedef union {
  double number;
  Node_gc node;
} Either;
NOH_TRACED_STRUCT(Term, trace_term, (bool, is_node), (Either, as));

NOH_STRUCT(Node, (char, tag), (Node_gc, next), (char, gap), (Node_ro, pair, 2), (Nodes, children),
           (Term, term));
NOH_STRUCT(Log, (File, file), (Parser, parser));
NOH_STRUCT(Link, (int, n), (Link_rc, next), (Row_gc, row));
NOH_STRUCT(Leaf, (int, n));
NOH_GC(Leaf);

struct by_hand {
  char tag;
  void *next;
  char gap;
  void *pair[2];
};
_Static_assert(offsetof(Node, next) == offsetof(struct by_hand, next), "a pointer's place");
_Static_assert(offsetof(Node, pair) == offsetof(struct by_hand, pair), "a pointer's place");
_Static_assert(offsetof(Row, items) == sizeof(noh_gc_array), "the plain layer's array");
_Static_assert(sizeof(File) == sizeof(FILE *), "a native pointer is no more than that");

void close_log(Log *log) { (void)fputs("closed", log->file.pointer); }

void trace_term(Term *term, noh_tracer *tracer) {
  if (term->is_node)
    NOH_TRACE(tracer, term->as.node);
}

NOH_STATE(Keeper, (Node_gc, head), (Index, index), (Link_rc, link), (File, file), (Waits, waits));

NOH_INIT(Keeper) {
  self->head = NOH_NEW(self, Node, .tag = 1, .next = NOH_NEW(self, Node));
  NOH_SET(self->head->next, self->head);
  NOH_SET(self->head->children, Nodes_new(self));
  NOH_SET(self->index, Index_new(self));
  NOH_SET(self->link, NOH_NEW_RC(self, Link, .n = 1, .next = NOH_NEW_RC(self, Link)));
  self->link.pointer->row = Row_new(self, 3);
  NOH_SET(Names_new(self, 1)->items[0], noh_str_new("name"));
  NOH_NEW(self, Leaf, 7)->n++;
  Log_gc log = NOH_NEW(self, Log);
  NOH_ADOPT(log->file, tmpfile());
  NOH_MOVE(self->file, log->file);
  NOH_ADOPT(self->file, NULL);
  log->parser.value.cursor = log->parser.value.text;
}

NOH_ASYNC(Keeper, Node_gc, find, (Node_ro, from), (Nodes, seen)) {
  NOH_BEGIN(f, (Node_gc, found), (Term, term), (File, file));
  f->found = NOH_NEW(self, Node, .pair = {from});
  NOH_YIELD();
  Nodes_push(seen, f->found);
  Index_put(self->index, (Place){.column = 'a'}, f->found);
  NOH_SET(*Waits_at(self->waits, 0), NULL);
  NOH_AWAIT(f->found, Keeper_find(self, Index_get(self->index, (Place){0}), seen));
  return Nodes_pop(seen);
  NOH_END;
}
