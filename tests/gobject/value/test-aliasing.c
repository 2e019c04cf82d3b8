#include "tests/support/values.h"

#define SLICE(tensor, start, length) keep (g_tensor_narrow (tensor, 0, start, length, MUST))
#define DEEPCOPY(value) keep (g_ivalue_deepcopy (value, MUST))

static GTensor *
new_indices (const gint64 *values, gsize n_values, const gint64 *sizes, gsize rank)
{
  return keep (g_tensor_new_from_ints (values, n_values, sizes, rank, G_TENSOR_DTYPE_INT64, MUST));
}

static GTensor *
new_coo (GTensor *indices, GTensor *values)
{
  return keep (g_sparse_coo_tensor_new (indices, values, LIST (3), MUST));
}

static void
test_disjoint_slices_alias (void)
{
  GTensor *tensor = VECTOR (0, 1, 2, 3);
  GIValue *a = BOX (SLICE (tensor, 0, 2));
  GIValue *b = BOX (SLICE (tensor, 2, 2));
  g_autoptr (GPtrArray) sub_values = g_ivalue_get_sub_values (ANY_LIST (a, b));

  g_assert_true (g_ivalue_is_alias_of (a, b) && g_tensor_is_alias_of (tensor, UNBOX (b)));
  g_assert_cmpuint (g_ivalue_hash_aliased (a), ==, g_ivalue_hash_aliased (b));
  g_assert_true (g_ivalue_overlaps (ANY_LIST (a), TUPLE (b)));
  g_assert_false (g_ivalue_is_alias_of (ANY_LIST (a), ANY_LIST (a)));
  g_assert_false (g_ivalue_overlaps (ANY_LIST (a), TUPLE (BOX (VECTOR (0, 1)))));
  g_assert_cmpuint (sub_values->len, ==, 2);
}

static void
test_what_cannot_change_aliases_nothing (void)
{
  GIValue *fixed = TUPLE (INT (1), STRING ("a"), BOX (NULL), NONE);
  GIValue *list = EMPTY_LIST (ANY);

  g_assert_false (g_ivalue_overlaps (fixed, fixed));
  g_assert_true (g_ivalue_is_alias_of (list, keep (g_ivalue_copy (list))));
  g_assert_true (g_ivalue_overlaps (TUPLE (list), ANY_LIST (fixed, list)));
}

static void
test_deepcopy_copies_a_tensor_once (void)
{
  GIValue *tensor = BOX (VECTOR (1, 2, 3));
  GIValue *copy = DEEPCOPY (ANY_LIST (tensor, tensor));

  g_assert_true (g_ivalue_is_same (ITEM (copy, 0), ITEM (copy, 1)));
  g_assert_false (g_ivalue_is_alias_of (ITEM (copy, 0), tensor));
  assert_elements (UNBOX (ITEM (copy, 0)), DOUBLES (1, 2, 3));
}

static void
test_deepcopy_keeps_views_together (void)
{
  GTensor *tensor = VECTOR (1, 2, 3, 4);
  GIValue *copy = DEEPCOPY (ANY_LIST (BOX (tensor), BOX (SLICE (tensor, 0, 3))));
  GTensor *whole = UNBOX (ITEM (copy, 0));

  g_assert_true (g_ivalue_is_alias_of (ITEM (copy, 0), ITEM (copy, 1)));
  ok (g_tensor_add_out (whole, whole, whole, MUST));
  assert_elements (UNBOX (ITEM (copy, 1)), DOUBLES (2, 4, 6));
  assert_elements (tensor, DOUBLES (1, 2, 3, 4));
}

static void
test_shared_indices_alias (void)
{
  GTensor *indices = new_indices (LIST (0, 2), LIST (1, 2));
  GIValue *a = BOX (new_coo (indices, VECTOR (1, 2)));
  GTensor *values = VECTOR (3, 4);
  GIValue *b = BOX (new_coo (indices, values));

  g_assert_true (g_ivalue_is_alias_of (a, b) && g_ivalue_overlaps (ANY_LIST (a), TUPLE (b)));
  g_assert_cmpuint (g_ivalue_hash_aliased (b), ==, g_ivalue_hash_aliased (BOX (values)));
  /* Only b leads to these values, though it aliases a, which comes first. */
  g_assert_false (g_ivalue_is_alias_of (a, BOX (values)));
  g_assert_true (g_ivalue_overlaps (ANY_LIST (a, b), BOX (values)));

  GIValue *copy = DEEPCOPY (TUPLE (a, b));
  g_assert_true (g_ivalue_is_alias_of (ITEM (copy, 0), ITEM (copy, 1)));
  g_assert_false (g_ivalue_overlaps (copy, TUPLE (a, b)));
  assert_elements (UNBOX (keep (g_ivalue_eq (ITEM (copy, 1), BOX (VECTOR (3, 0, 5)), MUST))),
                   DOUBLES (1, 1, 0));
}

static void
test_csr_aliases_each_part (void)
{
  GTensor *parts[] = { new_indices (LIST (0, 1), LIST (2)), new_indices (LIST (1), LIST (1)),
                       VECTOR (5) };
  GTensor *csr = keep (g_sparse_csr_tensor_new (parts[0], parts[1], parts[2], LIST (1, 2), MUST));
  GTensor *copy = UNBOX (DEEPCOPY (BOX (csr)));

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    g_assert_true (g_tensor_is_alias_of (parts[i], csr) && !g_tensor_is_alias_of (copy, parts[i]));
  assert_elements (keep (g_tensor_to_dense (copy, MUST)), DOUBLES (0, 5));
}

