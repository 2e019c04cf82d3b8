#include "gtensor/gobject/training/g-tensor-optimizer.h"

#include "gtensor/autograd/leaf.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/gobject/training/optimizer-private.h"
#include "gtensor/ops/dispatch/output.h"
#include "gtensor/ops/operators.h"

#include <math.h>

/**
 * SECTION:g-tensor-optimizer
 * @title: GTensorOptimizer
 * @short_description: SGD with momentum, AdamW and gradient clipping
 *
 * An optimiser trains the parameters that a module had when the optimiser was made. A step of
 * training is g_tensor_optimizer_zero_grad(), g_tensor_backward() on a loss, and
 * g_tensor_optimizer_step(). For other settings in a part of a network, give each part an
 * optimiser.
 *
 * The rules are PyTorch’s. For 16-bit floats, the running averages are kept in float32.
 */

/* PyTorch's guard against a norm of 0. */
#define CLIP_EPSILON 1e-6

/**
 * GTensorOptimizer:
 *
 * Updates parameters by their gradients. One that was constructed bare has none.
 */
G_DEFINE_FINAL_TYPE (GTensorOptimizer, g_tensor_optimizer, G_TYPE_OBJECT)

enum
{
  PROP_LEARNING_RATE = 1,
  N_PROPS,
};

static GParamSpec *props[N_PROPS];

static void
clear_state (gpointer data)
{
  GtParameterState *state = data;

  for (int i = 0; i < GT_MAX_AVERAGES; i++)
    gt_unref (state->averages[i]);
}

GArray *
gt_parameter_states_new (guint length)
{
  GArray *states = g_array_new (FALSE, TRUE, sizeof (GtParameterState));

  g_array_set_clear_func (states, clear_state);
  return g_array_set_size (states, length);
}

static void
g_tensor_optimizer_finalize (GObject *object)
{
  g_ptr_array_unref (G_TENSOR_OPTIMIZER (object)->parameters);
  g_array_unref (G_TENSOR_OPTIMIZER (object)->states);
  G_OBJECT_CLASS (g_tensor_optimizer_parent_class)->finalize (object);
}

static void
g_tensor_optimizer_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  if (id == PROP_LEARNING_RATE)
    g_value_set_double (value, G_TENSOR_OPTIMIZER (object)->settings.learning_rate);
  else
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
}

static void
g_tensor_optimizer_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  /* GObject has checked the range. */
  if (id == PROP_LEARNING_RATE)
    g_tensor_optimizer_set_learning_rate (G_TENSOR_OPTIMIZER (object), g_value_get_double (value),
                                          NULL);
  else
    G_OBJECT_WARN_INVALID_PROPERTY_ID (object, id, spec);
}

static void
g_tensor_optimizer_class_init (GTensorOptimizerClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);

  object_class->finalize = g_tensor_optimizer_finalize;
  object_class->get_property = g_tensor_optimizer_get_property;
  object_class->set_property = g_tensor_optimizer_set_property;

  /**
   * GTensorOptimizer:learning-rate:
   *
   * The rate of the steps to come. g_tensor_optimizer_load_state() sets it too.
   *
   * Since: 1.1
   */
  props[PROP_LEARNING_RATE] = g_param_spec_double (
      "learning-rate", "Learning rate", "The rate of the steps to come", 0, G_MAXDOUBLE, 0,
      G_PARAM_READWRITE | G_PARAM_EXPLICIT_NOTIFY | G_PARAM_STATIC_STRINGS);
  g_object_class_install_properties (object_class, N_PROPS, props);
}

static void
g_tensor_optimizer_init (GTensorOptimizer *self)
{
  self->parameters = g_ptr_array_new ();
  self->states = gt_parameter_states_new (0);
}

static gboolean
check_beta (const char *name, double beta, GError **error)
{
  if (!(beta >= 0 && beta < 1))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” must be from 0 to below 1, not %g"), name,
                    beta);
  return TRUE;
}

