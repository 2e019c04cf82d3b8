#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/reduce/reduce.h"
#include "gtensor/ops/operators.h"

#include <math.h>

GT_ISA_DECLARE (GtReductionKernel, gt_kernel_max);
GT_ISA_DECLARE (GtReductionKernel, gt_kernel_min);

/* What to run: a reduction kernel, or else a summarizer. */
typedef struct
{
  const GtReductionKernel *kernel;
  GtSummarizer summarizer;
  GtDType dtype;
  gboolean needs_elements;
} Reduction;

static GtTensor *
drop_dims (const GtTensor *tensor, GtDimSet dims, GError **error)
{
  GtShape kept = { .rank = 0 };

  for (int d = 0; d < tensor->rank; d++)
    if (!(dims & 1U << d))
      kept.sizes[kept.rank++] = tensor->sizes[d];
  return gt_tensor_new_on_storage (tensor->storage, tensor->dtype, gt_shape_sizes (&kept), error);
}

/* The result is contiguous, and has its storage to itself. */
static GtTensor *
reduce (const Reduction *reduction, GtTensor *input, GtInts dims, gboolean keepdim, GError **error)
{
  GtDimSet reduced = ~(GtDimSet) 0;
  GtShape shape;

  if (dims.length > 0 && !gt_dims_resolve (dims, input->rank, &reduced, error))
    return NULL;
  gt_shape_init (&shape, gt_tensor_sizes (input));
  for (int d = 0; d < shape.rank; d++)
    {
      if (!(reduced & 1U << d))
        continue;
      if (shape.sizes[d] == 0 && reduction->needs_elements)
        return gt_fail_null (error, GT_ERROR_SHAPE,
                             _ ("dimension %d of sizes %s has no elements to choose from"), d,
                             GT_SIZES_TEXT (input));
      shape.sizes[d] = 1;
    }

  g_autoptr (GtTensor) output = gt_tensor_new (reduction->dtype, gt_shape_sizes (&shape), error);
  if (output == NULL
      || !(reduction->kernel != NULL
               ? gt_reduce_run (reduction->kernel, output, input, reduced, error)
               : gt_summarize_run (&reduction->summarizer, output, input, reduced, error)))
    return NULL;
  return keepdim ? g_steal_pointer (&output) : drop_dims (output, reduced, error);
}

gboolean
gt_reduction_driver (const GtCall *call, const GtArg *args, GtArg *results, GError **error)
{
  Reduction reduction = { .kernel = gt_op_kernel (call->op), .dtype = call->dtype };

  if (reduction.kernel->folds[gt_dtype_for_compute (call->dtype)] == NULL)
    return gt_call_refuse_dtype (call, error);
  results[0].tensor = reduce (&reduction, args[0].tensor, args[1].ints, args[2].boolean, error);
  return results[0].tensor != NULL;
}

/* Real and imaginary parts are divided apart, so that a NaN in one leaves the other alone. */
GtTensor *
gt_mean_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim, GError **error)
{
  /* The sum of 16-bit floats stays wide until it is divided, or it could overflow. */
  Reduction reduction = { .kernel = gt_op_kernel (&gt_op_sum),
                          .dtype = gt_dtype_for_compute (call->dtype) };
  g_autoptr (GtTensor) sum = reduce (&reduction, self, dims, keepdim, error);
  if (sum == NULL)
    return NULL;

  GtDType real = gt_dtype_real_part (sum->dtype);
  gint64 n_parts = sum->numel * (real == sum->dtype ? 1 : 2);
  gint64 count = self->numel / MAX (sum->numel, 1);
  g_autoptr (GtTensor) divisor = gt_tensor_new_weak_scalar (GT_INT64, &count, error);
  g_autoptr (GtTensor) mean = NULL;

  if (divisor == NULL
      || !gt_replace (&mean,
                      gt_tensor_new_on_storage (sum->storage, real, GT_INTS (n_parts), error))
      || !gt_replace (&mean, gt_div (mean, divisor, error))
      || !gt_replace (&mean, gt_tensor_new_on_storage (mean->storage, sum->dtype,
                                                       gt_tensor_sizes (sum), error)))
    return NULL;
  return gt_cast (mean, call->dtype, error);
}

GtTensor *
gt_max_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim, GError **error)
{
  Reduction reduction = { .kernel = GT_ISA_SELECT (gt_kernel_max),
                          .dtype = call->dtype,
                          .needs_elements = TRUE };

  return reduce (&reduction, self, dims, keepdim, error);
}

GtTensor *
gt_min_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim, GError **error)
{
  Reduction reduction = { .kernel = GT_ISA_SELECT (gt_kernel_min),
                          .dtype = call->dtype,
                          .needs_elements = TRUE };

  return reduce (&reduction, self, dims, keepdim, error);
}

