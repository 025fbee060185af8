/* Pages that fault when touched. */
#ifndef NOH_OS_SEAL_H
#define NOH_OS_SEAL_H

#include <stddef.h>

/* Gives back the memory of pages from noh__os_map, but keeps their addresses until they are
 * unmapped. Any access to them is a memory fault. */
void noh__os_seal(void *start, size_t size);

#endif
