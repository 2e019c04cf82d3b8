#include "gtensor/core/value/value.h"
#include "tests/support/values.h"

#include <math.h>

#define EQUALS(a, b) ok (g_ivalue_equals (a, b, MUST))
#define HASH(value) ok (g_ivalue_hash (value, MUST))

static void
test_use_counts (void)
{
  GTensor *tensor = VECTOR (1, 2);
  g_assert_cmpuint (g_tensor_get_use_count (tensor), ==, 1);

  GIValue *boxed = BOX (tensor);
  g_assert_cmpuint (g_ivalue_get_use_count (boxed), ==, 2);
  GIValue *copied = keep (g_ivalue_copy (boxed));
  g_assert_cmpuint (g_ivalue_get_use_count (copied), ==, 3);
  GIValue *moved = keep (g_ivalue_move (copied));
  g_assert_cmpuint (g_ivalue_get_use_count (moved), ==, 3);
  g_assert_true (g_ivalue_is_none (copied));
  g_assert_cmpuint (g_ivalue_get_use_count (INT (7)), ==, 1);
}

static void
test_borrowing_does_not_count (void)
{
  g_auto (GtValue) value = gt_value_take (GT_TAG_TENSOR, tensor_range (GT_FLOAT32, GT_INTS (2)));

  g_assert_cmpuint (sizeof value, ==, 16);
  g_assert_cmpuint (gt_use_count (gt_value_peek_tensor (&value)), ==, 1);
  g_assert_null (gt_value_peek_tensor (&GT_INT_VALUE (1)));
}

static void
test_undefined_is_none (void)
{
  GIValue *undefined = BOX (keep (g_object_new (G_TYPE_TENSOR, NULL)));
  GWeakIValue *weak = keep (g_weak_ivalue_new (undefined));

  g_assert_true (g_ivalue_is_same (undefined, NONE) && EQUALS (NONE, undefined));
  g_assert_cmpint (g_ivalue_get_tag (undefined), ==, G_TENSOR_TAG_TENSOR);
  g_assert_cmpuint (g_ivalue_get_use_count (undefined), ==, 0);
  g_assert_true (g_ivalue_is_none (keep (g_weak_ivalue_lock (weak))));
  g_assert_cmpuint (g_weak_ivalue_get_use_count (weak), ==, 0);
  g_assert_cmpuint (g_weak_ivalue_get_weak_use_count (weak), ==, 0);
  g_assert_false (g_tensor_is_defined (UNBOX (undefined)));
  g_assert_false (EQUALS (undefined, BOX (VECTOR (1))));
}

static void
test_undefined_hashes_as_none (void)
{
  g_assert_cmpuint (HASH (BOX (NULL)), ==, HASH (NONE));
  g_assert_cmpuint (HASH (TUPLE (BOX (NULL))), ==, HASH (TUPLE (NONE)));
}

static void
test_null_keeps_its_tag (void)
{
  GIValue *null = keep (g_ivalue_new_future (NULL));

  g_assert_cmpint (g_ivalue_get_tag (null), ==, G_TENSOR_TAG_FUTURE);
  g_assert_cmpuint (g_ivalue_get_use_count (null), ==, 0);
  g_assert_false (g_ivalue_is_same (null, NONE) || g_ivalue_overlaps (null, null));
  assert_fails (g_ivalue_get_future (null, &error), UNDEFINED, "get_future: the Future is null");
  assert_prints (keep (g_ivalue_deepcopy (null, MUST)), "<Future null>");
}

static void
test_strings_built_apart (void)
{
  GIValue *a = STRING ("same");
  GIValue *b = STRING ("same");

  g_assert_false (g_ivalue_is_same (a, b));
  g_assert_true (g_ivalue_is_same_identity (a, b) && EQUALS (a, b));
  g_assert_true (g_ivalue_is_same (a, keep (g_ivalue_copy (a))));
  g_assert_false (EQUALS (a, STRING ("other")));
}

static void
test_no_coercion (void)
{
  GIValue *complex_nan = keep (g_ivalue_new_complex (NAN, 0));

  g_assert_false (EQUALS (INT (1), DOUBLE (1)) || EQUALS (INT (1), BOOL (TRUE)));
  g_assert_true (EQUALS (DOUBLE (0.0), DOUBLE (-0.0)) && EQUALS (BOOL (1), BOOL (2)));
  g_assert_cmpuint (HASH (DOUBLE (0.0)), ==, HASH (DOUBLE (-0.0)));
  g_assert_false (EQUALS (DOUBLE (NAN), DOUBLE (NAN)) || EQUALS (complex_nan, complex_nan));
  assert_fails (g_ivalue_get_double (INT (1), &error), TYPE,
                "get_double: expected Double, got Int");
  assert_fails (g_ivalue_get_tensor (NONE, &error), TYPE, "got None");
  assert_fails (g_ivalue_get_type_name (NONE, &error), TYPE, "got None");
  assert_fails (g_ivalue_new_device ((GTensorDevice) 3, &error), ARGUMENT, "3 is not a device");
}

