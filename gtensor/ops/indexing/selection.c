#include "gtensor/ops/indexing/selection.h"

#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"

static int
n_indexed_dims (const GtSubscriptItem *item)
{
  if (item->kind == GT_SUBSCRIPT_TENSOR && item->tensor->dtype == GT_BOOL)
    return item->tensor->rank;
  return item->kind != GT_SUBSCRIPT_NEW_AXIS && item->kind != GT_SUBSCRIPT_ELLIPSIS;
}

/* Finds how many dimensions the subscript leaves to its ellipsis, or to its end. */
static gboolean
count_skipped_dims (const GtTensor *self, const GtSubscript *subscript, int *n_skipped,
                    GError **error)
{
  int n_indexed = 0;
  int n_ellipses = 0;

  for (int i = 0; i < subscript->length; i++)
    {
      n_indexed += n_indexed_dims (&subscript->items[i]);
      n_ellipses += subscript->items[i].kind == GT_SUBSCRIPT_ELLIPSIS;
    }
  if (n_ellipses > 1)
    return gt_fail (error, GT_ERROR_INDEX, _ ("a subscript may have only one ellipsis"));
  if (n_indexed > self->rank)
    return gt_fail (error, GT_ERROR_INDEX, _ ("%d indices are too many for sizes %s"), n_indexed,
                    GT_SIZES_TEXT (self));
  *n_skipped = self->rank - n_indexed;
  return TRUE;
}

/* As the array API standard asks, a size of 0 matches any. */
static gboolean
check_mask (const GtTensor *mask, const GtTensor *self, int dim, GError **error)
{
  for (int d = 0; d < mask->rank; d++)
    if (mask->sizes[d] != self->sizes[dim + d] && mask->sizes[d] != 0)
      return gt_fail (error, GT_ERROR_INDEX,
                      _ ("a mask of sizes %s does not match sizes %s from dimension %d"),
                      GT_SIZES_TEXT (mask), GT_SIZES_TEXT (self), dim);
  return TRUE;
}

static gboolean
append_dim (GtGeometry *view, gint64 size, gint64 stride, GError **error)
{
  if (!gt_rank_check (view->rank + 1, error))
    return FALSE;
  gt_geometry_insert_dim (view, view->rank, size, stride);
  return TRUE;
}

static gboolean
append_dims (GtGeometry *view, const GtGeometry *source, int first, int count, GError **error)
{
  for (int d = first; d < first + count; d++)
    if (!append_dim (view, source->sizes[d], source->strides[d], error))
      return FALSE;
  return TRUE;
}

/* @narrowed is the geometry of self, to which integers and slices are applied. */
static gboolean
apply_item (GtSelection *selection, const GtSubscriptItem *item, GtGeometry *narrowed, int dim,
            int n_dims, GError **error)
{
  switch (item->kind)
    {
    case GT_SUBSCRIPT_INTEGER:
      return gt_geometry_pick (narrowed, dim, item->integer, error);
    case GT_SUBSCRIPT_SLICE:
      return gt_geometry_slice (narrowed, dim, item->slice, error)
             && append_dims (&selection->rest, narrowed, dim, 1, error);
    case GT_SUBSCRIPT_NEW_AXIS:
      return append_dim (&selection->rest, 1, 1, error);
    case GT_SUBSCRIPT_ELLIPSIS:
      return append_dims (&selection->rest, narrowed, dim, n_dims, error);
    default:
      selection->tensors[selection->n_tensors].tensor = item->tensor;
      selection->tensors[selection->n_tensors++].dim = dim;
      return item->tensor->dtype == GT_BOOL ? check_mask (item->tensor, selection->self, dim, error)
                                            : gt_check_integers (item->tensor, error);
    }
}

gboolean
gt_selection_init (GtSelection *selection, GtTensor *self, const GtSubscript *subscript,
                   GError **error)
{
  GtGeometry narrowed;
  int last_advanced = -1;
  int n_skipped;
  int dim = 0;

  if (!count_skipped_dims (self, subscript, &n_skipped, error))
    return FALSE;

  selection->self = self;
  selection->rest.rank = selection->place = selection->n_tensors = 0;
  gt_tensor_get_geometry (self, &narrowed);
  for (int i = 0; i < subscript->length; i++)
    {
      const GtSubscriptItem *item = &subscript->items[i];
      int n_dims = item->kind == GT_SUBSCRIPT_ELLIPSIS ? n_skipped : n_indexed_dims (item);

      /* NumPy's rule: tensors and integers leave their dimensions where they stand if they are all
       * next to each other, and otherwise in front. */
      if (item->kind == GT_SUBSCRIPT_TENSOR || item->kind == GT_SUBSCRIPT_INTEGER)
        {
          if (last_advanced < 0)
            selection->place = selection->rest.rank;
          else if (last_advanced != i - 1)
            selection->place = 0;
          last_advanced = i;
        }
      if (!apply_item (selection, item, &narrowed, dim, n_dims, error))
        return FALSE;
      dim += n_dims;
    }

  selection->rest.offset = narrowed.offset;
  return append_dims (&selection->rest, &narrowed, dim, self->rank - dim, error);
}

