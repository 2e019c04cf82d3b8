#include "gtensor/autograd/engine.h"
#include "gtensor/autograd/leaf.h"
#include "gtensor/ops/operators.h"
#include "tests/support/support.h"

#define DEPTH 100000
#define N_THREADS 4
#define N_PASSES 200

static GtTensor *
leaf_of (double first, double second)
{
  GtTensor *leaf = tensor_of (GT_FLOAT64, GT_INTS (2), DOUBLES (first, second));

  ok (gt_leaf_set_requires_grad (leaf, TRUE, MUST));
  return leaf;
}

static gboolean
backward_from_sum (GtTensor *tensor, gboolean retains, GError **error)
{
  g_autoptr (GtTensor) sum = gt_sum (tensor, GT_NO_INTS, FALSE, error);

  return sum != NULL && gt_backward (sum, NULL, retains, error);
}

static void
assert_grad (GtTensor *leaf, double first, double second)
{
  g_autoptr (GtTensor) grad = gt_leaf_get_grad (leaf);

  g_assert_nonnull (grad);
  assert_values (grad, DOUBLES (first, second));
}

/* Both the pass and the freeing would overflow the stack if they recursed. */
static void
test_depth (void)
{
  g_autoptr (GtTensor) x = leaf_of (1, 2);
  g_autoptr (GtTensor) y = gt_ref (x);

  for (int i = 0; i < DEPTH; i++)
    gt_replace (&y, ok (gt_add (y, x, MUST)));
  ok (backward_from_sum (y, FALSE, MUST));
  assert_grad (x, DEPTH + 1, DEPTH + 1);
}

static void
test_saved_tensors_are_freed (void)
{
  g_autoptr (GtTensor) x = leaf_of (1, 2);
  g_autoptr (GtTensor) factor = tensor_of (GT_FLOAT64, GT_INTS (2), DOUBLES (3, 4));
  g_autoptr (GtTensor) y = ok (gt_mul (x, factor, MUST));

  /* The factor needs no gradient, so nothing reads x. */
  g_assert_cmpuint (gt_use_count (x->storage), ==, 1);
  ok (backward_from_sum (y, TRUE, MUST));
  g_assert_cmpuint (gt_use_count (factor->storage), ==, 2);
  ok (backward_from_sum (y, FALSE, MUST));
  g_assert_cmpuint (gt_use_count (factor->storage), ==, 1);
  assert_fails (backward_from_sum (y, FALSE, &error), STATE, "retain_graph");
  assert_grad (x, 6, 8);
}

/* The square saves the storage that it is then written to, and so does the gradient of x. */
static void
test_no_cycle (void)
{
  GtTensor *x = leaf_of (1, 2);
  GtTensor *y = ok (gt_clone (x, MUST));
  GtStorage *storage = gt_ref (y->storage);
  GtTensor *view = ok (gt_flip (y, GT_NO_INTS, MUST));
  GtTensor *square = ok (gt_mul (y, view, MUST));

  ok (backward_from_sum (square, TRUE, MUST));
  GtTensor *grad = gt_leaf_get_grad (x);
  gt_unref (ok (gt_copy (view, square, MUST)));
  gt_unref (ok (gt_copy (grad, y, MUST)));
  GtTensor *all[] = { x, y, view, square, grad };
  for (gsize i = 0; i < G_N_ELEMENTS (all); i++)
    gt_unref (all[i]);
  g_assert_cmpuint (gt_use_count (storage), ==, 1);
  gt_unref (storage);
}

static void
test_changed_saved_tensor (void)
{
  g_autoptr (GtTensor) x = leaf_of (1, 2);
  g_autoptr (GtTensor) alias = gt_tensor_detach (x);
  g_autoptr (GtTensor) before_export = ok (gt_mul (x, x, MUST));

  gt_storage_unpin (gt_storage_pin (x->storage));
  g_autoptr (GtTensor) after_export = ok (gt_mul (x, x, MUST));
  gt_unref (ok (gt_zero (alias, MUST)));
  gt_storage_unpin (gt_storage_pin (x->storage));
  assert_fails (backward_from_sum (after_export, FALSE, &error), STATE, "mul: the gradient needs");
  g_assert_null (x->history.grad);
  ok (backward_from_sum (before_export, FALSE, MUST));
  assert_grad (x, 2, 4);
}

