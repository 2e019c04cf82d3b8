/* Conversions and copies of sparse tensors. */
#include "gtensor/cpu/sparse/sparse.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/sparse/entries.h"
#include "gtensor/ops/operators.h"

static GtTensor *
convert (GtTensor *self, GtTensorKind kind, GtDType dtype, GError **error)
{
  return self->kind == kind && self->dtype == dtype ? gt_ref (self)
                                                    : gt_sparse_copy (self, kind, dtype, error);
}

GtTensor *
gt_to_sparse_coo_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return convert (self, GT_TENSOR_COO, self->dtype, error);
}

GtTensor *
gt_to_sparse_coo_sparse_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_to_sparse_coo_impl (call, self, error);
}

GtTensor *
gt_to_sparse_csr_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return convert (self, GT_TENSOR_CSR, self->dtype, error);
}

GtTensor *
gt_to_sparse_csr_sparse_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_to_sparse_csr_impl (call, self, error);
}

GtTensor *
gt_cast_sparse_impl (const GtCall *call, GtTensor *self, GtDType dtype, GError **error)
{
  return convert (self, self->kind, call->dtype, error);
}

GtTensor *
gt_coalesce_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_fail_null (error, GT_ERROR_LAYOUT, _ ("the tensor is not sparse"));
}

GtTensor *
gt_coalesce_sparse_impl (const GtCall *call, GtTensor *self, GError **error)
{
  g_auto (GtEntries) entries = { 0 };

  if (!gt_entries_read (&entries, self, 0, error))
    return NULL;
  if (gt_keys_increase (entries.keys, entries.count))
    return gt_ref (self);
  return gt_entries_merge (&entries, error) ? gt_entries_to_sparse (&entries, self->kind, error)
                                            : NULL;
}

GtTensor *
gt_to_dense_sparse_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_cpu_densify (self, error);
}

GtTensor *
gt_clone_sparse_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_sparse_copy (self, self->kind, self->dtype, error);
}

GtTensor *
gt_detach_sparse_impl (const GtCall *call, GtTensor *self, GError **error)
{
  return gt_tensor_detach (self);
}

GtTensor *
gt_transpose_sparse_impl (const GtCall *call, GtTensor *self, gint64 dim0, gint64 dim1,
                          GError **error)
{
  g_auto (GtEntries) entries = { 0 };

  if (!gt_dim_resolve (&dim0, self->rank, error) || !gt_dim_resolve (&dim1, self->rank, error)
      || !gt_entries_read (&entries, self, (int) MAX (dim0, dim1) + 1, error))
    return NULL;
  gt_entries_transpose (&entries, (int) dim0, (int) dim1);
  return gt_entries_to_sparse (&entries, self->kind, error);
}
