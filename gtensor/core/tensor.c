#include "gtensor/core/tensor.h"

#include "gtensor/base/error.h"
#include "gtensor/core/contiguous.h"
#include "gtensor/core/opaque.h"

/* Keeps byte strides, and the sums of them that loops form, far from overflow. */
#define MAX_REACH (G_MAXINT64 / GT_MAX_ITEM_SIZE)

static void
tensor_dispose (GtObject *object)
{
  GtTensor *tensor = (GtTensor *) object;
  const GtHistory *history = &tensor->history;

  if (history->node != NULL || history->view_group != NULL || history->grad != NULL)
    {
      gt_unref (history->node);
      gt_unref (history->view_group);
      gt_unref (history->grad);
    }
  if (gt_tensor_has_storage (tensor))
    gt_unref (tensor->storage);
  else if (tensor->kind == GT_TENSOR_OPAQUE)
    gt_unref (tensor->opaque);
  else if (gt_tensor_is_sparse (tensor))
    for (int i = 0; i < GT_N_SPARSE_PARTS; i++)
      gt_unref (tensor->parts[i]);
}

static const GtObjectClass tensor_class = { .dispose = tensor_dispose };
static const GtObjectClass undefined_class = { .is_immortal = TRUE };

GtTensor gt_undefined_tensor = { .object.klass = &undefined_class };

static gboolean
compute_is_contiguous (const GtTensor *tensor)
{
  gint64 expected = 1;

  if (!gt_tensor_has_storage (tensor))
    return FALSE;
  if (tensor->numel == 0)
    return TRUE;
  for (int d = tensor->rank - 1; d >= 0; d--)
    {
      if (tensor->sizes[d] != 1 && tensor->strides[d] != expected)
        return FALSE;
      expected *= tensor->sizes[d];
    }
  return TRUE;
}

static gboolean
can_be_channels_last (gsize rank)
{
  return rank == 4 || rank == 5;
}

/* The dimension at @place from the innermost: the channels, the others backwards, the batch. */
static int
channels_last_dim (int rank, int place)
{
  return place == 0 ? 1 : place == rank - 1 ? 0 : rank - place;
}

static gboolean
compute_is_channels_last (const GtTensor *tensor)
{
  gint64 expected = 1;

  if (!can_be_channels_last (tensor->rank) || !gt_tensor_has_storage (tensor))
    return FALSE;
  for (int place = 0; place < tensor->rank && tensor->numel > 0; place++)
    {
      int d = channels_last_dim (tensor->rank, place);

      if (tensor->sizes[d] != 1 && tensor->strides[d] != expected)
        return FALSE;
      expected *= tensor->sizes[d];
    }
  return TRUE;
}

/* The one place where geometry changes, and so the one place that refreshes the caches.
 * NULL @strides are the default ones. */
static void
store_geometry (GtTensor *tensor, GtInts sizes, const gint64 *strides, gint64 offset)
{
  tensor->rank = (int) sizes.length;
  tensor->offset = offset;
  for (int d = 0; d < tensor->rank; d++)
    tensor->sizes[d] = sizes.values[d];
  if (strides == NULL)
    gt_default_strides (gt_tensor_sizes (tensor), tensor->strides);
  else
    memmove (tensor->strides, strides, sizes.length * sizeof *strides);

  tensor->numel = gt_ints_product (gt_tensor_sizes (tensor));
  tensor->is_contiguous = compute_is_contiguous (tensor);
  tensor->is_channels_last = compute_is_channels_last (tensor);
  tensor->is_weak_scalar = FALSE;
}

gboolean
gt_tensor_cache_is_valid (const GtTensor *tensor)
{
  return tensor->kind == GT_TENSOR_UNDEFINED
         || (tensor->numel == gt_ints_product (gt_tensor_sizes (tensor))
             && tensor->is_contiguous == compute_is_contiguous (tensor)
             && tensor->is_channels_last == compute_is_channels_last (tensor));
}

static GtTensor *
tensor_new (GtTensorKind kind, GtDType dtype)
{
  GtTensor *tensor = gt_object_new (&tensor_class, sizeof *tensor);

  tensor->kind = kind;
  tensor->dtype = dtype;
  tensor->device = GT_DEVICE_CPU;
  memset (&tensor->history, 0, sizeof tensor->history);
  return tensor;
}

