/* A bank with a bug that real runs seldom show: two withdrawals can overdraw an account.
 *
 *   noh explore -- bank            finds a seed that shows it
 *   NOH_SEED=n bank                shows it again, every time
 *   noh explore -- bank --fixed    finds none
 *
 * A withdrawal checks the balance, awaits the auditor, and then subtracts. While it awaits, a
 * second one can pass the same check. The mended one holds the account's mailbox meanwhile. */
#include <noh/noh.h>
#include <stdio.h>
#include <string.h>

enum { OPENING_BALANCE = 100, AMOUNT = 60 };

NOH_ACTOR(Auditor);
NOH_STATE(Auditor);
NOH_INIT(Auditor) {}
NOH_ASK(Auditor, bool, approve, (int, amount)) { return amount <= 1000; }

NOH_ACTOR(Account);
NOH_STATE(Account, (int, balance), (Auditor, auditor), (bool, fixed));
NOH_INIT(Account, (Auditor, auditor), (bool, fixed)) {
  self->balance = OPENING_BALANCE;
  NOH_SET(self->auditor, auditor);
  self->fixed = fixed;
}
NOH_ASK(Account, int, balance) { return self->balance; }

NOH_ASK(Account, bool, withdraw, (int, amount)) {
  NOH_BEGIN(f, (bool, approved));
  if (amount > self->balance)
    return false;
  if (self->fixed)
    NOH_AWAIT_HOLDING(f->approved, Auditor_approve(self->auditor, amount));
  else
    NOH_AWAIT(f->approved, Auditor_approve(self->auditor, amount));
  if (f->approved)
    self->balance -= amount;
  return f->approved;
  NOH_END;
}

NOH_ACTOR(Customer);
NOH_STATE(Customer);
NOH_INIT(Customer) {}

NOH_ASK(Customer, bool, visit, (Account, account), (noh_duration, delay)) {
  NOH_BEGIN(f, (bool, paid));
  NOH_SLEEP(delay);
  NOH_AWAIT(f->paid, Account_withdraw(account, AMOUNT));
  return f->paid;
  NOH_END;
}

NOH_MAIN(argc, argv) {
  bool fixed = argc == 2 && strcmp(argv[1], "--fixed") == 0;
  if (argc > 1 && !fixed) {
    fprintf(stderr, "usage: bank [--fixed]\n");
    return 2;
  }
  Account account = Account_new(Auditor_new(), fixed);
  noh_future(bool) first = Customer_visit(Customer_new(), account, 0);
  noh_future(bool) second = Customer_visit(Customer_new(), account, NOH_US(200));
  int balance = 0;
  if (NOH_WAIT(NOH_ALL(first, second)) != NOH_OK ||
      NOH_WAIT(balance, Account_balance(account)) != NOH_OK)
    return 1;
  printf("%d of 2 withdrawals paid, and the balance is %d\n", NOH_VALUE(first) + NOH_VALUE(second),
         balance);
  return balance < 0;
}
