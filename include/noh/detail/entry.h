/* Generates the program's entry point.
 *
 * Only a function called main may run off its end and return 0. So the user's body is main to the
 * compiler and has another name for the linker, and the wrapper is main to the linker alone. */
#ifndef NOH_DETAIL_ENTRY_H
#define NOH_DETAIL_ENTRY_H

#include "../runtime.h"
#include "tokens.h"

#define NOH_LINK_AS_(symbol) __asm__(NOH_TEXT_(__USER_LABEL_PREFIX__) symbol)

#define NOH_DEFINE_MAIN_(argc, argv)                                          \
  int main(int, char **) NOH_LINK_AS_("noh_main_body_");                      \
  __attribute__((__used__)) int noh_main_(int, char **) NOH_LINK_AS_("main"); \
  int noh_main_(int noh_argc_, char **noh_argv_) {                            \
    const int noh_status_ = main(noh_argc_, noh_argv_);                       \
    (void)noh_shutdown();                                                     \
    return noh_status_;                                                       \
  }                                                                           \
  int main(int argc NOH_UNUSED_, char **argv NOH_UNUSED_)

#endif
