/* Laws that hold for any value: random ones, very deep ones and those that hold themselves. */
#include "gtensor/core/value/alias.h"
#include "gtensor/core/value/deepcopy.h"
#include "gtensor/core/value/dict.h"
#include "gtensor/core/value/future.h"
#include "gtensor/core/value/payloads.h"
#include "gtensor/core/value/value-hash.h"
#include "gtensor/ops/value/value-compare.h"
#include "gtensor/ops/value/value-print.h"
#include "tests/support/support.h"

#define DEPTH 100000
#define N_POOLED 48

static int
below (int limit)
{
  return g_test_rand_int_range (0, limit);
}

static GtValue
deepcopy (const GtValue *value)
{
  GtValue copy;

  ok (gt_value_deepcopy (value, &copy, MUST));
  return copy;
}

static gboolean
equals (const GtValue *a, const GtValue *b)
{
  gboolean is_equal;

  ok (gt_value_equals (a, b, &is_equal, MUST));
  return is_equal;
}

static GtValue
new_container (GtTag tag, const GtValue *items, gsize n_items)
{
  GtValue container = GT_NONE;

  if (tag == GT_TAG_TUPLE)
    ok (gt_value_new_tuple (items, n_items, &container, MUST));
  else if (tag == GT_TAG_LIST)
    ok (gt_value_new_list (GT_TAG_ANY, items, n_items, &container, MUST));
  else
    {
      ok (gt_value_new_dict (GT_TAG_ANY, GT_TAG_ANY, &container, MUST));
      for (gsize i = 0; i < n_items; i++)
        ok (gt_dict_put (container.dict, &GT_INT_VALUE (i), &items[i], MUST));
    }
  return container;
}

static const GtTag container_tags[] = { GT_TAG_TUPLE, GT_TAG_LIST, GT_TAG_DICT };

/* Of one element, so that equality has a boolean form: fresh, or a view of an earlier tensor. */
static GtTensor *
random_tensor (const GtValue *earlier)
{
  if (earlier->tag != GT_TAG_TENSOR || gt_value_is_null (earlier))
    return below (8) == 0 ? NULL : tensor_random (GT_FLOAT32, GT_INTS (1));
  if (!gt_tensor_has_storage (earlier->tensor) || below (2) == 0)
    return gt_tensor_detach (earlier->tensor);

  g_autoptr (GtTensor) indices = tensor_range (GT_INT64, GT_INTS (1, 1));
  return ok (gt_tensor_new_sparse (GT_TENSOR_COO, GT_INTS (1),
                                   (GtTensor *[]){ earlier->tensor, indices, NULL }, MUST));
}

/* Few enough leaves that equal values come up often. Containers hold earlier values of @pool. */
static GtValue
random_value (const GtValue *pool, int n_earlier)
{
  GtValue items[3];

  for (gsize i = 0; i < G_N_ELEMENTS (items); i++)
    items[i] = n_earlier > 0 ? pool[below (n_earlier)] : GT_NONE;
  switch (below (14))
    {
    case 0:
      return below (2) ? GT_NONE : GT_BOOL_VALUE (below (2));
    case 1:
      return below (2) ? GT_INT_VALUE (below (2)) : GT_DOUBLE_VALUE (below (2) ? 0.0 : -0.0);
    case 2:
      return below (2) ? gt_value_new_string (below (2) ? "a" : "")
                       : gt_value_new_enum ("E", "a", below (2));
    case 3:
      return gt_value_new_complex (below (2) ? 0.0 : -0.0, below (2));
    case 4:
    case 5:
    case 6:
    case 7:
      return gt_value_take (GT_TAG_TENSOR, random_tensor (&items[0]));
    default:
      return new_container (container_tags[below (3)], items, below (4));
    }
}

static gboolean
holds_tensor (const GtValue *value)
{
  g_autoptr (GArray) inside = gt_value_get_sub_values (value);

  for (guint i = 0; i < inside->len; i++)
    if (g_array_index (inside, GtValue, i).tag == GT_TAG_TENSOR)
      return TRUE;
  return FALSE;
}

/* The definition, with none of the library's traversal. */
static gboolean
overlaps_slowly (const GtValue *a, const GtValue *b)
{
  const GtValue *item;

  if (gt_value_is_alias_of (a, b))
    return TRUE;
  for (gsize i = 0; gt_value_is_container (a) && (item = gt_container_next (a->container, &i));)
    if (overlaps_slowly (item, b))
      return TRUE;
  for (gsize i = 0; gt_value_is_container (b) && (item = gt_container_next (b->container, &i));)
    if (overlaps_slowly (a, item))
      return TRUE;
  return FALSE;
}

