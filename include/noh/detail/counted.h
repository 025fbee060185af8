#ifndef NOH_DETAIL_COUNTED_H
#define NOH_DETAIL_COUNTED_H
#define NOH_COUNTED_TYPE_(Name, kind) typedef union Name { void *noh_ref_; } Name
#endif