gboolean
gt_update_settings_check (const GtUpdateSettings *settings, gboolean is_adamw, GError **error)
{
  if (!gt_check_setting ("learning_rate", settings->learning_rate, G_MAXDOUBLE, error)
      || !gt_check_setting ("weight_decay", settings->weight_decay, G_MAXDOUBLE, error))
    return FALSE;
  if (!is_adamw)
    return gt_check_setting ("momentum", settings->keeps[0], 1, error);
  return check_beta ("beta1", settings->keeps[0], error)
         && check_beta ("beta2", settings->keeps[1], error)
         && gt_check_setting ("epsilon", settings->epsilon, G_MAXDOUBLE, error);
}

void
gt_optimizer_set_settings (GTensorOptimizer *self, GtUpdateSettings settings)
{
  gboolean has_new_rate = settings.learning_rate != self->settings.learning_rate;

  self->settings = settings;
  if (has_new_rate)
    g_object_notify_by_pspec (G_OBJECT (self), props[PROP_LEARNING_RATE]);
}

static GTensorOptimizer *
new_optimizer (GTensorModule *module, gboolean is_adamw, GtUpdateSettings settings, GError **error)
{
  if (module == NULL)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("“%s” is missing"), "module");
  if (!gt_update_settings_check (&settings, is_adamw, error))
    return NULL;

  g_autoptr (GPtrArray) parameters =
      gt_module_list_tensors (module, GT_MEMBER_PARAMETER, TRUE, error);
  if (parameters == NULL)
    return NULL;
  if (parameters->len == 0)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("this %s has no parameters to train"),
                         G_OBJECT_TYPE_NAME (module));

  GTensorOptimizer *self = g_object_new (G_TYPE_TENSOR_OPTIMIZER, NULL);
  self->is_adamw = is_adamw;
  self->settings = settings;
  g_array_set_size (self->states, parameters->len);
  g_ptr_array_unref (self->parameters);
  self->parameters = g_steal_pointer (&parameters);
  return self;
}

/**
 * g_tensor_optimizer_new_sgd:
 * @module: the module to train
 * @learning_rate: the factor of each step
 * @momentum: how much of the last step carries over, from 0 to 1
 * @weight_decay: the fraction of each parameter that is added to its gradient
 * @error: return location for an error
 *
 * Makes an optimiser for stochastic gradient descent.
 *
 * Returns: (transfer full): the optimiser
 */
GTensorOptimizer *
g_tensor_optimizer_new_sgd (GTensorModule *module, double learning_rate, double momentum,
                            double weight_decay, GError **error)
{
  GtUpdateSettings settings = {
    .learning_rate = learning_rate,
    .weight_decay = weight_decay,
    .keeps = { momentum },
  };

  return new_optimizer (module, FALSE, settings, error);
}

/**
 * g_tensor_optimizer_new_adamw:
 * @module: the module to train
 * @learning_rate: the size of each step, usually 0.001
 * @weight_decay: each step shrinks the parameters by this times @learning_rate, usually 0.01
 * @beta1: how much of the gradient’s running average a step keeps, usually 0.9
 * @beta2: the same for its square, usually 0.999
 * @epsilon: what keeps the divisor from 0, usually 0.00000001
 * @error: return location for an error
 *
 * Makes an optimiser for Adam with decoupled weight decay.
 *
 * Returns: (transfer full): the optimiser
 */
GTensorOptimizer *
g_tensor_optimizer_new_adamw (GTensorModule *module, double learning_rate, double weight_decay,
                              double beta1, double beta2, double epsilon, GError **error)
{
  GtUpdateSettings settings = {
    .learning_rate = learning_rate,
    .weight_decay = weight_decay,
    .keeps = { beta1, beta2 },
    .epsilon = epsilon,
  };

  return new_optimizer (module, TRUE, settings, error);
}

/**
 * g_tensor_optimizer_get_learning_rate:
 * @self: an optimiser
 *
 * Gets the learning rate.
 *
 * Returns: the rate
 */
