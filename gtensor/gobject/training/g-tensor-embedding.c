#include "gtensor/gobject/training/g-tensor-embedding.h"

#include "gtensor/gobject/training/module-private.h"
#include "gtensor/ops/operators.h"

/**
 * SECTION:g-tensor-embedding
 * @title: GTensorEmbedding
 * @short_description: A table of vectors, looked up by number
 *
 * Runs g_tensor_embedding() with the parameter `weight`, which starts standard normal.
 */

/**
 * GTensorEmbedding:
 *
 * An embedding layer.
 */
G_DEFINE_TYPE (GTensorEmbedding, g_tensor_embedding, G_TYPE_TENSOR_MODULE)

static GTensor *
g_tensor_embedding_forward (GTensorModule *module, GTensor *input, GError **error)
{
  g_auto (GtOperands) operands = { 0 };

  if (!gt_layer_get_operands (module, input, &operands, error))
    return NULL;
  return gt_tensor_wrap (gt_embedding (operands.input, operands.weight, error));
}

static void
g_tensor_embedding_class_init (GTensorEmbeddingClass *klass)
{
  G_TENSOR_MODULE_CLASS (klass)->forward = g_tensor_embedding_forward;
}

static void
g_tensor_embedding_init (GTensorEmbedding *self)
{
}

/**
 * g_tensor_embedding_new:
 * @num_embeddings: how many vectors there are
 * @embedding_dim: the length of each
 * @error: return location for an error
 *
 * Makes the layer.
 *
 * Returns: (transfer full): the layer
 */
GTensorEmbedding *
g_tensor_embedding_new (gint64 num_embeddings, gint64 embedding_dim, GError **error)
{
  g_autoptr (GTensorEmbedding) self = g_object_new (G_TYPE_TENSOR_EMBEDDING, NULL);

  return g_tensor_embedding_setup (self, num_embeddings, embedding_dim, error)
             ? g_steal_pointer (&self)
             : NULL;
}

/**
 * g_tensor_embedding_setup:
 * @self: a layer
 * @num_embeddings: how many vectors there are
 * @embedding_dim: the length of each
 * @error: return location for an error
 *
 * Does the work of g_tensor_embedding_new(), for the constructor of a subclass.
 *
 * Returns: whether it worked
 */
gboolean
g_tensor_embedding_setup (GTensorEmbedding *self, gint64 num_embeddings, gint64 embedding_dim,
                          GError **error)
{
  g_return_val_if_fail (G_IS_TENSOR_EMBEDDING (self), FALSE);

  if (!gt_layer_check_count ("num_embeddings", num_embeddings, error)
      || !gt_layer_check_count ("embedding_dim", embedding_dim, error))
    return FALSE;

  g_autoptr (GtTensor) weight = gt_randn (GT_INTS (num_embeddings, embedding_dim), GT_FLOAT32,
                                          GT_LAYOUT_STRIDED, NULL, error);
  return weight != NULL
         && gt_module_put (G_TENSOR_MODULE (self), "weight", GT_MEMBER_PARAMETER, weight, error);
}
