/* Contiguity, the setters, resizing, and memory that is shared with the caller. */
#include "gtensor/gobject/wrapper-private.h"
#include "tests/support/support.h"

#define FLOAT32 G_TENSOR_DTYPE_FLOAT32

static GTensor *
zeros (const gint64 *sizes, gsize rank)
{
  return ok (g_tensor_zeros (sizes, rank, FLOAT32, G_TENSOR_LAYOUT_STRIDED, MUST));
}

static GTensor *
range (gint64 length)
{
  return gt_tensor_wrap (tensor_range (GT_FLOAT32, GT_INTS (length)));
}

static void
assert_geometry (GTensor *tensor, GtInts sizes, GtInts strides)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (tensor);

  assert_sizes (core, sizes);
  g_assert_true (gt_ints_equal ((GtInts){ core->strides, core->rank }, strides));
}

static void
test_empty_is_contiguous (void)
{
  g_autoptr (GTensor) tensor = zeros (LIST (2, 0, 3));
  g_autoptr (GTensor) transposed = ok (g_tensor_transpose (tensor, 0, 2, MUST));

  assert_geometry (tensor, GT_INTS (2, 0, 3), GT_INTS (3, 3, 1));
  g_assert_cmpint (g_tensor_get_numel (tensor), ==, 0);
  g_assert_true (g_tensor_is_contiguous (tensor, NULL)
                 && g_tensor_is_contiguous (transposed, NULL));
}

static void
test_size_one_ignores_stride (void)
{
  g_autoptr (GTensor) tensor = zeros (LIST (2, 1, 3));

  ok (g_tensor_set_stride (tensor, 1, 99, MUST));
  assert_geometry (tensor, GT_INTS (2, 1, 3), GT_INTS (3, 99, 1));
  g_assert_true (g_tensor_is_contiguous (tensor, NULL));
}

static void
test_channels_last (void)
{
  g_autoptr (GTensor) plain = gt_tensor_wrap (tensor_range (GT_FLOAT32, GT_INTS (2, 3, 4, 5)));
  g_autoptr (GTensor) last = ok (g_tensor_to_channels_last (plain, MUST));
  g_autoptr (GTensor) again = ok (g_tensor_to_channels_last (last, MUST));
  g_autoptr (GTensor) both = zeros (LIST (2, 1, 4, 5));
  g_autoptr (GTensor) volume = zeros (LIST (2, 3, 4, 5, 6));
  g_autoptr (GTensor) last_volume = ok (g_tensor_to_channels_last (volume, MUST));
  g_autoptr (GTensor) line = range (1);

  assert_geometry (last, GT_INTS (2, 3, 4, 5), GT_INTS (60, 1, 15, 3));
  assert_geometry (last_volume, GT_INTS (2, 3, 4, 5, 6), GT_INTS (360, 1, 90, 18, 3));
  g_assert_true (again == last && g_tensor_equal (last, plain, NULL));
  g_assert_true (g_tensor_is_channels_last (last, NULL) && !g_tensor_is_contiguous (last, NULL));
  g_assert_true (g_tensor_is_channels_last (both, NULL) && g_tensor_is_contiguous (both, NULL));
  g_assert_false (g_tensor_is_channels_last (plain, NULL)
                  || g_tensor_is_channels_last (line, NULL));
  assert_fails (g_tensor_to_channels_last (line, &error), SHAPE, "4 or 5");
}

static void
test_setters_refresh_caches (void)
{
  g_autoptr (GTensor) tensor = zeros (LIST (2, 3));

  ok (g_tensor_set_stride (tensor, 0, 1, MUST));
  g_assert_false (g_tensor_is_contiguous (tensor, NULL));
  ok (g_tensor_set_size (tensor, 0, 1, MUST));
  g_assert_true (g_tensor_is_contiguous (tensor, NULL));
  g_assert_cmpint (g_tensor_get_numel (tensor), ==, 3);
}

