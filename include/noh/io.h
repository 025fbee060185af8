/* libnoh-io: sockets, files, signals, child processes and blocking calls, all awaitable.
 * This header gathers them, with the core. io/common.h has the rules that they share. */
#ifndef NOH_IO_H
#define NOH_IO_H

#include "noh.h"

#include "io/blocking.h"
#include "io/common.h"
#include "io/descriptor.h"
#include "io/endpoint.h"
#include "io/file.h"
#include "io/process.h"
#include "io/signal.h"
#include "io/socket.h"
#include "io/udp.h"
#include "timer.h"

#endif
