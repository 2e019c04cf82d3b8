#include "gtensor/gobject/training/g-tensor-batch-norm.h"

#include "gtensor/autograd/node.h"
#include "gtensor/gobject/training/module-private.h"
#include "gtensor/ops/normalization/channels.h"
#include "gtensor/ops/operators.h"

/**
 * SECTION:g-tensor-batch-norm
 * @title: GTensorBatchNorm
 * @short_description: Normalises each channel over the batch
 *
 * Takes inputs of sizes (batch, channels, …), and has the parameters `weight` and `bias`, which
 * start as 1 and 0. In training it runs g_tensor_batch_norm_training(), and moves the buffers
 * `running_mean` and `running_var` towards the batch’s mean and unbiased variance. The buffer
 * `num_batches_tracked` counts those calls. Otherwise it runs g_tensor_batch_norm() with the
 * buffers.
 */

/**
 * GTensorBatchNorm:
 *
 * A batch norm.
 */
typedef struct
{
  double epsilon, momentum;
} GTensorBatchNormPrivate;

G_DEFINE_TYPE_WITH_PRIVATE (GTensorBatchNorm, g_tensor_batch_norm, G_TYPE_TENSOR_MODULE)

/* decay × average + weight × sample */
static GtTensor *
update_average (GtTensor *average, GtTensor *sample, double weight, double decay, GError **error)
{
  g_autoptr (GtTensor) fresh = gt_scale (sample, weight, error);
  g_autoptr (GtTensor) old = fresh != NULL ? gt_scale (average, decay, error) : NULL;

  return old != NULL ? gt_add (old, fresh, error) : NULL;
}

static GtTensor *
add_one (GtTensor *count, GError **error)
{
  g_autoptr (GtTensor) one = gt_tensor_new_weak_scalar (GT_INT64, &(gint64){ 1 }, error);

  return one != NULL ? gt_add (count, one, error) : NULL;
}

static gboolean
store (GtTensor *buffer, GtTensor *value, GError **error)
{
  g_autoptr (GtTensor) written = gt_copy (buffer, value, error);

  return written != NULL;
}

static GtTensor *
train (GTensorModule *module, const GTensorBatchNormPrivate *priv, const GtOperands *operands,
       GtTensor *running_mean, GtTensor *running_variance, GError **error)
{
  const GtTensor *input = operands->input;
  g_autoptr (GtTensor) mean = NULL;
  g_autoptr (GtTensor) variance = NULL;
  g_autoptr (GtTensor) result = gt_batch_norm_training (
      operands->input, operands->weight, operands->bias, priv->epsilon, &mean, &variance, error);
  if (result == NULL || !gt_channels_check ("running_mean", running_mean, mean->numel, error)
      || !gt_channels_check ("running_var", running_variance, mean->numel, error))
    return NULL;

  double count = (double) input->numel / (double) mean->numel;
  if (count == 1)
    return gt_fail_null (
        error, GT_ERROR_SHAPE,
        _ ("training a batch norm takes more than one value per channel, but the input has sizes %s"),
        GT_SIZES_TEXT (input));

  g_auto (GtNoGrad) scope = gt_no_grad_enter ();
  double momentum = priv->momentum;
  /* All three are computed before any is written, so a lack of memory changes none. */
  g_autoptr (GtTensor) n_batches = gt_module_get_own (module, GT_BATCH_COUNTER, error);
  g_autoptr (GtTensor) next = n_batches != NULL ? add_one (n_batches, error) : NULL;
  if (next == NULL
      || !gt_replace (&mean, update_average (running_mean, mean, momentum, 1 - momentum, error))
      || !gt_replace (&variance,
                      update_average (running_variance, variance, momentum * count / (count - 1),
                                      1 - momentum, error))
      || !store (running_mean, mean, error) || !store (running_variance, variance, error)
      || !store (n_batches, next, error))
    return NULL;
  return g_steal_pointer (&result);
}

