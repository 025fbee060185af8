/* A libFuzzer target for the decoder of remote calls. Beyond the sanitizers, it checks that what is
 * accepted can be encoded again, and that those bytes decode to a value with the same bytes. */
#include "../remote/fixtures/zoo.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds, const char *rule) {
  if (!holds) {
    fprintf(stderr, "broken: %s (%s)\n", rule, noh__codec_fault(&codec));
    abort();
  }
}

static void try_as(const noh_behaviour *behaviour, struct text input) {
  const void *args = decode_call(behaviour, input);
  if (!args) {
    require(codec.words[0] != '\0', "a refusal has its cause");
    return;
  }
  struct text encoded = encode_call(behaviour, args);
  if (encoded.size == 0) { /* it writes out the fields that were left out */
    require(strstr(codec.words, "over the limit") || strstr(codec.words, "nested"), "it encodes");
    return;
  }
  noh_str first = noh_str_from(encoded.data, encoded.size);
  const void *again = decode_call(behaviour, (struct text){noh_str_data(first), encoded.size});
  require(again, "its encoding decodes");
  encoded = encode_call(behaviour, again);
  require(noh_str_equal(first, noh_str_from(encoded.data, encoded.size)), "it is the same again");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static noh_runtime *runtime; /* for the handles; it has no thread, so runs repeat */
  if (!runtime && noh_runtime_create(&(noh_options){.polled = true}, &runtime) == NOH_OK)
    noh_runtime_use(runtime);
  struct text envelopes[MOST_BUNDLED];
  for (size_t i = noh__bundle_open((struct text){(const char *)data, size}, envelopes); i-- > 0;) {
    try_as(mirror, envelopes[i]);
    try_as(hand, envelopes[i]);
  }
  noh_step_end();
  noh_runtime_poll(runtime, NULL, NULL);
  return 0;
}
