/* The C half of mixed.cpp. */
#include "mixed.h"

NOH_STATE(Counter, (long, sum));
NOH_INIT(Counter, (long, start)) { self->sum = start; }
NOH_DO(Counter, add, (long, n)) { self->sum += n; }
NOH_ASK(Counter, noh_str, describe, (noh_str, label)) {
  return noh_str_format("%s %ld", noh_str_data(label), self->sum);
}