static void
test_setters_check_bounds (void)
{
  g_autoptr (GTensor) tensor = range (6);
  g_autoptr (GTensor) hollow = zeros (LIST (5, 0));

  assert_fails (g_tensor_set_size (tensor, 0, 7, &error), SHAPE, "set_size: sizes [7]");
  assert_fails (g_tensor_set_size (tensor, 0, -1, &error), SHAPE, "negative");
  assert_fails (g_tensor_set_size (tensor, 1, 1, &error), INDEX, "dimension 1");
  assert_fails (g_tensor_set_stride (tensor, 0, -1, &error), SHAPE, "leave the storage");
  assert_fails (g_tensor_set_storage_offset (tensor, 1, &error), SHAPE, "leave the storage");
  assert_fails (g_tensor_resize_dim (tensor, -1, &error), SHAPE, "negative");
  assert_fails (g_tensor_resize_dim (tensor, 17, &error), SHAPE, "rank 17");
  assert_fails (g_tensor_resize_dim (hollow, 1, &error), SHAPE, "leave the storage");
  assert_fails (g_tensor_resize (tensor, LIST (1 << 30, 1 << 26), &error), NO_MEMORY, "resize");
  assert_geometry (tensor, GT_INTS (6), GT_INTS (1));

  ok (g_tensor_set_size (tensor, -1, 3, MUST) && g_tensor_set_storage_offset (tensor, 3, MUST)
      && g_tensor_set_stride (tensor, 0, -1, MUST) && g_tensor_resize_dim (tensor, 2, MUST));
  assert_geometry (tensor, GT_INTS (3, 1), GT_INTS (-1, 1));
  assert_elements (tensor, DOUBLES (3, 2, 1));
}

static void
test_resize_keeps_storage (void)
{
  g_autoptr (GTensor) tensor = range (6);
  g_autoptr (GTensor) view = ok (g_tensor_detach (tensor, MUST));
  g_autoptr (GStorage) storage = ok (g_tensor_get_storage (tensor, MUST));

  ok (g_tensor_resize (tensor, LIST (2), MUST));
  g_assert_cmpuint (g_storage_get_n_bytes (storage), ==, 24);
  ok (g_tensor_resize (tensor, LIST (10), MUST));
  g_assert_cmpuint (g_storage_get_n_bytes (storage), ==, 40);
  assert_elements (view, DOUBLES (0, 1, 2, 3, 4, 5));
  ok (g_tensor_zero (tensor, MUST));
  assert_elements (view, DOUBLES (0, 0, 0, 0, 0, 0));
}

static void
test_resize_to_same_sizes_keeps_strides (void)
{
  g_autoptr (GTensor) base = range (8);
  g_autoptr (GTensor) view = ok (g_tensor_as_strided (base, LIST (2, 3), LIST (1, 2), 1, MUST));

  ok (g_tensor_resize (view, LIST (2, 3), MUST));
  assert_geometry (view, GT_INTS (2, 3), GT_INTS (1, 2));
  ok (g_tensor_resize (view, LIST (2, 2), MUST));
  assert_elements (view, DOUBLES (1, 2, 3, 4));
}

static void
test_set_data_keeps_identity (void)
{
  g_autoptr (GTensor) tensor = range (2);
  g_autoptr (GTensor) old_view = ok (g_tensor_detach (tensor, MUST));
  g_autoptr (GTensor) base = gt_tensor_wrap (tensor_range (GT_INT16, GT_INTS (2, 2)));
  g_autoptr (GTensor) source = ok (g_tensor_transpose (base, 0, 1, MUST));

  ok (g_tensor_set_data (tensor, source, MUST) && g_tensor_set_data (tensor, tensor, MUST));
  g_assert_false (g_tensor_is_same (tensor, source) || g_tensor_is_contiguous (tensor, NULL));
  g_assert_cmpint (g_tensor_get_dtype (tensor), ==, G_TENSOR_DTYPE_INT16);
  ok (g_tensor_add_out (base, base, base, MUST));
  assert_elements (tensor, DOUBLES (0, 4, 2, 6));
  assert_elements (old_view, DOUBLES (0, 1));
}