/* One for each indexed dimension, and one for each mask of rank 0. */
typedef struct
{
  int length;
  GtIndices items[GT_MAX_RANK + GT_MAX_SUBSCRIPT_ITEMS];
  GtShape shape; /* what they broadcast to */
} IndicesList;

static void
indices_list_clear (IndicesList *list)
{
  for (int i = 0; i < list->length; i++)
    gt_indices_clear (&list->items[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (IndicesList, indices_list_clear)

static gboolean
add_indices (IndicesList *list, GtTensor *tensor, gint64 size, gint64 stride, GError **error)
{
  GtShape before = list->shape;

  if (!gt_shape_broadcast (&list->shape, gt_tensor_sizes (tensor), NULL))
    return gt_fail (error, GT_ERROR_INDEX, _ ("indices of sizes %s and %s do not broadcast"),
                    GT_TEXT (gt_shape_sizes (&before)), GT_SIZES_TEXT (tensor));

  /* As in NumPy, rank 0 counts as an integer, which is checked even if nothing is selected. */
  GtIndices *indices = &list->items[list->length++];
  return gt_indices_init (indices, tensor, size, stride, error)
         && (tensor->rank > 0 || gt_indices_check (indices, error));
}

/* A mask stands for the coordinates of its true elements. One of rank 0 indexes a new dimension. */
static gboolean
add_mask (IndicesList *list, GtTensor *mask, const GtTensor *self, int dim, GError **error)
{
  g_autoptr (GtTensor) coordinates = mask->rank > 0 ? gt_ref (mask) : gt_unsqueeze (mask, 0, error);

  if (coordinates == NULL || !gt_replace (&coordinates, gt_nonzero (coordinates, error)))
    return FALSE;
  for (int d = 0; d < MAX (mask->rank, 1); d++)
    {
      g_autoptr (GtTensor) tensor = gt_select (coordinates, 1, d, error);

      if (tensor == NULL
          || !add_indices (list, tensor, mask->rank > 0 ? self->sizes[dim + d] : 1,
                           mask->rank > 0 ? self->strides[dim + d] : 0, error))
        return FALSE;
    }
  return TRUE;
}

/* Merges several index tensors into one of element offsets, counted from the lowest that they can
 * reach. */
static gboolean
merge_indices (const IndicesList *list, GtIndices *merged, gint64 *base_offset, GError **error)
{
  gint64 below = 0;

  *merged = (GtIndices){ .size = 1, .stride = 1 };
  for (int i = 0; i < list->length; i++)
    {
      gint64 reach = MAX (list->items[i].size - 1, 0) * list->items[i].stride;

      below -= MIN (reach, 0);
      merged->size += ABS (reach);
    }

  g_autoptr (GtTensor) start = gt_tensor_new_weak_scalar (GT_INT64, &below, error);
  if (start == NULL
      || !gt_replace (&merged->tensor,
                      gt_tensor_new (GT_INT64, gt_shape_sizes (&list->shape), error)))
    return FALSE;
  for (int i = 0; i < list->length; i++)
    if (!gt_cpu_locate (merged->tensor, i == 0 ? start : merged->tensor, &list->items[i]))
      return gt_indices_refuse (&list->items[i], error);

  /* Only the offset of an empty selection can be too small. */
  *base_offset = MAX (*base_offset - below, 0);
  return TRUE;
}

gboolean
gt_selection_locate (const GtSelection *selection, GtIndices *indices, GtGeometry *base,
                     GError **error)
{
  const GtTensor *self = selection->self;
  g_auto (IndicesList) list = { 0 };
  GtGeometry placed;

  for (int i = 0; i < selection->n_tensors; i++)
    {
      GtTensor *tensor = selection->tensors[i].tensor;
      int dim = selection->tensors[i].dim;

      if (!(tensor->dtype == GT_BOOL
                ? add_mask (&list, tensor, self, dim, error)
                : add_indices (&list, tensor, self->sizes[dim], self->strides[dim], error)))
        return FALSE;
    }
  if (!gt_rank_check (selection->rest.rank + list.shape.rank, error))
    return FALSE;

  *base = selection->rest;
  for (int d = 0; d < list.shape.rank; d++)
    gt_geometry_insert_dim (base, selection->place + d, list.shape.sizes[d], 0);

  if (list.length == 1)
    {
      *indices = list.items[0];
      if ((indices->tensor = gt_cpu_contiguous (indices->tensor, GT_INT64, error)) == NULL)
        return FALSE;
    }
  else if (!merge_indices (&list, indices, &base->offset, error))
    return FALSE;

  gt_tensor_get_geometry (indices->tensor, &placed);
  for (int d = selection->place; d < selection->rest.rank; d++)
    gt_geometry_insert_dim (&placed, placed.rank, 1, 1);
  return gt_replace (&indices->tensor, gt_tensor_new_view (indices->tensor, &placed, error));
}
