/* Short ways to make public values. Everything made here lasts until the test ends. */
#pragma once

#include "tests/support/support.h"

/* Passes on an object from a call that must have worked. */
#define keep(call) ((__typeof__ (call)) keep_object (ok (call)))

static inline gpointer
keep_object (gpointer object)
{
  g_test_queue_unref (object);
  return object;
}

#define VALUES(...)                                                                                \
  (GIValue *[]){ __VA_ARGS__ }, sizeof ((GIValue *[]){ __VA_ARGS__ }) / sizeof (gpointer)

#define NONE keep (g_ivalue_new_none ())
#define BOOL(x) keep (g_ivalue_new_bool (x))
#define INT(x) keep (g_ivalue_new_int (x))
#define DOUBLE(x) keep (g_ivalue_new_double (x))
#define STRING(x) keep (g_ivalue_new_string (x))
#define BOX(x) keep (g_ivalue_new_tensor (x))
#define TUPLE(...) keep (g_ivalue_new_tuple (VALUES (__VA_ARGS__), MUST))
#define ANY_LIST(...) keep (g_ivalue_new_list (G_TENSOR_TAG_ANY, VALUES (__VA_ARGS__), MUST))
#define EMPTY_LIST(tag) keep (g_ivalue_new_list (G_TENSOR_TAG_##tag, NULL, 0, MUST))
#define DICT(key, value) keep (g_ivalue_new_dict (G_TENSOR_TAG_##key, G_TENSOR_TAG_##value, MUST))
#define ITEM(sequence, index) keep (g_ivalue_get_item (sequence, index, MUST))
#define UNBOX(value) keep (g_ivalue_get_tensor (value, MUST))

/* A vector of float32. */
#define VECTOR(...) new_vector (DOUBLES (__VA_ARGS__))

static inline GTensor *
new_vector (const double *values, gsize length)
{
  return keep (
      g_tensor_new_from_doubles (values, length, LIST (length), G_TENSOR_DTYPE_FLOAT32, MUST));
}

static inline void
assert_prints (GIValue *value, const char *expected)
{
  g_autofree char *text = g_ivalue_to_string (value);

  g_assert_cmpstr (text, ==, expected);
}
