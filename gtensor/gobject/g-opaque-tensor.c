#include "gtensor/gobject/g-opaque-tensor.h"

/**
 * SECTION:g-opaque-tensor
 * @title: GOpaqueTensor
 * @short_description: A tensor in a private layout
 *
 * An opaque tensor has sizes, a dtype and a buffer, but no storage, strides or views. An operator
 * that cannot work on its layout converts it, and gives what the dense tensor would.
 */

/**
 * GOpaqueTensor:
 *
 * A tensor without a storage.
 */

G_DEFINE_TYPE (GOpaqueTensor, g_opaque_tensor, G_TYPE_TENSOR)

static void
g_opaque_tensor_class_init (GOpaqueTensorClass *klass)
{
}

static void
g_opaque_tensor_init (GOpaqueTensor *self)
{
}
