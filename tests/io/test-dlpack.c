#include "gtensor/io/dlpack-abi.h"
#include "tests/support/support.h"

#include <stddef.h>

static float elements[] = { 0, 1, 2, 3, 4, 5, 6, 7 };

static void
count_deletion (GtDLManaged *managed)
{
  (*(int *) managed->context)++;
}

/* A 2×3 matrix on the elements above. */
static GtDLManaged
foreign_matrix (int *n_deletions)
{
  static gint64 sizes[] = { 2, 3 };

  return (GtDLManaged){ 1, 3, n_deletions, count_deletion,
                        .tensor = { elements, 1, 0, 2, 2, 32, 1, sizes } };
}

/* The offsets that dlpack.h gives on a 64-bit machine. */
static void
test_layout (void)
{
  if (sizeof (gpointer) != 8)
    {
      g_test_skip ("pointers are not of 64 bits");
      return;
    }
  g_assert_cmpuint (offsetof (GtDLTensor, rank), ==, 16);
  g_assert_cmpuint (offsetof (GtDLTensor, n_lanes), ==, 22);
  g_assert_cmpuint (offsetof (GtDLTensor, byte_offset), ==, 40);
  g_assert_cmpuint (offsetof (GtDLManaged, flags), ==, 24);
  g_assert_cmpuint (offsetof (GtDLManaged, tensor), ==, 32);
  g_assert_cmpuint (offsetof (GtDLLegacy, deleter), ==, 56);
}

static void
test_null_strides_and_offset (void)
{
  int n_deletions = 0;
  GtDLManaged managed = foreign_matrix (&n_deletions);

  managed.tensor.byte_offset = 2 * sizeof (float);
  GTensor *tensor = ok (g_tensor_new_from_dlpack (&managed, MUST));
  GTensor *row = ok (g_tensor_select (tensor, 0, 1, MUST));
  assert_elements (tensor, DOUBLES (2, 3, 4, 5, 6, 7));
  g_object_unref (tensor);
  g_assert_cmpint (n_deletions, ==, 0);
  assert_elements (row, DOUBLES (5, 6, 7));
  g_object_unref (row);
  g_assert_cmpint (n_deletions, ==, 1);
}

static void
test_negative_strides (void)
{
  GtDLManaged managed = foreign_matrix (NULL);

  managed.deleter = NULL;
  managed.flags = GT_DL_READ_ONLY;
  managed.tensor.data = &elements[3];
  managed.tensor.strides = (gint64[]){ 4, -1 };
  g_autoptr (GTensor) tensor = ok (g_tensor_new_from_dlpack (&managed, MUST));
  assert_elements (tensor, DOUBLES (3, 2, 1, 7, 6, 5));
  assert_fails (g_tensor_zero (tensor, &error), NOT_WRITABLE, "read-only");

  g_autoptr (GtDLManaged) again = ok (g_tensor_export_dlpack (tensor, MUST));
  g_assert_true (again->tensor.data == &elements[3]);
  g_assert_cmpint (again->tensor.strides[1], ==, -1);
  g_assert_cmpuint (again->flags, ==, GT_DL_READ_ONLY);
}

static void
test_empty (void)
{
  int n_deletions = 0;
  GtDLManaged managed = foreign_matrix (&n_deletions);

  managed.tensor.data = NULL;
  managed.tensor.sizes = (gint64[]){ 5, 0 };
  managed.tensor.strides = (gint64[]){ G_MININT64, G_MAXINT64 };
  g_autoptr (GTensor) tensor = ok (g_tensor_new_from_dlpack (&managed, MUST));
  g_assert_cmpint (g_tensor_get_numel (tensor), ==, 0);
  g_assert_cmpint (ok (g_tensor_get_size (tensor, 0, MUST)), ==, 5);
}

static void
assert_refused (GtDLManaged *managed, GTensorError code, const char *text)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (g_tensor_new_from_dlpack (managed, &error));
  g_assert_error (error, G_TENSOR_ERROR, (int) code);
  assert_contains (error->message, text);
  g_assert_cmpint (*(int *) managed->context, ==, 0);
  *managed = foreign_matrix (managed->context);
}