static void
test_containers_try_identity_first (void)
{
  GTensor *tensor = VECTOR (0, 1, 2, 3, 4, 5);
  GIValue *value = BOX (tensor);
  GIValue *clone = BOX (keep (g_tensor_clone (tensor, MUST)));

  g_assert_true (EQUALS (ANY_LIST (value), ANY_LIST (value)));
  assert_fails (g_ivalue_equals (ANY_LIST (value), ANY_LIST (clone), &error), SHAPE, "[6]");
  assert_fails (g_ivalue_equals (value, value, &error), SHAPE, "no single truth value");
  g_assert_true (EQUALS (TUPLE (BOX (VECTOR (3))), TUPLE (BOX (VECTOR (3)))));
  g_assert_false (EQUALS (BOX (VECTOR (3)), BOX (VECTOR (4))));
  assert_elements (UNBOX (keep (g_ivalue_eq (value, BOX (VECTOR (2)), MUST))),
                   DOUBLES (0, 0, 1, 0, 0, 0));
  assert_prints (keep (g_ivalue_eq (value, INT (2), MUST)), "False");
}

static void
test_lists_have_types_and_no_hash (void)
{
  assert_fails (g_ivalue_hash (TUPLE (INT (1), EMPTY_LIST (ANY)), &error), TYPE,
                "List has no hash");
  g_assert_false (EQUALS (EMPTY_LIST (INT), EMPTY_LIST (DOUBLE)));
  g_assert_true (EQUALS (EMPTY_LIST (INT), EMPTY_LIST (INT)));
}

static void
test_lists_change (void)
{
  GIValue *list = EMPTY_LIST (INT);
  GIValue *holder = TUPLE (list);

  ok (g_ivalue_append (list, INT (1), MUST));
  ok (g_ivalue_insert_item (list, 0, INT (2), MUST));
  ok (g_ivalue_insert_item (list, -1, INT (3), MUST));
  ok (g_ivalue_set_item (list, -1, INT (4), MUST));
  ok (g_ivalue_remove_item (list, 0, MUST));
  assert_fails (g_ivalue_append (list, DOUBLE (1), &error), TYPE, "expected Int, got Double");
  assert_fails (g_ivalue_get_item (list, 2, &error), INDEX, "index 2 is out of range for 2");
  assert_fails (g_ivalue_insert_item (list, G_MININT64, INT (0), &error), INDEX, "out of range");
  assert_fails (g_ivalue_set_item (holder, 0, list, &error), TYPE, "expected List, got Tuple");
  assert_fails (g_ivalue_remove_all (holder, &error), TYPE, "got Tuple");
  assert_fails (g_ivalue_new_tuple (VALUES (list, NULL), &error), ARGUMENT, "item 1");
  assert_fails (g_ivalue_new_list ((GTensorTag) 99, NULL, 0, &error), ARGUMENT, "99 is not a tag");
  assert_prints (holder, "([3, 4],)");
}

static void
test_dict_keeps_insertion_order (void)
{
  GIValue *dict = DICT (STRING, INT);
  GIValue *sorted = DICT (STRING, INT);

  for (const char *key = "bac"; *key != '\0'; key++)
    ok (g_ivalue_put (dict, STRING (((char[]){ *key, '\0' })), INT (*key - 'a'), MUST));
  ok (g_ivalue_remove_key (dict, STRING ("b"), MUST));
  ok (g_ivalue_put (dict, STRING ("b"), INT (1), MUST));
  assert_prints (dict, "{\"a\": 0, \"c\": 2, \"b\": 1}");

  for (const char *key = "abc"; *key != '\0'; key++)
    ok (g_ivalue_put (sorted, STRING (((char[]){ *key, '\0' })), INT (*key - 'a'), MUST));
  g_assert_true (EQUALS (dict, sorted));
  ok (g_ivalue_put (dict, STRING ("a"), INT (9), MUST));
  assert_prints (dict, "{\"a\": 9, \"c\": 2, \"b\": 1}");
  g_assert_false (EQUALS (dict, sorted));

  assert_fails (g_ivalue_put (dict, INT (1), INT (1), &error), TYPE, "expected String");
  assert_fails (g_ivalue_put (dict, STRING ("d"), NONE, &error), TYPE, "expected Int");
  assert_fails (g_ivalue_lookup (dict, STRING ("d"), &error), NOT_FOUND, "no key \"d\"");
  assert_fails (g_ivalue_new_dict (G_TENSOR_TAG_LIST, G_TENSOR_TAG_ANY, &error), TYPE, "no hash");
}

