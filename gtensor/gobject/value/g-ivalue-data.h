#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/value/g-ivalue.h"

G_BEGIN_DECLS

/**
 * GTensorDevice:
 * @G_TENSOR_DEVICE_CPU: the processor and its main memory
 *
 * Where a tensor’s elements are.
 */
typedef enum
{
  G_TENSOR_DEVICE_CPU,
} GTensorDevice;

G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_none (void);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_bool (gboolean value);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_ivalue_get_bool (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_int (gint64 value);
G_TENSOR_AVAILABLE_IN_ALL
gint64 g_ivalue_get_int (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_double (double value);
G_TENSOR_AVAILABLE_IN_ALL
double g_ivalue_get_double (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_complex (double real, double imag);
G_TENSOR_AVAILABLE_IN_ALL
double g_ivalue_get_complex (GIValue *self, double *imag, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_device (GTensorDevice device, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GTensorDevice g_ivalue_get_device (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_string (const char *text);
G_TENSOR_AVAILABLE_IN_ALL
char *g_ivalue_get_string (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_enum (const char *type_name, const char *name, gint64 number);
G_TENSOR_AVAILABLE_IN_ALL
char *g_ivalue_get_enum (GIValue *self, gint64 *number, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_blob (const char *type_name, GBytes *bytes);
G_TENSOR_AVAILABLE_IN_ALL
GBytes *g_ivalue_get_blob (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
GIValue *g_ivalue_new_capsule (gpointer pointer, GDestroyNotify destroy);
G_TENSOR_AVAILABLE_IN_ALL
gpointer g_ivalue_get_capsule (GIValue *self, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
char *g_ivalue_get_type_name (GIValue *self, GError **error);

G_END_DECLS
