#include "io/backend.h"

#include <string.h>

enum { IPV4_SIZE = 4, IPV6_SIZE = 16 };

/* A socket for both versions shows an IPv4 peer as ::ffff:a.b.c.d, which is undone here. */
noh_endpoint noh__endpoint_from(const struct sockaddr *address) {
  noh_endpoint endpoint = {0};
  if (address->sa_family == AF_INET) {
    struct sockaddr_in four;
    memcpy(&four, address, sizeof four);
    endpoint = (noh_endpoint){.port = ntohs(four.sin_port), .version = 4};
    memcpy(endpoint.ip, &four.sin_addr, IPV4_SIZE);
  } else if (address->sa_family == AF_INET6) {
    struct sockaddr_in6 six;
    memcpy(&six, address, sizeof six);
    size_t skipped = IN6_IS_ADDR_V4MAPPED(&six.sin6_addr) ? IPV6_SIZE - IPV4_SIZE : 0;
    endpoint = (noh_endpoint){
        .scope = six.sin6_scope_id, .port = ntohs(six.sin6_port), .version = skipped ? 4 : 6};
    memcpy(endpoint.ip, six.sin6_addr.s6_addr + skipped, IPV6_SIZE - skipped);
  }
  return endpoint;
}

size_t noh__endpoint_to(noh_endpoint endpoint, struct sockaddr_storage *address) {
  if (endpoint.version == 4) {
    struct sockaddr_in four = {.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
    memcpy(&four.sin_addr, endpoint.ip, IPV4_SIZE);
    memcpy(address, &four, sizeof four);
    return sizeof four;
  }
  struct sockaddr_in6 six = {
      .sin6_family = AF_INET6, .sin6_port = htons(endpoint.port), .sin6_scope_id = endpoint.scope};
  memcpy(&six.sin6_addr, endpoint.ip, IPV6_SIZE);
  memcpy(address, &six, sizeof six);
  return endpoint.version == 6 ? sizeof six : 0;
}

noh_endpoint noh_endpoint_of(const char *ip, uint16_t port) {
  union {
    struct sockaddr any;
    struct sockaddr_in four;
    struct sockaddr_in6 six;
  } address;
  if (ip && (uv_ip4_addr(ip, port, &address.four) == 0 || uv_ip6_addr(ip, port, &address.six) == 0))
    return noh__endpoint_from(&address.any);
  return (noh_endpoint){0};
}

noh_str noh_endpoint_text(noh_endpoint endpoint) {
  char ip[INET6_ADDRSTRLEN];
  if (endpoint.version != 4 && endpoint.version != 6)
    return noh_str_new("");
  (void)uv_inet_ntop(endpoint.version == 4 ? AF_INET : AF_INET6, endpoint.ip, ip, sizeof ip);
  if (endpoint.version == 4)
    return noh_str_format("%s:%u", ip, (unsigned)endpoint.port);
  if (endpoint.scope != 0)
    return noh_str_format("[%s%%%u]:%u", ip, (unsigned)endpoint.scope, (unsigned)endpoint.port);
  return noh_str_format("[%s]:%u", ip, (unsigned)endpoint.port);
}

struct lookup {
  struct job job; /* its subject is the host */
  uint16_t port;
};

static void add_once(noh_endpoints *found, noh_endpoint endpoint) {
  for (size_t i = 0; i < found->count; i++)
    if (memcmp(&found->at[i], &endpoint, sizeof endpoint) == 0)
      return;
  if (endpoint.version != 0 && found->count < NOH_MAX_ENDPOINTS)
    found->at[found->count++] = endpoint;
}

static int look_up(struct job *job) {
  noh_endpoints *found = job->value;
  struct addrinfo *list;
  int error = noh__system_look_up(job->subject, &list);
  if (error)
    return error;
  for (const struct addrinfo *item = list; item; item = item->ai_next) {
    noh_endpoint endpoint = noh__endpoint_from(item->ai_addr);
    endpoint.port = ((struct lookup *)job)->port;
    add_once(found, endpoint);
  }
  freeaddrinfo(list);
  return found->count > 0 ? 0 : ENOENT;
}

noh_future(noh_endpoints) noh_endpoint_lookup(const char *host, uint16_t port) {
  static const struct job_type type = {.name = "look up", .run = look_up};
  struct lookup *lookup = noh__job_new(&type, sizeof *lookup, sizeof(noh_endpoints));
  lookup->job.subject = noh__io_copy_text(host);
  lookup->port = port;
  if (!host || !*host)
    return noh__job_refuse(&lookup->job, ENOENT);
  return noh__job_submit(&lookup->job, noh__io_here(), POOL_FILES, NULL);
}
