/* A bounded buffer. Its guards do the work of a lock and two condition variables: a put waits while
 * the buffer is full, and a get while it is empty. */
#include <noh/noh.h>
#include <stdio.h>

enum { CAPACITY = 4, PRODUCERS = 3, EACH = 1000 };

NOH_ACTOR(Buffer);
NOH_STATE(Buffer, (int, items, CAPACITY), (unsigned, puts), (unsigned, gets));
NOH_PORT(Buffer, void, put, (int, item));
NOH_PORT(Buffer, int, get);

NOH_DO(Buffer, serve) {
  NOH_BEGIN(f);
  for (;;) { /* until nobody has a handle */
    NOH_ALT(NOH_FOREVER, (Buffer_put, self->puts - self->gets < CAPACITY),
            (Buffer_get, self->puts != self->gets));
    if (NOH_GOT(Buffer_put)) {
      self->items[self->puts++ % CAPACITY] = NOH_ARG(Buffer_put, item);
      NOH_ANSWER(Buffer_put);
    } else {
      NOH_ANSWER(Buffer_get, self->items[self->gets++ % CAPACITY]);
    }
  }
  NOH_END;
}

NOH_INIT(Buffer) { Buffer_serve(Buffer_self(self)); }

NOH_ACTOR(Producer);
NOH_STATE(Producer);
NOH_INIT(Producer) {}

NOH_DO(Producer, fill, (Buffer, buffer), (int, first)) {
  NOH_BEGIN(f, (int, item));
  for (f->item = first; f->item < first + EACH; f->item++)
    NOH_AWAIT(Buffer_put(buffer, f->item));
  NOH_END;
}

NOH_MAIN(argc, argv) {
  Buffer buffer = Buffer_new();
  for (int i = 0; i < PRODUCERS; i++)
    Producer_fill(Producer_new(), buffer, i * EACH + 1);

  int count = 0;
  int sum = 0;
  for (int item; count < PRODUCERS * EACH && NOH_WAIT(item, Buffer_get(buffer)) == NOH_OK; count++)
    sum += item;
  printf("%d items add up to %d\n", count, sum);
}
