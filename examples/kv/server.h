/* The store, for any program that has a listener. */
#ifndef KV_SERVER_H
#define KV_SERVER_H

#include <noh/io.h>

NOH_ACTOR(Server);

/* Takes the listener, and serves it from that many shards, which is at least 1. NOH_KILL ends the
 * server and its connections, whatever they wait for. */
Server start_server(noh_listener *listener, unsigned shards);

#endif