GtTensor *
gt_tensor_new (GtDType dtype, GtInts sizes, GError **error)
{
  if (!gt_sizes_check (sizes, error))
    return NULL;
  GtStorage *storage = gt_storage_new (gt_ints_product (sizes) * gt_dtype_size (dtype), error);
  if (storage == NULL)
    return NULL;

  GtTensor *tensor = tensor_new (GT_TENSOR_STRIDED, dtype);
  tensor->storage = storage;
  store_geometry (tensor, sizes, NULL, 0);
  return tensor;
}

void
gt_tensor_get_memory_order (const GtTensor *tensor, int *order)
{
  for (int i = 0; i < tensor->rank; i++)
    {
      int dim = tensor->rank - 1 - i;
      int place = i;

      for (; place > 0 && ABS (tensor->strides[order[place - 1]]) > ABS (tensor->strides[dim]);
           place--)
        order[place] = order[place - 1];
      order[place] = dim;
    }
}

/* Lays a new tensor out with no gaps, with the dimensions in @order from the innermost. */
static void
arrange (GtTensor *tensor, const int *order)
{
  gint64 strides[GT_MAX_RANK];
  gint64 stride = 1;

  for (int i = 0; i < tensor->rank; i++)
    {
      strides[order[i]] = stride;
      stride *= MAX (tensor->sizes[order[i]], 1);
    }
  store_geometry (tensor, gt_tensor_sizes (tensor), strides, 0);
}

GtTensor *
gt_tensor_new_ordered_like (GtDType dtype, GtInts sizes, const GtTensor *like, GError **error)
{
  GtTensor *tensor = gt_tensor_new (dtype, sizes, error);
  if (tensor == NULL || like->is_contiguous)
    return tensor;

  /* The strides of an expanded tensor say nothing about order. */
  for (int d = 0; d < like->rank; d++)
    if (like->strides[d] == 0)
      return tensor;

  int order[GT_MAX_RANK] = { 0 };
  gt_tensor_get_memory_order (like, order);
  arrange (tensor, order);
  return tensor;
}

GtTensor *
gt_tensor_new_channels_last (GtDType dtype, GtInts sizes, GError **error)
{
  if (!can_be_channels_last (sizes.length))
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("channels-last needs a rank of 4 or 5, not sizes %s"), GT_TEXT (sizes));
  GtTensor *tensor = gt_tensor_new (dtype, sizes, error);
  if (tensor == NULL)
    return NULL;

  int order[GT_MAX_RANK] = { 0 };
  for (int place = 0; place < tensor->rank; place++)
    order[place] = channels_last_dim (tensor->rank, place);
  arrange (tensor, order);
  return tensor;
}

/* FALSE if the span overflows. */
static gboolean
compute_span (GtInts sizes, const gint64 *strides, gint64 offset, GtSpan *span)
{
  *span = (GtSpan){ offset, offset };
  if (offset < 0 || offset > MAX_REACH)
    return FALSE;

  for (gsize d = 0; d < sizes.length; d++)
    {
      gint64 *end = strides[d] < 0 ? &span->first : &span->last;
      gint64 reach;

      if (strides[d] < -MAX_REACH || strides[d] > MAX_REACH
          || __builtin_mul_overflow (MAX (sizes.values[d] - 1, 0), strides[d], &reach)
          || __builtin_add_overflow (*end, reach, end) || *end < -MAX_REACH || *end > MAX_REACH)
        return FALSE;
    }
  return TRUE;
}

GtSpan
gt_tensor_get_span (const GtTensor *tensor)
{
  GtSpan span;

  compute_span (gt_tensor_sizes (tensor), tensor->strides, tensor->offset, &span);
  return span;
}

static gboolean
check_geometry (const GtStorage *storage, GtDType dtype, const GtGeometry *geometry, GError **error)
{
  GtInts sizes = { geometry->sizes, geometry->rank };
  GtInts strides = { geometry->strides, geometry->rank };
  gint64 capacity = (gint64) storage->n_bytes / gt_dtype_size (dtype);
  GtSpan span;

  if (!gt_sizes_check (sizes, error))
    return FALSE;
  if (!compute_span (sizes, strides.values, geometry->offset, &span)
      || (gt_ints_product (sizes) > 0 && (span.first < 0 || span.last >= capacity)))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("sizes %s with strides %s and offset %" PRId64
                       " leave the storage of %" PRId64 " elements"),
                    GT_TEXT (sizes), GT_TEXT (strides), geometry->offset, capacity);
  return TRUE;
}

