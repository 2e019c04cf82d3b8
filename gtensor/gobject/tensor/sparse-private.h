/* What the two sparse classes share. @self is sparse or undefined. */
#pragma once

#include "gtensor/core/sparse.h"
#include "gtensor/gobject/wrapper-private.h"

/* A new view, so that resizing it cannot disturb the sparse tensor. */
static inline GTensor *
gt_sparse_wrap_part (GTensor *self, int part, const char *operation, GError **error)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);

  if (!gt_checked (gt_tensor_check_defined (core, error), operation, error))
    return NULL;
  return gt_tensor_wrap (gt_tensor_detach (core->parts[part]));
}

static inline gint64
gt_sparse_wrapper_nnz (GTensor *self)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);

  return gt_tensor_is_sparse (core) ? gt_sparse_nnz (core) : 0;
}

static inline gboolean
gt_sparse_wrapper_is_coalesced (GTensor *self, GError **error)
{
  g_autoptr (GtTensor) core = gt_tensor_unwrap (self);
  gboolean is_coalesced = FALSE;

  return gt_checked (gt_tensor_check_defined (core, error)
                         && gt_sparse_check_order (core, &is_coalesced, error),
                     "is_coalesced", error)
         && is_coalesced;
}
