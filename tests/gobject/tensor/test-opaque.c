/* Opaque tensors: an application's own, and oneDNN's. */
#include "gtensor/gobject/wrapper-private.h"
#include "tests/support/support.h"

#define FLOAT32 G_TENSOR_DTYPE_FLOAT32

/* Keeps its elements in a tensor. Without one it fails, and gives no error. */
#define TEST_TYPE_BOX (test_box_get_type ())
G_DECLARE_FINAL_TYPE (TestBox, test_box, TEST, BOX, GObject)

struct _TestBox
{
  GObject parent_instance;
  GTensor *elements;
  gboolean clones_to_itself;
};

static TestBox *
box_new (GTensor *elements)
{
  TestBox *box = g_object_new (TEST_TYPE_BOX, NULL);

  box->elements = elements;
  return box;
}

static GTensor *
box_to_dense (GTensorOpaqueBuffer *buffer, GError **error)
{
  TestBox *box = TEST_BOX (buffer);

  return box->elements != NULL ? g_object_ref (box->elements) : NULL;
}

static GObject *
box_clone (GTensorOpaqueBuffer *buffer, GError **error)
{
  TestBox *box = TEST_BOX (buffer);
  if (box->clones_to_itself)
    return g_object_ref (G_OBJECT (box));

  GTensor *copy = box->elements != NULL ? g_tensor_clone (box->elements, error) : NULL;
  return copy != NULL ? G_OBJECT (box_new (copy)) : NULL;
}

static gboolean
box_assign (GTensorOpaqueBuffer *buffer, GTensor *dense, GError **error)
{
  TestBox *box = TEST_BOX (buffer);

  return box->elements != NULL && g_set_object (&box->elements, dense);
}

static void
box_iface_init (GTensorOpaqueBufferInterface *iface)
{
  iface->to_dense = box_to_dense;
  iface->clone = box_clone;
  iface->assign = box_assign;
}

G_DEFINE_FINAL_TYPE_WITH_CODE (TestBox, test_box, G_TYPE_OBJECT,
                               G_IMPLEMENT_INTERFACE (G_TYPE_TENSOR_OPAQUE_BUFFER, box_iface_init))

static void
box_finalize (GObject *object)
{
  g_clear_object (&TEST_BOX (object)->elements);
  G_OBJECT_CLASS (test_box_parent_class)->finalize (object);
}

static void
test_box_class_init (TestBoxClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = box_finalize;
}

static void
test_box_init (TestBox *self)
{
}

static GTensor *
range (GtDType dtype, gint64 length)
{
  return gt_tensor_wrap (tensor_range (dtype, GT_INTS (length)));
}

static GTensor *
around (gpointer object)
{
  return ok (g_opaque_tensor_new (object, LIST (3), FLOAT32, MUST));
}

static void
test_detach_aliases_and_clone_does_not (void)
{
  g_autoptr (TestBox) box = box_new (range (GT_FLOAT32, 3));
  g_autoptr (GTensor) tensor = around (box);
  g_autoptr (GTensor) second = around (box);
  g_autoptr (GTensor) twin = ok (g_tensor_detach (tensor, MUST));
  g_autoptr (GTensor) clone = ok (g_tensor_clone (tensor, MUST));

  g_assert_true (G_IS_OPAQUE_TENSOR (clone) && !G_IS_DNNL_TENSOR (clone));
  g_assert_cmpint (g_tensor_get_layout (clone), ==, G_TENSOR_LAYOUT_OPAQUE);
  g_assert_true (g_tensor_is_alias_of (tensor, twin) && g_tensor_is_alias_of (tensor, second));
  g_assert_false (g_tensor_is_alias_of (tensor, clone) || g_tensor_is_same (tensor, twin));
  ok (g_tensor_add_out (tensor, second, tensor, MUST));
  assert_elements (twin, DOUBLES (0, 2, 4));
  assert_elements (clone, DOUBLES (0, 1, 2));
}

static void
test_elements_are_copied_both_ways (void)
{
  g_autoptr (TestBox) box = box_new (range (GT_FLOAT32, 3));
  g_autoptr (GTensor) tensor = around (box);
  g_autoptr (GTensor) dense = ok (g_tensor_to_dense (tensor, MUST));
  g_autoptr (GTensor) source = range (GT_FLOAT32, 3);

  ok (g_tensor_zero (dense, MUST));
  assert_elements (tensor, DOUBLES (0, 1, 2));
  ok (g_tensor_zero (tensor, MUST));
  assert_elements (tensor, DOUBLES (0, 0, 0));
  ok (g_tensor_copy_from (tensor, source, MUST));
  ok (g_tensor_zero (source, MUST));
  assert_elements (tensor, DOUBLES (0, 1, 2));
}

