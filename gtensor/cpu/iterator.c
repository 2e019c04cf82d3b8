#include "gtensor/cpu/iterator.h"

#include "gtensor/base/allocator.h"

static void
copy_dim (GtIter *iter, int to, int from)
{
  iter->sizes[to] = iter->sizes[from];
  for (int i = 0; i < iter->n_operands; i++)
    iter->operands[i].strides[to] = iter->operands[i].strides[from];
}

static void
swap_with_inner (GtIter *iter, int dim)
{
  gint64 size = iter->sizes[dim];

  iter->sizes[dim] = iter->sizes[dim - 1];
  iter->sizes[dim - 1] = size;
  for (int i = 0; i < iter->n_operands; i++)
    {
      gint64 *strides = iter->operands[i].strides;
      gint64 stride = strides[dim];

      strides[dim] = strides[dim - 1];
      strides[dim - 1] = stride;
    }
}

void
gt_iter_move_dim (GtIter *iter, int dim, int place)
{
  for (; dim > place; dim--)
    swap_with_inner (iter, dim);
}

/* The first operand that is broadcast along neither dimension decides. */
static gboolean
belongs_inside (const GtIter *iter, int dim, int other)
{
  for (int i = 0; i < iter->n_operands; i++)
    {
      gint64 stride = ABS (iter->operands[i].strides[dim]);
      gint64 other_stride = ABS (iter->operands[i].strides[other]);

      if (stride != 0 && other_stride != 0 && stride != other_stride)
        return stride < other_stride;
    }
  return FALSE;
}

static gboolean
continues (const GtIter *iter, int outer, int inner)
{
  for (int i = 0; i < iter->n_operands; i++)
    if (iter->operands[i].strides[outer] != iter->operands[i].strides[inner] * iter->sizes[inner])
      return FALSE;
  return TRUE;
}

static void
merge_dims (GtIter *iter)
{
  int kept = 0;

  for (int d = 1; d < iter->rank; d++)
    if (continues (iter, d, kept))
      iter->sizes[kept] *= iter->sizes[d];
    else
      copy_dim (iter, ++kept, d);
  iter->rank = MIN (iter->rank, kept + 1);
}

static gint64
broadcast_stride (const GtTensor *tensor, int from_end)
{
  int dim = tensor->rank - from_end;

  if (dim < 0 || tensor->sizes[dim] == 1)
    return 0;
  return tensor->strides[dim] * gt_dtype_size (tensor->dtype);
}

void
gt_iter_init (GtIter *iter, GtInts sizes, GtDimSet dims, GtTensor *const *tensors, int n_tensors)
{
  iter->n_operands = n_tensors;
  iter->rank = 0;
  iter->count = 1;
  for (int i = 0; i < n_tensors; i++)
    {
      iter->operands[i].data = gt_tensor_data (tensors[i]);
      iter->operands[i].dtype = tensors[i]->dtype;
    }

  for (int dim = (int) sizes.length - 1; dim >= 0; dim--)
    {
      if (sizes.values[dim] == 1 || !(dims & 1U << dim))
        continue;

      int place = iter->rank++;
      iter->sizes[place] = sizes.values[dim];
      iter->count *= sizes.values[dim];
      for (int i = 0; i < n_tensors; i++)
        iter->operands[i].strides[place] = broadcast_stride (tensors[i], (int) sizes.length - dim);
      for (; place > 0 && belongs_inside (iter, place, place - 1); place--)
        swap_with_inner (iter, place);
    }
  merge_dims (iter);

  for (; iter->rank < 2; iter->rank++)
    {
      iter->sizes[iter->rank] = 1;
      for (int i = 0; i < n_tensors; i++)
        iter->operands[i].strides[iter->rank] =
            iter->rank == 0 ? gt_dtype_size (tensors[i]->dtype) : 0;
    }
}

void
gt_iter_coarsen (GtIter *iter, int dim, gint64 step)
{
  step = MIN (step, iter->sizes[dim]);
  iter->count /= iter->sizes[dim];
  iter->sizes[dim] = gt_ceil_div (iter->sizes[dim], step);
  iter->count *= iter->sizes[dim];
  for (int i = 0; i < iter->n_operands; i++)
    iter->operands[i].strides[dim] *= step;
}

void
gt_iter_seek (const GtIter *iter, gint64 position, GtCursor *cursor)
{
  memset (cursor->offsets, 0, sizeof cursor->offsets);
  for (int d = 0; d < iter->rank; d++)
    {
      cursor->index[d] = position % iter->sizes[d];
      position /= iter->sizes[d];
      for (int i = 0; i < iter->n_operands; i++)
        cursor->offsets[i] += cursor->index[d] * iter->operands[i].strides[d];
    }
}
