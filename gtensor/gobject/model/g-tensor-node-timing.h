#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/g-tensor-version.h"

G_BEGIN_DECLS

/**
 * GTensorNodeTiming:
 *
 * The time that one node took in a run. It never changes.
 */
typedef struct _GTensorNodeTiming GTensorNodeTiming;

/**
 * G_TYPE_TENSOR_NODE_TIMING:
 *
 * The #GType of #GTensorNodeTiming.
 */
#define G_TYPE_TENSOR_NODE_TIMING (g_tensor_node_timing_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
GType g_tensor_node_timing_get_type (void);
G_TENSOR_AVAILABLE_IN_ALL
GTensorNodeTiming *g_tensor_node_timing_ref (GTensorNodeTiming *self);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_node_timing_unref (GTensorNodeTiming *self);

G_TENSOR_AVAILABLE_IN_ALL
const char *g_tensor_node_timing_get_name (GTensorNodeTiming *self);
G_TENSOR_AVAILABLE_IN_ALL
const char *g_tensor_node_timing_get_operator (GTensorNodeTiming *self);
G_TENSOR_AVAILABLE_IN_ALL
double g_tensor_node_timing_get_seconds (GTensorNodeTiming *self);
G_TENSOR_AVAILABLE_IN_ALL
const gint64 *g_tensor_node_timing_get_sizes (GTensorNodeTiming *self, gsize *length);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GTensorNodeTiming, g_tensor_node_timing_unref)

G_END_DECLS