static void
check_pair (const GtValue *a, const GtValue *b, const GtValue *copy_a, const GtValue *copy_b)
{
  guint hash_a = 0;
  guint hash_b = 0;

  g_assert_cmpint (equals (a, b), ==, equals (b, a));
  /* Tensors are equal by their elements, but hash by identity. */
  if (equals (a, b) && !holds_tensor (a) && gt_value_hash (a, &hash_a, NULL))
    g_assert_true (gt_value_hash (b, &hash_b, NULL) && hash_a == hash_b);

  g_assert_cmpint (gt_value_is_alias_of (a, b), ==, gt_value_is_alias_of (b, a));
  g_assert_cmpint (gt_value_overlaps (a, b), ==, overlaps_slowly (b, a));

  g_assert_cmpint (gt_value_is (a, b), ==, gt_value_is (copy_a, copy_b));
  g_assert_cmpint (gt_value_is_alias_of (a, b), ==, gt_value_is_alias_of (copy_a, copy_b));
  g_assert_cmpint (gt_value_overlaps (a, b), ==, gt_value_overlaps (copy_a, copy_b));
}

static void
test_random_values (void)
{
  for (int round = 0; round < 20; round++)
    {
      g_auto (GtValue) list = new_container (GT_TAG_LIST, NULL, 0);

      for (int i = 0; i < N_POOLED; i++)
        {
          g_auto (GtValue) value = random_value (list.container->items, i);

          ok (gt_list_append (list.list, &value, MUST));
        }

      g_auto (GtValue) copy = deepcopy (&list);
      g_assert_true (equals (&list, &copy));
      g_assert_false (gt_value_overlaps (&list, &copy));
      for (int i = 0; i < N_POOLED; i++)
        for (int j = 0; j <= i; j++)
          check_pair (&list.container->items[i], &list.container->items[j],
                      &copy.container->items[i], &copy.container->items[j]);
    }
}

/* Against an array of when each key was put. */
static void
test_random_dict_edits (void)
{
  g_auto (GtValue) dict = new_container (GT_TAG_DICT, NULL, 0);
  int put_at[200] = { 0 };
  const GtValue *key;
  gsize length = 0;
  int last = 0;

  for (int time = 1; time < 20000; time++)
    {
      int k = below (G_N_ELEMENTS (put_at));

      g_assert_cmpint (gt_dict_lookup (dict.dict, &GT_INT_VALUE (k)) != NULL, ==, put_at[k] != 0);
      length -= put_at[k] != 0;
      if (below (2) && gt_dict_remove (dict.dict, &GT_INT_VALUE (k)))
        put_at[k] = 0;
      else if (ok (gt_dict_put (dict.dict, &GT_INT_VALUE (k), &GT_NONE, MUST)) && put_at[k] == 0)
        put_at[k] = time;
      length += put_at[k] != 0;
    }

  g_assert_cmpuint (dict.dict->length, ==, length);
  g_assert_cmpuint (dict.container->capacity, <=, 8 * G_N_ELEMENTS (put_at));
  for (gsize i = 0; (key = gt_container_next (dict.container, &i)) != NULL; i++)
    {
      g_assert_cmpint (put_at[key->integer], >, last);
      last = put_at[key->integer];
    }
}

/* Each level holds @width shares of the one below. */
static GtValue
nest (GtTag tag, gint64 core, int depth, int width)
{
  GtValue value = GT_INT_VALUE (core);

  for (int i = 0; i < depth; i++)
    gt_value_replace (&value, new_container (tag, (GtValue[]){ value, value }, width));
  return value;
}

static void
test_deep_values (void)
{
  static const gsize bytes_per_level[] = { sizeof "(,)" - 1, sizeof "[]" - 1, sizeof "{0: }" - 1 };

  for (gsize i = 0; i < G_N_ELEMENTS (container_tags); i++)
    {
      g_auto (GtValue) deep = nest (container_tags[i], 1, DEPTH, 1);
      g_auto (GtValue) other = nest (container_tags[i], 2, DEPTH, 1);
      g_auto (GtValue) copy = deepcopy (&deep);
      g_autofree char *text = gt_value_to_string (&copy);
      g_autoptr (GArray) inside = gt_value_get_sub_values (&deep);

      g_assert_true (equals (&deep, &copy));
      g_assert_false (equals (&deep, &other) || gt_value_overlaps (&deep, &copy));
      g_assert_cmpuint (strlen (text), ==, DEPTH * bytes_per_level[i] + 1);
      g_assert_cmpuint (inside->len, ==, (deep.tag == GT_TAG_DICT ? 2 : 1) * DEPTH + 1);
    }
}

