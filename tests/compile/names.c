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
// declares: main
NOH_MAIN(argc, argv) {}
