#include "gtensor/base/error.h"
#include "gtensor/core/contiguous.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/normalization/normalize.h"
#include "gtensor/cpu/normalization/softmax.h"
#include "gtensor/cpu/tile.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/normalization/channels.h"
#include "gtensor/ops/operators.h"

#include <math.h>

/* The channels whose parameters batch norm folds at once. */
#define FOLDED_CHANNELS 256

#define MIN_PIXEL_CHANNELS 8

static gboolean
check_real (const char *name, const GtTensor *parameter, GError **error)
{
  if (parameter != NULL && gt_dtype_category (parameter->dtype) == GT_CATEGORY_COMPLEX)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("“%s” must be real, not %s"), name,
                    gt_dtype_name (parameter->dtype));
  return TRUE;
}

static gboolean
check_per_channel (const char *name, const GtTensor *parameter, const GtTensor *input,
                   GError **error)
{
  if (input->rank < 2)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("the input needs batch and channel dimensions, but has sizes %s"),
                    GT_SIZES_TEXT (input));
  return gt_channels_check (name, parameter, input->sizes[1], error)
         && check_real (name, parameter, error);
}

/* Reads some elements of a strided vector. Without one, @values stay as they are. */
static void
read_channels (double *values, const GtTensor *vector, gint64 first, gint64 count)
{
  if (vector == NULL)
    return;

  GtTile to = gt_tile_packed (values, GT_FLOAT64, count);
  GtTile from = { gt_tensor_data (vector), vector->dtype,
                  vector->numel > 1 ? vector->strides[0] * gt_dtype_size (vector->dtype) : 0 };
  from = gt_tile_at (&from, first, 0);
  gt_tile_copy (&to, &from, count, 1);
}

enum
{
  MEAN,
  VARIANCE,
  WEIGHT,
  BIAS,
  N_PARAMETERS
};

/* Folds batch norm's parameters, in double precision, into input × scale + shift. */
static void
fold_parameters (GtTensor *scale, GtTensor *shift, GtTensor *const *parameters, double epsilon)
{
  double values[N_PARAMETERS][FOLDED_CHANNELS];

  for (gint64 first = 0; first < scale->numel; first += FOLDED_CHANNELS)
    {
      gint64 count = MIN (FOLDED_CHANNELS, scale->numel - first);
      gint64 offset = first * gt_dtype_size (scale->dtype);

      for (int p = 0; p < N_PARAMETERS; p++)
        {
          for (gint64 i = 0; i < count; i++)
            values[p][i] = p == WEIGHT;
          read_channels (values[p], parameters[p], first, count);
        }
      for (gint64 i = 0; i < count; i++)
        {
          values[WEIGHT][i] /= sqrt (values[VARIANCE][i] + epsilon);
          values[BIAS][i] -= values[MEAN][i] * values[WEIGHT][i];
        }
      gt_convert ((char *) gt_tensor_data (scale) + offset, scale->dtype, values[WEIGHT],
                  GT_FLOAT64, count);
      gt_convert ((char *) gt_tensor_data (shift) + offset, shift->dtype, values[BIAS], GT_FLOAT64,
                  count);
    }
}

static GtTensor *
batch_norm_strided (GtTensor *self, GtTensor *const *parameters, double epsilon, GError **error)
{
  g_autoptr (GPtrArray) held = g_ptr_array_new_full (N_PARAMETERS, gt_unref);
  GtShape shape = { self->rank - 1, { self->sizes[1] } };
  GtDType compute = gt_dtype_for_compute (self->dtype);

  for (int p = 0; p < N_PARAMETERS; p++)
    {
      g_ptr_array_add (held,
                       parameters[p] != NULL ? gt_tensor_to_dense (parameters[p], error) : NULL);
      if (parameters[p] != NULL && held->pdata[p] == NULL)
        return NULL;
    }
  for (int dim = 1; dim < shape.rank; dim++)
    shape.sizes[dim] = 1;

  g_autoptr (GtTensor) scale = gt_tensor_new (compute, gt_shape_sizes (&shape), error);
  g_autoptr (GtTensor) shift =
      scale != NULL ? gt_tensor_new (compute, gt_shape_sizes (&shape), error) : NULL;
  g_autoptr (GtTensor) input = shift != NULL ? gt_tensor_to_dense (self, error) : NULL;
  GtTensor *result =
      input != NULL
          ? gt_tensor_new_ordered_like (input->dtype, gt_tensor_sizes (input), input, error)
          : NULL;
  if (result == NULL)
    return NULL;

  fold_parameters (scale, shift, (GtTensor **) held->pdata, epsilon);
  gt_scale_channels (result, input, scale, shift);
  return result;
}