static void
test_opaque_aliases_detach_not_clone (void)
{
  skip_without_dnnl ();

  GTensor *opaque = keep (g_tensor_to_dnnl (VECTOR (1, 2), MUST));
  GTensor *twin = keep (g_tensor_detach (opaque, MUST));

  g_assert_true (g_tensor_is_alias_of (opaque, twin));
  g_assert_cmpuint (g_ivalue_hash_aliased (BOX (opaque)), ==, g_ivalue_hash_aliased (BOX (twin)));
  g_assert_false (g_tensor_is_alias_of (opaque, keep (g_tensor_clone (opaque, MUST))));

  GIValue *copy = DEEPCOPY (TUPLE (BOX (opaque), BOX (twin)));
  g_assert_true (g_ivalue_is_alias_of (ITEM (copy, 0), ITEM (copy, 1)));
  g_assert_false (g_ivalue_overlaps (copy, BOX (opaque)));
  assert_elements (UNBOX (ITEM (copy, 1)), DOUBLES (1, 2));
}

static void
test_tensor_overlaps_its_storage (void)
{
  GTensor *tensor = VECTOR (1, 2);
  GIValue *storage = keep (g_ivalue_new_storage (keep (g_tensor_get_storage (tensor, MUST))));
  GIValue *copy = DEEPCOPY (TUPLE (storage, BOX (tensor)));

  g_assert_true (g_ivalue_overlaps (BOX (tensor), storage));
  g_assert_true (g_ivalue_is_alias_of (ITEM (copy, 0), ITEM (copy, 1)));
  g_assert_false (g_ivalue_overlaps (copy, storage));
}

static void
test_future_overlaps_its_value (void)
{
  GTensorFuture *future = keep (g_tensor_future_new ());
  GIValue *boxed = keep (g_ivalue_new_future (future));
  GIValue *tensor = BOX (VECTOR (1));

  g_assert_false (g_ivalue_overlaps (boxed, tensor));
  ok (g_tensor_future_complete (future, tensor, MUST));
  g_assert_true (g_ivalue_overlaps (boxed, tensor));
}

static void
test_set_finds_every_key (void)
{
  GTensorAliasSet *set = keep (g_tensor_alias_set_new ());
  GTensor *indices = new_indices (LIST (0, 2), LIST (1, 2));
  GIValue *values = BOX (VECTOR (1, 2));

  g_assert_true (g_tensor_alias_set_add (set, BOX (new_coo (indices, UNBOX (values)))));
  g_assert_false (g_tensor_alias_set_add (set, BOX (new_coo (indices, VECTOR (3, 4)))));
  g_assert_false (g_tensor_alias_set_add (set, INT (1)));
  g_assert_true (g_tensor_alias_set_contains (set, values));
  g_assert_cmpint (g_tensor_alias_set_get_length (set), ==, 1);
  g_assert_true (g_tensor_alias_set_remove (set, BOX (indices)));
  g_assert_false (g_tensor_alias_set_contains (set, values)
                  || g_tensor_alias_set_remove (set, values));
}

static void
test_map_takes_one_key_twice (void)
{
  GTensorAliasMap *map = keep (g_tensor_alias_map_new ());
  GTensor *indices = new_indices (LIST (0, 2), LIST (1, 2));
  GTensor *values = keep (g_tensor_reshape (indices, LIST (2), MUST));

  ok (g_tensor_alias_map_put (map, BOX (new_coo (indices, values)), STRING ("old"), MUST));
  ok (g_tensor_alias_map_put (map, BOX (values), STRING ("new"), MUST));
  assert_prints (keep (g_tensor_alias_map_lookup (map, BOX (indices))), "\"new\"");
  g_assert_null (g_tensor_alias_map_lookup (map, BOX (VECTOR (0))));
  assert_fails (g_tensor_alias_map_put (map, INT (1), NONE, &error), TYPE, "aliases nothing");
  g_assert_true (g_tensor_alias_map_remove (map, BOX (indices)));
  g_assert_cmpint (g_tensor_alias_map_get_length (map), ==, 0);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/aliasing/disjoint-slices-alias", test_disjoint_slices_alias);
  g_test_add_func ("/aliasing/what-cannot-change-aliases-nothing",
                   test_what_cannot_change_aliases_nothing);
  g_test_add_func ("/aliasing/deepcopy-copies-a-tensor-once", test_deepcopy_copies_a_tensor_once);
  g_test_add_func ("/aliasing/deepcopy-keeps-views-together", test_deepcopy_keeps_views_together);
  g_test_add_func ("/aliasing/shared-indices-alias", test_shared_indices_alias);
  g_test_add_func ("/aliasing/csr-aliases-each-part", test_csr_aliases_each_part);
  g_test_add_func ("/aliasing/opaque-aliases-detach-not-clone",
                   test_opaque_aliases_detach_not_clone);
  g_test_add_func ("/aliasing/tensor-overlaps-its-storage", test_tensor_overlaps_its_storage);
  g_test_add_func ("/aliasing/future-overlaps-its-value", test_future_overlaps_its_value);
  g_test_add_func ("/aliasing/set-finds-every-key", test_set_finds_every_key);
  g_test_add_func ("/aliasing/map-takes-one-key-twice", test_map_takes_one_key_twice);
  return g_test_run ();
}
