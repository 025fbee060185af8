/* Pipes, consoles and files as channels. The handle of each is a descriptor of the C library.
 *
 * Windows cannot tell when a pipe or a console is ready, only when a transfer is done. So the I/O
 * thread makes the transfers, through libuv and a buffer each way. It reads only once a read has
 * had to wait, and what comes after that read is cancelled stays for the next. A send gives EAGAIN
 * until its bytes have gone, and the same operation then asks again. */
#include "io/windows/internal.h"

#include <io.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_WRITE = 65536 };
enum stage { IDLE, WANTED, UNDER_WAY, DONE };

struct transfer {
  enum stage stage;
  char *buffer;
  size_t size;
  size_t taken;
  int error;
};

/* Under the channel's lock. */
struct stream {
  struct attachment attachment;
  union {
    uv_stream_t any;
    uv_pipe_t pipe;
    uv_tty_t console;
  } uv;
  bool set_up; /* `uv` must be closed */
  bool owns;   /* and that closes the descriptor */
  uv_write_t write;
  struct transfer input, output;
};

static void tend(struct errand *errand);

static struct stream *stream_of(struct channel *channel) {
  return channel->attachment ? (struct stream *)channel->attachment
                             : noh__attachment_new(channel, sizeof(struct stream), tend);
}

static void clear(struct transfer *transfer) {
  free(transfer->buffer);
  *transfer = (struct transfer){0};
}

static void end(struct stream *stream, struct transfer *transfer, int error) {
  transfer->stage = DONE;
  transfer->error = error;
  stream->attachment.channel->ready |= transfer == &stream->input ? NOH_READABLE : NOH_WRITABLE;
}

/* The I/O thread's part. */

static void give_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
  (void)handle, (void)suggested;
  *buffer = uv_buf_init(noh__io_alloc(NOH_MAX_READ), NOH_MAX_READ);
}

static void on_read(uv_stream_t *any, ssize_t result, const uv_buf_t *buffer) {
  struct stream *stream = CONTAINER_OF(any, struct stream, uv);
  if (result <= 0)
    free(buffer->base);
  if (result == 0)
    return;
  uv_read_stop(any);
  channel_lock(stream->attachment.channel);
  if (result > 0)
    stream->input = (struct transfer){.buffer = buffer->base, .size = (size_t)result};
  end(stream, &stream->input, result > 0 || result == UV_EOF ? 0 : noh__errno_of((int)result));
  noh__channel_unlock(stream->attachment.channel);
}

static void on_written(uv_write_t *write, int result) {
  struct stream *stream = CONTAINER_OF(write, struct stream, write);
  channel_lock(stream->attachment.channel);
  free(stream->output.buffer);
  stream->output.buffer = NULL;
  end(stream, &stream->output, noh__errno_of(result));
  noh__channel_unlock(stream->attachment.channel);
}

static int set_up(struct stream *stream, struct channel *channel) {
  uv_loop_t *loop = &channel->io->reactor.uv;
  bool is_pipe = channel->medium == MEDIUM_PIPE;
  int result = is_pipe ? uv_pipe_init(loop, &stream->uv.pipe, 0)
                       : uv_tty_init(loop, &stream->uv.console, channel->handle, 0);
  stream->set_up = result == 0;
  if (result == 0 && is_pipe)
    result = uv_pipe_open(&stream->uv.pipe, channel->handle);
  stream->owns = result == 0 && channel->handle > 2; /* it copies a standard stream's number */
  return noh__errno_of(result);
}

static void begin_transfers(struct stream *stream) {
  uv_stream_t *any = &stream->uv.any;
  int error;
  if (stream->input.stage == WANTED) {
    stream->input.stage = UNDER_WAY;
    error = uv_is_readable(any) ? noh__errno_of(uv_read_start(any, give_buffer, on_read)) : EBADF;
    if (error)
      end(stream, &stream->input, error);
  }
  if (stream->output.stage == WANTED) {
    stream->output.stage = UNDER_WAY;
    uv_buf_t bytes = uv_buf_init(stream->output.buffer, (unsigned)stream->output.size);
    error = uv_is_writable(any)
                ? noh__errno_of(uv_write(&stream->write, any, &bytes, 1, on_written))
                : EBADF;
    if (error)
      end(stream, &stream->output, error);
  }
}

static void unlock_and_close(struct stream *stream, int descriptor) {
  bool owns = stream->owns;
  clear(&stream->input);
  if (stream->output.stage == UNDER_WAY) /* on a pipe that blocks, libuv would wait for it */
    CancelIoEx((HANDLE)_get_osfhandle(descriptor), NULL);
  else
    clear(&stream->output);
  noh__attachment_unlock_and_end(&stream->attachment, stream->set_up ? &stream->uv : NULL);
  if (!owns)
    _close(descriptor);
}