static void
test_tensor_keys_go_by_identity (void)
{
  GTensor *tensor = VECTOR (1, 2);
  GIValue *dict = DICT (ANY, ANY);

  ok (g_ivalue_put (dict, TUPLE (BOX (tensor), STRING ("x")), INT (1), MUST));
  g_assert_true (ok (g_ivalue_has_key (dict, TUPLE (BOX (tensor), STRING ("x")), MUST)));
  g_assert_false (ok (g_ivalue_has_key (dict, TUPLE (BOX (VECTOR (1, 2)), STRING ("x")), MUST)));
  assert_fails (g_ivalue_put (dict, dict, NONE, &error), TYPE, "Dict has no hash");

  GIValue *copy = keep (g_ivalue_deepcopy (TUPLE (dict, BOX (tensor)), MUST));
  g_assert_true (
      ok (g_ivalue_has_key (ITEM (copy, 0), TUPLE (ITEM (copy, 1), STRING ("x")), MUST)));
}

static void
test_objects_go_by_identity (void)
{
  GIValue *object = keep (g_ivalue_new_object ("Point"));

  ok (g_ivalue_put (object, STRING ("x"), DOUBLE (0.1), MUST));
  ok (g_ivalue_put (object, STRING ("tags"), EMPTY_LIST (ANY), MUST));
  GIValue *copy = keep (g_ivalue_deepcopy (object, MUST));
  ok (g_ivalue_append (keep (g_ivalue_lookup (copy, STRING ("tags"), MUST)), NONE, MUST));

  assert_prints (object, "Point(x=0.1, tags=[])");
  assert_prints (copy, "Point(x=0.1, tags=[None])");
  g_assert_true (EQUALS (object, object));
  g_assert_false (EQUALS (object, keep (g_ivalue_deepcopy (object, MUST))));
}

static void
test_printing (void)
{
  g_autoptr (GBytes) bytes = g_bytes_new ("abc", 3);

  assert_prints (
      TUPLE (DOUBLE (1), DOUBLE (-0.0), DOUBLE (1e300), DOUBLE (0.1 + 0.2), DOUBLE (NAN)),
      "(1.0, -0.0, 1e+300, 0.30000000000000004, nan)");
  assert_prints (ANY_LIST (STRING ("a\"\n\t"), keep (g_ivalue_new_complex (1, -2)),
                           keep (g_ivalue_new_enum ("Colour", "red", 1)),
                           keep (g_ivalue_new_device (G_TENSOR_DEVICE_CPU, MUST))),
                 "[\"a\\\"\\n\\x09\", 1.0-2.0j, Colour.red, cpu]");
  assert_prints (keep (g_ivalue_new_blob ("text", bytes)), "<Blob text of 3 bytes>");
}

static void
count_call (gpointer counter)
{
  ++*(int *) counter;
}

static void
test_capsule_is_destroyed_once (void)
{
  int n_calls = 0;
  GIValue *capsule = keep (g_ivalue_new_capsule (&n_calls, count_call));
  GIValue *list = ANY_LIST (capsule, capsule);

  g_assert_true (ok (g_ivalue_get_capsule (capsule, MUST)) == &n_calls);
  assert_fails (g_ivalue_deepcopy (list, &error), TYPE, "Capsule cannot be copied");
  g_ivalue_release (capsule);
  g_assert_cmpint (n_calls, ==, 0);
  g_ivalue_release (list);
  g_assert_cmpint (n_calls, ==, 1);
}

