/* From parsed fields to a function's parameters, and between those and a record of arguments.
 * Each list puts a comma before every item, so that it can follow a fixed first parameter. */
#ifndef NOH_DETAIL_PARAMETERS_H
#define NOH_DETAIL_PARAMETERS_H

#include "record.h"

/* `qualifier` is const or nothing. */
#define NOH_PARAMETERS_(qualifier, fields) NOH_EACH_FIELD_(NOH_PARAMETER_, qualifier, fields)
#define NOH_PARAMETER_(qualifier, form, key, T, name, count, written)                              \
  , NOH_SECOND_(NOH_PARAMETER_IF_##form, NOH_PARAMETER_AS_PARSED_, ~)(qualifier, T, name, written) \
        NOH_UNUSED_
#define NOH_PARAMETER_IF_malformed ~, NOH_PARAMETER_AS_WRITTEN_
#define NOH_PARAMETER_AS_PARSED_(qualifier, T, name, written) qualifier __typeof__(T) name
#define NOH_PARAMETER_AS_WRITTEN_(qualifier, T, name, written) NOH_WRITTEN_DECLARATION_ written

/* A whole parameter list, for a function with no fixed first parameter. `LIST` is NOH_PARAMETERS_
 * or its like. The `~` stands before the first comma, and is dropped with it. */
#define NOH_ONLY_(LIST, fields)                                                         \
  NOH_PICK_(NOH_IS_SINGLE_(NOH_OPEN_ fields), NOH_NO_PARAMETERS_, NOH_SOME_PARAMETERS_) \
  (~LIST(, fields))
#define NOH_ONLY_PARAMETERS_(fields) NOH_ONLY_(NOH_PARAMETERS_, fields)
#define NOH_NO_PARAMETERS_(...) void
#define NOH_SOME_PARAMETERS_(...) NOH_BEHEAD_(__VA_ARGS__)

/* The parameters' types alone. */
#define NOH_PARAMETER_TYPES_(fields) NOH_EACH_FIELD_(NOH_PARAMETER_TYPE_, ~, fields)
#define NOH_PARAMETER_TYPE_(with, form, key, T, name, count, written) , NOH_OWN_(value, key)

/* Defines `struct noh_args_<id>_` and its field table. Its members are never const. */
#define NOH_ARGUMENT_RECORD_(id, fields)                                                        \
  __extension__ struct NOH_OWN_(args, id) { NOH_EACH_FIELD_(NOH_ARGUMENT_MEMBER_, ~, fields) }; \
  NOH_FIELD_TABLE_(id, struct NOH_OWN_(args, id), fields)
#define NOH_ARGUMENT_MEMBER_(with, form, key, T, name, count, written) \
  NOH_OWN_(value, key) name NOH_REALIGN_(key);

/* Statements that copy the parameters to the record at `args`. `=` would refuse counted ones. */
#define NOH_PACK_(args, fields) NOH_EACH_FIELD_(NOH_PACK_FIELD_, args, fields)
#define NOH_PACK_FIELD_(args, form, key, T, name, count, written) \
  __builtin_memcpy(&(args)->name, (const void *)&name, sizeof((args)->name));

/* The members of the record at `args`, as the arguments of a call. */
#define NOH_UNPACK_(args, fields) NOH_EACH_FIELD_(NOH_UNPACK_FIELD_, args, fields)
#define NOH_UNPACK_FIELD_(args, form, key, T, name, count, written) , (args)->name

#endif
