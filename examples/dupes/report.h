/* The actor that does all the writing, so that no two lines mix. */
#ifndef DUPES_REPORT_H
#define DUPES_REPORT_H

#include "files.h"

#include <stdio.h>

NOH_ACTOR(Report);
Report Report_new(void);
void Report_progress(Report to, size_t found, size_t compared);
void Report_trouble(Report to, noh_str path, int error);

/* `leader` is the path that sorts first in the duplicate's group. */
void Report_duplicate(Report to, noh_str path, noh_str leader);

/* Prints the groups, and answers whether the whole run was free of trouble. */
noh_future(bool) Report_print(Report to, char line_end);

/* Quotes a path that has a control character or, for a terminal, anything it cannot show. */
void put_path(FILE *out, const char *path, bool terminal);

bool flush_output(void);

#endif
