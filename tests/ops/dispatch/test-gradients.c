/* Runs the gradients that index memory themselves, in each layout, against finite differences. */
#include "gtensor/autograd/engine.h"
#include "gtensor/autograd/leaf.h"
#include "gtensor/ops/dispatch/formula.h"
#include "tests/support/support.h"

#include <math.h>

#define STEP 1e-6
#define N_INPUTS 3

/* Of an image (2, 8, 6, 5), filters (8, 4, 3, 2) and a vector of 8. */
typedef GtTensor *Network (GtSteps *steps, GtTensor *image, GtTensor *filters, GtTensor *vector);

#define NETWORK(name, expression)                                                                  \
  static GtTensor *name (GtSteps *steps, GtTensor *image, GtTensor *filters, GtTensor *vector)     \
  {                                                                                                \
    return expression;                                                                             \
  }

#define ONE GT_INTS (1)
#define TWO GT_INTS (2)
#define CONVOLVED(stride) DO (conv2d, image, filters, vector, stride, ONE, ONE, 2)

NETWORK (max_pool, DO (max_pool2d, DO (relu, CONVOLVED (ONE)), GT_INTS (3), TWO, ONE, ONE, TRUE))
NETWORK (avg_pool, DO (avg_pool2d, DO (gelu, CONVOLVED (TWO), GT_GELU_APPROXIMATION_NONE), TWO, ONE,
                       ONE, FALSE, FALSE))
NETWORK (transposed, DO (conv_transpose2d, image, filters, vector, TWO, GT_INTS (0), ONE, 2, ONE))
NETWORK (batch_norm, DO (batch_norm, image, DO (full_like, vector, NUMBER (1), GT_DTYPE_NONE),
                         DO (full_like, vector, NUMBER (2), GT_DTYPE_NONE), vector, vector, 1e-5))
NETWORK (group_norm, DO (group_norm, image, 2, vector, NULL, 1e-5))
NETWORK (layer_norm, DO (softmax,
                         DO (layer_norm, DO (transpose, DO (to_dense, image), 1, 3), GT_NO_INTS,
                             vector, vector, 1e-5),
                         1))
NETWORK (resize, DO (adaptive_max_pool,
                     DO (interpolate, image, GT_INTS (3, 11), GT_INTERPOLATION_CUBIC, FALSE, FALSE),
                     GT_INTS (2, 4)))
NETWORK (pad,
         DO (cumprod, DO (pad, image, GT_INTS (2, -1, 0, 3), GT_PAD_MODE_REFLECT, NULL), -1, TRUE))
NETWORK (attention,
         DO (attention, image, DO (sin, image), DO (atan2, image, NUMBER (2)), NULL, TRUE, 0))
NETWORK (einsum,
         DO (einsum, "ncxy,ocuu,o->nx",
             ((GtTensors){
                 (GtTensor *[]){ image, DO (narrow, DO (tile, filters, GT_INTS (2, 1, 1)), 2, 1, 2),
                                 vector },
                 3 })))

static GtTensor *
new_uniform (GtInts sizes)
{
  GtTensor *tensor = ok (gt_tensor_new (GT_FLOAT64, sizes, MUST));

  for (gint64 i = 0; i < tensor->numel; i++)
    ((double *) gt_tensor_data (tensor))[i] = g_test_rand_double_range (-1, 1);
  return tensor;
}

static GtTensor *
find_loss (GtSteps *steps, Network *network, GtTensor *const *inputs)
{
  return DO (sum, DO (sin, network (steps, inputs[0], inputs[1], inputs[2])), GT_NO_INTS, FALSE);
}

static double
finish_with_number (GtSteps *steps, GtTensor *scalar)
{
  g_assert_no_error (steps->first_error);

  double number = tensor_at (scalar, GT_NO_INTS, 0);
  ok (gt_steps_finish (steps, MUST));
  return number;
}

static double
find_loss_at (Network *network, GtTensor *const *point, GtTensor *const *direction, double distance)
{
  GtSteps *steps = &(GtSteps){ 0 };
  GtTensor *moved[N_INPUTS];

  for (int i = 0; i < N_INPUTS; i++)
    moved[i] = DO (add, point[i], DO (mul, direction[i], NUMBER (distance)));
  return finish_with_number (steps, find_loss (steps, network, moved));
}

