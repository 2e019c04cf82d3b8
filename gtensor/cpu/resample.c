#include "gtensor/cpu/resample.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/lanes.h"
#include "gtensor/cpu/tile.h"

gboolean
gt_taps_init (GtTaps *taps, gint64 n_outputs, gint64 max_count, GError **error)
{
  *taps = (GtTaps){ .n_outputs = n_outputs, .max_count = max_count, .step = 1 };
  if (!gt_sizes_check (GT_INTS (n_outputs, max_count), error))
    return FALSE;

  gsize weights_bytes = n_outputs * max_count * sizeof *taps->weights;
  taps->ranges = gt_alloc (n_outputs * sizeof *taps->ranges, error);
  taps->weights = taps->ranges != NULL ? gt_alloc (weights_bytes, error) : NULL;
  if (taps->weights == NULL)
    return FALSE;
  memset (taps->weights, 0, weights_bytes);
  return TRUE;
}

void
gt_taps_clear (GtTaps *taps)
{
  gt_free (taps->ranges);
  gt_free (taps->weights);
}

static GtTensor *
resample (const GtLaneKernel *kernel, const GtResampling *resampling, GtTensor *input, int dim,
          GtDType compute, GtDType dtype, GError **error)
{
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (input));
  shape.sizes[dim] = resampling->taps->n_outputs;
  g_autoptr (GtTensor) output = gt_tensor_new (dtype, gt_shape_sizes (&shape), error);
  if (output == NULL)
    return NULL;

  GtLanes lanes = {
    .func = kernel->loops[compute],
    .data = resampling,
    .dim = dim,
    .n_outputs = 1,
    .n_operands = 2,
    .operands = { output, input },
    .dtypes = { compute, compute },
  };
  return gt_lanes_run (&lanes, error) ? g_steal_pointer (&output) : NULL;
}

GtTensor *
gt_resample_sum (GtTensor *input, int dim, const GtTaps *taps, GtDType dtype, GError **error)
{
  /* float32 holds every integer of 16 bits, and no wider one. */
  GtDType compute = dtype == GT_FLOAT32 || gt_dtype_size (dtype) <= 2 ? GT_FLOAT32 : GT_FLOAT64;
  gint64 n_weights = taps->n_outputs * taps->max_count;
  gt_autofree gpointer weights = gt_alloc (n_weights * gt_dtype_size (compute), error);
  if (weights == NULL)
    return NULL;

  gt_convert (weights, compute, taps->weights, GT_FLOAT64, n_weights);
  GtResampling resampling = { taps, weights, gt_dtype_category (dtype) < GT_CATEGORY_FLOAT };
  return resample (GT_ISA_SELECT (gt_kernel_resample_sum), &resampling, input, dim, compute, dtype,
                   error);
}

GtTensor *
gt_resample_max (GtTensor *input, int dim, const GtTaps *taps, GError **error)
{
  return resample (GT_ISA_SELECT (gt_kernel_resample_max), &(GtResampling){ .taps = taps }, input,
                   dim, gt_dtype_for_compute (input->dtype), input->dtype, error);
}