double
g_tensor_optimizer_get_learning_rate (GTensorOptimizer *self)
{
  g_return_val_if_fail (G_IS_TENSOR_OPTIMIZER (self), 0);

  return self->settings.learning_rate;
}

/**
 * g_tensor_optimizer_set_learning_rate:
 * @self: an optimiser
 * @learning_rate: the rate of the steps to come
 * @error: return location for an error
 *
 * Sets the learning rate. A schedule calls this before each step.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_optimizer_set_learning_rate (GTensorOptimizer *self, double learning_rate, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OPTIMIZER (self), FALSE);

  if (!gt_check_setting ("learning_rate", learning_rate, G_MAXDOUBLE, error))
    return FALSE;

  GtUpdateSettings settings = self->settings;
  settings.learning_rate = learning_rate;
  gt_optimizer_set_settings (self, settings);
  return TRUE;
}

static const GtMember *
get_parameter (const GTensorOptimizer *self, guint i)
{
  return self->parameters->pdata[i];
}

/**
 * g_tensor_optimizer_zero_grad:
 * @self: an optimiser
 *
 * Frees the parameters’ gradients, which g_tensor_backward() would otherwise add to.
 */
void
g_tensor_optimizer_zero_grad (GTensorOptimizer *self)
{
  g_return_if_fail (G_IS_TENSOR_OPTIMIZER (self));

  for (guint i = 0; i < self->parameters->len; i++)
    gt_leaf_set_grad (get_parameter (self, i)->tensor, NULL, NULL);
}

static gboolean
measure_gradients (const GTensorOptimizer *self, double *total, GError **error)
{
  for (guint i = 0; i < self->parameters->len; i++)
    {
      g_autoptr (GtTensor) norm = gt_leaf_get_grad (get_parameter (self, i)->tensor);
      if (norm == NULL)
        continue;

      GtDType dtype = gt_dtype_for_compute (norm->dtype);
      if ((norm->dtype != dtype && !gt_replace (&norm, gt_cast (norm, dtype, error)))
          || !gt_replace (&norm, gt_vector_norm (norm, GT_NO_INTS, FALSE, 2, error))
          || !gt_replace (&norm, gt_cpu_contiguous (norm, GT_FLOAT64, error)))
        return FALSE;

      double value = *(double *) gt_tensor_data (norm);
      if (!isfinite (value))
        return gt_fail (error, GT_ERROR_STATE, _ ("the gradient of “%s” has the norm %g"),
                        get_parameter (self, i)->name, value);
      *total = hypot (*total, value);
    }
  return TRUE;
}

/* Into new tensors, since a gradient that the caller set may share its memory. None is set
 * until all are made. */
static gboolean
scale_gradients (const GTensorOptimizer *self, double factor, GError **error)
{
  g_autoptr (GPtrArray) scaled = g_ptr_array_new_with_free_func (gt_unref);

  for (guint i = 0; i < self->parameters->len; i++)
    {
      g_autoptr (GtTensor) gradient = gt_leaf_get_grad (get_parameter (self, i)->tensor);

      if (gradient != NULL && !gt_replace (&gradient, gt_scale (gradient, factor, error)))
        return FALSE;
      g_ptr_array_add (scaled, g_steal_pointer (&gradient));
    }
  for (guint i = 0; i < scaled->len; i++)
    if (scaled->pdata[i] != NULL
        && !gt_leaf_set_grad (get_parameter (self, i)->tensor, scaled->pdata[i], error))
      return FALSE;
  return TRUE;
}

/**
 * g_tensor_optimizer_clip_grad_norm:
 * @self: an optimiser
 * @max_norm: the most that the norm may be
 * @error: return location for an error
 *
 * Scales the gradients down if their Euclidean norm, taken over all of them, is above @max_norm. If
 * one holds a NaN or an infinity, the error names its parameter, and nothing changes.
 *
 * Returns: the norm before clipping, or −1 after an error
 */
