#include "reply.h"

enum { WRITE_BYTES = 64 << 10, MOST_FRAME_BYTES = MOST_DIGITS + 5 };

static char *add(char *at, const void *data, size_t size) {
  return (char *)memcpy(at, data, size) + size;
}

static char *add_start(char *at, const Step *step, int64_t sum) {
  static const char *const starts[] = {
      [OK] = "+OK\r\n", [PONG] = "+PONG\r\n", [NIL] = "$-1\r\n", [ERROR] = "-ERR ",
      [INTEGER] = ":",  [ARRAY] = "*",        [BULK] = "$"};
  for (const char *start = starts[step->kind]; *start; start++)
    *at++ = *start;
  if (step->kind != INTEGER && step->kind != ARRAY && step->kind != BULK)
    return at;
  char room[MOST_DIGITS];
  Word digits = print_integer(
      step->kind == BULK ? (int64_t)word_of(&step->text).size : step->number + sum, room);
  return add(add(at, digits.data, digits.size), "\r\n", 2);
}

/* Adds the next reply, or as much of its text as `room` allows, which is at least 1. */
static char *add_reply(char *at, size_t room, const Step *steps, Progress *progress) {
  int64_t sum = 0;
  while (steps[progress->step].adds)
    sum += steps[progress->step++].number;
  const Step *step = &steps[progress->step];
  if (progress->offset == 0)
    at = add_start(at, step, sum);
  if (step->kind == BULK || step->kind == ERROR) {
    size_t left = word_of(&step->text).size - progress->offset;
    at = add(at, word_of(&step->text).data + progress->offset, left < room ? left : room);
    progress->offset = left > room ? progress->offset + (uint32_t)room : 0;
    if (left > room)
      return at;
    at = add(at, "\r\n", 2);
  }
  progress->step++;
  return at;
}

noh_future(void) write_replies(noh_socket *socket, Batch *batch, Progress *progress) {
  char output[WRITE_BYTES + MOST_FRAME_BYTES], *at = output, *full = output + WRITE_BYTES;
  size_t count = 0;
  NOH_OPEN(*batch, steps) {
    for (count = Steps_size(*steps); at < full && progress->step < count;)
      at = add_reply(at, (size_t)(full - at), Steps_items(*steps), progress);
  }
  if (progress->step == count)
    NOH_DROP(*batch);
  return noh_socket_write_from(socket, output, (size_t)(at - output));
}
