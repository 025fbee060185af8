/* Generates ports and the types of dynamic ones. Beside what behaviour.h lists, an id has
 *
 *   noh_server_<id>_  the state type of the actor that may accept it, or void if it is dynamic */
#ifndef NOH_DETAIL_PORT_TYPE_H
#define NOH_DETAIL_PORT_TYPE_H

#include "../port.h"
#include "behaviour.h"
#include "counted.h"
#include "future_ops.h"
#include "handle_ops.h"

#define NOH_DESCRIBE_PORT_(State, R, id, text, fields)                  \
  NOH_DESCRIBE_CALL_(id, R, NOH_RULE_SENT_, NOH_RULE_ANSWERED_, fields) \
  typedef State NOH_OWN_(server, id);                                   \
  NOH_UNUSED_ static const noh_behaviour NOH_OWN_(behaviour, id) = {    \
      .flags = NOH_BEHAVIOUR_ANSWERS | NOH_BEHAVIOUR_PORT,              \
      .args = NOH_RECORD_TYPE_(id, struct NOH_OWN_(args, id), text),    \
      .answer = NOH_ANSWER_FIELD_(answer_##id),                         \
  };

#define NOH_DEFINE_PORT_(X, R, id, text, fields)                                        \
  enum { NOH_OWN_(role_of, id) = NOH_ROLE_ASK_ };                                       \
  NOH_DESCRIBE_PORT_(X##_state, R, id, text, fields)                                    \
  typedef NOH_SIGNATURE_(NOH_ROLE_ASK_, __typeof__(R), fields) NOH_OWN_(signature, id); \
  NOH_SENDER_(NOH_STRUCTURAL_(NOH_KIND_FUTURE, R), id, X NOH_TARGET_(X),                \
              return noh_untyped_(noh_ask(NOH_TARGET_(X).noh_ref_, noh_args_)), fields) \
  NOH_TAKE_SEMICOLON_

/* The union comes first, so that a port's own fields can be of its type. */
#define NOH_DEFINE_PORT_TYPE_(Name, R, fields)                                            \
  NOH_COUNTED_TYPE_(Name, NOH_KIND_PORT);                                                 \
  NOH_DESCRIBE_PORT_(void, R, Name, #Name, fields)                                        \
  NOH_UNUSED_ static inline NOH_STRUCTURAL_(NOH_KIND_FUTURE, R)                           \
      Name##_call(Name noh_port_ NOH_PARAMETERS_(, fields)) {                             \
    struct NOH_OWN_(args, Name) *noh_args_ = noh_message_new(&NOH_OWN_(behaviour, Name)); \
    NOH_PACK_(noh_args_, fields)                                                          \
    return noh_untyped_(noh_port_call(noh_port_.noh_ref_, noh_args_));                    \
  }                                                                                       \
  NOH_TAKE_SEMICOLON_

#define NOH_SERVER_OF_(id) NOH_OWN_(server, id)

#define NOH_NEW_PORT_SET_(Name)                                                                   \
  NOH_CHECKED_(                                                                                   \
      NOH_REQUIRE_(NOH_IS_VOID_(NOH_SERVER_OF_(Name)), "NOH_PORT_SET_NEW needs a NOH_PORT_TYPE"); \
      , NOH_TYPED_(NOH_KIND_PORT_SET, Name, noh_port_set_new()))

#define NOH_EXPECT_PORT_SET_(who, x) \
  NOH_EXPECT_STRUCTURAL_(NOH_KIND_PORT_SET, x, who " needs a noh_port_set")

#define NOH_OPEN_PORT_(set, tag)                           \
  NOH_CHECKED_(NOH_EXPECT_PORT_SET_("NOH_PORT_OPEN", set), \
               (NOH_PAYLOAD_(set)){noh_port_open(noh_untyped_(set), tag)})

#define NOH_MOVE_PORT_(port, set)                                                             \
  NOH_CHECKED_(NOH_EXPECT_PORT_SET_("NOH_PORT_MOVE", set)                                     \
                   NOH_REQUIRE_(NOH_IS_SAME_TYPE_(NOH_VALUE_TYPE_(port), NOH_PAYLOAD_(set)),  \
                                "NOH_PORT_MOVE needs a port of the type that the set holds"); \
               , noh_port_move(NOH_FIRST_WORD_(port), noh_untyped_(set)))

#define NOH_FIXED_PORT_(id)                                                 \
  NOH_CHECKED_(NOH_REQUIRE_(!NOH_IS_VOID_(NOH_SERVER_OF_(id)),              \
                            "NOH_FIXED_PORT needs the name of a NOH_PORT"); \
               , noh_port_fixed(&NOH_OWN_(behaviour, id)))

#define NOH_PLAIN_PORT_(who, x)                                        \
  (__extension__({                                                     \
     NOH_DESCRIBE_(given, __typeof__(x))                               \
     NOH_REQUIRE_(NOH_KIND_OF_(given) == NOH_KIND_PORT ||              \
                      NOH_IS_SAME_TYPE_(noh_value_given_, noh_port *), \
                  who " needs a dynamic port or a NOH_FIXED_PORT");    \
   }),                                                                 \
   (noh_port *)NOH_FIRST_WORD_(x))

#endif
