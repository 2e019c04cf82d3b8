#include "tests/support/support.h"

#include "gtensor/core/opaque.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/gobject/wrapper-private.h"

#include <stdio.h>

GError *must_error;

void
test_init (int *argc, char ***argv)
{
  /* GTest keeps pointers into this. */
  static char **kept;
  char **arguments = kept = g_new (char *, *argc + 2);
  int n_arguments = *argc + 1;

  arguments[0] = (*argv)[0];
  arguments[1] = "--seed=R02S00000001000000020000000300000004";
  memcpy (arguments + 2, *argv + 1, *argc * sizeof *arguments);
  g_test_init (&n_arguments, &kept, NULL);

  const char *isa = g_getenv ("GTENSOR_ISA");
  if (isa != NULL && !g_str_equal (isa, gt_isa_name (gt_isa_current ())))
    {
      g_print ("1..0 # SKIP this processor has no %s\n", isa);
      exit (0);
    }
}

gpointer
keep_memory (gpointer memory)
{
  g_test_queue_free (memory);
  return memory;
}

void
assert_contains (const char *text, const char *part)
{
  if (strstr (text, part) == NULL)
    g_error ("\"%s\" lacks \"%s\"", text, part);
}

GtTensor *
tensor_of (GtDType dtype, GtInts sizes, const double *values, gsize n_values)
{
  GtTensor *tensor = ok (gt_tensor_new (dtype, sizes, MUST));

  g_assert_cmpint (tensor->numel, ==, n_values);
  gt_convert (gt_tensor_data (tensor), dtype, values, GT_FLOAT64, tensor->numel);
  return tensor;
}

static GtTensor *
tensor_generate (GtDType dtype, GtInts sizes, gboolean is_random)
{
  gint64 numel = gt_ints_product (sizes);
  g_autofree double *values = g_new (double, numel + 1);

  for (gint64 i = 0; i < numel; i++)
    values[i] = is_random ? g_test_rand_int_range (0, 8) : (double) i;
  return tensor_of (dtype, sizes, values, numel);
}

GtTensor *
tensor_range (GtDType dtype, GtInts sizes)
{
  return tensor_generate (dtype, sizes, FALSE);
}

GtTensor *
tensor_random (GtDType dtype, GtInts sizes)
{
  return tensor_generate (dtype, sizes, TRUE);
}

GtTensor *
tensor_random_strided (GtDType dtype, GtInts sizes)
{
  GtGeometry view = { .rank = (int) sizes.length, .offset = g_test_rand_int_range (0, 3) };
  gint64 capacity = view.offset + 1;
  gint64 stride = 1;
  int rotation = g_test_rand_bit () ? 0 : g_test_rand_int_range (0, GT_MAX_RANK);

  for (int i = view.rank - 1; i >= 0; i--)
    {
      int dim = (i + rotation) % view.rank;
      gint64 size = view.sizes[dim] = sizes.values[dim];

      stride *= g_test_rand_int_range (0, 5) == 0 ? 2 : 1;
      view.strides[dim] = g_test_rand_int_range (0, 6) == 0 ? -stride : stride;
      view.offset += view.strides[dim] < 0 ? MAX (size - 1, 0) * stride : 0;
      capacity += MAX (size - 1, 0) * stride;
      stride *= MAX (size, 1);
    }

  g_autoptr (GtTensor) base = tensor_random (dtype, GT_INTS (capacity));
  return ok (gt_tensor_new_view (base, &view, MUST));
}

double
tensor_at (const GtTensor *tensor, GtInts sizes, gint64 position)
{
  gint64 offset = tensor->offset;
  double value;

  for (int dim = tensor->rank - 1, d = (int) sizes.length - 1; dim >= 0; dim--, d--)
    {
      offset += position % sizes.values[d] % tensor->sizes[dim] * tensor->strides[dim];
      position /= sizes.values[d];
    }
  gt_convert (&value, GT_FLOAT64, tensor->storage->data + offset * gt_dtype_size (tensor->dtype),
              tensor->dtype, 1);
  return value;
}

void
assert_values (GtTensor *tensor, const double *values, gsize n_values)
{
  g_autoptr (GtTensor) dense = ok (gt_tensor_to_dense (tensor, MUST));

  g_assert_cmpint (dense->numel, ==, n_values);
  for (gsize i = 0; i < n_values; i++)
    g_assert_cmpfloat_with_epsilon (tensor_at (dense, gt_tensor_sizes (dense), i), values[i],
                                    1e-6 * (1 + ABS (values[i])));
}

void
assert_sizes (const GtTensor *tensor, GtInts sizes)
{
  GtIntsText actual = gt_ints_format (gt_tensor_sizes (tensor));
  GtIntsText expected = gt_ints_format (sizes);

  g_assert_cmpstr (actual.text, ==, expected.text);
}

void
assert_elements (GTensor *tensor, const double *values, gsize n_values)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (tensor);

  assert_values (core, values, n_values);
}

static void
remove_file (gpointer path)
{
  g_autofree char *folder = g_path_get_dirname (path);

  g_assert_no_errno (remove (path));
  g_assert_no_errno (remove (folder));
  g_free (path);
}

const char *
write_file (const char *name, gconstpointer data, gsize length)
{
  g_autofree char *folder = ok (g_dir_make_tmp ("gtensor-test-XXXXXX", MUST));
  char *path = g_build_filename (folder, name, NULL);

  ok (g_file_set_contents_full (path, data, (gssize) length, G_FILE_SET_CONTENTS_NONE, 0600, MUST));
  g_test_queue_destroy (remove_file, path);
  return path;
}