static void
test_deep_tuple_is_a_key (void)
{
  g_auto (GtValue) dict = new_container (GT_TAG_DICT, NULL, 0);
  g_auto (GtValue) key = nest (GT_TAG_TUPLE, 1, DEPTH, 1);
  g_auto (GtValue) twin = deepcopy (&key);

  ok (gt_dict_put (dict.dict, &key, &GT_INT_VALUE (7), MUST));
  g_assert_cmpint (gt_dict_lookup (dict.dict, &twin)->integer, ==, 7);
}

/* Written out, these have 2^100 leaves. */
static void
test_shared_parts_are_visited_once (void)
{
  g_auto (GtValue) wide = nest (GT_TAG_TUPLE, 1, 100, 2);
  g_auto (GtValue) copy = deepcopy (&wide);
  g_autofree char *text = gt_value_to_string (&wide);

  g_assert_true (equals (&wide, &copy) && !gt_value_overlaps (&wide, &copy));
  g_assert_cmpuint (wide.tuple->hash, ==, copy.tuple->hash);
  g_assert_true (g_str_has_suffix (text, "..."));
}

static void
test_list_that_holds_itself (void)
{
  g_auto (GtValue) list = new_container (GT_TAG_LIST, &GT_INT_VALUE (1), 1);
  g_auto (GtValue) tuple = new_container (GT_TAG_TUPLE, &list, 1);
  g_auto (GtValue) outer = new_container (GT_TAG_TUPLE, &tuple, 1);
  guint hash;

  ok (gt_list_append (list.list, &list, MUST));
  ok (gt_list_append (list.list, &outer, MUST));
  g_auto (GtValue) copy = deepcopy (&tuple);
  const GtValue *copied_list = &copy.container->items[0];
  g_autofree char *text = gt_value_to_string (&copy);
  g_autoptr (GArray) inside = gt_value_get_sub_values (&list);

  g_assert_cmpstr (text, ==, "([1, [...], ((...),)],)");
  g_assert_true (gt_value_is (&copied_list->container->items[1], copied_list));
  g_assert_true (equals (&tuple, &copy) && !gt_value_overlaps (&tuple, &copy));
  g_assert_cmpuint (inside->len, ==, 4);
  assert_fails (gt_value_hash (&copied_list->container->items[2], &hash, &error), TYPE, "List");

  /* The abandoned copy has a cycle too, which must not leak. */
  g_auto (GtValue) capsule = gt_value_new_capsule (NULL, NULL);
  ok (gt_list_append (list.list, &capsule, MUST));
  assert_fails (gt_value_deepcopy (&list, &copy, &error), TYPE, "Capsule");
  gt_value_remove_all (&list);
  gt_value_remove_all (copied_list);
}

static gboolean
add_one (const GtValue *value, gpointer unused, GtValue *result, GError **error)
{
  *result = GT_INT_VALUE (value->integer + 1);
  return TRUE;
}

static void
test_long_future_chains (void)
{
  for (int completes = FALSE; completes <= TRUE; completes++)
    {
      GtFuture *first = gt_future_new ();
      g_autoptr (GtFuture) last = gt_ref (first);

      for (int i = 0; i < DEPTH; i++)
        {
          g_autoptr (GtFuture) previous = last;

          last = gt_future_then (previous, add_one, NULL, NULL);
        }
      if (completes)
        ok (gt_future_complete (first, &GT_INT_VALUE (0), MUST));
      gt_unref (first);
      g_assert_cmpuint (gt_use_count (last), ==, 1);
      g_assert_true (gt_value_is (&last->value, completes ? &GT_INT_VALUE (DEPTH) : &GT_NONE));
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/value-laws/random-values", test_random_values);
  g_test_add_func ("/value-laws/random-dict-edits", test_random_dict_edits);
  g_test_add_func ("/value-laws/deep-values", test_deep_values);
  g_test_add_func ("/value-laws/deep-tuple-is-a-key", test_deep_tuple_is_a_key);
  g_test_add_func ("/value-laws/shared-parts-are-visited-once", test_shared_parts_are_visited_once);
  g_test_add_func ("/value-laws/list-that-holds-itself", test_list_that_holds_itself);
  g_test_add_func ("/value-laws/long-future-chains", test_long_future_chains);
  return g_test_run ();
}
