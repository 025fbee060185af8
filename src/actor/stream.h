#ifndef NOH_ACTOR_STREAM_H
#define NOH_ACTOR_STREAM_H

#include <noh/stream.h>

void noh__stream_end_retain(noh_stream_end *end);
void noh__stream_end_release(noh_stream_end *end);

#endif