static gboolean
add_buffer (GTensorModule *module, const char *name, GtTensor *taken, GError **error)
{
  g_autoptr (GtTensor) buffer = taken;

  return buffer != NULL && gt_module_put (module, name, GT_MEMBER_BUFFER, buffer, error);
}

static GTensor *
g_tensor_batch_norm_forward (GTensorModule *module, GTensor *input, GError **error)
{
  GTensorBatchNormPrivate *priv =
      g_tensor_batch_norm_get_instance_private (G_TENSOR_BATCH_NORM (module));
  g_auto (GtOperands) operands = { 0 };

  if (!gt_layer_get_operands (module, input, &operands, error))
    return NULL;

  g_autoptr (GtTensor) mean = gt_module_get_own (module, "running_mean", error);
  g_autoptr (GtTensor) variance =
      mean != NULL ? gt_module_get_own (module, "running_var", error) : NULL;
  if (variance == NULL)
    return NULL;
  if (g_tensor_module_get_training (module))
    return gt_tensor_wrap (train (module, priv, &operands, mean, variance, error));
  return gt_tensor_wrap (gt_batch_norm (operands.input, mean, variance, operands.weight,
                                        operands.bias, priv->epsilon, error));
}

static void
g_tensor_batch_norm_class_init (GTensorBatchNormClass *klass)
{
  G_TENSOR_MODULE_CLASS (klass)->forward = g_tensor_batch_norm_forward;
}

static void
g_tensor_batch_norm_init (GTensorBatchNorm *self)
{
}

/**
 * g_tensor_batch_norm_new:
 * @num_features: the input’s channels
 * @epsilon: what keeps the divisor from 0, usually 0.00001
 * @momentum: the weight of each batch in the running averages, usually 0.1
 * @error: return location for an error
 *
 * Makes the layer.
 *
 * Returns: (transfer full): the layer
 */
GTensorBatchNorm *
g_tensor_batch_norm_new (gint64 num_features, double epsilon, double momentum, GError **error)
{
  g_autoptr (GTensorBatchNorm) self = g_object_new (G_TYPE_TENSOR_BATCH_NORM, NULL);

  return g_tensor_batch_norm_setup (self, num_features, epsilon, momentum, error)
             ? g_steal_pointer (&self)
             : NULL;
}

/**
 * g_tensor_batch_norm_setup:
 * @self: a layer
 * @num_features: the input’s channels
 * @epsilon: what keeps the divisor from 0, usually 0.00001
 * @momentum: the weight of each batch in the running averages, usually 0.1
 * @error: return location for an error
 *
 * Does the work of g_tensor_batch_norm_new(), for the constructor of a subclass.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_batch_norm_setup (GTensorBatchNorm *self, gint64 num_features, double epsilon,
                           double momentum, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_BATCH_NORM (self), FALSE);

  GTensorBatchNormPrivate *priv = g_tensor_batch_norm_get_instance_private (self);
  GTensorModule *module = G_TENSOR_MODULE (self);
  GtInts sizes = { &num_features, 1 };

  if (!gt_layer_check_count ("num_features", num_features, error)
      || !gt_check_setting ("epsilon", epsilon, G_MAXDOUBLE, error)
      || !gt_check_setting ("momentum", momentum, 1, error)
      || !gt_layer_add_affine (module, sizes, error))
    return FALSE;
  *priv = (GTensorBatchNormPrivate){ epsilon, momentum };
  return add_buffer (module, "running_mean", gt_zeros (sizes, GT_FLOAT32, GT_LAYOUT_STRIDED, error),
                     error)
         && add_buffer (module, "running_var",
                        gt_ones (sizes, GT_FLOAT32, GT_LAYOUT_STRIDED, error), error)
         && add_buffer (module, GT_BATCH_COUNTER,
                        gt_zeros (GT_NO_INTS, GT_INT64, GT_LAYOUT_STRIDED, error), error);
}