static GtTensor *
locate (const GtSummaryKernel *kernel, GtTensor *self, GtInts dims, gboolean keepdim,
        GError **error)
{
  GtDType dtype = self->dtype == GT_BOOL ? GT_UINT8 : gt_dtype_for_compute (self->dtype);
  Reduction reduction = { .summarizer = { kernel, dtype },
                          .dtype = GT_INT64,
                          .needs_elements = TRUE };

  /* Several dimensions are walked in the order of their memory, which must then be row-major. */
  gboolean walks_one_dim = dims.length == 1 || self->rank == 1;
  g_autoptr (GtTensor) input =
      walks_one_dim ? gt_ref (self) : gt_cpu_contiguous (self, self->dtype, error);
  return input != NULL ? reduce (&reduction, input, dims, keepdim, error) : NULL;
}

GtTensor *
gt_argmax_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim, GError **error)
{
  return locate (GT_ISA_SELECT (gt_kernel_argmax), self, dims, keepdim, error);
}

GtTensor *
gt_argmin_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim, GError **error)
{
  return locate (GT_ISA_SELECT (gt_kernel_argmin), self, dims, keepdim, error);
}

GtTensor *
gt_count_nonzero_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim,
                       GError **error)
{
  Reduction reduction = { .summarizer = { GT_ISA_SELECT (gt_kernel_count_nonzero), GT_BOOL },
                          .dtype = call->dtype };

  return reduce (&reduction, self, dims, keepdim, error);
}

/* A statistic of the real tensor @input. Wide integers would lose digits in float32. */
static Reduction
statistic (const GtCall *call, const GtSummaryKernel *kernel, const GtTensor *input,
           double parameter)
{
  gboolean fits_float32 = input->dtype == GT_FLOAT32 || gt_dtype_size (input->dtype) < 4;

  return (Reduction){ .summarizer = { kernel, fits_float32 ? GT_FLOAT32 : GT_FLOAT64, parameter },
                      .dtype = call->dtype };
}

/* The variance of the real parts of a complex tensor, or with a @part of 1 of the imaginary ones.
 */
static GtTensor *
part_variance (const GtCall *call, GtTensor *self, int part, GtInts dims, gboolean keepdim,
               double correction, GError **error)
{
  GtGeometry geometry;

  gt_tensor_get_geometry (self, &geometry);
  geometry.offset = self->numel > 0 ? 2 * geometry.offset + part : 0;
  for (int d = 0; d < geometry.rank; d++)
    geometry.strides[d] = self->numel > 0 && self->sizes[d] > 1 ? 2 * self->strides[d] : 0;

  g_autoptr (GtTensor) view = gt_tensor_new_strided (self->storage, call->dtype, &geometry, error);
  return view != NULL ? gt_var_impl (call, view, dims, keepdim, correction, error) : NULL;
}

GtTensor *
gt_var_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim, double correction,
             GError **error)
{
  if (gt_dtype_category (self->dtype) != GT_CATEGORY_COMPLEX)
    {
      Reduction reduction = statistic (call, GT_ISA_SELECT (gt_kernel_var), self, correction);

      return reduce (&reduction, self, dims, keepdim, error);
    }

  g_autoptr (GtTensor) real = part_variance (call, self, 0, dims, keepdim, correction, error);
  if (real == NULL)
    return NULL;
  g_autoptr (GtTensor) imaginary = part_variance (call, self, 1, dims, keepdim, correction, error);
  return imaginary != NULL ? gt_add (real, imaginary, error) : NULL;
}

GtTensor *
gt_std_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim, double correction,
             GError **error)
{
  if (gt_dtype_category (self->dtype) != GT_CATEGORY_COMPLEX)
    {
      Reduction reduction = statistic (call, GT_ISA_SELECT (gt_kernel_std), self, correction);

      return reduce (&reduction, self, dims, keepdim, error);
    }

  g_autoptr (GtTensor) variance = gt_var_impl (call, self, dims, keepdim, correction, error);
  return variance != NULL ? gt_sqrt (variance, error) : NULL;
}

GtTensor *
gt_logsumexp_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim,
                   GError **error)
{
  Reduction reduction = statistic (call, GT_ISA_SELECT (gt_kernel_logsumexp), self, 0);

  return reduce (&reduction, self, dims, keepdim, error);
}

static const GtSummaryKernel *
norm_kernel (double order)
{
  if (order == 1)
    return GT_ISA_SELECT (gt_kernel_norm_1);
  if (order == 2)
    return GT_ISA_SELECT (gt_kernel_norm_2);
  if (isinf (order))
    return order > 0 ? GT_ISA_SELECT (gt_kernel_norm_max) : GT_ISA_SELECT (gt_kernel_norm_min);
  return GT_ISA_SELECT (gt_kernel_norm_p);
}

GtTensor *
gt_vector_norm_impl (const GtCall *call, GtTensor *self, GtInts dims, gboolean keepdim, double ord,
                     GError **error)
{
  if (isnan (ord))
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("the order of a norm cannot be NaN"));
  if (ord == 0)
    return gt_count_nonzero_impl (call, self, dims, keepdim, error);

  gboolean is_complex = gt_dtype_category (self->dtype) == GT_CATEGORY_COMPLEX;
  g_autoptr (GtTensor) input = is_complex ? gt_abs (self, error) : gt_ref (self);
  if (input == NULL)
    return NULL;

  Reduction reduction = statistic (call, norm_kernel (ord), input, ord);
  return reduce (&reduction, input, dims, keepdim, error);
}
