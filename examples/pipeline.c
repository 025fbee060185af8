/* Adds up the whole numbers on standard input, one a line, in three stages: read, parse and sum.
 * Streams join them, so memory stays bounded however long the input is. No stage signals its end:
 * a stream closes when its sender goes, and passes on the reason if the sender failed. */
#include <errno.h>
#include <noh/noh.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 64, LINE_SIZE = 256, LARGEST = 999999 };

NOH_STREAM(Lines, noh_str);
NOH_STREAM(Numbers, int);

NOH_ACTOR(Stage);
NOH_STATE(Stage);
NOH_INIT(Stage) {}

/* Null at the end of the input. The read blocks, and so keeps a worker. */
static noh_str next_line(void) {
  char line[LINE_SIZE];
  size_t size = 0;
  int c;
  while ((c = getchar()) != EOF && c != '\n') {
    if (size == LINE_SIZE)
      noh_fail("a line is longer than %d bytes", LINE_SIZE);
    line[size++] = (char)c;
  }
  if (ferror(stdin))
    noh_fail("cannot read: %s", strerror(errno));
  return c == EOF && size == 0 ? (noh_str){0} : noh_str_from(line, size);
}

NOH_DO(Stage, read, (Lines_sender, out)) {
  NOH_BEGIN(f, (noh_str, line), (noh_status, status));
  while (f->status == NOH_OK) { /* or else the next stage has gone */
    NOH_SET(f->line, next_line());
    if (NOH_IS_NULL(f->line))
      break;
    NOH_TRY_AWAIT(f->status, Lines_put(out, f->line));
  }
  NOH_END;
}

static int number_in(noh_str line) {
  const char *text = noh_str_data(line);
  char *end;
  long number = strtol(text, &end, 10);
  if (number < -LARGEST || number > LARGEST || end == text || end != text + noh_str_size(line))
    noh_fail("\"%s\" is not a whole number of up to six digits", text);
  return (int)number;
}

NOH_DO(Stage, parse, (Lines_receiver, in), (Numbers_sender, out)) {
  NOH_BEGIN(f, (noh_future(noh_str), line), (noh_status, status));
  while (f->status == NOH_OK) {
    NOH_SET(f->line, Lines_get(in));
    NOH_TRY_AWAIT(f->status, f->line);
    if (f->status == NOH_CLOSED)
      break;
    /* If the reader has failed, NOH_VALUE fails this stage for the same reason. */
    NOH_TRY_AWAIT(f->status, Numbers_put(out, number_in(NOH_VALUE(f->line))));
  }
  NOH_END;
}

NOH_DO(Stage, sum, (Numbers_receiver, in)) {
  NOH_BEGIN(f, (noh_future(int), number), (noh_status, status), (long long, sum));
  for (;;) {
    NOH_SET(f->number, Numbers_get(in));
    NOH_TRY_AWAIT(f->status, f->number);
    if (f->status != NOH_OK)
      break;
    f->sum += NOH_VALUE(f->number);
  }
  if (f->status == NOH_CLOSED)
    printf("%lld\n", f->sum);
  else
    printf("stopped at %lld: %s\n", f->sum, NOH_REASON(f->number));
  NOH_END;
}

NOH_MAIN(argc, argv) {
  Lines lines = Lines_new(CAPACITY);
  Numbers numbers = Numbers_new(CAPACITY);
  Stage_read(Stage_new(), lines.sender);
  Stage_parse(Stage_new(), lines.receiver, numbers.sender);
  Stage_sum(Stage_new(), numbers.receiver);
}
