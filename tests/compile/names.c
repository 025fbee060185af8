/* Each comment lists all that the line after it may add to the user's namespace. */
#include <noh/noh.h>

// declares: Till Till_state
NOH_ACTOR(Till);
// declares: Coin
NOH_STRUCT(Coin, (int, worth), (noh_str, faces, 2));
// declares: Till_self
NOH_STATE(Till, (Coin, last));
// declares: Till_new
NOH_INIT(Till, (int, start)) {}
NOH_FINAL(Till) {}
// declares: Till_pay
NOH_DO(Till, pay, (Coin, coin)) {}
// declares: Till_total
NOH_ASK(Till, int, total) { return 0; }
// declares: Till_rest
NOH_ASYNC(Till, void, rest) {
  NOH_BEGIN(f);
  NOH_YIELD();
  NOH_END;
}
// declares: Payee Payee_send
NOH_ADDRESS(Payee, (Coin, coin));
// declares: Audit Audit_ask
NOH_ASK_ADDRESS(Audit, int);
// declares: polish
NOH_PAR_RANGE(polish, lo, hi, (Coin, coin)) {}
// declares: mint
NOH_PAR_EACH(mint, i) {}
// declares: worth
NOH_PAR_FOLD(int, worth, 0, NOH_ADD, i) { return 1; }
// declares: forged
NOH_PAR_FIND(forged, i) { return false; }
// declares: toss
NOH_PAR_CALL(toss) {}
NOH_PAR_DONE(minted, status, reason) {}
// declares: Coin_gc Coin_ro
NOH_GC(Coin);
// declares: Note Note_gc Note_ro burn
NOH_GC(Note, burn);
// declares: Roll Roll_gc Roll_ro Roll_new
NOH_GC_ARRAY(Roll, Coin);
// declares: Token mark
NOH_TRACED_STRUCT(Token, mark, (int, tag));
// declares: Coin_rc
NOH_RC(Coin);
// declares: Bag Bag_new Bag_size Bag_clear Bag_at Bag_get Bag_insert Bag_push Bag_remove Bag_pop
NOH_LIST(Bag, Coin);
// declares: By By_new By_size By_clear By_find By_get By_put By_remove By_key_at By_value_at
NOH_DICT(By, int, Coin);
// declares: Pile Pile_from Pile_size Pile_get Pile_items
NOH_VECTOR(Pile, Coin);
// declares: Of Of_size Of_find Of_get Of_key_at Of_value_at
NOH_MAP(Of, int, Pile);
// declares: Purse Purse_fields
NOH_RECORD(Purse, (Of, coins));
// declares: Safe Safe_new Safe_is_empty
NOH_BOX(Safe, Purse);
// declares: Key
NOH_NATIVE(Key, char *, __builtin_free);
// declares: Lock
NOH_OPAQUE(Lock, int, __builtin_free);
// declares: Till_open
NOH_PORT(Till, int, open, (Coin, coin));
// declares: Slot Slot_call
NOH_PORT_TYPE(Slot, void, (Coin, coin));
// declares: Run Run_sender Run_receiver Run_new Run_put Run_get Run_close Run_fail
NOH_STREAM(Run, Coin);
// declares: main
NOH_MAIN(argc, argv) {}
