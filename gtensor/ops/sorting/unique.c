/* Sorting puts equal elements side by side, in groups that are then measured. */
#include "gtensor/base/threads.h"
#include "gtensor/ops/operators.h"

/* The indices that sort a tensor of one dimension. */
static GtTensor *
sorting_order (GtTensor *flat, GError **error)
{
  if (gt_dtype_category (flat->dtype) != GT_CATEGORY_COMPLEX)
    return gt_argsort (flat, 0, FALSE, error);

  /* The sort by real parts is stable, so it keeps the order of the imaginary ones. */
  g_autoptr (GtTensor) order = gt_imag (flat, error);
  g_autoptr (GtTensor) reorder = NULL;
  if (order == NULL || !gt_replace (&order, gt_argsort (order, 0, FALSE, error))
      || !gt_replace (&reorder, gt_real (flat, error))
      || !gt_replace (&reorder, gt_index_select (reorder, 0, order, error))
      || !gt_replace (&reorder, gt_argsort (reorder, 0, FALSE, error)))
    return NULL;
  return gt_index_select (order, 0, reorder, error);
}

/* Where each group starts, in one dimension. */
static GtTensor *
find_starts (GtTensor *sorted, GError **error)
{
  gint64 count = sorted->numel;
  g_autoptr (GtTensor) starts = gt_ones (GT_INTS (count), GT_BOOL, GT_LAYOUT_STRIDED, error);
  if (starts == NULL)
    return NULL;

  if (count > 1)
    {
      g_autoptr (GtTensor) earlier = gt_narrow (sorted, 0, 0, count - 1, error);
      g_autoptr (GtTensor) later = earlier ? gt_narrow (sorted, 0, 1, count - 1, error) : NULL;
      g_autoptr (GtTensor) differs = later ? gt_ne (earlier, later, error) : NULL;

      if (differs == NULL)
        return NULL;
      memcpy ((guint8 *) gt_tensor_data (starts) + 1, gt_tensor_data (differs), count - 1);
    }
  if (!gt_replace (&starts, gt_nonzero (starts, error)))
    return NULL;
  return gt_reshape (starts, GT_INTS (starts->numel), error);
}

typedef struct
{
  const gint64 *starts;
  gint64 n_groups;
  gint64 n_elements;
  gint64 *counts;
  /* Both may be NULL. */
  const gint64 *order;
  gint64 *inverse;
} Groups;

static void
measure_groups (gint64 begin, gint64 end, int thread, gpointer data)
{
  Groups groups = *(const Groups *) data;

  for (gint64 group = begin; group < end; group++)
    {
      gint64 start = groups.starts[group];
      gint64 stop = group + 1 < groups.n_groups ? groups.starts[group + 1] : groups.n_elements;

      groups.counts[group] = stop - start;
      for (gint64 i = start; i < stop && groups.order != NULL; i++)
        groups.inverse[groups.order[i]] = group;
    }
}

/* With an @order, it also fills @inverse. */
static GtTensor *
count_groups (const GtTensor *starts, gint64 n_elements, const GtTensor *order, GtTensor *inverse,
              GError **error)
{
  GtTensor *counts = gt_tensor_new (GT_INT64, gt_tensor_sizes (starts), error);
  if (counts == NULL)
    return NULL;

  Groups groups = { gt_tensor_data (starts), starts->numel, n_elements, gt_tensor_data (counts) };
  if (order != NULL)
    {
      groups.order = gt_tensor_data (order);
      groups.inverse = gt_tensor_data (inverse);
    }
  gt_parallel_for (groups.n_groups, gt_threads_for (n_elements, GT_GRAIN), measure_groups, &groups);
  return counts;
}

GtTensor *
gt_unique_impl (const GtCall *call, GtTensor *self, GtTensor **counts, GError **error)
{
  g_autoptr (GtTensor) sorted = gt_reshape (self, GT_INTS (self->numel), error);
  if (sorted == NULL)
    return NULL;

  if (gt_dtype_category (self->dtype) == GT_CATEGORY_COMPLEX)
    {
      g_autoptr (GtTensor) order = sorting_order (sorted, error);

      gt_replace (&sorted, order != NULL ? gt_index_select (sorted, 0, order, error) : NULL);
    }
  else
    gt_replace (&sorted, gt_sort (sorted, 0, FALSE, error));

  g_autoptr (GtTensor) starts = sorted != NULL ? find_starts (sorted, error) : NULL;
  if (starts == NULL || !gt_replace (counts, count_groups (starts, self->numel, NULL, NULL, error)))
    return NULL;
  return gt_index_select (sorted, 0, starts, error);
}

GtTensor *
gt_unique_all_impl (const GtCall *call, GtTensor *self, GtTensor **indices,
                    GtTensor **inverse_indices, GtTensor **counts, GError **error)
{
  g_autoptr (GtTensor) sorted = gt_reshape (self, GT_INTS (self->numel), error);
  g_autoptr (GtTensor) order = NULL;
  g_autoptr (GtTensor) starts = NULL;

  if (sorted == NULL || !gt_replace (&order, sorting_order (sorted, error))
      || !gt_replace (&sorted, gt_index_select (sorted, 0, order, error))
      || !gt_replace (&starts, find_starts (sorted, error))
      || !gt_replace (indices, gt_index_select (order, 0, starts, error))
      || !gt_replace (inverse_indices, gt_tensor_new (GT_INT64, gt_tensor_sizes (self), error))
      || !gt_replace (counts, count_groups (starts, self->numel, order, *inverse_indices, error)))
    return NULL;
  return gt_index_select (sorted, 0, starts, error);
}
