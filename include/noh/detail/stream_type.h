/* Generates the types and functions of a stream. Its ports take the ids of its put and its get. */
#ifndef NOH_DETAIL_STREAM_TYPE_H
#define NOH_DETAIL_STREAM_TYPE_H

#include "../stream.h"
#include "port_type.h"
#include "struct_type.h"

#define NOH_DEFINE_STREAM_(Name, T, put_id, get_id)                                                \
  NOH_DESCRIBE_PARSED_PORT_(void, void, put_id, "put", NOH_PARSE_(put_id, ~, (T, item)))           \
  NOH_DESCRIBE_PARSED_PORT_(void, T, get_id, "get", NOH_PARSE_(get_id, ~))                         \
  NOH_COUNTED_TYPE_(Name##_sender, NOH_KIND_STREAM);                                               \
  NOH_COUNTED_TYPE_(Name##_receiver, NOH_KIND_STREAM);                                             \
  NOH_DEFINE_STRUCT_(Name, __COUNTER__, Name, (Name##_sender, sender),                             \
                     (Name##_receiver, receiver));                                                 \
  NOH_UNUSED_ static inline Name Name##_new(size_t noh_capacity_) {                                \
    static const noh_stream_type noh_type_ = {                                                     \
        .name = #Name, .put = &NOH_OWN_(behaviour, put_id), .get = &NOH_OWN_(behaviour, get_id)};  \
    noh_stream_end *noh_ends_[2];                                                                  \
    noh_stream_new(&noh_type_, noh_capacity_, &noh_ends_[0], &noh_ends_[1]);                       \
    return (Name){.sender = {noh_ends_[0]}, .receiver = {noh_ends_[1]}};                           \
  }                                                                                                \
  NOH_UNUSED_ static inline NOH_STRUCTURAL_(NOH_KIND_FUTURE, void)                                 \
      put_id(Name##_sender noh_end_, __typeof__(T) noh_item_) {                                    \
    return noh_untyped_(noh_stream_put(noh_end_.noh_ref_, &noh_item_));                            \
  }                                                                                                \
  NOH_UNUSED_ static inline NOH_STRUCTURAL_(NOH_KIND_FUTURE, T) get_id(Name##_receiver noh_end_) { \
    return noh_untyped_(noh_stream_get(noh_end_.noh_ref_));                                        \
  }                                                                                                \
  NOH_UNUSED_ static inline void Name##_close(Name##_sender noh_end_) {                            \
    noh_stream_close(noh_end_.noh_ref_, NULL);                                                     \
  }                                                                                                \
  NOH_UNUSED_ static inline void Name##_fail(Name##_sender noh_end_, const char *noh_reason_) {    \
    noh_stream_close(noh_end_.noh_ref_, noh_reason_ ? noh_reason_ : "");                           \
  }                                                                                                \
  NOH_TAKE_SEMICOLON_

/* It expands the NOH_PARSE_ among its arguments. */
#define NOH_DESCRIBE_PARSED_PORT_(...) NOH_DESCRIBE_PORT_(__VA_ARGS__)

#endif
