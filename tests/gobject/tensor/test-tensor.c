#include "tests/support/support.h"

static GTensor *
new_range (void)
{
  return ok (g_tensor_new_from_doubles (DOUBLES (0, 1, 2, 3, 4, 5), LIST (2, 3),
                                        G_TENSOR_DTYPE_DEFAULT, MUST));
}

static void
test_undefined (void)
{
  g_autoptr (GTensor) bare = g_object_new (G_TYPE_DNNL_TENSOR, NULL);
  gsize rank;

  g_assert_false (g_tensor_is_defined (bare) || g_tensor_has_storage (bare));
  g_assert_cmpint (g_tensor_get_numel (bare), ==, 0);
  assert_fails (g_tensor_get_sizes (bare, &rank, &error), UNDEFINED, "get_sizes");
  assert_fails (g_tensor_to_bytes (bare, &error), UNDEFINED, "to_bytes");
  assert_fails (g_tensor_relu (bare, &error), UNDEFINED, "relu: “self” is undefined");
}

static void
test_release (void)
{
  gsize used = gtensor_get_used_memory ();
  g_autoptr (GTensor) tensor = new_range ();
  g_autoptr (GTensor) view = ok (g_tensor_narrow (tensor, 0, 1, 1, MUST));

  g_tensor_release (tensor);
  g_tensor_release (tensor);
  g_assert_false (g_tensor_is_defined (tensor));
  assert_elements (view, DOUBLES (3, 4, 5));
  g_tensor_release (view);
  g_assert_cmpuint (gtensor_get_used_memory (), ==, used);
}

static gpointer
sum_until_released (gpointer tensor)
{
  for (;;)
    {
      g_autoptr (GTensor) sum = g_tensor_sum (tensor, NULL, 0, FALSE, NULL);

      if (sum == NULL)
        return NULL;
      g_assert_cmpfloat (g_tensor_to_double (sum, NULL), ==, 15);
    }
}

static void
test_release_during_use (void)
{
  for (int round = 0; round < 200; round++)
    {
      g_autoptr (GTensor) tensor = new_range ();
      GThread *reader = g_thread_new (NULL, sum_until_released, tensor);

      g_usleep (100);
      g_tensor_release (tensor);
      g_thread_join (reader);
    }
}

static void
test_wrappers_come_back (void)
{
  g_autoptr (GTensor) tensor = new_range ();
  g_autoptr (GTensor) same = ok (g_tensor_contiguous (tensor, MUST));
  g_autoptr (GTensor) view = ok (g_tensor_detach (tensor, MUST));
  g_autoptr (GStorage) storage = ok (g_tensor_get_storage (tensor, MUST));
  g_autoptr (GStorage) view_storage = ok (g_tensor_get_storage (view, MUST));

  g_assert_true (same == tensor && storage == view_storage);
  g_assert_false (g_tensor_is_same (tensor, view));
  g_assert_cmpuint (g_storage_get_n_bytes (storage), ==, 6 * sizeof (float));
}

static void
test_dnnl_tensor (void)
{
  skip_without_dnnl ();
  g_autoptr (GTensor) tensor =
      ok (g_tensor_empty (LIST (4, 5, 2, 3), G_TENSOR_DTYPE_DEFAULT, G_TENSOR_LAYOUT_DNNL, MUST));
  gsize rank;

  g_assert_true (G_IS_DNNL_TENSOR (tensor) && G_IS_OPAQUE_TENSOR (tensor));
  g_assert_cmpint (g_tensor_get_layout (tensor), ==, G_TENSOR_LAYOUT_DNNL);
  g_assert_cmpint (g_tensor_get_numel (tensor), ==, 120);
  g_assert_false (g_tensor_has_storage (tensor));
  assert_fails (g_tensor_get_storage (tensor, &error), LAYOUT, "to_dense");
  assert_fails (g_tensor_get_strides (tensor, &rank, &error), LAYOUT, "to_dense");
  assert_fails (g_tensor_is_contiguous (tensor, &error), LAYOUT, "to_dense");
  assert_fails (g_tensor_transpose (tensor, 0, 1, &error), LAYOUT, "to_dense");
}