static void
test_sizes_and_dtype_are_fixed (void)
{
  g_autoptr (TestBox) box = box_new (range (GT_FLOAT32, 3));
  g_autoptr (GTensor) tensor = around (box);
  g_autoptr (GTensor) longer = range (GT_FLOAT32, 4);
  g_autoptr (GTensor) integers = range (GT_INT8, 3);

  assert_fails (g_tensor_resize (tensor, LIST (3), &error), LAYOUT, "no storage");
  assert_fails (g_tensor_narrow (tensor, 0, 0, 1, &error), LAYOUT, "no storage");
  assert_fails (g_tensor_copy_from (tensor, longer, &error), SHAPE, "cannot be resized");
  assert_fails (g_tensor_copy_from (tensor, integers, &error), DTYPE, "int8");
  assert_fails (g_opaque_tensor_new (G_OBJECT (box), LIST (-1), FLOAT32, &error), SHAPE,
                "negative");
  assert_fails (g_tensor_empty (LIST (1), FLOAT32, G_TENSOR_LAYOUT_OPAQUE, &error), LAYOUT,
                "needs its object");
}

static void
test_any_object_is_held (void)
{
  GObject *object = g_object_new (G_TYPE_OBJECT, NULL);
  g_autoptr (GTensor) tensor = around (object);

  g_object_add_weak_pointer (object, (gpointer *) &object);
  g_object_unref (object);
  GObject *found = ok (g_opaque_tensor_get_object (G_OPAQUE_TENSOR (tensor), MUST));
  g_assert_true (found != NULL && found == object);
  g_object_unref (found);

  assert_fails (g_tensor_relu (tensor, &error), NOT_SUPPORTED, "GObject does not implement");
  assert_fails (g_tensor_clone (tensor, &error), NOT_SUPPORTED, "GObject does not implement");
  assert_fails (g_tensor_zero (tensor, &error), NOT_SUPPORTED, "GObject does not implement");
  g_tensor_release (tensor);
  g_assert_null (object);
  assert_fails (g_opaque_tensor_get_object (G_OPAQUE_TENSOR (tensor), &error), UNDEFINED,
                "get_object");
}

static void
test_results_are_checked (void)
{
  g_autoptr (TestBox) box = box_new (NULL);
  g_autoptr (GTensor) tensor = around (box);

  assert_fails (g_tensor_to_dense (tensor, &error), STATE, "to_dense of TestBox failed without");
  assert_fails (g_tensor_clone (tensor, &error), STATE, "clone of TestBox failed without");
  assert_fails (g_tensor_zero (tensor, &error), STATE, "assign of TestBox failed without");

  box->elements = range (GT_FLOAT32, 2);
  assert_fails (g_tensor_to_dense (tensor, &error), SHAPE, "sizes [2], not [3]");
  g_object_unref (box->elements);
  box->elements = range (GT_INT8, 3);
  assert_fails (g_tensor_to_dense (tensor, &error), DTYPE, "int8, not float32");
  g_tensor_release (box->elements);
  assert_fails (g_tensor_to_dense (tensor, &error), LAYOUT, "not strided");
  assert_fails (g_tensor_clone (tensor, &error), UNDEFINED, "released");
  box->clones_to_itself = TRUE;
  assert_fails (g_tensor_clone (tensor, &error), STATE, "itself");
}

static void
test_dnnl_empty_converts (void)
{
  skip_without_dnnl ();
  g_autoptr (GTensor) tensor =
      ok (g_tensor_empty (LIST (4, 5, 2, 3), G_TENSOR_DTYPE_DEFAULT, G_TENSOR_LAYOUT_DNNL, MUST));
  g_autoptr (GTensor) dense = ok (g_tensor_to_dense (tensor, MUST));
  g_autoptr (GtTensor) core = gt_tensor_unwrap (dense);

  assert_sizes (core, GT_INTS (4, 5, 2, 3));
  g_assert_true (core->dtype == GT_FLOAT32 && core->is_contiguous);
  assert_fails (g_opaque_tensor_get_object (G_OPAQUE_TENSOR (tensor), &error), LAYOUT,
                "application's");
}

static void
test_dnnl_refuses_ones_doubles_and_rank_six (void)
{
  skip_without_dnnl ();
  g_autoptr (GTensor) doubles = range (GT_FLOAT64, 2);
  g_autoptr (GTensor) deep = gt_tensor_wrap (tensor_range (GT_FLOAT32, GT_INTS (1, 1, 1, 1, 1, 2)));

  assert_fails (g_tensor_ones (LIST (2), FLOAT32, G_TENSOR_LAYOUT_DNNL, &error), LAYOUT, "to_dnnl");
  assert_fails (g_tensor_zeros (LIST (2), FLOAT32, G_TENSOR_LAYOUT_DNNL, &error), LAYOUT,
                "to_dnnl");
  assert_fails (g_tensor_to_dnnl (doubles, &error), DTYPE, "float64");
  assert_fails (g_tensor_to_dnnl (deep, &error), SHAPE, "not 6");
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/opaque/detach-aliases-and-clone-does-not",
                   test_detach_aliases_and_clone_does_not);
  g_test_add_func ("/opaque/elements-are-copied-both-ways", test_elements_are_copied_both_ways);
  g_test_add_func ("/opaque/sizes-and-dtype-are-fixed", test_sizes_and_dtype_are_fixed);
  g_test_add_func ("/opaque/any-object-is-held", test_any_object_is_held);
  g_test_add_func ("/opaque/results-are-checked", test_results_are_checked);
  g_test_add_func ("/opaque/dnnl-empty-converts", test_dnnl_empty_converts);
  g_test_add_func ("/opaque/dnnl-refuses-ones-doubles-and-rank-six",
                   test_dnnl_refuses_ones_doubles_and_rank_six);
  return g_test_run ();
}