typedef GtTensor *LayOut (GtTensor *tensor, GError **error);

static double
find_slope (Network *network, GtTensor *const *point, GtTensor *const *direction, GtDType dtype,
            LayOut *lay_out)
{
  GtSteps *steps = &(GtSteps){ 0 };
  GtTensor *leaves[N_INPUTS];
  GtTensor *slope = NUMBER (0);

  for (int i = 0; i < N_INPUTS; i++)
    {
      leaves[i] = DO (clone, DO (cast, point[i], dtype));
      ok (gt_leaf_set_requires_grad (leaves[i], TRUE, MUST));
    }
  GtTensor *loss = find_loss (steps, network,
                              (GtTensor *[]){ gt_steps_keep (steps, ok (lay_out (leaves[0], MUST))),
                                              leaves[1], leaves[2] });
  g_assert_no_error (steps->first_error);
  ok (gt_backward (loss, NULL, FALSE, MUST));

  for (int i = 0; i < N_INPUTS; i++)
    {
      GtTensor *grad = gt_steps_keep (steps, gt_leaf_get_grad (leaves[i]));

      if (grad != NULL)
        slope = DO (add, slope, DO (sum, DO (mul, grad, direction[i]), GT_NO_INTS, FALSE));
    }
  return finish_with_number (steps, slope);
}

static void
test_network (gconstpointer data)
{
  Network *network = *(Network *const *) data;
  const GtInts sizes[N_INPUTS] = { GT_INTS (2, 8, 6, 5), GT_INTS (8, 4, 3, 2), GT_INTS (8) };
  GtSteps steps = { 0 };
  GtTensor *point[N_INPUTS], *direction[N_INPUTS];

  for (int i = 0; i < N_INPUTS; i++)
    {
      point[i] = gt_steps_keep (&steps, new_uniform (sizes[i]));
      direction[i] = gt_steps_keep (&steps, new_uniform (sizes[i]));
    }

  double expected = (find_loss_at (network, point, direction, STEP)
                     - find_loss_at (network, point, direction, -STEP))
                    / (2 * STEP);
  double size = fabs (expected) + 1;
  g_assert_cmpfloat_with_epsilon (find_slope (network, point, direction, GT_FLOAT64, gt_contiguous),
                                  expected, 1e-6 * size);
  g_assert_cmpfloat_with_epsilon (find_slope (network, point, direction, GT_FLOAT32, gt_contiguous),
                                  expected, 1e-3 * size);
  g_assert_cmpfloat_with_epsilon (
      find_slope (network, point, direction, GT_FLOAT32, gt_to_channels_last), expected,
      1e-3 * size);
  if (gtensor_has_dnnl ())
    g_assert_cmpfloat_with_epsilon (find_slope (network, point, direction, GT_FLOAT32, gt_to_dnnl),
                                    expected, 1e-3 * size);
  ok (gt_steps_finish (&steps, MUST));
}

/* The steps further out get NULL, and must neither crash nor hide the cause. */
static void
test_failed_step (void)
{
  GtSteps *steps = &(GtSteps){ 0 };

  g_assert_null (DO (neg, DO (mul, DO (reshape, NUMBER (1), TWO), NUMBER (2))));
  assert_fails (gt_steps_finish (steps, &error), SHAPE, "reshape");
}

#define ADD_NETWORK(path, network)                                                                 \
  g_test_add_data_func ("/gradients/" path, &(Network *){ network }, test_network)

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  ADD_NETWORK ("max-pool", max_pool);
  ADD_NETWORK ("avg-pool", avg_pool);
  ADD_NETWORK ("transposed", transposed);
  ADD_NETWORK ("batch-norm", batch_norm);
  ADD_NETWORK ("group-norm", group_norm);
  ADD_NETWORK ("layer-norm", layer_norm);
  ADD_NETWORK ("resize", resize);
  ADD_NETWORK ("pad", pad);
  ADD_NETWORK ("attention", attention);
  ADD_NETWORK ("einsum", einsum);
  g_test_add_func ("/gradients/failed-step", test_failed_step);
  return g_test_run ();
}