static void
test_set_data_fails_across_kinds (void)
{
  g_autoptr (GObject) object = g_object_new (G_TYPE_OBJECT, NULL);
  g_autoptr (GTensor) dense = zeros (LIST (2, 2));
  g_autoptr (GPtrArray) kinds = g_ptr_array_new_with_free_func (g_object_unref);

  g_ptr_array_add (kinds, g_object_ref (dense));
  g_ptr_array_add (kinds, ok (g_tensor_to_sparse_coo (dense, MUST)));
  g_ptr_array_add (kinds, ok (g_tensor_to_sparse_csr (dense, MUST)));
  g_ptr_array_add (kinds, ok (g_opaque_tensor_new (object, LIST (2, 2), FLOAT32, MUST)));
  if (gtensor_has_dnnl ())
    g_ptr_array_add (kinds, ok (g_tensor_to_dnnl (dense, MUST)));
  for (guint i = 0; i < kinds->len; i++)
    for (guint j = 0; j < kinds->len; j++)
      if (i == j)
        ok (g_tensor_set_data (kinds->pdata[i], kinds->pdata[j], MUST));
      else
        assert_fails (g_tensor_set_data (kinds->pdata[i], kinds->pdata[j], &error), LAYOUT,
                      "another layout");
}

static void
test_sparse_has_no_strides (void)
{
  for (GTensorLayout layout = G_TENSOR_LAYOUT_SPARSE_COO; layout <= G_TENSOR_LAYOUT_SPARSE_CSR;
       layout++)
    {
      g_autoptr (GTensor) tensor = ok (g_tensor_empty (LIST (2, 3), FLOAT32, layout, MUST));

      g_assert_cmpint (g_tensor_get_layout (tensor), ==, layout);
      g_assert_cmpint (g_tensor_get_numel (tensor), ==, 6);
      g_assert_false (g_tensor_has_storage (tensor));
      assert_fails (g_tensor_set_size (tensor, 0, 1, &error), LAYOUT, "no storage");
      assert_fails (g_tensor_set_stride (tensor, 0, 1, &error), LAYOUT, "no storage");
      assert_fails (g_tensor_set_storage_offset (tensor, 0, &error), LAYOUT, "no storage");
      assert_fails (g_tensor_resize_dim (tensor, 2, &error), LAYOUT, "no storage");
      assert_fails (g_tensor_get_storage (tensor, &error), LAYOUT, "no storage");
      assert_fails (g_tensor_is_contiguous (tensor, &error), LAYOUT, "no storage");
      assert_fails (g_tensor_export_bytes (tensor, NULL, &error), LAYOUT, "no storage");
      assert_fails (g_tensor_ones (LIST (2, 3), FLOAT32, layout, &error), LAYOUT, "to_sparse_coo");
    }
}

static void
test_undefined_never_changes (void)
{
  g_autoptr (GTensor) bare = g_object_new (G_TYPE_TENSOR, NULL);
  g_autoptr (GTensor) tensor = range (2);

  g_assert_cmpuint (g_tensor_get_use_count (bare), ==, 0);
  assert_fails (g_tensor_resize (bare, LIST (1), &error), UNDEFINED, "resize");
  assert_fails (g_tensor_resize_dim (bare, 1, &error), UNDEFINED, "resize_dim");
  assert_fails (g_tensor_set_storage_offset (bare, 0, &error), UNDEFINED, "offset");
  assert_fails (g_tensor_set_data (bare, tensor, &error), UNDEFINED, "set_data");
  assert_fails (g_tensor_set_data (tensor, bare, &error), UNDEFINED, "set_data");
  assert_fails (g_tensor_copy_from (bare, tensor, &error), UNDEFINED, "copy_from");
  assert_fails (g_tensor_equal (bare, bare, &error), UNDEFINED, "equal");
}

static void
test_views_count_on_the_storage (void)
{
  g_autoptr (GTensor) tensor = range (2);
  g_autoptr (GTensor) view = ok (g_tensor_detach (tensor, MUST));

  g_assert_cmpuint (g_tensor_get_use_count (tensor), ==, 1);
  g_autoptr (GtTensor) core = gt_tensor_unwrap (tensor);
  g_assert_cmpuint (g_tensor_get_use_count (tensor), ==, 2);
  g_assert_cmpuint (gt_use_count (core->storage), ==, 2);
}

