#include "gtensor/gobject/training/g-tensor-conv.h"

#include "gtensor/core/window.h"
#include "gtensor/gobject/training/module-private.h"
#include "gtensor/ops/operators.h"

/**
 * SECTION:g-tensor-conv
 * @title: GTensorConv
 * @short_description: A convolution in one, two or three dimensions
 *
 * Runs g_tensor_conv1d(), g_tensor_conv2d() or g_tensor_conv3d(), by the length of the kernel. Its
 * parameters are `weight`, of sizes (filters, channels / groups, kernel…), and `bias`. Both start
 * uniform within ±1 / √(the size of one filter), as in PyTorch.
 */

/**
 * GTensorConv:
 *
 * A convolution layer.
 */
typedef struct
{
  GtShape stride, padding, dilation;
  gint64 groups;
} GTensorConvPrivate;

G_DEFINE_TYPE_WITH_PRIVATE (GTensorConv, g_tensor_conv, G_TYPE_TENSOR_MODULE)

static gboolean
read_list (const char *name, GtInts list, gsize rank, gint64 least, GtShape *copy, GError **error)
{
  if (list.length > 1 && list.length != rank)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” has %zu values, but the kernel has %zu"),
                    name, list.length, rank);
  for (gsize i = 0; i < list.length; i++)
    if (list.values[i] < least)
      return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” must be at least %" PRId64 ", not %s"),
                      name, least, GT_TEXT (list));
  gt_shape_init (copy, list);
  return TRUE;
}

static gboolean
check_channels (gint64 in_channels, gint64 out_channels, gint64 groups, GError **error)
{
  if (!gt_layer_check_count ("in_channels", in_channels, error)
      || !gt_layer_check_count ("out_channels", out_channels, error))
    return FALSE;
  return gt_layer_check_groups (in_channels, groups, error)
         && gt_layer_check_groups (out_channels, groups, error);
}

static GTensor *
g_tensor_conv_forward (GTensorModule *module, GTensor *input, GError **error)
{
  GTensorConvPrivate *priv = g_tensor_conv_get_instance_private (G_TENSOR_CONV (module));
  g_auto (GtOperands) operands = { 0 };

  if (!gt_layer_get_operands (module, input, &operands, error))
    return NULL;

  int rank = operands.weight->rank - 2;
  return gt_tensor_wrap ((rank == 1   ? gt_conv1d
                          : rank == 2 ? gt_conv2d
                                      : gt_conv3d) (
      operands.input, operands.weight, operands.bias, gt_shape_sizes (&priv->stride),
      gt_shape_sizes (&priv->padding), gt_shape_sizes (&priv->dilation), priv->groups, error));
}

static void
g_tensor_conv_class_init (GTensorConvClass *klass)
{
  G_TENSOR_MODULE_CLASS (klass)->forward = g_tensor_conv_forward;
}

static void
g_tensor_conv_init (GTensorConv *self)
{
  GTensorConvPrivate *priv = g_tensor_conv_get_instance_private (self);

  priv->groups = 1;
}

/**
 * g_tensor_conv_new:
 * @in_channels: the input’s channels
 * @out_channels: the number of filters
 * @kernel_size: (array length=n_kernel_size): the size of a filter in each dimension
 * @n_kernel_size: 1, 2 or 3
 * @stride: (array length=n_stride) (nullable): the step between windows; none means 1
 * @n_stride: 0, 1 or one per dimension
 * @padding: (array length=n_padding) (nullable): the zeros added on each side; none means 0
 * @n_padding: 0, 1 or one per dimension
 * @dilation: (array length=n_dilation) (nullable): the step within a window; none means 1
 * @n_dilation: 0, 1 or one per dimension
 * @groups: how many separate sets of channels there are (default: 1)
 * @bias: whether it has a bias (default: %TRUE)
 * @error: return location for an error
 *
 * Makes the layer.
 *
 * Returns: (transfer full): the layer
 */
GTensorConv *
g_tensor_conv_new (gint64 in_channels, gint64 out_channels, const gint64 *kernel_size,
                   gsize n_kernel_size, const gint64 *stride, gsize n_stride, const gint64 *padding,
                   gsize n_padding, const gint64 *dilation, gsize n_dilation, gint64 groups,
                   gboolean bias, GError **error)
{
  g_autoptr (GTensorConv) self = g_object_new (G_TYPE_TENSOR_CONV, NULL);

  return g_tensor_conv_setup (self, in_channels, out_channels, kernel_size, n_kernel_size, stride,
                              n_stride, padding, n_padding, dilation, n_dilation, groups, bias,
                              error)
             ? g_steal_pointer (&self)
             : NULL;
}

/**
 * g_tensor_conv_setup:
 * @self: a layer
 * @in_channels: the input’s channels
 * @out_channels: the number of filters
 * @kernel_size: (array length=n_kernel_size): the size of a filter in each dimension
 * @n_kernel_size: 1, 2 or 3
 * @stride: (array length=n_stride) (nullable): the step between windows; none means 1
 * @n_stride: 0, 1 or one per dimension
 * @padding: (array length=n_padding) (nullable): the zeros added on each side; none means 0
 * @n_padding: 0, 1 or one per dimension
 * @dilation: (array length=n_dilation) (nullable): the step within a window; none means 1
 * @n_dilation: 0, 1 or one per dimension
 * @groups: how many separate sets of channels there are (default: 1)
 * @bias: whether it has a bias (default: %TRUE)
 * @error: return location for an error
 *
 * Does the work of g_tensor_conv_new(), for the constructor of a subclass.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_conv_setup (GTensorConv *self, gint64 in_channels, gint64 out_channels,
                     const gint64 *kernel_size, gsize n_kernel_size, const gint64 *stride,
                     gsize n_stride, const gint64 *padding, gsize n_padding, const gint64 *dilation,
                     gsize n_dilation, gint64 groups, gboolean bias, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_CONV (self), FALSE);

  GTensorConvPrivate *priv = g_tensor_conv_get_instance_private (self);
  GTensorConvPrivate settings = { .groups = groups };
  gsize rank = n_kernel_size;
  GtShape kernel;

  if (rank < 1 || rank > GT_MAX_WINDOW_RANK)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“kernel_size” needs 1 to 3 values, not %zu"),
                    rank);
  if (!check_channels (in_channels, out_channels, groups, error)
      || !read_list ("kernel_size", (GtInts){ kernel_size, rank }, rank, 1, &kernel, error)
      || !read_list ("stride", (GtInts){ stride, n_stride }, rank, 1, &settings.stride, error)
      || !read_list ("padding", (GtInts){ padding, n_padding }, rank, 0, &settings.padding, error)
      || !read_list ("dilation", (GtInts){ dilation, n_dilation }, rank, 1, &settings.dilation,
                     error))
    return FALSE;

  GtShape weight = { 2, { out_channels, in_channels / groups } };
  for (int dim = 0; dim < kernel.rank; dim++)
    weight.sizes[weight.rank++] = kernel.sizes[dim];
  if (!gt_layer_add_uniform (G_TENSOR_MODULE (self), gt_shape_sizes (&weight), bias, error))
    return FALSE;
  *priv = settings;
  return TRUE;
}
