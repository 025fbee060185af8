/* An SQLite database in an actor. Its calls block, so spawn it with a thread of its own. */
#ifndef SQL_DATABASE_H
#define SQL_DATABASE_H

#include <noh/noh.h>

/* Some rows, a line each with | between the columns. An error, if there is one, follows them. */
NOH_STRUCT(Page, (noh_str, rows), (noh_str, error), (bool, more));

NOH_ACTOR(Database);

/* *failure becomes NULL, or why the file could not be opened. */
Database database_open(noh_runtime *runtime, const char *path, const char **failure);

/* Starts on the statements in `sql`. They run as their pages are asked for, until one fails. */
void Database_begin(Database database, noh_str sql);
noh_future(Page) Database_next_page(Database database);

/* Makes the statement that is running fail soon. A message could not: it would wait its turn. */
void database_interrupt(void);

#endif