static void
test_refused_writes (void)
{
  g_autoptr (GtTensor) x = leaf_of (1, 2);
  g_autoptr (GtTensor) y = ok (gt_clone (x, MUST));
  g_autoptr (GtTensor) view = ok (gt_select (x, 0, 1, MUST));
  g_autoptr (GtTensor) expanded = ok (gt_expand (y, GT_INTS (2, 2), MUST));

  gt_grad_set_enabled (FALSE);
  g_autoptr (GtTensor) loose = ok (gt_select (y, 0, 1, MUST));
  gt_grad_set_enabled (TRUE);
  assert_fails (gt_zero (x, &error), STATE, "leaf");
  assert_fails (gt_zero (view, &error), STATE, "leaf");
  assert_fails (gt_zero (loose, &error), STATE, "no-grad");
  assert_fails (gt_zero (expanded, &error), NOT_WRITABLE, "share memory");
  assert_fails (gt_tensor_resize (y, GT_INTS (3), &error), STATE, "detach");
  assert_fails (gt_tensor_set_data (x, view, &error), STATE, "detach");
  assert_fails (gt_leaf_set_requires_grad (y, FALSE, &error), STATE, "detach");
  assert_values (y, DOUBLES (1, 2));

  gt_unref (ok (gt_stop_gradient (y, y, MUST)));
  ok (backward_from_sum (expanded, FALSE, MUST));
  assert_grad (x, 0, 0);
}

static void
test_refused_passes (void)
{
  g_autoptr (GtTensor) x = leaf_of (1, 2);
  g_autoptr (GtTensor) unused = leaf_of (1, 2);
  g_autoptr (GtTensor) integers = ok (gt_cast (x, GT_INT32, MUST));
  g_autoptr (GtTensor) complex_numbers = ok (gt_cast (x, GT_COMPLEX64, MUST));
  g_autoptr (GtTensor) real = ok (gt_cast (complex_numbers, GT_FLOAT32, MUST));
  g_autoptr (GtTensor) sparse = ok (gt_to_sparse_coo (x, MUST));
  g_autoptr (GtTensor) one = ok (gt_select (x, 0, 0, MUST));

  assert_fails (gt_backward (x, NULL, FALSE, &error), SHAPE, "not one number");
  assert_fails (gt_backward (one, x, FALSE, &error), SHAPE, "does not suit");
  assert_fails (gt_backward (&gt_undefined_tensor, NULL, FALSE, &error), UNDEFINED, "undefined");
  assert_fails (gt_backward (integers, x, FALSE, &error), STATE, "does not depend");
  assert_fails (gt_leaf_set_requires_grad (integers, TRUE, &error), DTYPE, "int32");
  assert_fails (backward_from_sum (real, FALSE, &error), NOT_SUPPORTED, "complex");
  assert_fails (backward_from_sum (sparse, FALSE, &error), NOT_SUPPORTED, "sparse");
  assert_fails (gt_compute_gradients (one, &unused, 1, NULL, GT_GRAPH_FREE, &error), STATE,
                "input 0");
  assert_fails (gt_leaf_set_grad (x, one, &error), SHAPE, "does not suit");
  g_assert_null (x->history.grad);
}

static void
test_chosen_inputs (void)
{
  g_autoptr (GtTensor) x = leaf_of (1, 2);
  g_autoptr (GtTensor) square = ok (gt_mul (x, x, MUST));
  g_autoptr (GtTensor) y = ok (gt_add (square, x, MUST));
  g_autoptr (GPtrArray) gradients =
      ok (gt_compute_gradients (y, (GtTensor *[]){ square, x }, 2, x, GT_GRAPH_FREE, MUST));

  assert_values (gradients->pdata[0], DOUBLES (1, 2));
  assert_values (gradients->pdata[1], DOUBLES (3, 10));
  g_assert_true (gt_tensor_is_private (gradients->pdata[0]));
  assert_values (x, DOUBLES (1, 2));
  g_assert_null (x->history.grad);
}

