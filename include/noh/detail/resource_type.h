/* Declares the types of resources, such as sockets, and of what their futures give. Under the macro
 * layer they are checked types; elsewhere they are plain ones of the same layout. */
#ifndef NOH_DETAIL_RESOURCE_TYPE_H
#define NOH_DETAIL_RESOURCE_TYPE_H

#include "../future.h"

#if defined(__GNUC__) && !defined(__cplusplus)

#include "../foreign.h"
#include "../struct.h"
#include "../typed_future.h"

#define NOH_MACRO_LAYER_ 1 /* for the headers that serve both layers */
#define NOH_FUTURE_OF_(T) noh_future(T)
#define NOH_RESOURCE_TYPE_(Name, destructor) NOH_NATIVE(Name, void *, destructor)

#else

#define NOH_FUTURE_OF_(T) noh_future *
#define NOH_RESOURCE_TYPE_(Name, destructor) \
  typedef union Name {                       \
    void *pointer;                           \
  } Name

#endif

#endif
