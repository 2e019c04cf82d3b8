#include "gtensor/ops/resampling/pooling.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/onnx/standard/window.h"

#include <math.h>

#define POOL_ATTRIBUTES                                                                            \
  GT_ONNX_WINDOW_ATTRIBUTES, GT_OPTIONAL ("ceil_mode", INT), GT_REQUIRED ("kernel_shape", INTS)

/* A search for the indices of the maxima, in one channel after another. */
typedef struct
{
  const GtWindow *window;
  /* Contiguous float64. */
  const GtTensor *input;
  /* What a step along each dimension adds to an index. */
  gint64 index_strides[GT_MAX_WINDOW_RANK];
  gint64 place[GT_MAX_WINDOW_RANK];
  double maximum;
} Search;

/* The index of the window's first maximum, over the dimensions from @dim on, or -1. */
static gint64
find_maximum (const Search *search, int dim, const double *values)
{
  const GtWindow *window = search->window;

  if (dim >= MIN (window->rank, GT_MAX_WINDOW_RANK))
    return *values == search->maximum || isnan (*values) ? 0 : -1;

  gint64 start = search->place[dim] * window->stride[dim] - window->padding_before[dim];
  gint64 end = MIN (start + gt_window_extent (window, dim), search->input->sizes[dim + 2]);
  gint64 step = window->dilation[dim];
  for (gint64 at = start < 0 ? (start % step + step) % step : start; at < end; at += step)
    {
      gint64 index = find_maximum (search, dim + 1, values + at * search->input->strides[dim + 2]);

      if (index >= 0)
        return index + at * search->index_strides[dim];
    }
  return -1;
}

static GtTensor *
locate_maxima (GtTensor *input, GtTensor *maxima, const GtWindow *window, gboolean is_column_major,
               GError **error)
{
  g_autoptr (GtTensor) values = gt_cpu_contiguous (input, GT_FLOAT64, error);
  g_autoptr (GtTensor) targets =
      values != NULL ? gt_cpu_contiguous (maxima, GT_FLOAT64, error) : NULL;
  GtTensor *indices =
      targets != NULL ? gt_tensor_new (GT_INT64, gt_tensor_sizes (maxima), error) : NULL;
  Search search = { window, values };
  int rank = (int) window->rank;
  gint64 n_pixels = 1;

  for (int i = 0; i < rank; i++)
    {
      int dim = is_column_major ? i : rank - 1 - i;

      search.index_strides[dim] = n_pixels;
      n_pixels *= input->sizes[dim + 2];
    }
  for (gint64 i = 0; indices != NULL && i < indices->numel; i++)
    {
      gint64 channel = i;

      for (int dim = rank - 1; dim >= 0; dim--)
        {
          search.place[dim] = channel % indices->sizes[dim + 2];
          channel /= indices->sizes[dim + 2];
        }
      search.maximum = ((const double *) gt_tensor_data (targets))[i];
      ((gint64 *) gt_tensor_data (indices))[i] =
          channel * n_pixels
          + find_maximum (&search, 0,
                          (const double *) gt_tensor_data (values) + channel * n_pixels);
    }
  return indices;
}

static gboolean
run_max_pool (GtStep *step, GError **error)
{
  GtTensor *input = gt_step_tensor (step, 0);
  GtWindow window;
  GtShape shape;

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_REAL, .min_rank = 3 }), error)
      || !gt_onnx_fit_window (step->node, input, GT_NO_INTS, &window, &shape, error))
    return FALSE;

  g_autoptr (GtTensor) maxima = gt_pool (input, GT_POOL_MAX, &window, &shape, error);
  if (maxima != NULL && gt_step_wants (step, 1)
      && !gt_step_give (step, 1,
                        locate_maxima (input, maxima, &window,
                                       gt_node_get_int (step->node, "storage_order", 0) != 0,
                                       error)))
    return FALSE;
  return gt_step_give (step, 0, g_steal_pointer (&maxima));
}

static gboolean
run_max_unpool (GtStep *step, GError **error)
{
  GtTensor *input = gt_step_tensor (step, 0);
  GtStepInts wanted;
  GtWindow window;
  GtShape shape;

  if (!gt_step_expect (step,
                       GT_INPUTS ({ GT_ANY_REAL, .min_rank = 3 }, { GT_ANY_INTEGER },
                                  { GT_ANY_INTEGER, .rank = 1 }),
                       error)
      || !gt_step_expect_sizes (step, 1, gt_tensor_sizes (input), error)
      || !gt_step_expect_sizes (step, 2, GT_INTS (input->rank), error)
      || !gt_step_read_ints (step, 2, NULL, &wanted, error)
      || (!wanted.is_given
          && !gt_onnx_fit_transposed_window (step->node, input, GT_NO_INTS, &window, &shape,
                                             error)))
    return FALSE;

  GtInts sizes = wanted.is_given ? gt_step_ints (&wanted) : gt_shape_sizes (&shape);
  if (!gt_sizes_check (sizes, error))
    return FALSE;
  if (sizes.values[0] != input->sizes[0] || sizes.values[1] != input->sizes[1])
    return gt_fail (error, GT_ERROR_SHAPE, _ ("cannot unpool sizes %s to %s"),
                    GT_SIZES_TEXT (input), GT_TEXT (sizes));

  g_autoptr (GtTensor) values = gt_flatten (input, 0, -1, error);
  g_autoptr (GtTensor) indices =
      values != NULL ? gt_flatten (gt_step_tensor (step, 1), 0, -1, error) : NULL;
  g_autoptr (GtTensor) flat = indices != NULL ? gt_zeros (GT_INTS (gt_ints_product (sizes)),
                                                          input->dtype, GT_LAYOUT_STRIDED, error)
                                              : NULL;
  return flat != NULL
         && gt_replace (&flat,
                        gt_scatter (flat, 0, indices, values, GT_SCATTER_REDUCE_REPLACE, error))
         && gt_step_give (step, 0, gt_reshape (flat, sizes, error));
}

