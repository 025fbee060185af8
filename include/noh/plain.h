/* The plain layer: all of the core in standard C11, for C++ and for bindings. */
#ifndef NOH_PLAIN_H
#define NOH_PLAIN_H

#include "actor.h"
#include "base.h"
#include "box.h"
#include "collector.h"
#include "container.h"
#include "continuation.h"
#include "future.h"
#include "inspect.h"
#include "limit.h"
#include "loop.h"
#include "port.h"
#include "runtime.h"
#include "scope.h"
#include "shared.h"
#include "simulation.h"
#include "str.h"
#include "stream.h"
#include "tree.h"
#include "type.h"

#endif
