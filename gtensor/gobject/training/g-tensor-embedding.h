#pragma once

#if !defined(GTENSOR_INSIDE) && !defined(GTENSOR_COMPILATION)
#error "Only <gtensor/gtensor.h> can be included directly."
#endif

#include "gtensor/gobject/training/g-tensor-module.h"

G_BEGIN_DECLS

/**
 * G_TYPE_TENSOR_EMBEDDING:
 *
 * The #GType of #GTensorEmbedding.
 */
#define G_TYPE_TENSOR_EMBEDDING (g_tensor_embedding_get_type ())

G_TENSOR_AVAILABLE_IN_ALL
G_DECLARE_DERIVABLE_TYPE (GTensorEmbedding, g_tensor_embedding, G, TENSOR_EMBEDDING, GTensorModule)

/**
 * GTensorEmbeddingClass:
 * @parent_class: the parent class
 *
 * The class of #GTensorEmbedding.
 */
struct _GTensorEmbeddingClass
{
  GTensorModuleClass parent_class;
};

G_TENSOR_AVAILABLE_IN_ALL
GTensorEmbedding *g_tensor_embedding_new (gint64 num_embeddings, gint64 embedding_dim,
                                          GError **error);
G_TENSOR_AVAILABLE_IN_ALL
gboolean g_tensor_embedding_setup (GTensorEmbedding *self, gint64 num_embeddings,
                                   gint64 embedding_dim, GError **error);

G_END_DECLS
