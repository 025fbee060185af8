/* Two withdrawals of 60 from 100 each check, await, and then subtract. */
#include "actor/fixtures.h"

NOH_ACTOR(Account);
NOH_STATE(Account, (int, balance));
NOH_INIT(Account) { self->balance = 100; }
NOH_ASK(Account, int, balance) { return self->balance; }
NOH_ASK(Account, bool, withdraw, (Gate, auditor), (bool, holding)) {
  NOH_BEGIN(f);
  if (self->balance < 60)
    return false;
  if (holding)
    NOH_AWAIT_HOLDING(Gate_echo(auditor, 0));
  else
    NOH_AWAIT(Gate_echo(auditor, 0));
  self->balance -= 60;
  return true;
  NOH_END;
}

static int balance_after_two(bool holding) {
  int balance = 0;
  NOH_SCOPE {
    Account account = Account_new();
    Gate auditor = Gate_new();
    noh_future(bool) first = Account_withdraw(account, auditor, holding);
    noh_future(bool) second = Account_withdraw(account, auditor, holding);
    assert_int_equal(NOH_WAIT(NOH_ALL(first, second)), NOH_OK);
    assert_int_equal(NOH_WAIT(balance, Account_balance(account)), NOH_OK);
    assert_int_equal(balance, 100 - 60 * (NOH_VALUE(first) + NOH_VALUE(second)));
  }
  return balance;
}

TEST(a_holding_await_pays_exactly_one_on_real_threads) {
  for (unsigned workers = 1; workers <= 8; workers *= workers == 1 ? 2 : 4) {
    restart_runtime((noh_options){.workers = workers});
    for (size_t run = 0; run < scaled(500, 10000); run++)
      assert_int_equal(balance_after_two(true), 40);
  }
}

TEST(and_under_every_seed) {
  for (size_t run = 0; run < scaled(1000, 10000); run++) {
    restart_runtime((noh_options){.simulated = true, .seed = test_seed() + run});
    assert_int_equal(balance_after_two(true), 40);
  }
}

TEST(an_interleaving_await_overdraws_within_100_seeds) {
  unsigned overdrafts = 0;
  for (uint64_t run = 0; run < 100; run++) {
    restart_runtime((noh_options){.simulated = true, .seed = test_seed() + run});
    overdrafts += balance_after_two(false) == -20;
  }
  assert_true(overdrafts > 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      RUNTIME_TEST(a_holding_await_pays_exactly_one_on_real_threads),
      RUNTIME_TEST(and_under_every_seed),
      RUNTIME_TEST(an_interleaving_await_overdraws_within_100_seeds),
  };
  return RUN_TESTS(tests);
}