static void
count_call (gpointer counter)
{
  ++*(int *) counter;
}

static void
test_borrowed_cannot_grow (void)
{
  float memory[] = { 1, 2 };
  int n_calls = 0;
  g_autoptr (GTensor) tensor =
      ok (g_tensor_new_from_memory (memory, LIST (2), FLOAT32, count_call, &n_calls, MUST));
  g_autoptr (GTensor) view = ok (g_tensor_detach (tensor, MUST));

  assert_fails (g_tensor_resize (tensor, LIST (10), &error), NOT_WRITABLE, "cannot grow");
  assert_geometry (tensor, GT_INTS (2), GT_INTS (1));
  ok (g_tensor_add_out (tensor, tensor, tensor, MUST));
  g_assert_cmpfloat (memory[1], ==, 4);

  assert_fails (g_tensor_new_from_memory ((char *) memory + 1, LIST (1), FLOAT32, count_call,
                                          &n_calls, &error),
                ARGUMENT, "not aligned");
  assert_fails (g_tensor_new_from_memory (NULL, LIST (1), FLOAT32, count_call, &n_calls, &error),
                ARGUMENT, "missing");
  g_tensor_release (tensor);
  g_assert_cmpint (n_calls, ==, 0);
  g_tensor_release (view);
  g_assert_cmpint (n_calls, ==, 1);
}

static void
test_export_holds_and_pins (void)
{
  g_autoptr (GTensor) tensor = range (6);
  g_autoptr (GTensor) reversed = ok (g_tensor_as_strided (tensor, LIST (2), LIST (-3), 4, MUST));
  g_autoptr (GTensor) empty = ok (g_tensor_as_strided (tensor, LIST (0), LIST (-1), 99, MUST));
  gsize offset;
  g_autoptr (GBytes) none = ok (g_tensor_export_bytes (empty, &offset, MUST));

  g_assert_cmpuint (g_bytes_get_size (none) + offset, ==, 0);
  g_clear_pointer (&none, g_bytes_unref);

  g_autoptr (GBytes) bytes = ok (g_tensor_export_bytes (reversed, &offset, MUST));
  g_assert_cmpuint (offset, ==, 3 * sizeof (float));
  assert_fails (g_tensor_resize (tensor, LIST (7), &error), NOT_WRITABLE, "exported");
  g_clear_pointer (&bytes, g_bytes_unref);
  ok (g_tensor_resize (tensor, LIST (7), MUST));

  bytes = ok (g_tensor_export_bytes (reversed, NULL, MUST));
  ok (g_tensor_zero (reversed, MUST));
  g_clear_object (&tensor);
  g_clear_object (&reversed);
  g_clear_object (&empty);
  g_assert_cmpmem (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes),
                   ((float[]){ 0, 2, 3, 0 }), 4 * sizeof (float));
}

/* By the definition: each element follows the one before. Dimension @innermost varies fastest, and
 * then the others from the last to the first. */
static gboolean
elements_follow (const GtTensor *tensor, int innermost, gint64 numel)
{
  gboolean follows = TRUE;

  for (gint64 position = 0; position < numel && tensor->rank > 0; position++)
    {
      gint64 distance = position % tensor->sizes[innermost] * tensor->strides[innermost];
      gint64 rest = position / tensor->sizes[innermost];

      for (int d = tensor->rank - 1; d >= 0; d--)
        if (d != innermost)
          {
            distance += rest % tensor->sizes[d] * tensor->strides[d];
            rest /= tensor->sizes[d];
          }
      follows &= distance == position;
    }
  return follows;
}

static void
assert_caches (GTensor *tensor)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (tensor);
  gint64 numel = 1;

  for (int d = 0; d < core->rank; d++)
    numel *= core->sizes[d];
  g_assert_cmpint (g_tensor_get_numel (tensor), ==, numel);
  g_assert_cmpint (g_tensor_is_contiguous (tensor, NULL), ==,
                   elements_follow (core, core->rank - 1, numel));
  g_assert_cmpint (g_tensor_is_channels_last (tensor, NULL), ==,
                   (core->rank == 4 || core->rank == 5) && elements_follow (core, 1, numel));
  /* Reads every element, for the sanitizer to see. */
  g_object_unref (ok (g_tensor_clone (tensor, MUST)));
}