static gboolean
run_average_pool (GtStep *step, GError **error)
{
  GtPoolKind kind =
      gt_node_get_int (step->node, "count_include_pad", 0) ? GT_POOL_PADDED_MEAN : GT_POOL_MEAN;
  GtTensor *input = gt_step_tensor (step, 0);
  GtWindow window;
  GtShape shape;

  return gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 3 }), error)
         && gt_onnx_fit_window (step->node, input, GT_NO_INTS, &window, &shape, error)
         && gt_step_give (step, 0, gt_pool (input, kind, &window, &shape, error));
}

static gboolean
prepare_lp_pool (GtNode *node, GError **error)
{
  return gt_node_expect_at_least (node, "p", 1, error) && gt_onnx_prepare_window (node, error);
}

static gboolean
run_lp_pool (GtStep *step, GError **error)
{
  double p = (double) gt_node_get_int (step->node, "p", 2);
  GtTensor *input = gt_step_tensor (step, 0);
  GtWindow window;
  GtShape shape;

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 3 }), error)
      || !gt_onnx_fit_window (step->node, input, GT_NO_INTS, &window, &shape, error))
    return FALSE;
  /* With enough padding to hold every window, each mean is a sum divided by the same number. */
  for (int d = 0; d < window.rank; d++)
    window.padding_after[d] += window.stride[d];

  g_autoptr (GtTensor) y = gt_cast (input, gt_dtype_for_compute (input->dtype), error);
  return y != NULL && gt_replace (&y, gt_abs (y, error))
         && gt_rewrite_real (&y, &gt_op_pow, p, error)
         && gt_replace (&y, gt_pool (y, GT_POOL_PADDED_MEAN, &window, &shape, error))
         && gt_rewrite_real (&y, &gt_op_mul,
                             (double) gt_ints_product ((GtInts){ window.kernel, window.rank }),
                             error)
         && gt_rewrite_real (&y, &gt_op_pow, 1 / p, error)
         && gt_step_give (step, 0, gt_cast (y, input->dtype, error));
}

static GtInts
get_image_dims (const GtStep *step)
{
  static const gint64 dims[GT_MAX_RANK - 2] = { 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

  return (GtInts){ dims, gt_step_tensor (step, 0)->rank - 2 };
}

/* With the channels innermost, the resampler merges whole lines of pixels, where a reduction would
 * take one pixel at a time. */
static gboolean
run_global_pool (GtStep *step, GError **error)
{
  GtPoolKind kind = *(const GtPoolKind *) step->node->op->data;
  GtTensor *input = gt_step_tensor (step, 0);
  GtShape shape = { input->rank, { input->sizes[0], input->sizes[1] } };

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 3 }), error))
    return FALSE;
  if (input->strides[1] != 1 || input->numel == 0)
    return gt_step_give (
        step, 0,
        (kind == GT_POOL_MAX ? gt_max : gt_mean) (input, get_image_dims (step), TRUE, error));
  for (int dim = 2; dim < shape.rank; dim++)
    shape.sizes[dim] = 1;
  return gt_step_give (step, 0, gt_pool (input, kind, NULL, &shape, error));
}

static gboolean
run_global_lp_pool (GtStep *step, GError **error)
{
  double p = (double) gt_node_get_int (step->node, "p", 2);

  return gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 3 }), error)
         && gt_step_give (
             step, 0,
             gt_vector_norm (gt_step_tensor (step, 0), get_image_dims (step), TRUE, p, error));
}

const GtNodeOp gt_onnx_pooling[] = {
  { "MaxPool", .n_inputs = 1, .n_extra_outputs = 1, .run = run_max_pool,
    .flags = GT_NODE_IS_QUADRATIC, .prepare = gt_onnx_prepare_window,
    GT_ATTRIBUTES (POOL_ATTRIBUTES, GT_OPTIONAL ("storage_order", INT)) },
  { "MaxUnpool", .since = 9, .n_inputs = 2, .n_optional_inputs = 1, .run = run_max_unpool,
    GT_ATTRIBUTES (GT_REQUIRED ("kernel_shape", INTS), GT_OPTIONAL ("pads", INTS),
                   GT_OPTIONAL ("strides", INTS)) },
  { "AveragePool", .n_inputs = 1, .run = run_average_pool, .flags = GT_NODE_IS_QUADRATIC,
    .prepare = gt_onnx_prepare_window,
    GT_ATTRIBUTES (POOL_ATTRIBUTES, GT_OPTIONAL ("count_include_pad", INT)) },
  { "LpPool", .since = 2, .n_inputs = 1, .run = run_lp_pool, .flags = GT_NODE_IS_QUADRATIC,
    .prepare = prepare_lp_pool, GT_ATTRIBUTES (POOL_ATTRIBUTES, GT_OPTIONAL ("p", INT)) },
  { "GlobalAveragePool", .n_inputs = 1, .run = run_global_pool,
    .data = &(const GtPoolKind){ GT_POOL_MEAN } },
  { "GlobalMaxPool", .n_inputs = 1, .run = run_global_pool,
    .data = &(const GtPoolKind){ GT_POOL_MAX } },
  { "GlobalLpPool", .since = 2, .n_inputs = 1, .run = run_global_lp_pool,
    .prepare = prepare_lp_pool, GT_ATTRIBUTES (GT_OPTIONAL ("p", INT)) },
  { NULL },
};
