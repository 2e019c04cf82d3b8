/* Evenly spaced numbers. Only the values of the arguments count, not their dtypes. */
#include "gtensor/base/error.h"
#include "gtensor/cpu/elementwise/ramp.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/ops/dispatch/output.h"
#include "gtensor/ops/operators.h"

#include <math.h>

typedef struct
{
  GtCategory category;
  gint64 integer;
  double parts[2]; /* real and imaginary */
} Number;

/* NULL leaves @number as it is. */
static gboolean
read_number (const GtTensor *tensor, Number *number, GError **error)
{
  if (tensor == NULL)
    return TRUE;
  if (tensor->numel != 1)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("a tensor of sizes %s is not one number"),
                    GT_SIZES_TEXT (tensor));

  number->category = MAX (gt_dtype_category (tensor->dtype), GT_CATEGORY_INTEGER);
  gt_convert (&number->integer, GT_INT64, gt_tensor_data (tensor), tensor->dtype, 1);
  gt_convert (number->parts, GT_COMPLEX128, gt_tensor_data (tensor), tensor->dtype, 1);
  return TRUE;
}

/* call->dtype does not reflect every argument, so the output's dtype is checked again. */
static GtTensor *
new_vector (const GtCall *call, GtDType dtype, gint64 length, GError **error)
{
  if (call->out != NULL && !gt_output_check (call->out, dtype, error))
    return NULL;
  return gt_tensor_new (dtype, GT_INTS (length), error);
}

static GtTensor *
refuse_range (const Number *start, const Number *stop, const Number *step, GError **error)
{
  return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("cannot count from %g to %g in steps of %g"),
                       start->parts[0], stop->parts[0], step->parts[0]);
}

static gboolean
has_wrapped (const Number *number)
{
  return (number->integer < 0) != (number->parts[0] < 0);
}

/* Distances are unsigned, since they can be twice the largest integer. */
static GtTensor *
integer_range (const GtCall *call, const Number *start, const Number *stop, const Number *step,
               GtDType dtype, GError **error)
{
  gboolean rises = step->integer > 0;
  gint64 low = rises ? start->integer : stop->integer;
  gint64 high = rises ? stop->integer : start->integer;
  guint64 stride = rises ? (guint64) step->integer : -(guint64) step->integer;
  guint64 length = low < high ? ((guint64) high - (guint64) low - 1) / stride + 1 : 0;

  if (length > G_MAXINT64 || has_wrapped (start) || has_wrapped (stop) || has_wrapped (step))
    return refuse_range (start, stop, step, error);

  gint64 last = (gint64) ((guint64) start->integer + (length - 1) * (guint64) step->integer);
  gint64 extreme = gt_dtype_holds_integer (dtype, last) ? start->integer : last;
  if (length > 0 && !gt_dtype_holds_integer (dtype, extreme))
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("%" PRId64 " does not fit in %s"), extreme,
                         gt_dtype_name (dtype));

  GtTensor *result = new_vector (call, dtype, (gint64) length, error);
  if (result != NULL)
    gt_cpu_integer_ramp (result, start->integer, step->integer);
  return result;
}

static GtTensor *
real_range (const GtCall *call, const Number *start, const Number *stop, const Number *step,
            GtDType dtype, GError **error)
{
  double distance = stop->parts[0] - start->parts[0];
  double length = ceil (distance / step->parts[0]);

  if (!isfinite (distance) || !isfinite (step->parts[0]) || length >= (double) G_MAXINT64)
    return refuse_range (start, stop, step, error);
  /* The quotient may have underflowed. */
  length = distance != 0 && (distance > 0) == (step->parts[0] > 0) ? MAX (length, 1) : 0;

  GtTensor *result = new_vector (call, dtype, (gint64) length, error);
  if (result != NULL)
    gt_cpu_real_ramp (result, start->parts[0], step->parts[0]);
  return result;
}

GtTensor *
gt_arange_impl (const GtCall *call, GtTensor *start, GtTensor *stop, GtTensor *step, GtDType dtype,
                GError **error)
{
  Number first = { GT_CATEGORY_INTEGER };
  Number end = { GT_CATEGORY_INTEGER };
  Number stride = { GT_CATEGORY_INTEGER, 1, { 1 } };

  if (!read_number (start, stop != NULL ? &first : &end, error) || !read_number (stop, &end, error)
      || !read_number (step, &stride, error))
    return NULL;

  GtCategory category = MAX (MAX (first.category, end.category), stride.category);
  if (category == GT_CATEGORY_COMPLEX)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("complex numbers have no order to count in"));
  if (stride.parts[0] == 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("the step cannot be 0"));
  if (category == GT_CATEGORY_INTEGER)
    return integer_range (call, &first, &end, &stride, dtype != GT_DTYPE_NONE ? dtype : GT_INT64,
                          error);
  return real_range (call, &first, &end, &stride, dtype != GT_DTYPE_NONE ? dtype : GT_FLOAT32,
                     error);
}

GtTensor *
gt_linspace_impl (const GtCall *call, GtTensor *start, GtTensor *stop, gint64 steps,
                  gboolean endpoint, GtDType dtype, GError **error)
{
  Number first = { 0 };
  Number end = { 0 };

  if (!read_number (start, &first, error) || !read_number (stop, &end, error))
    return NULL;

  gboolean is_complex = MAX (first.category, end.category) == GT_CATEGORY_COMPLEX;
  if (dtype == GT_DTYPE_NONE)
    dtype = is_complex ? GT_COMPLEX64 : GT_FLOAT32;
  if (is_complex && gt_dtype_category (dtype) != GT_CATEGORY_COMPLEX)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("%s cannot hold complex numbers"),
                         gt_dtype_name (dtype));

  GtTensor *result = new_vector (call, dtype, steps, error);
  if (result == NULL || steps == 0)
    return result;

  int n_parts = gt_dtype_category (dtype) == GT_CATEGORY_COMPLEX ? 2 : 1;
  for (int part = 0; part < n_parts; part++)
    {
      GtGeometry geometry = {
        .rank = 1, .offset = part, .sizes = { steps }, .strides = { n_parts }
      };
      g_autoptr (GtTensor) line =
          gt_tensor_new_strided (result->storage, gt_dtype_real_part (dtype), &geometry, NULL);

      gt_cpu_real_ramp (line, first.parts[part],
                        (end.parts[part] - first.parts[part]) / (double) MAX (steps - endpoint, 1));
    }

  /* Rounding must not move the ends. */
  char *data = gt_tensor_data (result);
  if (endpoint)
    gt_convert (data + (steps - 1) * gt_dtype_size (dtype), dtype, gt_tensor_data (stop),
                stop->dtype, 1);
  gt_convert (data, dtype, gt_tensor_data (start), start->dtype, 1);
  return result;
}
