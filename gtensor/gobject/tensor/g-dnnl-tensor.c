#include "gtensor/gobject/tensor/g-dnnl-tensor.h"

/**
 * SECTION:g-dnnl-tensor
 * @title: GDnnlTensor
 * @short_description: A tensor in a layout that oneDNN chooses
 *
 * oneDNN convolves fastest with the channels in blocks as wide as the processor's vectors. Call
 * g_tensor_to_dnnl() on a network's input, and the activations stay in such layouts from layer to
 * layer. g_tensor_to_dense() gives a strided tensor again.
 */

/**
 * GDnnlTensor:
 *
 * An opaque tensor of float32, bfloat16, float16, int8 or uint8, with a rank from 0 to 5.
 */
struct _GDnnlTensor
{
  GOpaqueTensor parent_instance;
};

G_DEFINE_FINAL_TYPE (GDnnlTensor, g_dnnl_tensor, G_TYPE_OPAQUE_TENSOR)

static void
g_dnnl_tensor_class_init (GDnnlTensorClass *klass)
{
}

static void
g_dnnl_tensor_init (GDnnlTensor *self)
{
}
