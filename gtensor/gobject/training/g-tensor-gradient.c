#include "gtensor/gobject/training/g-tensor-gradient.h"

#include "gtensor/autograd/engine.h"
#include "gtensor/autograd/leaf.h"
#include "gtensor/gobject/tensor/tensor-list-private.h"

/**
 * SECTION:g-tensor-gradient
 * @title: Gradients
 * @short_description: Reverse-mode differentiation
 *
 * Operators on a tensor that requires a gradient are recorded, and their results require one too. A
 * backward pass from such a result adds its derivatives to the leaves: the tensors on which
 * g_tensor_set_requires_grad() was called.
 *
 * Views and writes in place are recorded like the rest. If a tensor that a gradient needs has been
 * written since, the pass fails. So does one through complex numbers or sparse tensors. Gradients
 * are constants, except those of g_tensor_record_gradients(), which have derivatives in turn.
 */

/**
 * g_tensor_set_requires_grad:
 * @self: a strided or opaque tensor of floats
 * @requires_grad: whether backward passes should compute its gradient
 * @error: return location for an error
 *
 * Makes @self a leaf, or a constant again. It keeps any gradient that it has. Views that were made
 * before do not change. A result of recorded operators cannot stop requiring a gradient: use
 * g_tensor_detach() on it.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_set_requires_grad (GTensor *self, gboolean requires_grad, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self), FALSE);

  /* The graph's weak reference makes a leaf count as shared, so it must know its wrapper. */
  g_autoptr (GtTensor) core = gt_tensor_unwrap_to_keep (self);
  return gt_checked (gt_leaf_set_requires_grad (core, requires_grad, error), "set_requires_grad",
                     error);
}

/**
 * g_tensor_get_requires_grad:
 * @self: a tensor
 *
 * Tells whether operators on @self are recorded.
 *
 * Returns: whether it is a leaf, or was computed from one
 */
gboolean
g_tensor_get_requires_grad (GTensor *self)
{
  g_return_val_if_fail (G_IS_TENSOR (self), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  return gt_tensor_requires_grad (core);
}

/**
 * g_tensor_get_grad:
 * @self: a tensor
 *
 * Gets the sum of the gradients that backward passes have found for a leaf. It is strided, has the
 * sizes and dtype of @self, and later passes add to it in place.
 *
 * Returns: (transfer full) (nullable): the gradient, or %NULL if there is none
 */
GTensor *
g_tensor_get_grad (GTensor *self)
{
  g_return_val_if_fail (G_IS_TENSOR (self), NULL);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  return gt_tensor_wrap (gt_leaf_get_grad (core));
}

static GtTensor *
unwrap_optional (GTensor *tensor)
{
  return tensor != NULL ? gt_tensor_unwrap (tensor) : NULL;
}

/**
 * g_tensor_set_grad:
 * @self: a tensor
 * @grad: (nullable): a strided tensor of the same sizes and dtype, whose data is then shared
 * @error: return location for an error
 *
 * Replaces the gradient. %NULL frees it, which is the fastest way to start the next sum.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_set_grad (GTensor *self, GTensor *grad, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && (grad == NULL || G_IS_TENSOR (grad)), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  g_autoptr (GtTensor) grad_core = unwrap_optional (grad);
  return gt_checked (gt_leaf_set_grad (core, grad_core, error), "set_grad", error);
}

/**
 * g_tensor_backward:
 * @self: a tensor that requires a gradient
 * @gradient: (nullable): the gradient of @self, with its sizes; %NULL is 1, for a single number
 * @retain_graph: whether another pass may go through the same operators
 * @error: return location for an error
 *
 * Adds to the gradient of every leaf that @self depends on. Unless @retain_graph, what the
 * operators saved is freed as the pass goes. The leaves are written last, so a failure on the way
 * changes none.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_backward (GTensor *self, GTensor *gradient, gboolean retain_graph, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && (gradient == NULL || G_IS_TENSOR (gradient)), FALSE);

  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  g_autoptr (GtTensor) seed = unwrap_optional (gradient);
  return gt_checked (gt_backward (core, seed, retain_graph, error), "backward", error);
}

static GPtrArray *
compute_gradients (GTensor *self, GTensor **inputs, gsize n_inputs, GTensor *gradient,
                   GtGraphUse use, GError **error)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  g_autoptr (GtTensor) seed = unwrap_optional (gradient);
  g_autoptr (GPtrArray) cores = gt_tensors_unwrap (inputs, n_inputs);
  GPtrArray *gradients =
      gt_compute_gradients (core, (GtTensor **) cores->pdata, n_inputs, seed, use, error);
  return gt_checked (gradients != NULL, "compute_gradients", error) ? gt_tensors_wrap (gradients)
                                                                    : NULL;
}

/**
 * g_tensor_compute_gradients:
 * @self: a tensor that requires a gradient
 * @inputs: (array length=n_inputs): leaves or intermediate results that @self depends on
 * @n_inputs: the length of @inputs
 * @gradient: (nullable): the gradient of @self, as for g_tensor_backward()
 * @retain_graph: whether another pass may go through the same operators
 * @error: return location for an error
 *
 * Runs as much of a backward pass as @inputs need, and changes no leaf's gradient.
 *
 * Returns: (transfer container) (element-type GTensor): the gradient of each input
 */
GPtrArray *
g_tensor_compute_gradients (GTensor *self, GTensor **inputs, gsize n_inputs, GTensor *gradient,
                            gboolean retain_graph, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && (gradient == NULL || G_IS_TENSOR (gradient)), NULL);

  return compute_gradients (self, inputs, n_inputs, gradient,
                            retain_graph ? GT_GRAPH_RETAIN : GT_GRAPH_FREE, error);
}

/**
 * g_tensor_record_gradients:
 * @self: a tensor that requires a gradient
 * @inputs: (array length=n_inputs): leaves or intermediate results that @self depends on
 * @n_inputs: the length of @inputs
 * @gradient: (nullable): the gradient of @self, as for g_tensor_backward()
 * @error: return location for an error
 *
 * Does what g_tensor_compute_gradients() does, but retains the graph and records the pass, as
 * PyTorch’s `create_graph` does. The results can then be differentiated, by the leaves and by
 * @gradient.
 *
 * Returns: (transfer container) (element-type GTensor): the gradient of each input
 *
 * Since: 1.1
 */
GPtrArray *
g_tensor_record_gradients (GTensor *self, GTensor **inputs, gsize n_inputs, GTensor *gradient,
                           GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR (self) && (gradient == NULL || G_IS_TENSOR (gradient)), NULL);

  return compute_gradients (self, inputs, n_inputs, gradient, GT_GRAPH_CREATE, error);
}

/**
 * gtensor_get_grad_enabled:
 *
 * Tells whether the calling thread records operators. Every thread starts out doing so.
 *
 * Returns: %FALSE in a no-grad scope
 */
gboolean
gtensor_get_grad_enabled (void)
{
  return gt_grad_is_enabled ();
}

/**
 * gtensor_set_grad_enabled:
 * @enabled: whether to record operators
 *
 * Starts or ends a no-grad scope on the calling thread. In one, results require no gradient and
 * leaves may be written. Each language has a form of this that ends the scope by itself.
 *
 * Returns: the previous setting, to restore afterwards
 */
gboolean
gtensor_set_grad_enabled (gboolean enabled)
{
  return gt_grad_set_enabled (enabled);
}
