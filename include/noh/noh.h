/* noh, an actor runtime for C. This header gathers the core.
 *
 * The macros need C11 under gcc or clang. C++ and other compilers get the plain layer alone.
 * Whatever is in detail/ or ends in an underscore is private; docs/macros.md has a map of it. */
#ifndef NOH_NOH_H
#define NOH_NOH_H

#include "plain.h"

#if defined(__GNUC__) && !defined(__cplusplus)
#include "address.h"
#include "alt.h"
#include "await.h"
#include "backpressure.h"
#include "define.h"
#include "foreign.h"
#include "gc.h"
#include "handle.h"
#include "main.h"
#include "ownership.h"
#include "parallel.h"
#include "struct.h"
#include "supervise.h"
#include "typed_box.h"
#include "typed_container.h"
#include "typed_future.h"
#include "typed_shared.h"
#endif

#endif