GtTensor *
gt_batch_norm_impl (const GtCall *call, GtTensor *self, GtTensor *mean, GtTensor *variance,
                    GtTensor *weight, GtTensor *bias, double epsilon, GError **error)
{
  if (!check_per_channel ("mean", mean, self, error)
      || !check_per_channel ("variance", variance, self, error)
      || !check_per_channel ("weight", weight, self, error)
      || !check_per_channel ("bias", bias, self, error))
    return NULL;

  /* With no epsilon, the zeros that pad oneDNN's blocks would become 0 / 0. */
  if (gt_dnnl_is_tensor (self) && self->numel > 0 && (float) epsilon > 0)
    return gt_dnnl_batch_norm (self, mean, variance, weight, bias, epsilon, error);
  return batch_norm_strided (self, (GtTensor *[]){ mean, variance, weight, bias }, epsilon, error);
}

/* gt_reshape() to sizes that are known to fit. Four dispatched calls would cost more than
 * normalising a short row. */
static GtTensor *
reshape (GtTensor *tensor, GtInts sizes, GError **error)
{
  return tensor->is_contiguous ? gt_contiguous_view (tensor, sizes, error)
                               : gt_reshape (tensor, sizes, error);
}

/* A parameter as the kernel takes it, or @fallback everywhere if there is none. */
static GtTensor *
prepare_parameter (GtTensor *parameter, gint64 fallback, GtDType dtype, GtInts sizes,
                   GError **error)
{
  if (parameter != NULL)
    {
      g_autoptr (GtTensor) plain = gt_cpu_contiguous (parameter, dtype, error);

      return plain != NULL ? reshape (plain, sizes, error) : NULL;
    }

  GtTensor *filled = gt_tensor_new (dtype, sizes, error);
  if (filled != NULL)
    gt_cpu_fill_int (filled, fallback);
  return filled;
}

static gboolean
check_epsilon (double epsilon, GError **error)
{
  if (!(epsilon >= 0))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“epsilon” must be at least 0, not %g"), epsilon);
  return TRUE;
}

/* Takes @self as (samples, @n_groups, @length), and normalises along the last of those. The
 * parameters have an equal part for each group. */
static GtTensor *
normalize (GtTensor *self, gint64 n_groups, gint64 length, GtTensor *weight, GtTensor *bias,
           GtNorm norm, GError **error)
{
  if (!check_epsilon (norm.epsilon, error))
    return NULL;

  g_autoptr (GtTensor) result = gt_tensor_new (self->dtype, gt_tensor_sizes (self), error);
  if (result == NULL || result->numel == 0)
    return g_steal_pointer (&result);

  GtDType compute = gt_dtype_for_compute (self->dtype);
  const GtTensor *given = weight != NULL ? weight : bias;
  GtInts rows = GT_INTS (self->numel / length / n_groups, n_groups, length);
  GtInts parts = given != NULL ? GT_INTS (1, n_groups, given->numel / n_groups) : GT_INTS (1, 1, 1);

  g_autoptr (GtTensor) input = reshape (self, rows, error);
  g_autoptr (GtTensor) output = input != NULL ? reshape (result, rows, error) : NULL;
  g_autoptr (GtTensor) factors =
      output != NULL ? prepare_parameter (weight, 1, compute, parts, error) : NULL;
  g_autoptr (GtTensor) terms =
      factors != NULL ? prepare_parameter (bias, 0, compute, parts, error) : NULL;
  if (terms == NULL || !gt_normalize_rows (output, input, factors, terms, norm, error))
    return NULL;
  return g_steal_pointer (&result);
}

static gboolean
check_per_element (const char *name, const GtTensor *parameter, GtInts sizes, GError **error)
{
  if (parameter != NULL && !gt_ints_equal (gt_tensor_sizes (parameter), sizes))
    return gt_fail (error, GT_ERROR_SHAPE, _ ("“%s” needs sizes %s, not %s"), name, GT_TEXT (sizes),
                    GT_SIZES_TEXT (parameter));
  return check_real (name, parameter, error);
}

static GtTensor *
normalize_last (GtTensor *self, GtInts sizes, GtTensor *weight, GtTensor *bias, GtNorm norm,
                GError **error)
{
  if (self->rank == 0)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("the input has no dimension to normalise"));
  if (sizes.length == 0)
    sizes = (GtInts){ &self->sizes[self->rank - 1], 1 };
  if (sizes.length > (gsize) self->rank
      || !gt_ints_equal (sizes, (GtInts){ &self->sizes[self->rank - sizes.length], sizes.length }))
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("sizes %s do not end in %s"),
                         GT_SIZES_TEXT (self), GT_TEXT (sizes));

  if (!check_per_element ("weight", weight, sizes, error)
      || !check_per_element ("bias", bias, sizes, error))
    return NULL;
  return normalize (self, 1, gt_ints_product (sizes), weight, bias, norm, error);
}