GtTensor *
gt_tensor_new_strided (GtStorage *storage, GtDType dtype, const GtGeometry *geometry,
                       GError **error)
{
  if (!check_geometry (storage, dtype, geometry, error))
    return NULL;

  GtTensor *tensor = tensor_new (GT_TENSOR_STRIDED, dtype);
  tensor->storage = gt_ref (storage);
  store_geometry (tensor, (GtInts){ geometry->sizes, geometry->rank }, geometry->strides,
                  geometry->offset);
  return tensor;
}

GtTensor *
gt_tensor_new_on_storage (GtStorage *storage, GtDType dtype, GtInts sizes, GError **error)
{
  GtGeometry geometry;

  if (!gt_sizes_check (sizes, error))
    return NULL;
  gt_geometry_init_contiguous (&geometry, sizes, 0);
  return gt_tensor_new_strided (storage, dtype, &geometry, error);
}

GtTensor *
gt_tensor_new_opaque (GtOpaque *opaque, GtDType dtype, GtInts sizes, GError **error)
{
  if (!gt_sizes_check (sizes, error))
    return NULL;

  GtTensor *tensor = tensor_new (GT_TENSOR_OPAQUE, dtype);
  tensor->opaque = gt_ref (opaque);
  store_geometry (tensor, sizes, NULL, 0);
  return tensor;
}

static GtTensor *
sparse_new (GtTensorKind kind, GtInts sizes, GtTensor *const *parts)
{
  GtTensor *tensor = tensor_new (kind, parts[GT_SPARSE_VALUES]->dtype);
  for (int i = 0; i < GT_N_SPARSE_PARTS; i++)
    tensor->parts[i] = parts[i] != NULL ? gt_tensor_detach (parts[i]) : NULL;
  store_geometry (tensor, sizes, NULL, 0);
  return tensor;
}

GtTensor *
gt_tensor_new_sparse (GtTensorKind kind, GtInts sizes, GtTensor *const *parts, GError **error)
{
  return gt_sizes_check (sizes, error) ? sparse_new (kind, sizes, parts) : NULL;
}

GtTensor *
gt_tensor_new_weak_scalar (GtDType dtype, gconstpointer item, GError **error)
{
  GtTensor *tensor = gt_tensor_new (dtype, GT_NO_INTS, error);
  if (tensor == NULL)
    return NULL;

  memcpy (gt_tensor_data (tensor), item, gt_dtype_size (dtype));
  tensor->is_weak_scalar = TRUE;
  return tensor;
}

GtTensor *
gt_tensor_detach (GtTensor *tensor)
{
  if (tensor->kind == GT_TENSOR_UNDEFINED)
    return tensor;
  if (gt_tensor_is_sparse (tensor))
    return sparse_new (tensor->kind, gt_tensor_sizes (tensor), tensor->parts);

  GtTensor *twin = tensor_new (tensor->kind, tensor->dtype);
  if (gt_tensor_has_storage (tensor))
    twin->storage = gt_ref (tensor->storage);
  else
    twin->opaque = gt_ref (tensor->opaque);
  store_geometry (twin, gt_tensor_sizes (tensor), tensor->strides, tensor->offset);
  return twin;
}

GtTensor *
gt_tensor_new_placeholder (const GtTensor *like)
{
  GtTensor *placeholder = tensor_new (GT_TENSOR_UNDEFINED, like->dtype);

  store_geometry (placeholder, gt_tensor_sizes (like), like->strides, like->offset);
  placeholder->is_contiguous = like->is_contiguous;
  placeholder->is_channels_last = like->is_channels_last;
  return placeholder;
}

GtTensor *
gt_tensor_new_storage_placeholder (const GtTensor *like)
{
  GtTensor *placeholder = tensor_new (GT_TENSOR_UNDEFINED, like->dtype);

  store_geometry (placeholder, GT_INTS (like->storage->n_bytes / gt_dtype_size (like->dtype)), NULL,
                  0);
  return placeholder;
}

