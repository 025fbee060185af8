/* The process's stock of unused slabs. Work moves between threads, and without this each of their
 * heaps would keep spares for the whole of it. */
#ifndef NOH_MEM_STOCK_H
#define NOH_MEM_STOCK_H

enum { SLAB_SIZE = 256 * 1024 };

/* NULL if there is none. */
void *noh__stock_take(void);

/* Past a bound, the slab goes back to the system. */
void noh__stock_give(void *slab);

/* Returns all to the system. */
void noh__stock_clear(void);

/* For the child of a fork. */
void noh__stock_abandon(void);

#endif
