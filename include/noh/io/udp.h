/* Datagrams, over UDP. */
#ifndef NOH_IO_UDP_H
#define NOH_IO_UDP_H

#include "socket.h"

NOH_EXTERN_C_BEGIN_

/* A UDP socket, from noh_udp_open. */
NOH_RESOURCE_TYPE_(noh_udp, noh_channel_destroy_);

/* A datagram that was received, and its sender. */
#ifdef NOH_MACRO_LAYER_
NOH_STRUCT(noh_datagram, (noh_bytes, bytes), (noh_endpoint, from));
#else
typedef struct noh_datagram {
  noh_bytes bytes;
  noh_endpoint from;
} noh_datagram;
#endif

/* As noh_tcp_listen. Of the options, only `ipv6_only` counts. */
NOH_API NOH_FUTURE_OF_(void)
    noh_udp_open(noh_udp *udp, noh_endpoint at, const noh_socket_options *options);

/* The next datagram, whole; it may be empty. A receive that is cancelled has taken none. */
NOH_API NOH_FUTURE_OF_(noh_datagram) noh_udp_receive(noh_udp *udp);

/* Completes when the system has taken the datagram. It goes on if its future is let go.
 *
 * Errors: EMSGSIZE past 65,507 bytes, or 65,527 over IPv6. */
NOH_API NOH_FUTURE_OF_(void) noh_udp_send(noh_udp *udp, noh_endpoint to, noh_bytes bytes);

/* As noh_socket_local and noh_socket_close. */
NOH_API noh_endpoint noh_udp_local(const noh_udp *udp);
NOH_API void noh_udp_close(noh_udp *udp);

NOH_EXTERN_C_END_

#endif
