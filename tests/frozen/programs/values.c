/* Strings, bytes, vectors, maps, records, boxes and foreign values. */
#include "check.h"
#include <noh/noh.h>

NOH_VECTOR(Ints, int);
NOH_MAP(Ages, noh_str, int);
NOH_RECORD(Shelf, (Ints, pages), (Ages, ages));
NOH_DECLARE_RECORD(Link);
NOH_DEFINE_RECORD(Link, (int, n), (Link, next));
NOH_STRUCT(Pair, (noh_str, name), (int, numbers, 2), (noh_unsafe(const char *), raw));
NOH_BOX(Parcel, Pair);

static void say(const char *name) { printf("%s is destroyed\n", name); }
NOH_NATIVE(Name, const char *, say);
typedef struct {
  const char *name;
} Sign;
static void take_down(Sign *sign) { say(sign->name); }
NOH_OPAQUE(HeldSign, Sign, take_down);

NOH_ACTOR(Keeper);
NOH_STATE(Keeper, (Name, name), (HeldSign, sign), (Parcel, parcel));
NOH_INIT(Keeper, (Name, name)) {
  NOH_MOVE(self->name, *name);
  self->sign.value.name = "the sign";
}
NOH_ASK(Keeper, void, keep, (Parcel, parcel)) {
  NOH_MOVE(self->parcel, parcel);
  NOH_OPEN(self->parcel, pair) {
    printf("%s %s %d\n", noh_str_data(pair->name), NOH_UNWRAP(pair->raw), pair->numbers[1]);
  }
  NOH_DROP(self->name);
}

static void use_text(void) {
  noh_str *text = NOH_SLOT(noh_str), kept = {0};
  NOH_SCOPE { NOH_LET(kept, noh_str_concat(noh_str_from("abc", 1), noh_str_format("%d", 1))); }
  NOH_SET(*text, kept);
  noh_str_append(text, "b", 1);
  noh_str_append_format(text, "%d", 2);
  CHECK(noh_str_size(kept) == 2 && noh_str_equal(kept, noh_str_new("a1")));
  CHECK(noh_str_compare(kept, *text) < 0);

  uint8_t *data;
  noh_bytes *bytes = NOH_SLOT(noh_bytes), first = noh_bytes_new(1, &data);
  data[0] = 'x';
  NOH_SET(*bytes, first);
  noh_bytes_append(bytes, "b", 1);
  noh_bytes_resize(bytes, 3)[2] = '2';
  CHECK(noh_bytes_equal(noh_bytes_slice(noh_str_bytes(*text), 2, 2), noh_bytes_from("b2", 2)));
  CHECK(noh_bytes_compare(first, *bytes) < 0);
  printf("%s %.*s\n", noh_str_data(*text), (int)noh_bytes_size(*bytes), noh_bytes_data(*bytes));
}

static void use_shared_values(void) {
  Shelf *shelf = NOH_SLOT(Shelf), old = NOH_NEW_RECORD(Shelf, .pages = Ints_from((int[]){1, 2}, 2));
  NOH_SET(*shelf, old);
  CHECK(NOH_EQUAL(*shelf, old));
  NOH_EDIT(*shelf, pages, (1)) += 10;
  Ints *pages = &NOH_EDIT(*shelf, pages);
  NOH_PUSH(*pages, 3);
  NOH_INSERT(*pages, 0, 4);
  CHECK(NOH_POP(*pages) == 3);
  CHECK(NOH_REMOVE(*pages, 1) == 1);
  NOH_RESIZE(*pages, 3)[2] = 5;
  for (size_t i = 0; i < Ints_size(*pages); i++)
    printf("%d ", Ints_items(*pages)[i]);
  printf("and the old one has %d\n", Ints_get(old.fields->pages, 1));

  noh_str oak = noh_str_new("oak"), elm = noh_str_new("elm");
  NOH_EDIT(*shelf, ages, (oak)) = 300;
  NOH_EDIT(*shelf, ages, (elm)) = 80;
  CHECK(NOH_REMOVE(NOH_EDIT(*shelf, ages), oak));
  Ages ages = shelf->fields->ages;
  CHECK(Ages_size(ages) == 1 && !Ages_find(ages, oak) && Ages_get(ages, elm) == 80);
  Link chain = NOH_NEW_RECORD(Link, .next = NOH_NEW_RECORD(Link, .n = Ages_value_at(ages, 0)));
  printf("%s %d\n", noh_str_data(Ages_key_at(ages, 0)), chain.fields->next.fields->n);
}

NOH_MAIN(argc, argv) {
  use_text();
  use_shared_values();

  Name *name = NOH_SLOT(Name);
  NOH_ADOPT(*name, "the name");
  Keeper keeper = Keeper_new(name);
  Parcel parcel = Parcel_new();
  NOH_OPEN(parcel, pair) {
    NOH_SET(*pair, (Pair){noh_str_new("boxed"), {1, 2}, NOH_UNSAFE((const char *)"raw")});
  }
  CHECK_OK(NOH_WAIT(Keeper_keep(keeper, parcel)));
  CHECK(!name->pointer && Parcel_is_empty(parcel));
}