double
g_tensor_optimizer_clip_grad_norm (GTensorOptimizer *self, double max_norm, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OPTIMIZER (self), -1);

  g_auto (GtNoGrad) scope = gt_no_grad_enter ();
  double norm = 0;
  gboolean is_ok =
      gt_check_setting ("max_norm", max_norm, INFINITY, error)
      && measure_gradients (self, &norm, error)
      && (norm <= max_norm || scale_gradients (self, max_norm / (norm + CLIP_EPSILON), error));

  return gt_checked (is_ok, "clip_grad_norm", error) ? norm : -1;
}

static void
clear_update (gpointer data)
{
  GtUpdate *update = data;

  gt_unref (update->parameter);
  gt_unref (update->gradient);
}

/* Does every part of a step that can fail. The update gets copies of what is not contiguous or has
 * a 16-bit dtype. */
static gboolean
prepare_update (const GTensorOptimizer *self, GtTensor *parameter, GtParameterState *state,
                GtUpdate *update, GError **error)
{
  g_autoptr (GtTensor) gradient = gt_leaf_get_grad (parameter);
  if (gradient == NULL || !gt_tensor_requires_grad (parameter))
    return TRUE;

  GtDType dtype = gt_dtype_for_compute (parameter->dtype);
  GtInts sizes = gt_tensor_sizes (parameter);
  if (gt_dtype_category (dtype) != GT_CATEGORY_FLOAT
      || !gt_ints_equal (gt_tensor_sizes (gradient), sizes))
    return gt_fail (error, GT_ERROR_STATE, _ ("the parameter no longer matches its gradient"));

  for (int i = 0; i < gt_count_averages (&self->settings, self->is_adamw); i++)
    {
      GtTensor **average = &state->averages[i];

      if (*average != NULL && !gt_ints_equal (gt_tensor_sizes (*average), sizes))
        return gt_fail (error, GT_ERROR_SHAPE,
                        _ ("the parameter had sizes %s at the last step, and now has %s"),
                        GT_SIZES_TEXT (*average), GT_TEXT (sizes));

      GtTensor *ready = *average != NULL ? gt_cpu_contiguous (*average, dtype, error)
                                         : gt_zeros (sizes, dtype, GT_LAYOUT_STRIDED, error);
      if (ready == NULL)
        return FALSE;
      gt_replace (average, update->averages[i] = ready);
    }
  return gt_output_check (parameter, parameter->dtype, error)
         && gt_replace (&update->gradient, gt_cpu_contiguous (gradient, dtype, error))
         && gt_replace (&update->parameter, gt_cpu_contiguous (parameter, dtype, error));
}

/**
 * g_tensor_optimizer_step:
 * @self: an optimiser
 * @error: return location for an error
 *
 * Updates, in place, each parameter that has a gradient and is not frozen. If one cannot be
 * updated, none is.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_optimizer_step (GTensorOptimizer *self, GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_OPTIMIZER (self), FALSE);

  g_autoptr (GArray) held = g_array_new (FALSE, TRUE, sizeof (GtUpdate));
  GtUpdate *updates = (GtUpdate *) g_array_set_size (held, self->parameters->len)->data;
  GtParameterState *states = (GtParameterState *) self->states->data;
  GtUpdateRule rule = self->is_adamw                 ? GT_UPDATE_ADAMW
                      : self->settings.keeps[0] != 0 ? GT_UPDATE_MOMENTUM
                                                     : GT_UPDATE_SGD;

  g_array_set_clear_func (held, clear_update);
  for (guint i = 0; i < held->len; i++)
    if (!gt_checked (
            prepare_update (self, get_parameter (self, i)->tensor, &states[i], &updates[i], error),
            get_parameter (self, i)->name, error))
      return FALSE;

  for (guint i = 0; i < held->len; i++)
    if (updates[i].parameter != NULL)
      {
        updates[i].settings = &self->settings;
        updates[i].step = ++states[i].n_steps;
        gt_update_run (rule, &updates[i]);
        if (updates[i].parameter != get_parameter (self, i)->tensor)
          gt_cpu_copy (get_parameter (self, i)->tensor, updates[i].parameter);
      }
  return TRUE;
}
