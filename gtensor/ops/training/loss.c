/* The losses are composed of other operators, which provide the gradients. 16-bit floats are
 * widened first. */
#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/normalization/channels.h"
#include "gtensor/ops/operators.h"

static GtTensor *
convert (GtTensor *tensor, GtDType dtype, GError **error)
{
  if (gt_dtype_category (tensor->dtype) == GT_CATEGORY_COMPLEX)
    return gt_fail_null (error, GT_ERROR_DTYPE, _ ("a loss needs real numbers, not %s"),
                         gt_dtype_name (tensor->dtype));
  return tensor->dtype == dtype ? gt_ref (tensor) : gt_cast (tensor, dtype, error);
}

static GtTensor *
widen (const GtCall *call, GtTensor *tensor, GError **error)
{
  return convert (tensor, gt_dtype_for_compute (call->dtype), error);
}

/* Takes @losses, which may be NULL. A mean divides by the sum of @weights, if there are any. */
static GtTensor *
reduce (const GtCall *call, GtTensor *losses, GtTensor *weights, GtReduction reduction,
        GError **error)
{
  g_autoptr (GtTensor) result = losses;
  gboolean is_weighted = reduction == GT_REDUCTION_MEAN && weights != NULL;

  if (result == NULL
      || (reduction != GT_REDUCTION_NONE
          && !gt_replace (&result, (reduction == GT_REDUCTION_SUM || is_weighted
                                        ? gt_sum
                                        : gt_mean) (result, GT_NO_INTS, FALSE, error))))
    return NULL;
  if (is_weighted)
    {
      g_autoptr (GtTensor) total = gt_sum (weights, GT_NO_INTS, FALSE, error);

      if (total == NULL || !gt_replace (&result, gt_div (result, total, error)))
        return NULL;
    }
  return convert (result, call->dtype, error);
}

/* Broadcasting would silently compare every prediction with every target. */
static GtTensor *
widen_target (const GtCall *call, const GtTensor *self, GtTensor *target, GError **error)
{
  if (!gt_ints_equal (gt_tensor_sizes (self), gt_tensor_sizes (target)))
    return gt_fail_null (
        error, GT_ERROR_SHAPE, _ ("a target of %s needs the input’s sizes %s, not %s"),
        gt_dtype_name (target->dtype), GT_SIZES_TEXT (self), GT_SIZES_TEXT (target));
  return widen (call, target, error);
}

/* Cross entropy: negative log-probabilities, gathered by class or weighted by probability along
 * @dim. */
typedef struct
{
  const GtCall *call;
  GtTensor *log_probabilities;
  int dim;
  GtTensor *weight; /* may be NULL */
  GtReduction reduction;
} Entropy;

static GtTensor *
entropy_of_probabilities (const Entropy *entropy, GtTensor *target, GError **error)
{
  GtTensor *scores = entropy->log_probabilities;
  g_autoptr (GtTensor) terms = widen_target (entropy->call, scores, target, error);

  if (terms == NULL || !gt_replace (&terms, gt_mul (terms, scores, error))
      || !gt_replace (&terms, gt_movedim (terms, GT_INTS (entropy->dim), GT_INTS (-1), error))
      || (entropy->weight != NULL && !gt_replace (&terms, gt_mul (terms, entropy->weight, error)))
      || !gt_replace (&terms, gt_sum (terms, GT_INTS (-1), FALSE, error)))
    return NULL;
  return reduce (entropy->call, gt_neg (terms, error), NULL, entropy->reduction, error);
}

/* A copy of the class numbers, with 0 for those ignored. If any is, @ignored becomes their mask. */
static GtTensor *
read_classes (const Entropy *entropy, GtTensor *target, gint64 ignore_index, GtTensor **ignored,
              GError **error)
{
  const GtTensor *scores = entropy->log_probabilities;
  gint64 n_classes = scores->sizes[entropy->dim];
  GtShape shape = { 0 };

  for (int dim = 0; dim < scores->rank; dim++)
    if (dim != entropy->dim)
      shape.sizes[shape.rank++] = scores->sizes[dim];
  if (!gt_ints_equal (gt_shape_sizes (&shape), gt_tensor_sizes (target)))
    return gt_fail_null (
        error, GT_ERROR_SHAPE, _ ("logits of sizes %s need class numbers of sizes %s, not %s"),
        GT_SIZES_TEXT (scores), GT_TEXT (gt_shape_sizes (&shape)), GT_SIZES_TEXT (target));

  g_autoptr (GtTensor) classes = gt_cpu_clone (target, GT_INT64, error);
  if (classes == NULL)
    return NULL;

  gint64 *numbers = gt_tensor_data (classes);
  for (gint64 i = 0; i < classes->numel; i++)
    if (numbers[i] == ignore_index)
      {
        if (*ignored == NULL
            && (*ignored = gt_zeros (gt_shape_sizes (&shape), GT_BOOL, GT_LAYOUT_STRIDED, error))
                   == NULL)
          return NULL;
        ((guint8 *) gt_tensor_data (*ignored))[i] = TRUE;
        numbers[i] = 0;
      }
    else if (numbers[i] < 0 || numbers[i] >= n_classes)
      return gt_fail_null (
          error, GT_ERROR_INDEX,
          _ ("class %" PRId64 " is not among the %" PRId64 " classes, which count from 0"),
          numbers[i], n_classes);
  return g_steal_pointer (&classes);
}

