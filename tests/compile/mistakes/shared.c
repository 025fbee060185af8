/* Shared values and boxes where they may not stand, and writes that may not be made. */
#include <noh/noh.h>

#include <stdio.h>

NOH_NATIVE(File, FILE *, fclose);
NOH_GC(Node);
NOH_VECTOR(Ints, int);
NOH_VECTOR(Words, noh_str);
NOH_MAP(Lists, noh_str, Ints);
NOH_RECORD(Book, (Ints, marks), (Lists, lists), (Book, next), (noh_reply(int), reply));
NOH_BOX(Crate, Book);
NOH_STRUCT(Load, (Crate, crate));

NOH_ACTOR(Shop);
NOH_STATE(Shop, (Book, book), (Words, words), (Crate, crate), (Load, load), (int, n));

#ifdef LIMITED_IN_VECTOR
// error: Files: field item is or holds a limited value
// errors: 1
NOH_VECTOR(Files, File);
#endif

#ifdef CHILD_IN_RECORD
// error: Family: field child is or holds a limited value
// errors: 1
NOH_RECORD(Family, (noh_child(Shop), child));
#endif

#ifdef BOX_IN_MAP
// error: Loads: field value is or holds a box, which has one owner and cannot be shared
// errors: 1
NOH_MAP(Loads, int, Load);
#endif

#ifdef FUTURE_IN_RECORD
// error: Order: field later is or holds a Local value
// errors: 1
NOH_RECORD(Order, (noh_future(int), later));
#endif

#ifdef REFERENCE_IN_VECTOR
// error: Nodes: field item is or holds a collected reference
// errors: 1
NOH_VECTOR(Nodes, Node_gc);
#endif

#ifdef POINTER_KEY
// error: Names: field key is or holds a raw pointer
// errors: 1
NOH_MAP(Names, const char *, int);
#endif

#ifdef VECTOR_KEY
// error: Sums: the key is or holds a vector, a map or a record, which cannot be hashed
// errors: 1
NOH_MAP(Sums, Ints, int);
#endif

#ifdef RECORD_KEY_IN_DICT
// error: Prices: the key is or holds a vector, a map or a record
// errors: 1
NOH_DICT(Prices, Book, int);
#endif

#ifdef BOX_KEY_IN_DICT
// error: Weights: the key is or holds a box
// errors: 1
NOH_DICT(Weights, Crate, int);
#endif

#ifdef LIMITED_IN_BOX
// error: Case: field content is or holds a limited value
// errors: 1
NOH_BOX(Case, File);
#endif

#ifdef BOX_IN_LOOP
// error: is or holds what passes cannot share
// errors: 1
NOH_PAR_EACH(weigh, i, (Crate, crate)) {}
#endif

NOH_DO(Shop, use, (Book, book), (Words, words), (Crate, crate)) {
  NOH_BEGIN(f, (Lists, lists));
#ifdef ASSIGN_VECTOR
  // gcc: assignment of read-only
  // clang: noh_assign_with_NOH_SET_or_NOH_LET
  self->words = words;
#endif

#ifdef ASSIGN_THROUGH_EDIT
  // gcc: assignment of read-only
  // clang: noh_assign_with_NOH_SET_or_NOH_LET
  NOH_EDIT(self->book, next) = book;
#endif

#ifdef WRITE_TO_PARAMETER
  // error: NOH_EDIT cannot write to what is const
  // errors: 1
  NOH_EDIT(book, marks, (0)) = 1;
#endif

#ifdef PUSH_PAST_THE_PATH
  // error: NOH_PUSH cannot write to what is const
  // errors: 1
  NOH_PUSH(self->book.fields->marks, 1);
#endif

#ifdef SET_PAST_THE_PATH
  // error: NOH_SET cannot store in what is const
  // errors: 1
  NOH_SET(self->book.fields->next, book);
#endif

#ifdef PUSH_WRONG_TYPE
  // error: NOH_PUSH needs a value of the same type as its destination
  NOH_PUSH(self->words, book);
#endif

#ifdef PUSH_ON_MAP
  // error: NOH_PUSH needs a vector
  NOH_PUSH(f->lists, 1);
#endif

#ifdef REMOVE_FROM_NUMBER
  // error: NOH_REMOVE needs a vector or a map
  // errors: 1
  NOH_REMOVE(self->n, 1);
#endif

#ifdef BARE_INDEX
  // error: NOH_EDIT needs an index or a key in parentheses: write (i)
  NOH_EDIT(self->book, marks, i) = 1;
#endif

#ifdef INDEX_INTO_RECORD
  // error: NOH_EDIT takes a step in parentheses only into a vector or a map
  // errors: 1
  NOH_EDIT(self->book, (0)) = 1;
#endif

#ifdef UNKNOWN_FIELD
  // error: no member named 'pages'
  NOH_EDIT(self->book, pages) = 1;
#endif

#ifdef LET_AN_EDIT
  // error: NOH_LET and NOH_WAIT cannot bind a NOH_EDIT
  // errors: 1
  NOH_LET(NOH_EDIT(self->book, next), book);
#endif

#ifdef WAIT_INTO_AN_EDIT
  // error: NOH_LET and NOH_WAIT cannot bind a NOH_EDIT
  // errors: 1
  NOH_WAIT(NOH_EDIT(self->book, next), (noh_future(Book))0);
#endif

#ifdef SET_A_SHARED_REPLY
  // error: NOH_SET cannot store in what is const
  // errors: 1
  NOH_SET(self->book.fields->reply, NULL);
#endif

#ifdef DROP_A_SHARED_REPLY
  // error: NOH_DROP cannot store in what is const
  // errors: 1
  NOH_DROP(self->book.fields->reply);
#endif

#ifdef EQUAL_UNLIKE
  // error: NOH_EQUAL needs two counted values or NOH_STRUCTs of one type
  // errors: 1
  (void)NOH_EQUAL(book, words);
#endif

#ifdef EQUAL_BOXES
  // error: NOH_EQUAL cannot compare what is or holds a Local value or a box
  // errors: 1
  (void)NOH_EQUAL(crate, crate);
#endif

#ifdef ASSIGN_BOX
  // gcc: assignment of read-only
  // clang: noh_a_box_cannot_be_copied
  self->crate = crate;
#endif

#ifdef SET_BOX
  // error: NOH_SET cannot copy a box: use NOH_MOVE
  // errors: 1
  NOH_SET(self->load, (Load){crate});
#endif

#ifdef RETAIN_BOX
  // error: NOH_RETAIN cannot count a limited value or a box
  // errors: 1
  NOH_RETAIN(crate);
#endif

#ifdef MOVE_WRONG_BOX
  // error: NOH_MOVE needs a source of the same type as its destination
  // errors: 1
  NOH_MOVE(self->crate, book);
#endif

#ifdef OPEN_RECORD
  // error: NOH_OPEN needs a box
  NOH_OPEN(book, inside) {}
#endif

#ifdef AWAIT_WHILE_OPEN
  // error: cannot stand inside a NOH_SCOPE or a NOH_OPEN
  NOH_OPEN(crate, inside) { NOH_YIELD(); }
#endif
  NOH_END;
}
