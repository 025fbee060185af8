/* A user's program that needs libnoh-remote. With no URL it connects to nothing. */
#include <noh/remote.h>
#include <stdio.h>

static void ignore(const char *line, void *context) { (void)line, (void)context; }

NOH_MAIN(argc, argv) {
  noh_configure(&(noh_options){.log = ignore});
  puts(noh_status_name(NOH_WAIT(noh_node_ready(noh_node_connect(NULL)))));
}
