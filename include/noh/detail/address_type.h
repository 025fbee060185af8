/* Generates address types, and checks that a behaviour fits one.
 *
 * An address fills a message for a behaviour that it does not know. That is sound because equal
 * signatures give argument records of equal layout. */
#ifndef NOH_DETAIL_ADDRESS_TYPE_H
#define NOH_DETAIL_ADDRESS_TYPE_H

#include "behaviour.h"
#include "counted.h"

/* `...` is a list of the fields. */
#define NOH_DEFINE_ADDRESS_(define, Name, R, ...) \
  NOH_DEFINE_PARSED_(define, Name, R, NOH_PARSE_(Name, __VA_ARGS__))

#define NOH_DEFINE_TELLING_(Name, R, fields)                                                      \
  NOH_ADDRESS_TYPE_(Name, R, NOH_ROLE_DO_, fields)                                                \
  NOH_ADDRESS_SENDER_(bool, Name##_send, Name, noh_address_send(noh_to_.noh_address_, noh_args_), \
                      fields)

#define NOH_DEFINE_ASKING_(Name, R, fields)                                  \
  NOH_ADDRESS_TYPE_(Name, R, NOH_ROLE_ASK_, fields)                          \
  NOH_ADDRESS_SENDER_(NOH_STRUCTURAL_(NOH_KIND_FUTURE, R), Name##_ask, Name, \
                      noh_untyped_(noh_address_ask(noh_to_.noh_address_, noh_args_)), fields)

#define NOH_ADDRESS_TYPE_(Name, R, role, fields)                                                 \
  NOH_DESCRIBE_CALL_(Name, R, NOH_RULE_SENT_, NOH_RULE_ANSWERED_, fields)                        \
  typedef NOH_SIGNATURE_(role, __typeof__(R), fields) NOH_OWN_(signature, Name);                 \
  NOH_COUNTED_UNION_(Name, NOH_KIND_ADDRESS, noh_address noh_address_; union Name * noh_family_; \
                     NOH_OWN_(signature, Name) * noh_signature_;);

#define NOH_ADDRESS_SENDER_(Result, sender, Name, delivery, fields)                           \
  NOH_UNUSED_ static inline Result sender(Name noh_to_ NOH_PARAMETERS_(, fields)) {           \
    if (!noh_to_.noh_address_.behaviour)                                                      \
      noh_panic(#sender " was given a null address");                                         \
    struct NOH_OWN_(args, Name) *noh_args_ = noh_message_new(noh_to_.noh_address_.behaviour); \
    NOH_PACK_(noh_args_, fields)                                                              \
    return delivery;                                                                          \
  }                                                                                           \
  NOH_TAKE_SEMICOLON_

#define NOH_MAKE_ADDRESS_(Address, X, name, handle, weak) \
  NOH_MAKE_NAMED_ADDRESS_(Address, X, NOH_MEMBER_NAME_(X, name), handle, weak)
#define NOH_MAKE_NAMED_ADDRESS_(...) NOH_MAKE_CHECKED_ADDRESS_(__VA_ARGS__)
#define NOH_MAKE_CHECKED_ADDRESS_(Address, X, id, handle, weak)                                   \
  __extension__({                                                                                 \
    NOH_REQUIRE_(NOH_IS_SAME_TYPE_(NOH_VALUE_TYPE_(handle), X),                                   \
                 "an address of " #id " needs a handle of type " #X);                             \
    NOH_REQUIRE_(                                                                                 \
        NOH_IS_SAME_TYPE_(__typeof__(((Address *)0)->noh_signature_), NOH_OWN_(signature, id) *), \
        #id " does not fit " #Address                                                             \
            ": both must tell or both ask, with the same parameter and answer types");            \
    (Address){noh_address_of((handle).noh_ref_, &NOH_OWN_(behaviour, id), weak)};                 \
  })

#endif
