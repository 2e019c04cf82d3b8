#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/training/g-tensor-module.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_CONV:
 *
 * The #GType of #GTensorConv.
 */
#define G_TYPE_TENSOR_CONV (g_tensor_conv_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensorConv, g_tensor_conv, G, TENSOR_CONV, GTensorModule)

/**
 * GTensorConvClass:
 * @parent_class: the parent class
 *
 * The class of #GTensorConv.
 */
struct _GTensorConvClass
{
  GTensorModuleClass parent_class;
};

G_TENSOR_AVAILABLE_IN_ALL
GTensorConv *g_tensor_conv_new (gint64 in_channels, gint64 out_channels, const gint64 *kernel_size,
                                gsize n_kernel_size, const gint64 *stride, gsize n_stride,
                                const gint64 *padding, gsize n_padding, const gint64 *dilation,
                                gsize n_dilation, gint64 groups, gboolean bias, GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_conv_setup (GTensorConv *self, gint64 in_channels, gint64 out_channels,
                              const gint64 *kernel_size, gsize n_kernel_size, const gint64 *stride,
                              gsize n_stride, const gint64 *padding, gsize n_padding,
                              const gint64 *dilation, gsize n_dilation, gint64 groups,
                              gboolean bias, GError **error);

G_END_DECLS
