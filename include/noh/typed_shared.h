/* Typed vectors, maps and records: shared values, which are sent without copying and nest freely.
 * shared.h has the rules that they share.
 *
 * Each is counted and Sendable. Zeros are an empty vector or map, and a null record. The
 * declarations stand at file scope, also in a header, and use __COUNTER__ as NOH_STRUCT does.
 *
 * A write takes a slot: whatever NOH_SET could store in, such as a field of state, *NOH_SLOT(T) or
 * a NOH_EDIT. It copies each value on its way that has another holder, and no other. The macros
 * evaluate each argument once, and keep what they store before they look at the slot.
 *
 * Errors: an item or a field that is Local, limited or a box does not compile. Nor does a write to
 *         what is const, such as a parameter. A write to a local variable is a panic. */
#ifndef NOH_TYPED_SHARED_H
#define NOH_TYPED_SHARED_H

#include "detail/shared_ops.h"
#include "detail/shared_type.h"

/* NOH_VECTOR(Name, T);
 *
 * Declares Name, and defines:
 *
 *   Name     Name_from(const T *items, size_t count)    borrowed
 *   size_t   Name_size(Name)
 *   T        Name_get(Name, size_t index)
 *   const T *Name_items(Name)                           side by side */
#define NOH_VECTOR(Name, T) NOH_DEFINE_VECTOR_(Name, __COUNTER__, field1_##Name, T)

/* NOH_MAP(Name, K, V);
 *
 * Declares Name, a hash table, and defines:
 *
 *   size_t   Name_size(Name)
 *   V        Name_get(Name, K)                    zeros if the key is absent
 *   const V *Name_find(Name, K)                   NULL if the key is absent
 *   K        Name_key_at(Name, size_t index)      entries are numbered from 0 as they are added,
 *   V        Name_value_at(Name, size_t index)    and the last takes a removed one's number
 *
 * Errors: a key that is or holds a vector, a map or a record does not compile. */
#define NOH_MAP(Name, K, V) NOH_DEFINE_MAP_(Name, __COUNTER__, field2_##Name, K, field1_##Name, V)

/* NOH_RECORD(Name, fields...);
 * NOH_DECLARE_RECORD(Name);
 * NOH_DEFINE_RECORD(Name, fields...);
 *
 * Declares Name, and the struct Name_fields. The member `fields` of a Name points to a const one,
 * and is NULL in a null record. A field may be a Name. For types that refer to each other, such as
 * a record that holds a vector of its like, write the two halves apart: NOH_DECLARE_RECORD before
 * the others, and NOH_DEFINE_RECORD after them. */
#define NOH_RECORD(...)                        \
  NOH_DECLARE_RECORD(NOH_FIRST_(__VA_ARGS__)); \
  NOH_DEFINE_RECORD(__VA_ARGS__)
#define NOH_DECLARE_RECORD(Name) NOH_DECLARE_RECORD_(Name, __COUNTER__)
#define NOH_DEFINE_RECORD(...) NOH_DEFINE_RECORD_(NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)

/* Name NOH_NEW_RECORD(Name, initializers...)
 *
 * Makes a record, which is borrowed. Fields that are left out are zeros. */
#define NOH_NEW_RECORD(...) NOH_MAKE_RECORD_(NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)

/* NOH_EDIT(slot, steps...)
 *
 * The place that the steps lead to, as an lvalue that may be written. A step is the name of a field
 * of a record or a struct, or in parentheses a vector's index or a map's key:
 *
 *   NOH_EDIT(self->shelf, books, (3), loans) += 1;
 *   NOH_SET(NOH_EDIT(self->shelf, by_name, (name), title), title);
 *
 * A key that is absent is added, and a null record is made, both with zeros.
 *
 * Ownership: write to it at once. After the value in the slot is next kept or sent, or an item is
 *            added or removed, a pointer to the place must not be written through. If the right
 *            side of `=` would do either, use NOH_SET, which evaluates that first. */
#define NOH_EDIT(...) NOH_EDIT_PATH_(NOH_LENGTH_(__VA_ARGS__), NOH_FIRST_(__VA_ARGS__), __VA_ARGS__)

/* void NOH_PUSH(slot, T item)
 * void NOH_INSERT(slot, size_t index, T item)
 * T    NOH_POP(slot)
 * T   *NOH_RESIZE(slot, size_t size)
 *
 * Write to the vector in a slot. Inserting shifts the later items. NOH_RESIZE drops the last items
 * or adds zeros, and gives all the items, as NOH_EDIT gives one. */
#define NOH_PUSH(slot, ...) NOH_PUSH_(slot, __VA_ARGS__)
#define NOH_INSERT(slot, index, ...) NOH_INSERT_(slot, index, __VA_ARGS__)
#define NOH_POP(slot) NOH_POP_(slot)
#define NOH_RESIZE(slot, size) NOH_RESIZE_(slot, size)

/* T    NOH_REMOVE(slot, size_t index)
 * bool NOH_REMOVE(slot, K key)
 *
 * Takes an item out of a vector, which shifts the later ones. Or takes a key out of a map, and
 * returns whether it was there. */
#define NOH_REMOVE(slot, ...) NOH_REMOVE_(slot, __VA_ARGS__)

/* Whether two counted values or NOH_STRUCTs of one type have the same contents, as by noh_equal. */
#define NOH_EQUAL(a, b) NOH_EQUAL_(a, b)

#endif