static void tend(struct errand *errand) {
  struct stream *stream = (struct stream *)errand;
  struct channel *channel = stream->attachment.channel;
  channel_lock(channel);
  if (channel_state(channel) < CHANNEL_FAILED && !stream->set_up)
    noh__channel_settle(channel, set_up(stream, channel));
  if (channel_state(channel) >= CHANNEL_FAILED) {
    unlock_and_close(stream, channel->handle);
    return;
  }
  begin_transfers(stream);
  noh__channel_unlock(channel);
}

/* The owner's part. */

static int ask_for(struct channel *channel, struct transfer *transfer) {
  if (transfer->stage == IDLE) {
    transfer->stage = WANTED;
    noh__attachment_post(channel);
  }
  return EAGAIN;
}

/* An error, or the end of the stream, stays. */
static int receive(struct channel *channel, void *data, size_t *size, noh_endpoint *from) {
  (void)from;
  struct transfer *input = &stream_of(channel)->input;
  if (input->stage != DONE)
    return ask_for(channel, input);
  if (*size > input->size - input->taken)
    *size = input->size - input->taken;
  if (*size == 0)
    return input->error;
  memcpy(data, input->buffer + input->taken, *size);
  if ((input->taken += *size) == input->size)
    clear(input);
  return 0;
}

/* If a write is cancelled no other follows it, so what is done was asked for by this one. */
static int send_some(struct channel *channel, const void *data, size_t *size,
                     const noh_endpoint *to) {
  (void)to;
  struct transfer *output = &stream_of(channel)->output;
  if (output->stage == IDLE) {
    output->size = *size < LARGEST_WRITE ? *size : LARGEST_WRITE;
    output->buffer = memcpy(noh__io_alloc(output->size), data, output->size);
  }
  if (output->stage != DONE)
    return ask_for(channel, output);
  int error = output->error;
  *size = output->size;
  clear(output);
  return error;
}

static noh_endpoint no_endpoint(struct channel *channel, bool of_peer) {
  return (void)channel, (void)of_peer, (noh_endpoint){0};
}

static void discard(int descriptor) { _close(descriptor); }

static void close_channel(struct channel *channel) {
  if (channel->attachment)
    noh__attachment_post(channel);
  else if (channel->handle != NO_HANDLE)
    _close(channel->handle);
}

static const struct network stream_network = {
    .discard = discard, .receive = receive, .send = send_some, .endpoint = no_endpoint};
static const struct backend stream_backend = {.network = &stream_network, .close = close_channel};

/* A file is read and written in the caller's step. */

static int moved(uv_fs_t *request, int result, size_t *size) {
  uv_fs_req_cleanup(request);
  if (result >= 0)
    *size = (size_t)result;
  return noh__errno_of(result);
}

static int read_file(struct channel *channel, void *data, size_t *size, noh_endpoint *from) {
  (void)from;
  uv_fs_t request;
  uv_buf_t room = uv_buf_init(data, (unsigned)*size);
  return moved(&request, uv_fs_read(NULL, &request, channel->handle, &room, 1, -1, NULL), size);
}

static int write_file(struct channel *channel, const void *data, size_t *size,
                      const noh_endpoint *to) {
  (void)to;
  uv_fs_t request;
  uv_buf_t bytes =
      uv_buf_init((char *)(uintptr_t)data, *size < LARGEST_WRITE ? (unsigned)*size : LARGEST_WRITE);
  return moved(&request, uv_fs_write(NULL, &request, channel->handle, &bytes, 1, -1, NULL), size);
}

static const struct network file_network = {
    .receive = read_file, .send = write_file, .endpoint = no_endpoint};
static const struct backend file_backend = {.network = &file_network, .close = close_channel};

/* libuv 1.44 may return Windows' own code, which is positive. */
int noh__pipe_new(uv_file ends[2], int read_flags, int write_flags) {
  return noh__errno_of(uv_translate_sys_error(uv_pipe(ends, read_flags, write_flags)));
}

void noh__system_expect_pipe(struct channel *channel) { channel->backend = &stream_backend; }

int noh__system_copy(struct channel *channel, int descriptor) {
  uv_handle_type type = uv_guess_handle(descriptor);
  HANDLE copy, process = GetCurrentProcess();
  if (type == UV_UNKNOWN_HANDLE)
    return EBADF;
  if (!DuplicateHandle(process, (HANDLE)_get_osfhandle(descriptor), process, &copy, 0, FALSE,
                       DUPLICATE_SAME_ACCESS))
    return errno_of_code(GetLastError());
  if ((channel->handle = _open_osfhandle((intptr_t)copy, 0)) == NO_HANDLE) {
    CloseHandle(copy);
    return EMFILE;
  }
  channel->backend = type == UV_FILE ? &file_backend : &stream_backend;
  channel->medium = type == UV_NAMED_PIPE ? MEDIUM_PIPE : MEDIUM_OTHER;
  return 0;
}
