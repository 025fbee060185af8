/* What the commands of the program noh share. */
#ifndef NOH_TOOLS_TOOL_H
#define NOH_TOOLS_TOOL_H

#include <noh/base.h>

enum { EXIT_USAGE = 2 };

/* Each takes the words after its name, ended by NULL, and gives the exit status. */
int explore_command(char **words);
int trace_command(char **words);

/* main.c */

/* Tells why the command cannot be carried out, and exits with EXIT_USAGE. */
_Noreturn void refuse(const char *format, ...) NOH_PRINTF_(1, 2);

/* If the next word is the option `name`, moves past it and its value, and returns that; else NULL.
 * The value is the word after it, or follows an equals sign. */
const char *take_option(char ***words, const char *name);

/* The same for a whole number from 1 to `most`. */
bool take_count(char ***words, const char *name, uint64_t most, uint64_t *count);

/* Zeroed. */
void *allocate(size_t count, size_t size);

#endif
