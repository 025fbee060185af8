#include "database.h"

#include <sqlite3.h>
#include <stdatomic.h>

enum { PAGE_BYTES = 16384, STEPS_BETWEEN_LOOKS = 1000 };

static atomic_bool interrupted;

void database_interrupt(void) { interrupted = true; }

static int is_interrupted(void *unused) {
  (void)unused;
  return interrupted;
}

NOH_NATIVE(Connection, sqlite3 *, sqlite3_close);
NOH_NATIVE(Statement, sqlite3_stmt *, sqlite3_finalize);

/* Fields are destroyed last first, so the statement goes before its connection. */
NOH_STATE(Database, (Connection, connection), (Statement, statement), (noh_str, sql),
          (size_t, prepared));

NOH_INIT(Database, (noh_str, path)) {
  sqlite3 *db = NULL;
  /* Only this actor's thread ever uses the connection, so it needs no mutex. */
  int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX;
  int code = sqlite3_open_v2(noh_str_data(path), &db, flags, NULL);
  NOH_ADOPT(self->connection, db);
  /* SQLite reads the file only for a first statement. */
  if (code != SQLITE_OK || sqlite3_exec(db, "pragma schema_version", NULL, NULL, NULL) != SQLITE_OK)
    noh_fail("%s", sqlite3_errmsg(db));
  sqlite3_progress_handler(db, STEPS_BETWEEN_LOOKS, is_interrupted, NULL);
}

Database database_open(noh_runtime *runtime, const char *path, const char **failure) {
  noh_spawn_options options = {.runtime = runtime, .own_thread = true, .init_failure = failure};
  return NOH_SPAWN(Database, &options, noh_str_new(path));
}

NOH_DO(Database, begin, (noh_str, sql)) {
  NOH_ADOPT(self->statement, NULL);
  NOH_SET(self->sql, sql);
  self->prepared = 0;
}

static int prepare_next(Database_state *self) {
  const char *sql = noh_str_data(self->sql);
  const char *rest = sql;
  sqlite3_stmt *statement = NULL; /* stays so if only blanks and comments are left */
  int code =
      sqlite3_prepare_v2(self->connection.pointer, sql + self->prepared, -1, &statement, &rest);
  NOH_ADOPT(self->statement, statement);
  self->prepared = (size_t)(rest - sql);
  return code;
}

static void append_row(sqlite3_str *rows, sqlite3_stmt *statement) {
  for (int i = 0, count = sqlite3_column_count(statement); i < count; i++) {
    const char *text = (const char *)sqlite3_column_text(statement, i);
    if (text)
      sqlite3_str_append(rows, text, sqlite3_column_bytes(statement, i));
    sqlite3_str_appendchar(rows, 1, i + 1 < count ? '|' : '\n');
  }
}

/* A page is from one statement. */
NOH_ASK(Database, Page, next_page) {
  sqlite3 *db = self->connection.pointer;
  if (!self->statement.pointer && prepare_next(self) != SQLITE_OK)
    return (Page){.error = noh_str_new(sqlite3_errmsg(db))};
  if (!self->statement.pointer)
    return (Page){0};

  sqlite3_str *text = sqlite3_str_new(db);
  int code = SQLITE_ROW;
  while (sqlite3_str_errcode(text) == SQLITE_OK && sqlite3_str_length(text) < PAGE_BYTES &&
         (code = sqlite3_step(self->statement.pointer)) == SQLITE_ROW)
    append_row(text, self->statement.pointer);
  noh_str rows = noh_str_from(sqlite3_str_value(text), (size_t)sqlite3_str_length(text));
  int text_code = sqlite3_str_errcode(text);
  sqlite3_free(sqlite3_str_finish(text));

  if (code == SQLITE_ROW && text_code == SQLITE_OK)
    return (Page){.rows = rows, .more = true};
  NOH_ADOPT(self->statement, NULL);
  if (code == SQLITE_DONE)
    return (Page){.rows = rows, .more = self->prepared < noh_str_size(self->sql)};
  const char *error = code == SQLITE_ROW ? sqlite3_errstr(text_code) : sqlite3_errmsg(db);
  return (Page){.rows = rows, .error = noh_str_new(error)};
}