static void
test_borrowed_bytes (void)
{
  g_autoptr (GBytes) bytes = g_bytes_new ((gint16[]){ 7, -8, 9 }, 6);
  g_autoptr (GTensor) tensor =
      ok (g_tensor_new_from_bytes (bytes, LIST (3), G_TENSOR_DTYPE_INT16, MUST));

  assert_fails (g_tensor_new_from_bytes (bytes, LIST (4), G_TENSOR_DTYPE_INT16, &error), SHAPE,
                "8 bytes, not 6");
  g_clear_pointer (&bytes, g_bytes_unref);
  assert_fails (g_tensor_add_out (tensor, tensor, tensor, &error), NOT_WRITABLE, "read-only");
  assert_elements (tensor, DOUBLES (7, -8, 9));
}

static void
test_scalar_of_empty (void)
{
  g_autoptr (GTensor) empty =
      ok (g_tensor_zeros (LIST (0), G_TENSOR_DTYPE_DEFAULT, G_TENSOR_LAYOUT_STRIDED, MUST));

  assert_fails (g_tensor_to_double (empty, &error), SHAPE, "not one number");
}

static void
test_check_version (void)
{
  const int major = GTENSOR_MAJOR_VERSION, minor = GTENSOR_MINOR_VERSION,
            micro = GTENSOR_MICRO_VERSION;

  g_assert_true (GTENSOR_CHECK_VERSION (major, minor, micro));
  g_assert_true (GTENSOR_CHECK_VERSION (major - 1, minor + 1, micro + 1));
  g_assert_true (GTENSOR_CHECK_VERSION (major, minor - 1, micro + 1));
  g_assert_false (GTENSOR_CHECK_VERSION (major, minor, micro + 1));
  g_assert_false (GTENSOR_CHECK_VERSION (major, minor + 1, 0));
  g_assert_false (GTENSOR_CHECK_VERSION (major + 1, 0, 0));
}

/* A layer keeps its weights packed, which is right only if they cannot change unseen. */
static void
test_exported_bytes_as_weights (void)
{
  g_autoptr (GTensor) x =
      ok (g_tensor_ones (LIST (8, 64), G_TENSOR_DTYPE_FLOAT32, G_TENSOR_LAYOUT_STRIDED, MUST));

  for (gsize skipped = 0; skipped < 2; skipped++)
    {
      g_autoptr (GTensor) source = ok (g_tensor_ones (
          LIST (64 + skipped, 64), G_TENSOR_DTYPE_FLOAT32, G_TENSOR_LAYOUT_STRIDED, MUST));
      g_autoptr (GBytes) all = ok (g_tensor_export_bytes (source, NULL, MUST));
      g_autoptr (GBytes) part =
          g_bytes_new_from_bytes (all, skipped * 64 * sizeof (float), sizeof (float[64][64]));
      g_autoptr (GTensor) weight =
          ok (g_tensor_new_from_bytes (part, LIST (64, 64), G_TENSOR_DTYPE_FLOAT32, MUST));

      for (int factor = 1; factor <= 2; factor++)
        {
          g_autoptr (GTensor) y = ok (g_tensor_linear (x, weight, NULL, MUST));
          g_autoptr (GTensor) mean = ok (g_tensor_mean (y, NULL, 0, FALSE, MUST));

          assert_elements (mean, DOUBLES (64 * factor));
          ok (g_tensor_add_out (source, source, source, MUST));
        }
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/tensor/undefined", test_undefined);
  g_test_add_func ("/tensor/release", test_release);
  g_test_add_func ("/tensor/release-during-use", test_release_during_use);
  g_test_add_func ("/tensor/wrappers-come-back", test_wrappers_come_back);
  g_test_add_func ("/tensor/dnnl-tensor", test_dnnl_tensor);
  g_test_add_func ("/tensor/borrowed-bytes", test_borrowed_bytes);
  g_test_add_func ("/tensor/exported-bytes-as-weights", test_exported_bytes_as_weights);
  g_test_add_func ("/tensor/scalar-of-empty", test_scalar_of_empty);
  g_test_add_func ("/tensor/check-version", test_check_version);
  return g_test_run ();
}
