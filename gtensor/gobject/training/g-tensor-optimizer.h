#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/training/g-tensor-module.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_OPTIMIZER:
 *
 * The #GType of #GTensorOptimizer.
 */
#define G_TYPE_TENSOR_OPTIMIZER (g_tensor_optimizer_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_FINAL_TYPE (GTensorOptimizer, g_tensor_optimizer, G, TENSOR_OPTIMIZER, GObject)

G_TENSOR_AVAILABLE_IN_ALL
GTensorOptimizer *g_tensor_optimizer_new_sgd (GTensorModule *module, double learning_rate,
                                              double momentum, double weight_decay, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorOptimizer *g_tensor_optimizer_new_adamw (GTensorModule *module, double learning_rate,
                                                double weight_decay, double beta1, double beta2,
                                                double epsilon, GError **error);

G_TENSOR_AVAILABLE_IN_ALL
double g_tensor_optimizer_get_learning_rate (GTensorOptimizer *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_optimizer_set_learning_rate (GTensorOptimizer *self, double learning_rate,
                                               GError **error);

G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_optimizer_zero_grad (GTensorOptimizer *self);
G_TENSOR_AVAILABLE_IN_ALL
double g_tensor_optimizer_clip_grad_norm (GTensorOptimizer *self, double max_norm, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_optimizer_step (GTensorOptimizer *self, GError **error);

G_END_DECLS
