/* The buffer of an opaque tensor: elements in a layout that only its maker knows. */
#pragma once

#include "gtensor/core/tensor.h"

typedef struct
{
  GtObjectClass parent;
  /* A contiguous copy. */
  GtTensor *(*to_dense) (const GtTensor *tensor, GError **error);
  /* A copy with a buffer of its own, in the same layout. */
  GtTensor *(*clone) (const GtTensor *tensor, GError **error);
  /* Overwrites the buffer from a contiguous tensor of the same sizes and dtype. */
  gboolean (*assign) (GtTensor *tensor, GtTensor *dense, GError **error);
} GtOpaqueClass;

struct GtOpaque
{
  GtObject object;
  /* The same for all buffers that stand for the same memory. */
  gconstpointer identity;
};

static inline const GtOpaqueClass *
gt_opaque_class (const GtTensor *tensor)
{
  return (const GtOpaqueClass *) tensor->opaque->object.klass;
}

/* @tensor itself if it is strided, or else a dense copy. */
GtTensor *gt_tensor_to_dense (GtTensor *tensor, GError **error);