static void
test_objects_come_back_as_themselves (void)
{
  GTensor *tensor = VECTOR (1, 2);
  GStorage *storage = keep (g_object_new (G_TYPE_STORAGE, NULL));
  GObject *object = keep (g_object_new (G_TYPE_OBJECT, NULL));
  GIValue *list = ANY_LIST (BOX (tensor), keep (g_ivalue_new_storage (storage)),
                            keep (g_ivalue_new_foreign (object)));

  g_assert_true (UNBOX (ITEM (list, 0)) == tensor);
  g_assert_true (keep (g_ivalue_get_storage (ITEM (list, 1), MUST)) == storage);
  g_assert_true (keep (g_ivalue_get_foreign (ITEM (list, 2), MUST)) == object);
  g_assert_true (g_ivalue_is_same (ITEM (list, 2), keep (g_ivalue_new_foreign (object))));

  g_tensor_release (tensor);
  assert_elements (UNBOX (ITEM (list, 0)), DOUBLES (1, 2));
}

static void
test_weak_value_expires (void)
{
  gsize used = gtensor_get_used_memory ();
  GTensor *tensor = VECTOR (1, 2, 3);
  GIValue *value = BOX (tensor);
  GWeakIValue *weak = keep (g_weak_ivalue_new (value));
  guint hash = g_weak_ivalue_hash (weak);
  GIValue *locked = keep (g_weak_ivalue_lock (weak));

  g_assert_true (UNBOX (locked) == tensor);
  g_assert_cmpuint (g_weak_ivalue_get_weak_use_count (weak), ==, 2);
  g_ivalue_release (locked);
  g_ivalue_release (value);
  g_assert_cmpuint (g_weak_ivalue_get_use_count (weak), ==, 1);
  g_tensor_release (tensor);

  g_assert_cmpuint (g_weak_ivalue_get_use_count (weak), ==, 0);
  g_assert_cmpuint (g_weak_ivalue_get_weak_use_count (weak), ==, 1);
  g_assert_true (g_ivalue_is_none (keep (g_weak_ivalue_lock (weak))));
  g_assert_cmpuint (gtensor_get_used_memory (), ==, used);
  g_assert_cmpuint (g_weak_ivalue_hash (weak), ==, hash);
}

static void
test_weak_identity_survives_expiry (void)
{
  GIValue *string = STRING ("gone");
  GWeakIValue *first = keep (g_weak_ivalue_new (string));
  GWeakIValue *second = keep (g_weak_ivalue_new (string));
  GWeakIValue *number = keep (g_weak_ivalue_new (INT (5)));

  g_ivalue_release (string);
  g_assert_true (g_weak_ivalue_is_same_identity (first, second));
  g_assert_false (
      g_weak_ivalue_is_same_identity (first, keep (g_weak_ivalue_new (STRING ("gone")))));
  g_assert_false (g_weak_ivalue_is_same_identity (first, keep (g_weak_ivalue_new (NONE))));

  assert_prints (keep (g_weak_ivalue_lock (number)), "5");
  g_assert_cmpuint (g_weak_ivalue_get_use_count (number), ==, 1);
  g_assert_cmpuint (g_weak_ivalue_get_weak_use_count (number), ==, 1);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/ivalue/use-counts", test_use_counts);
  g_test_add_func ("/ivalue/borrowing-does-not-count", test_borrowing_does_not_count);
  g_test_add_func ("/ivalue/undefined-is-none", test_undefined_is_none);
  g_test_add_func ("/ivalue/undefined-hashes-as-none", test_undefined_hashes_as_none);
  g_test_add_func ("/ivalue/null-keeps-its-tag", test_null_keeps_its_tag);
  g_test_add_func ("/ivalue/strings-built-apart", test_strings_built_apart);
  g_test_add_func ("/ivalue/no-coercion", test_no_coercion);
  g_test_add_func ("/ivalue/containers-try-identity-first", test_containers_try_identity_first);
  g_test_add_func ("/ivalue/lists-have-types-and-no-hash", test_lists_have_types_and_no_hash);
  g_test_add_func ("/ivalue/lists-change", test_lists_change);
  g_test_add_func ("/ivalue/dict-keeps-insertion-order", test_dict_keeps_insertion_order);
  g_test_add_func ("/ivalue/tensor-keys-go-by-identity", test_tensor_keys_go_by_identity);
  g_test_add_func ("/ivalue/objects-go-by-identity", test_objects_go_by_identity);
  g_test_add_func ("/ivalue/printing", test_printing);
  g_test_add_func ("/ivalue/capsule-is-destroyed-once", test_capsule_is_destroyed_once);
  g_test_add_func ("/ivalue/objects-come-back-as-themselves", test_objects_come_back_as_themselves);
  g_test_add_func ("/ivalue/weak-value-expires", test_weak_value_expires);
  g_test_add_func ("/ivalue/weak-identity-survives-expiry", test_weak_identity_survives_expiry);
  return g_test_run ();
}
