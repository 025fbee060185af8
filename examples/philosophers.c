/* The dining philosophers. The table gives out both forks or neither, so nobody can hold one and
 * wait for the other. Each seat is a dynamic port, which is in the set `served` while both of its
 * forks lie on the table. */
#include <noh/noh.h>
#include <stdio.h>

enum { SEATS = 5, MEALS = 3 };

NOH_PORT_TYPE(Seat, void);

NOH_ACTOR(Table);
NOH_STATE(Table, (Seat, seats, SEATS), (bool, eating, SEATS), (noh_port_set(Seat), served),
          (noh_port_set(Seat), blocked));

static void set_eating(Table_state *self, uint64_t seat, bool eating) {
  printf("%d %s\n", (int)seat, eating ? "eats" : "thinks");
  self->eating[seat] = eating;
  for (int i = 0; i < SEATS; i++) {
    bool taken = self->eating[(i + SEATS - 1) % SEATS] || self->eating[(i + 1) % SEATS];
    NOH_PORT_MOVE(self->seats[i], taken ? self->blocked : self->served);
  }
}

NOH_DO(Table, put_down, (uint64_t, seat)) { set_eating(self, seat, false); }

NOH_DO(Table, serve) {
  NOH_BEGIN(f);
  for (;;) {
    NOH_ALT(NOH_FOREVER, (Seat, true, self->served));
    set_eating(self, NOH_TAG(), true);
    NOH_ANSWER(Seat);
  }
  NOH_END;
}

NOH_ACTOR(Philosopher);
NOH_STATE(Philosopher);
NOH_INIT(Philosopher) {}

NOH_DO(Philosopher, dine, (Table, table), (Seat, forks), (uint64_t, seat)) {
  NOH_BEGIN(f, (int, meal));
  for (f->meal = 0; f->meal < MEALS; f->meal++) {
    NOH_AWAIT(Seat_call(forks));
    NOH_SLEEP(NOH_MS(2));
    Table_put_down(table, seat);
    NOH_SLEEP(NOH_MS(1));
  }
  NOH_END;
}

NOH_INIT(Table) {
  NOH_SET(self->served, NOH_PORT_SET_NEW(Seat));
  NOH_SET(self->blocked, NOH_PORT_SET_NEW(Seat));
  for (uint64_t seat = 0; seat < SEATS; seat++) {
    NOH_SET(self->seats[seat], NOH_PORT_OPEN(self->served, seat));
    Philosopher_dine(Philosopher_new(), Table_self(self), self->seats[seat], seat);
  }
}

NOH_MAIN(argc, argv) { Table_serve(Table_new()); }