static gboolean
take_view (GTensor *tensor, GTensor *view)
{
  g_autoptr (GTensor) taken = view;

  return taken != NULL && ok (g_tensor_set_data (tensor, taken, MUST));
}

static gboolean
change_at_random (GTensor *tensor)
{
  gint64 dim = g_test_rand_int_range (-2, 4);
  gint64 small = g_test_rand_int_range (-1, 4);
  gsize rank = g_test_rand_int_range (0, 6);
  gint64 sizes[5];

  for (gsize d = 0; d < rank; d++)
    sizes[d] = g_test_rand_int_range (0, 20) == 0 ? 0 : g_test_rand_int_range (1, 4);
  switch (g_test_rand_int_range (0, 9))
    {
    case 0:
      return g_tensor_set_size (tensor, dim, small, NULL);
    case 1:
      return g_tensor_set_stride (tensor, dim, small, NULL);
    case 2:
      return g_tensor_set_storage_offset (tensor, small * 5, NULL);
    case 3:
      return g_tensor_resize (tensor, sizes, rank, NULL);
    case 4:
      return g_tensor_resize_dim (tensor, g_test_rand_int_range (0, 7), NULL);
    case 5:
      return take_view (tensor, g_tensor_transpose (tensor, dim, small, NULL));
    case 6:
      return take_view (tensor, g_tensor_narrow (tensor, dim, small, 1, NULL));
    case 7:
      return take_view (tensor, g_tensor_expand (tensor, sizes, rank, NULL));
    default:
      return take_view (tensor, g_tensor_to_channels_last (tensor, NULL));
    }
}

static void
test_random_changes_keep_caches (void)
{
  g_autoptr (GTensor) tensor = range (6);
  int n_changes = 0;

  for (int step = 0; step < 20000; step++)
    {
      g_autoptr (GtTensor) core = gt_tensor_unwrap (tensor);
      g_autoptr (GtTensor) before = gt_tensor_detach (core);

      if (change_at_random (tensor))
        n_changes++;
      else
        {
          assert_geometry (tensor, gt_tensor_sizes (before),
                           (GtInts){ before->strides, before->rank });
          g_assert_cmpint (core->offset, ==, before->offset);
        }
      assert_caches (tensor);
    }
  g_assert_cmpint (n_changes, >, 5000);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/mutation/empty-is-contiguous", test_empty_is_contiguous);
  g_test_add_func ("/mutation/size-one-ignores-stride", test_size_one_ignores_stride);
  g_test_add_func ("/mutation/channels-last", test_channels_last);
  g_test_add_func ("/mutation/setters-refresh-caches", test_setters_refresh_caches);
  g_test_add_func ("/mutation/setters-check-bounds", test_setters_check_bounds);
  g_test_add_func ("/mutation/resize-keeps-storage", test_resize_keeps_storage);
  g_test_add_func ("/mutation/resize-to-same-sizes-keeps-strides",
                   test_resize_to_same_sizes_keeps_strides);
  g_test_add_func ("/mutation/set-data-keeps-identity", test_set_data_keeps_identity);
  g_test_add_func ("/mutation/set-data-fails-across-kinds", test_set_data_fails_across_kinds);
  g_test_add_func ("/mutation/sparse-has-no-strides", test_sparse_has_no_strides);
  g_test_add_func ("/mutation/undefined-never-changes", test_undefined_never_changes);
  g_test_add_func ("/mutation/views-count-on-the-storage", test_views_count_on_the_storage);
  g_test_add_func ("/mutation/borrowed-cannot-grow", test_borrowed_cannot_grow);
  g_test_add_func ("/mutation/export-holds-and-pins", test_export_holds_and_pins);
  g_test_add_func ("/mutation/random-changes-keep-caches", test_random_changes_keep_caches);
  return g_test_run ();
}
