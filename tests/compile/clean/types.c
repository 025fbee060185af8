/* Every sort of field, and what its descriptor says of it. */
#include <noh/noh.h>
#include <stdio.h>
#include <time.h>

typedef struct sqlite3 sqlite3;
enum colour { RED, GREEN };
typedef unsigned short port;
typedef void (*callback)(int, int);

NOH_ACTOR(Peer);
NOH_ADDRESS(Listener, (int, code));
typedef Peer Alias;

NOH_STRUCT(Empty);
NOH_STRUCT(Point, (float, x), (float, y), (float, z));
NOH_STRUCT(Job, (noh_str, name), (int, weights, 3), (Peer, reply_to));
NOH_STRUCT(Team, (Job, jobs, 2), (Point, at));
NOH_STRUCT(Link, (Link *, next), (struct Link *, previous));
NOH_STRUCT(Pending, (noh_future(Job), job));
NOH_STRUCT(Numbers, (bool, flag), (char, letter), (unsigned long, n), (long long, m),
           (enum colour, colour), (port, at), (long double, wide), (const int, fixed),
           (double _Complex, z), (volatile int, shaky), (noh_unsafe(FILE *), out));

NOH_STATE(Peer, (const char *, s), (struct timespec, t), (sqlite3 *, db), (void *, p),
          (_Atomic int, n), (_Atomic(void *), q), (callback, back), (int (*)(void), get),
          (char *restrict, buffer), (const volatile void *, any), (const volatile int *, reg),
          (char *const volatile *, near_miss), (struct unseen *, unseen), (Empty, empty),
          (Numbers, numbers), (Link, link), (noh_group(void), group), (noh_reply(void), reply),
          (noh_future(noh_future(int)), futures, 4), (noh_weak(Alias), weak), (Listener, listener),
          (noh_bytes, bytes), (const Job, job), (noh_unsafe(callback), call));

#define EXPECT(key, T, kind, traits)                        \
  NOH_DESCRIBE_(key, T)                                     \
  _Static_assert(NOH_KIND_OF_(key) == NOH_KIND_##kind, #T); \
  _Static_assert(NOH_TRAITS_IN_(NOH_OWN_(meta, key)) == (traits), #T)

enum { COUNTED = NOH_TRAIT_COUNTED, LOCAL = NOH_TRAIT_LOCAL, RAW = NOH_TRAIT_RAW | LOCAL };
enum { UNSHAREABLE = NOH_TRAIT_UNSHAREABLE | LOCAL };

struct by_hand {
  Peer peer;
};

EXPECT(boolean, bool, BOOL, 0);
EXPECT(letter, const char, CHAR, 0);
EXPECT(small, int8_t, INT, 0);
EXPECT(named, port, UINT, 0);
EXPECT(listed, enum colour, UINT, 0);
EXPECT(atomic, _Atomic int, INT, 0);
EXPECT(real, double, FLOAT, 0);
EXPECT(nothing, void, VOID, 0);
EXPECT(text, const char *, RAW, RAW);
EXPECT(code, callback, RAW, RAW);
EXPECT(to_handle, Peer *, RAW, RAW);
EXPECT(to_future, noh_future(int) *, RAW, RAW);
EXPECT(foreign, struct by_hand, RAW, RAW);
EXPECT(wrapped, noh_unsafe(FILE *), RAW, 0);
EXPECT(string, const noh_str, STR, COUNTED);
EXPECT(bytes, noh_bytes, BYTES, COUNTED);
EXPECT(alias, Alias, ACTOR, COUNTED);
EXPECT(weak, noh_weak(Peer), WEAK, COUNTED);
EXPECT(address, Listener, ADDRESS, COUNTED);
EXPECT(reply, noh_reply(Job), REPLY, COUNTED);
EXPECT(future, noh_future(void), FUTURE, COUNTED | UNSHAREABLE | NOH_TRAIT_BOUND);
EXPECT(group, noh_group(bool), GROUP, COUNTED | UNSHAREABLE | NOH_TRAIT_BOUND);
EXPECT(point, Point, STRUCT, 0);
EXPECT(team, Team, STRUCT, COUNTED);
EXPECT(link, Link, STRUCT, RAW);
EXPECT(pending, Pending, STRUCT, COUNTED | UNSHAREABLE | NOH_TRAIT_BOUND);

enum { TRACED = NOH_TRAIT_TRACED | LOCAL, LIMITED = NOH_TRAIT_LIMITED | COUNTED | UNSHAREABLE };
NOH_GC(Cell);
NOH_RC(Cell);
typedef const Cell_gc Fixed;
NOH_NATIVE(Block, void *, __builtin_free);
EXPECT(collected, Cell_gc, GC, TRACED | UNSHAREABLE);
EXPECT(renamed, Fixed, GC, TRACED | UNSHAREABLE);
EXPECT(read_only, Cell_ro, GC, TRACED);
EXPECT(not_collected, Cell *, RAW, RAW);
EXPECT(to_collected, Cell_gc *, RAW, RAW);
EXPECT(rc, Cell_rc, RC, COUNTED | TRACED | UNSHAREABLE);
EXPECT(native, Block, STRUCT, LIMITED);
enum {
  NESTED = NOH_TRAIT_NESTED | COUNTED,
  BOXED = NOH_TRAIT_BOXED | NOH_TRAIT_UNSHAREABLE | COUNTED
};
NOH_VECTOR(Jobs, Job);
NOH_MAP(Teams, noh_str, Jobs);
NOH_RECORD(Firm, (Teams, teams), (Firm, parent));
NOH_BOX(Crate, Firm);
NOH_STRUCT(Load, (Crate, crate), (Jobs, jobs));
EXPECT(vector, Jobs, VECTOR, NESTED);
EXPECT(map, Teams, MAP, NESTED);
EXPECT(record, Firm, RECORD, NESTED);
EXPECT(box, Crate, BOX, BOXED);
EXPECT(load, Load, STRUCT, BOXED | NESTED);
EXPECT(child, noh_child(Peer), CHILD, LIMITED);

_Static_assert(NOH_PLACE_IN_(noh_meta_point_) != NOH_PLACE_IN_(noh_meta_team_), "places differ");
_Static_assert(sizeof(Point) == 3 * sizeof(float) && _Alignof(Point) == _Alignof(float), "layout");
_Static_assert(sizeof(Peer) == sizeof(void *) && sizeof(Listener) == sizeof(noh_address), "layout");

/* A field may have the name of a type or of a global. */
extern int total;
NOH_STRUCT(Reused, (int, port), (int, total), (int, time, 2));

const Point by_position = {1, 2, 3};
const Point by_name[2] = {{.x = 1}, {.y = 2}};

#define FOUR(p) (int, p##0), (noh_str, p##1), (Point, p##2), (bool, p##3)
#define SIXTEEN(p) FOUR(p##0), FOUR(p##1), FOUR(p##2), FOUR(p##3)
#define SIXTY_FOUR SIXTEEN(a), SIXTEEN(b), SIXTEEN(c), SIXTEEN(d)

NOH_STRUCT(Widest, SIXTY_FOUR);
NOH_DO(Peer, widest, SIXTY_FOUR) {}