static void
test_refusals (void)
{
  int n_deletions = 0;
  GtDLManaged managed = foreign_matrix (&n_deletions);
  GtDLTensor *tensor = &managed.tensor;

  managed.major_version = 2;
  assert_refused (&managed, G_TENSOR_ERROR_NOT_SUPPORTED, "DLPack 2.3");
  tensor->device_type = 2;
  assert_refused (&managed, G_TENSOR_ERROR_NOT_SUPPORTED, "type 2");
  tensor->n_lanes = 4;
  assert_refused (&managed, G_TENSOR_ERROR_DTYPE, "4 lanes");
  tensor->n_bits = 8;
  assert_refused (&managed, G_TENSOR_ERROR_DTYPE, "8 bits");
  tensor->rank = -1;
  assert_refused (&managed, G_TENSOR_ERROR_SHAPE, "-1");
  tensor->rank = GT_MAX_RANK + 1;
  assert_refused (&managed, G_TENSOR_ERROR_SHAPE, "17");
  tensor->sizes = NULL;
  assert_refused (&managed, G_TENSOR_ERROR_ARGUMENT, "shape");
  tensor->sizes = (gint64[]){ 2, -3 };
  assert_refused (&managed, G_TENSOR_ERROR_SHAPE, "-3");
  tensor->strides = (gint64[]){ G_MININT64, 1 };
  assert_refused (&managed, G_TENSOR_ERROR_SHAPE, "past all memory");
  tensor->strides = (gint64[]){ G_MAXINT64 / 2, 1 };
  assert_refused (&managed, G_TENSOR_ERROR_SHAPE, "past all memory");
  tensor->byte_offset = 1;
  assert_refused (&managed, G_TENSOR_ERROR_ARGUMENT, "not aligned");
  tensor->data = NULL;
  assert_refused (&managed, G_TENSOR_ERROR_ARGUMENT, "data");
}

static void
test_every_dtype (void)
{
  /* DLPack's type code and bits for each of our dtypes, in order. */
  static const int expected[][2] = { { 6, 8 },  { 0, 8 },  { 0, 16 }, { 0, 32 }, { 0, 64 },
                                     { 1, 8 },  { 1, 16 }, { 1, 32 }, { 1, 64 }, { 2, 16 },
                                     { 4, 16 }, { 2, 32 }, { 2, 64 }, { 5, 64 }, { 5, 128 } };

  for (GTensorDType dtype = G_TENSOR_DTYPE_BOOL; dtype <= G_TENSOR_DTYPE_COMPLEX128; dtype++)
    {
      g_autoptr (GTensor) ones =
          ok (g_tensor_ones (LIST (2, 3), dtype, G_TENSOR_LAYOUT_STRIDED, MUST));
      GtDLManaged *managed = ok (g_tensor_export_dlpack (ones, MUST));

      g_assert_cmpint (managed->tensor.type_code, ==, expected[dtype - 1][0]);
      g_assert_cmpint (managed->tensor.n_bits, ==, expected[dtype - 1][1]);
      g_autoptr (GTensor) back = ok (g_tensor_new_from_dlpack (managed, MUST));
      g_assert_cmpint (g_tensor_get_dtype (back), ==, dtype);
      g_assert_true (ok (g_tensor_equal (back, ones, MUST)));
    }
}

static void
test_export_outlives_its_tensor (void)
{
  g_autoptr (GTensor) tensor =
      ok (g_tensor_new_from_doubles (DOUBLES (1, 2, 3), LIST (3), G_TENSOR_DTYPE_FLOAT32, MUST));
  g_autoptr (GtDLManaged) managed = ok (g_tensor_export_dlpack (tensor, MUST));
  float *values = managed->tensor.data;

  values[0] = 9;
  assert_elements (tensor, DOUBLES (9, 2, 3));
  assert_fails (g_tensor_resize (tensor, LIST (1000), &error), NOT_WRITABLE, "exported");
  ok (g_tensor_resize (tensor, LIST (1), MUST));
  g_tensor_release (tensor);
  g_assert_cmpint (managed->tensor.sizes[0], ==, 3);
  g_assert_cmpfloat (values[2], ==, 3);
  assert_fails (g_tensor_export_dlpack (tensor, &error), UNDEFINED, "export_dlpack");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/dlpack/layout", test_layout);
  g_test_add_func ("/dlpack/null-strides-and-offset", test_null_strides_and_offset);
  g_test_add_func ("/dlpack/negative-strides", test_negative_strides);
  g_test_add_func ("/dlpack/empty", test_empty);
  g_test_add_func ("/dlpack/refusals", test_refusals);
  g_test_add_func ("/dlpack/every-dtype", test_every_dtype);
  g_test_add_func ("/dlpack/export-outlives-its-tensor", test_export_outlives_its_tensor);
  return g_test_run ();
}
