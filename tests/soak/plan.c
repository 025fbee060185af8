#include "plan.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>

#define ONE_OF(dice, ...) \
  (const unsigned[]){__VA_ARGS__}[draw(dice, COUNT_OF(((const unsigned[]){__VA_ARGS__})))]

#define DEED_FACTS(name, weight) {#name, weight},
static const struct {
  const char *name;
  unsigned weight;
} deeds[] = {DEEDS(DEED_FACTS)};

uint64_t roll(uint64_t *dice) {
  test_random random = {*dice};
  uint64_t bits = random_next(&random);
  *dice = random.state;
  return bits;
}

unsigned draw(uint64_t *dice, unsigned bound) {
  return (unsigned)((roll(dice) >> 32) * bound >> 32);
}

bool one_in(uint64_t *dice, unsigned count) { return draw(dice, count) == 0; }

noh_duration moment(uint64_t *dice) { return draw(dice, ONE_OF(dice, 2000, 30000, 300000)); }

noh_supervision draw_supervision(uint64_t *dice) {
  noh_supervision supervision = {.restart_limit = UINT_MAX, .longest_back_off = NOH_US(500)};
  supervision.policy =
      ONE_OF(dice, NOH_TOLERATE, NOH_RESTART_ONE, NOH_RESTART_ONE, NOH_RESTART_ALL);
  supervision.back_off = one_in(dice, 2) ? -1 : 1 + moment(dice);
  supervision.quiet = one_in(dice, 2);
  return supervision;
}

static noh_options draw_options(uint64_t *dice) {
  noh_options options = {.seed = roll(dice)};
  options.workers = ONE_OF(dice, 1, 2, 2, 3, 4, 8);
  options.batch = ONE_OF(dice, 1, 2, 7, 100, 100, 1000);
  options.type_stats = one_in(dice, 8);
  options.spawn_sites = one_in(dice, 16);
  options.watchdog = one_in(dice, 16) ? NOH_SECONDS(60) : 0;
  return options;
}

static struct role draw_role(const struct plan *plan, unsigned agent, uint64_t *dice) {
  struct role role = {.owner = agent == 0 || one_in(dice, 3) ? NOBODY : draw(dice, agent)};
  role.mailbox_limit = one_in(dice, 4) ? 1 + draw(dice, 20) : 0;
  role.own_thread = one_in(dice, 20);
  if (role.owner == NOBODY) {
    role.stage = plan->has_side && one_in(dice, 2) ? SIDE_STAGE : MAIN_STAGE;
    return role;
  }
  const struct role *owner = &plan->roles[role.owner];
  role.stage = owner->stage;
  role.exclusive = !role.own_thread && !owner->own_thread && one_in(dice, 4);
  role.supervision = draw_supervision(dice);
  if (one_in(dice, 8))
    role.supervision.policy = NOH_ESCALATE;
  if (one_in(dice, 8))
    role.supervision.restart_limit = 2;
  return role;
}

/* A round leaves out some deeds and favours others. Equal shares would make all rounds alike. */
static void draw_weights(struct plan *plan, uint64_t *dice) {
  for (size_t deed = 0; deed < DEED_COUNT; deed++) {
    plan->weights[deed] = deeds[deed].weight * ONE_OF(dice, 0, 0, 0, 1, 1, 1, 2, 8);
    plan->weights[deed] += deed == DEED_relay;
    plan->total_weight += plan->weights[deed];
  }
}

static void abridge(struct plan *plan) {
  plan->errands = plan->errands < 20 ? plan->errands : 20;
  plan->hops = plan->burst = 20;
}