GtTensor *
gt_layer_norm_impl (const GtCall *call, GtTensor *self, GtInts sizes, GtTensor *weight,
                    GtTensor *bias, double epsilon, GError **error)
{
  return normalize_last (self, sizes, weight, bias, (GtNorm){ TRUE, epsilon }, error);
}

GtTensor *
gt_rms_norm_impl (const GtCall *call, GtTensor *self, GtInts sizes, GtTensor *weight,
                  GtTensor *bias, double epsilon, GError **error)
{
  return normalize_last (self, sizes, weight, bias, (GtNorm){ FALSE, epsilon }, error);
}

/* Whether the tensor is dense with the channels innermost, and enough of them to fill a vector. */
static gboolean
has_wide_pixels (const GtTensor *tensor)
{
  gint64 stride = tensor->sizes[1];

  for (int dim = tensor->rank - 1; dim >= 0; dim--)
    if (dim != 1 && tensor->sizes[dim] > 1)
      {
        if (tensor->strides[dim] != stride)
          return FALSE;
        stride *= tensor->sizes[dim];
      }
  return !tensor->is_contiguous && tensor->numel > 0 && tensor->strides[1] == 1
         && tensor->sizes[1] >= MIN_PIXEL_CHANNELS;
}

static GtTensor *
normalize_pixels (GtTensor *self, gint64 groups, GtTensor *weight, GtTensor *bias, double epsilon,
                  GError **error)
{
  GtInts channels = { &self->sizes[1], 1 };
  g_autoptr (GtTensor) factors = prepare_parameter (weight, 1, GT_FLOAT32, channels, error);
  g_autoptr (GtTensor) terms =
      factors != NULL ? prepare_parameter (bias, 0, GT_FLOAT32, channels, error) : NULL;
  g_autoptr (GtTensor) result =
      terms != NULL ? gt_tensor_new_ordered_like (GT_FLOAT32, gt_tensor_sizes (self), self, error)
                    : NULL;

  if (result == NULL || !check_epsilon (epsilon, error)
      || !gt_normalize_pixels (result, self, groups, factors, terms, epsilon, error))
    return NULL;
  return g_steal_pointer (&result);
}

GtTensor *
gt_group_norm_impl (const GtCall *call, GtTensor *self, gint64 num_groups, GtTensor *weight,
                    GtTensor *bias, double epsilon, GError **error)
{
  if (!check_per_channel ("weight", weight, self, error)
      || !check_per_channel ("bias", bias, self, error))
    return NULL;
  if (num_groups < 1 || self->sizes[1] % num_groups != 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT,
                         _ ("cannot divide %" PRId64 " channels into %" PRId64 " groups"),
                         self->sizes[1], num_groups);
  if (self->dtype == GT_FLOAT32 && has_wide_pixels (self))
    return normalize_pixels (self, num_groups, weight, bias, epsilon, error);

  gint64 length = gt_ints_product ((GtInts){ self->sizes + 1, self->rank - 1 }) / num_groups;
  return normalize (self, num_groups, length, weight, bias, (GtNorm){ TRUE, epsilon }, error);
}

GtTensor *
gt_instance_norm_impl (const GtCall *call, GtTensor *self, GtTensor *weight, GtTensor *bias,
                       double epsilon, GError **error)
{
  if (self->rank < 3)
    return gt_fail_null (
        error, GT_ERROR_SHAPE,
        _ ("the input needs batch, channels and more dimensions, but has sizes %s"),
        GT_SIZES_TEXT (self));
  return gt_group_norm_impl (call, self, MAX (self->sizes[1], 1), weight, bias, epsilon, error);
}

static GtTensor *
softmax (const GtCall *call, GtTensor *self, gint64 dim, gboolean is_log, GError **error)
{
  if (!gt_dim_resolve (&dim, MAX (self->rank, 1), error))
    return NULL;

  /* A tensor of rank 0 counts as one lane of one element. */
  g_autoptr (GtTensor) input =
      self->rank > 0 ? gt_ref (self) : gt_reshape (self, GT_INTS (1), error);
  g_autoptr (GtTensor) result =
      input != NULL
          ? gt_tensor_new_ordered_like (call->dtype, gt_tensor_sizes (input), input, error)
          : NULL;
  if (result == NULL || !gt_softmax_run (result, input, (int) dim, is_log, error))
    return NULL;
  return self->rank > 0 ? g_steal_pointer (&result) : gt_reshape (result, GT_NO_INTS, error);
}

GtTensor *
gt_softmax_impl (const GtCall *call, GtTensor *self, gint64 dim, GError **error)
{
  return softmax (call, self, dim, FALSE, error);
}

GtTensor *
gt_log_softmax_impl (const GtCall *call, GtTensor *self, gint64 dim, GError **error)
{
  return softmax (call, self, dim, TRUE, error);
}
