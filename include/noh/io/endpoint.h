/* IP addresses with ports, and finding them by name. */
#ifndef NOH_IO_ENDPOINT_H
#define NOH_IO_ENDPOINT_H

#include "common.h"

NOH_EXTERN_C_BEGIN_

/* The most addresses that one look-up gives. */
#define NOH_MAX_ENDPOINTS 16

/* Plain data. `version` is 4 or 6, or 0 for no endpoint. `ip` is in network order, and IPv4 takes
 * its first four bytes. `scope` is the interface of a link-local IPv6 address. */
#ifdef NOH_MACRO_LAYER_
NOH_STRUCT(noh_endpoint, (uint8_t, ip, 16), (uint32_t, scope), (uint16_t, port),
           (uint16_t, version));
NOH_STRUCT(noh_endpoints, (size_t, count), (noh_endpoint, at, NOH_MAX_ENDPOINTS));
#else
typedef struct noh_endpoint {
  uint8_t ip[16];
  uint32_t scope;
  uint16_t port;
  uint16_t version;
} noh_endpoint;
typedef struct noh_endpoints {
  size_t count;
  noh_endpoint at[NOH_MAX_ENDPOINTS];
} noh_endpoints;
#endif

/* The endpoint of a numeric address, such as "127.0.0.1" or "::1". For any other text its version
 * is 0, and operations refuse it with EINVAL. */
NOH_API noh_endpoint noh_endpoint_of(const char *ip, uint16_t port);

/* As "127.0.0.1:80" or "[::1]:80", borrowed; empty for no endpoint. */
NOH_API noh_str noh_endpoint_text(noh_endpoint endpoint);

/* The first NOH_MAX_ENDPOINTS addresses of a name or a numeric address, best first; at least one.
 *
 * Errors: ENOENT for an unknown name, EAGAIN if the name service cannot answer now. */
NOH_API NOH_FUTURE_OF_(noh_endpoints) noh_endpoint_lookup(const char *host, uint16_t port);

NOH_EXTERN_C_END_

#endif
