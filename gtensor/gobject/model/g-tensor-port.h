#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/tensor/g-tensor-dtype.h"
#include "gtensor/gobject/value/g-ivalue.h"

G_BEGIN_DECLS

/**
 * GTensorPort:
 *
 * An input or an output of a model. It never changes.
 */
typedef struct _GTensorPort GTensorPort;

/**
 * G_TYPE_TENSOR_PORT:
 *
 * The #GType of #GTensorPort.
 */
#define G_TYPE_TENSOR_PORT (g_tensor_port_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
GType g_tensor_port_get_type (void);
G_TENSOR_AVAILABLE_IN_ALL
GTensorPort *g_tensor_port_ref (GTensorPort *self);
G_TENSOR_AVAILABLE_IN_ALL
void g_tensor_port_unref (GTensorPort *self);

G_TENSOR_AVAILABLE_IN_ALL
const char *g_tensor_port_get_name (GTensorPort *self);
G_TENSOR_AVAILABLE_IN_ALL
GTensorTag g_tensor_port_get_tag (GTensorPort *self);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_port_is_optional (GTensorPort *self);
G_TENSOR_AVAILABLE_IN_ALL
GTensorDType g_tensor_port_get_dtype (GTensorPort *self);
G_TENSOR_AVAILABLE_IN_ALL
int g_tensor_port_get_rank (GTensorPort *self);
G_TENSOR_AVAILABLE_IN_ALL
const gint64 *g_tensor_port_get_sizes (GTensorPort *self, gsize *length);
G_TENSOR_AVAILABLE_IN_ALL
char **g_tensor_port_get_symbols (GTensorPort *self);
G_TENSOR_AVAILABLE_IN_ALL
char *g_tensor_port_to_string (GTensorPort *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GTensorPort, g_tensor_port_unref)

G_END_DECLS
