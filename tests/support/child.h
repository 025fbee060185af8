/* Each system's part of run_child. */
#ifndef NOH_TESTS_CHILD_H
#define NOH_TESTS_CHILD_H

#include "support.h"

/* The descriptor of a new file, which goes when it is closed. Every write to it appends. */
int open_capture(void);

/* Starts this program with those files as its output, and waits for it. */
child_result run_copy(char **environment, int out, int err, unsigned seconds);

/* In the copy: a crash is to be quiet, and the child is not to outlive its parent. */
void prepare_as_child(void);

#endif