static GtTensor *
entropy_of_classes (const Entropy *entropy, GtTensor *target, gint64 ignore_index, GError **error)
{
  g_autoptr (GtTensor) ignored = NULL;
  g_autoptr (GtTensor) weights = NULL;
  g_autoptr (GtTensor) classes = read_classes (entropy, target, ignore_index, &ignored, error);
  g_autoptr (GtTensor) losses =
      classes != NULL ? gt_unsqueeze (classes, entropy->dim, error) : NULL;

  if (losses == NULL
      || !gt_replace (&losses, gt_gather (entropy->log_probabilities, entropy->dim, losses, error))
      || !gt_replace (&losses, gt_reshape (losses, gt_tensor_sizes (classes), error))
      || !gt_replace (&losses, gt_neg (losses, error)))
    return NULL;
  if (entropy->weight != NULL
      && (!gt_replace (&weights, gt_index (entropy->weight, "?", (GtTensors){ &classes, 1 }, error))
          || !gt_replace (&losses, gt_mul (losses, weights, error))))
    return NULL;
  if (ignored != NULL)
    {
      g_autoptr (GtTensor) zero = gt_tensor_new_weak_scalar (GT_INT64, &(gint64){ 0 }, error);

      if (zero == NULL || !gt_replace (&losses, gt_where (ignored, zero, losses, error))
          || !gt_replace (&weights, weights != NULL ? gt_where (ignored, zero, weights, error)
                                                    : gt_logical_not (ignored, error)))
        return NULL;
    }
  return reduce (entropy->call, g_steal_pointer (&losses), weights, entropy->reduction, error);
}

GtTensor *
gt_cross_entropy_impl (const GtCall *call, GtTensor *self, GtTensor *target, GtTensor *weight,
                       gint64 ignore_index, GtReduction reduction, GError **error)
{
  int dim = self->rank > 1;
  g_autoptr (GtTensor) factors = NULL;

  if (self->rank == 0)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("the logits have no dimension of classes"));
  if (!gt_channels_check ("weight", weight, self->sizes[dim], error)
      || (weight != NULL && (factors = widen (call, weight, error)) == NULL))
    return NULL;

  g_autoptr (GtTensor) scores = widen (call, self, error);
  if (scores == NULL || !gt_replace (&scores, gt_log_softmax (scores, dim, error)))
    return NULL;

  Entropy entropy = { call, scores, dim, factors, reduction };
  return gt_dtype_category (target->dtype) == GT_CATEGORY_INTEGER
             ? entropy_of_classes (&entropy, target, ignore_index, error)
             : entropy_of_probabilities (&entropy, target, error);
}

/* @weight × softplus (@logits) */
static GtTensor *
weigh_softplus (GtTensor *weight, GtTensor *logits, GError **error)
{
  g_autoptr (GtTensor) loss = gt_softplus (logits, 1, error);

  return loss != NULL ? gt_mul (loss, weight, error) : NULL;
}

/* The two terms have one sign, so nothing cancels. */
GtTensor *
gt_binary_cross_entropy_with_logits_impl (const GtCall *call, GtTensor *self, GtTensor *target,
                                          GtTensor *pos_weight, GtReduction reduction,
                                          GError **error)
{
  if (pos_weight != NULL
      && !gt_sizes_broadcast_to (gt_tensor_sizes (pos_weight), gt_tensor_sizes (self)))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("“pos_weight” of sizes %s does not broadcast to %s"),
                         GT_SIZES_TEXT (pos_weight), GT_SIZES_TEXT (self));

  g_autoptr (GtTensor) positive = widen_target (call, self, target, error);
  g_autoptr (GtTensor) logits = positive != NULL ? widen (call, self, error) : NULL;
  g_autoptr (GtTensor) negative =
      logits != NULL ? gt_tensor_new_weak_scalar (GT_INT64, &(gint64){ 1 }, error) : NULL;
  if (negative == NULL || !gt_replace (&negative, gt_sub (negative, positive, error))
      || !gt_replace (&negative, weigh_softplus (negative, logits, error))
      || !gt_replace (&logits, gt_neg (logits, error))
      || !gt_replace (&positive, weigh_softplus (positive, logits, error)))
    return NULL;
  if (pos_weight != NULL)
    {
      g_autoptr (GtTensor) factors = widen (call, pos_weight, error);

      if (factors == NULL || !gt_replace (&positive, gt_mul (positive, factors, error)))
        return NULL;
    }
  return reduce (call, gt_add (positive, negative, error), NULL, reduction, error);
}

GtTensor *
gt_mse_loss_impl (const GtCall *call, GtTensor *self, GtTensor *target, GtReduction reduction,
                  GError **error)
{
  g_autoptr (GtTensor) wanted = widen_target (call, self, target, error);
  g_autoptr (GtTensor) errors = wanted != NULL ? widen (call, self, error) : NULL;

  if (errors == NULL || !gt_replace (&errors, gt_sub (errors, wanted, error)))
    return NULL;
  return reduce (call, gt_square (errors, error), NULL, reduction, error);
}