struct plan plan_round(uint64_t seed) {
  uint64_t dice = seed;
  struct plan plan = {.seed = seed};
  for (size_t stage = 0; stage < STAGES; stage++)
    plan.options[stage] = draw_options(&dice);
  plan.options[ANNEX].workers = 1 + draw(&dice, 2);
  plan.has_side = one_in(&dice, 3);
  if (plan.has_side && one_in(&dice, 2)) {
    plan.options[SIDE_STAGE].polled = true;
    plan.options[SIDE_STAGE].workers = 0;
  }
  plan.portable_io = one_in(&dice, 4);
  plan.traced = one_in(&dice, 16);
  plan.gc_stress = one_in(&dice, 32);
  plan.options[MAIN_STAGE].dump_signal = one_in(&dice, 8) ? SIGUSR1 : 0;
  plan.agents = 3 + draw(&dice, MOST_AGENTS - 2);
  for (unsigned agent = 0; agent < plan.agents; agent++)
    plan.roles[agent] = draw_role(&plan, agent, &dice);
  draw_weights(&plan, &dice);
  plan.drivers = 1 + draw(&dice, MOST_DRIVERS);
  plan.errands = ONE_OF(&dice, 5, 20, 50, 150);
  plan.window = ONE_OF(&dice, 2, 8, 32, 64);
  plan.hops = ONE_OF(&dice, 4, 40, 400);
  plan.burst = ONE_OF(&dice, 4, 40, 1000);
  plan.peril = ONE_OF(&dice, 0, 0, 20, 200);
  plan.stall_gap = NOH_US(ONE_OF(&dice, 0, 30, 60, 200, 1000));
  plan.ending = draw(&dice, ENDINGS);
  /* Under stress each step maps and unmaps pages. A long round's trace, written with stalls and a
   * sanitizer, would take longer than the watchdog waits for a message. */
  if (plan.gc_stress || plan.traced)
    abridge(&plan);
  return plan;
}

struct plan plan_brief(uint64_t seed) {
  struct plan plan = plan_round(seed);
  abridge(&plan);
  return plan;
}

struct plan plan_flood(uint64_t seed) {
  struct plan plan = plan_round(seed);
  plan.weights[DEED_relay] += plan.total_weight;
  plan.total_weight *= 2;
  plan.errands = 20;
  plan.hops = 20000;
  plan.traced = plan.gc_stress = false;
  plan.stall_gap *= 10;
  for (unsigned agent = 0; agent < plan.agents; agent++)
    plan.roles[agent].own_thread = false; /* each hop would wake a thread */
  return plan;
}

struct plan plan_tour(uint64_t seed) {
  const noh_supervision restart = {.policy = NOH_RESTART_ONE, .back_off = -1};
  return (struct plan){
      .seed = seed,
      .tour = true,
      .options = {{.workers = 2, .type_stats = true, .spawn_sites = true, .dump_signal = SIGUSR1},
                  {.polled = true},
                  {.watchdog = NOH_SECONDS(60)}},
      .has_side = true,
      .portable_io = seed % 2 == 1,
      .traced = seed % 3 == 0,
      .gc_stress = seed % 5 == 0,
      .agents = 4,
      .roles = {{.owner = NOBODY, .mailbox_limit = 2},
                {.owner = 0, .supervision = restart, .exclusive = true},
                {.owner = 0, .supervision = restart, .own_thread = true},
                {.owner = NOBODY, .stage = SIDE_STAGE}},
      .drivers = 1,
      .hops = 4,
      .burst = 4,
      .ending = (enum ending)(seed / 2 % ENDINGS),
  };
}

void plan_print(const struct plan *plan) {
  const noh_options *options = plan->options;
  printf("%u workers, batch %u, %s; %u agents, %u drivers of %u errands; stalls %d us apart\n",
         options[MAIN_STAGE].workers, options[MAIN_STAGE].batch,
         options[SIDE_STAGE].polled ? "a polled runtime too"
         : plan->has_side           ? "a second runtime"
                                    : "no second runtime",
         plan->agents, plan->drivers, plan->errands, (int)(plan->stall_gap / NOH_US(1)));
  for (size_t deed = 0; deed < DEED_COUNT; deed++)
    if (plan->weights[deed] > 0)
      printf("%s %u, ", deeds[deed].name, plan->weights[deed]);
  printf("peril %u\n", plan->peril);
}
