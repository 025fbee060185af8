#include "os/os.h"

#include <link.h>

static int holds(struct dl_phdr_info *module, size_t size, void *address) {
  (void)size;
  for (unsigned i = 0; i < module->dlpi_phnum; i++)
    if (module->dlpi_phdr[i].p_type == PT_TLS && module->dlpi_tls_data)
      return *(uintptr_t *)address - (uintptr_t)module->dlpi_tls_data <
             module->dlpi_phdr[i].p_memsz;
  return 0;
}

bool noh__os_is_thread_local(const void *address) {
  uintptr_t number = (uintptr_t)address;
  return dl_iterate_phdr(holds, &number) != 0;
}