/* With x₁ written over by x₀ x₁, the sum of cubes is x₀³ (1 + x₁³). */
static void
test_recorded_pass (void)
{
  g_autoptr (GtTensor) x = leaf_of (2, 3);
  g_autoptr (GtTensor) y = ok (gt_clone (x, MUST));
  g_autoptr (GtTensor) product = ok (gt_prod (x, GT_NO_INTS, FALSE, MUST));
  g_autoptr (GtTensor) second = ok (gt_select (y, 0, 1, MUST));
  g_autoptr (GtTensor) written = ok (gt_copy (second, product, MUST));
  g_autoptr (GtTensor) squares = ok (gt_square (y, MUST));
  g_autoptr (GtTensor) total = ok (gt_vecdot (squares, y, 0, MUST));
  g_autoptr (GPtrArray) gradients =
      ok (gt_compute_gradients (total, &x, 1, NULL, GT_GRAPH_CREATE, MUST));

  assert_values (gradients->pdata[0], DOUBLES (3 * 4 * 28, 8 * 3 * 9));
  ok (backward_from_sum (gradients->pdata[0], FALSE, MUST));
  assert_grad (x, 6 * 2 * 28 + 9 * 4 * 9, 9 * 4 * 9 + 8 * 6 * 3);
}

static gpointer
run_passes (gpointer shared)
{
  for (int i = 0; i < N_PASSES; i++)
    {
      g_autoptr (GtTensor) view = gt_flip (shared, GT_NO_INTS, NULL);

      g_assert_true (backward_from_sum (view, TRUE, NULL));
    }
  return NULL;
}

static void
test_threads (void)
{
  g_autoptr (GtTensor) x = leaf_of (1, 2);
  g_autoptr (GtTensor) square = ok (gt_mul (x, x, MUST));
  g_auto (GtNoGrad) only_here = gt_no_grad_enter ();
  GThread *threads[N_THREADS];

  for (int i = 0; i < N_THREADS; i++)
    threads[i] = g_thread_new ("backward", run_passes, square);
  for (int i = 0; i < N_THREADS; i++)
    g_thread_join (threads[i]);
  assert_grad (x, 2 * N_THREADS * N_PASSES, 4 * N_THREADS * N_PASSES);
}

static GTensor *
give_input (GTensorCustomFunction *self, GPtrArray *inputs, GError **error)
{
  return g_object_ref (inputs->pdata[0]);
}

static GTensor *
reverse_gradient (GTensorCustomFunction *self, GTensor *grad, guint position, GPtrArray *inputs,
                  GTensor *output, GError **error)
{
  return g_tensor_neg (grad, error);
}

static void
reversal_class_init (gpointer klass, gpointer data)
{
  ((GTensorCustomFunctionClass *) klass)->forward = give_input;
  ((GTensorCustomFunctionClass *) klass)->backward = reverse_gradient;
}

static void
test_custom_function (void)
{
  GType type = g_type_register_static_simple (
      G_TYPE_TENSOR_CUSTOM_FUNCTION, "Reversal", sizeof (GTensorCustomFunctionClass),
      reversal_class_init, sizeof (GTensorCustomFunction), NULL, 0);
  g_autoptr (GTensorCustomFunction) reversal = g_object_new (type, NULL);
  g_autoptr (GTensorCustomFunction) bare = g_object_new (G_TYPE_TENSOR_CUSTOM_FUNCTION, NULL);
  g_autoptr (GTensor) x =
      ok (g_tensor_new_from_doubles (DOUBLES (1, 2), LIST (2), G_TENSOR_DTYPE_FLOAT32, MUST));

  ok (g_tensor_set_requires_grad (x, TRUE, MUST));
  assert_fails (g_tensor_custom_function_apply (bare, &x, 1, &error), NOT_SUPPORTED, "forward");
  assert_fails (g_tensor_custom_function_apply (reversal, (GTensor *[]){ NULL }, 1, &error),
                UNDEFINED, "apply");

  g_autoptr (GTensor) y = ok (g_tensor_custom_function_apply (reversal, &x, 1, MUST));
  ok (g_tensor_backward (y, x, FALSE, MUST));
  g_autoptr (GTensor) grad = g_tensor_get_grad (x);
  assert_elements (grad, DOUBLES (-1, -2));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/engine/depth", test_depth);
  g_test_add_func ("/engine/saved-tensors-are-freed", test_saved_tensors_are_freed);
  g_test_add_func ("/engine/no-cycle", test_no_cycle);
  g_test_add_func ("/engine/changed-saved-tensor", test_changed_saved_tensor);
  g_test_add_func ("/engine/refused-writes", test_refused_writes);
  g_test_add_func ("/engine/refused-passes", test_refused_passes);
  g_test_add_func ("/engine/chosen-inputs", test_chosen_inputs);
  g_test_add_func ("/engine/recorded-pass", test_recorded_pass);
  g_test_add_func ("/engine/threads", test_threads);
  g_test_add_func ("/engine/custom-function", test_custom_function);
  return g_test_run ();
}
