#include "gtensor/core/overlap.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"

static guintptr
address_of (const GtTensor *tensor, gint64 storage_index)
{
  return (guintptr) tensor->storage->data + storage_index * gt_dtype_size (tensor->dtype);
}

static gboolean
has_same_elements (const GtTensor *a, const GtTensor *b)
{
  if (gt_tensor_data (a) != gt_tensor_data (b) || a->dtype != b->dtype
      || !gt_ints_equal (gt_tensor_sizes (a), gt_tensor_sizes (b)))
    return FALSE;
  for (int d = 0; d < a->rank; d++)
    if (a->sizes[d] > 1 && a->strides[d] != b->strides[d])
      return FALSE;
  return TRUE;
}

GtOverlap
gt_tensor_get_overlap (const GtTensor *a, const GtTensor *b)
{
  if (a->numel == 0 || b->numel == 0)
    return GT_OVERLAP_NONE;

  GtSpan a_span = gt_tensor_get_span (a);
  GtSpan b_span = gt_tensor_get_span (b);
  if (address_of (a, a_span.last + 1) <= address_of (b, b_span.first)
      || address_of (b, b_span.last + 1) <= address_of (a, a_span.first))
    return GT_OVERLAP_NONE;
  return has_same_elements (a, b) ? GT_OVERLAP_EXACT : GT_OVERLAP_POSSIBLE;
}

/* Whether each stride exceeds the span of all smaller ones, as in any slice or permutation. */
static gboolean
strides_nest (const GtTensor *tensor)
{
  int order[GT_MAX_RANK];
  gint64 reach = 0;

  gt_tensor_get_memory_order (tensor, order);
  for (int i = 0; i < tensor->rank; i++)
    {
      gint64 size = tensor->sizes[order[i]];
      gint64 stride = ABS (tensor->strides[order[i]]);

      if (size > 1 && stride <= reach)
        return FALSE;
      reach += (size - 1) * stride;
    }
  return TRUE;
}

/* Marks in @seen every element from dimension @dim inwards, and stops at one marked before. */
static gboolean
visits_twice (const GtTensor *tensor, int dim, gint64 position, guint8 *seen)
{
  if (dim == tensor->rank)
    {
      gboolean was_seen = seen[position / 8] >> position % 8 & 1;

      seen[position / 8] |= 1 << position % 8;
      return was_seen;
    }
  for (gint64 i = 0; i < tensor->sizes[dim]; i++)
    if (visits_twice (tensor, dim + 1, position + i * tensor->strides[dim], seen))
      return TRUE;
  return FALSE;
}

gboolean
gt_tensor_check_no_self_overlap (const GtTensor *tensor, GError **error)
{
  if (tensor->is_contiguous || strides_nest (tensor))
    return TRUE;

  GtSpan span = gt_tensor_get_span (tensor);
  gsize n_bytes = (span.last - span.first) / 8 + 1;
  gt_autofree guint8 *seen = gt_alloc (n_bytes, error);
  if (seen == NULL)
    return FALSE;

  memset (seen, 0, n_bytes);
  if (visits_twice (tensor, 0, tensor->offset - span.first, seen))
    return gt_fail (
        error, GT_ERROR_NOT_WRITABLE,
        _ ("elements of the output share memory, as in an expanded tensor; write to a clone"));
  return TRUE;
}
