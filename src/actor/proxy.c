#include "actor/proxy.h"

#include "actor/call.h"

#include <stdio.h>

struct buffer *noh__proxy_refusal(const char *what) {
  char words[160];
  (void)snprintf(words, sizeof words, "%s does not reach a remote actor: only behaviours do", what);
  return noh__buffer_from(words, strlen(words));
}