void
gt_tensor_leave_view_group (GtTensor *tensor)
{
  GtViewGroup *view_group = tensor->history.view_group;

  tensor->history.is_view = tensor->history.is_unrecorded_view = FALSE;
  if (view_group == NULL)
    return;
  tensor->history.view_group = NULL;
  gt_unref (view_group);
}

/* The graph describes a tensor's elements as they were when it was recorded. */
static gboolean
check_may_change_shape (const GtTensor *tensor, GError **error)
{
  return !gt_tensor_requires_grad (tensor)
         || gt_fail (
             error, GT_ERROR_STATE,
             _ ("a tensor that requires a gradient keeps its dtype, sizes and strides; detach it first"));
}

void
gt_tensor_get_geometry (const GtTensor *tensor, GtGeometry *geometry)
{
  geometry->rank = tensor->rank;
  geometry->offset = tensor->offset;
  memcpy (geometry->sizes, tensor->sizes, sizeof geometry->sizes);
  memcpy (geometry->strides, tensor->strides, sizeof geometry->strides);
}

gboolean
gt_tensor_resize (GtTensor *tensor, GtInts sizes, GError **error)
{
  if (!gt_tensor_check_strided (tensor, error) || !gt_sizes_check (sizes, error))
    return FALSE;
  if (gt_ints_equal (sizes, gt_tensor_sizes (tensor)))
    return TRUE;
  if (!check_may_change_shape (tensor, error))
    return FALSE;

  gsize numel = gt_ints_product (sizes);
  gsize n_bytes = numel > 0 ? (tensor->offset + numel) * gt_dtype_size (tensor->dtype) : 0;
  if (!gt_storage_reserve (tensor->storage, n_bytes, error))
    return FALSE;

  store_geometry (tensor, sizes, NULL, tensor->offset);
  return TRUE;
}

gboolean
gt_tensor_set_geometry (GtTensor *tensor, const GtGeometry *geometry, GError **error)
{
  if (!gt_tensor_check_strided (tensor, error) || !check_may_change_shape (tensor, error)
      || !check_geometry (tensor->storage, tensor->dtype, geometry, error))
    return FALSE;
  store_geometry (tensor, (GtInts){ geometry->sizes, geometry->rank }, geometry->strides,
                  geometry->offset);
  return TRUE;
}

gboolean
gt_tensor_set_data (GtTensor *tensor, GtTensor *source, GError **error)
{
  if (!gt_tensor_check_defined (tensor, error) || !gt_tensor_check_defined (source, error))
    return FALSE;
  if (tensor->kind != source->kind
      || (tensor->kind == GT_TENSOR_OPAQUE && gt_opaque_class (tensor) != gt_opaque_class (source)))
    return gt_fail (error, GT_ERROR_LAYOUT,
                    _ ("a tensor cannot take the data of one in another layout"));
  if ((tensor->dtype != source->dtype
       || !gt_ints_equal (gt_tensor_sizes (tensor), gt_tensor_sizes (source)))
      && !check_may_change_shape (tensor, error))
    return FALSE;

  /* The twin takes the old data away. Freeing that can run an application's code, which must find
   * the tensor consistent. The parts are the widest member of the union, so this swaps all of
   * it. */
  g_autoptr (GtTensor) twin = gt_tensor_detach (source);
  GtTensor *old[GT_N_SPARSE_PARTS];
  memcpy (old, tensor->parts, sizeof old);
  memcpy (tensor->parts, twin->parts, sizeof old);
  memcpy (twin->parts, old, sizeof old);
  tensor->dtype = twin->dtype;
  store_geometry (tensor, gt_tensor_sizes (twin), twin->strides, twin->offset);
  gt_tensor_leave_view_group (tensor);
  return TRUE;
}

gboolean
gt_tensor_check_defined (const GtTensor *tensor, GError **error)
{
  if (tensor->kind == GT_TENSOR_UNDEFINED)
    return gt_fail (error, GT_ERROR_UNDEFINED, _ ("the tensor is undefined or was released"));
  return TRUE;
}

gboolean
gt_tensor_check_strided (const GtTensor *tensor, GError **error)
{
  if (!gt_tensor_check_defined (tensor, error))
    return FALSE;
  if (!gt_tensor_has_storage (tensor))
    return gt_fail (error, GT_ERROR_LAYOUT,
                    _ ("the tensor has no storage or strides; convert it with to_dense first"));
  return TRUE;
}
