#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/creation/values.h"
#include "gtensor/ops/operators.h"

/* Takes @tensor, which may be NULL. */
static GtTensor *
fill_with (GtTensor *tensor, GtTensor *value, GError **error)
{
  g_autoptr (GtTensor) result = tensor;
  g_autoptr (GtTensor) source = result != NULL ? gt_tensor_to_dense (value, error) : NULL;

  if (source == NULL
      || !gt_replace (&source,
                      gt_values_prepare (source, result->dtype, gt_tensor_sizes (result), error)))
    return NULL;
  gt_cpu_copy (result, source);
  return g_steal_pointer (&result);
}

GtTensor *
gt_full_impl (const GtCall *call, GtInts sizes, GtTensor *value, GtDType dtype, GError **error)
{
  return fill_with (gt_tensor_new (call->dtype, sizes, error), value, error);
}

GtTensor *
gt_empty_like_impl (const GtCall *call, GtTensor *self, GtDType dtype, GError **error)
{
  if (gt_tensor_has_storage (self))
    return gt_tensor_new_ordered_like (call->dtype, gt_tensor_sizes (self), self, error);
  return gt_tensor_new (call->dtype, gt_tensor_sizes (self), error);
}

GtTensor *
gt_full_like_impl (const GtCall *call, GtTensor *self, GtTensor *value, GtDType dtype,
                   GError **error)
{
  return fill_with (gt_empty_like_impl (call, self, dtype, error), value, error);
}

GtTensor *
gt_eye_impl (const GtCall *call, gint64 rows, gint64 columns, gint64 diagonal, GtDType dtype,
             GError **error)
{
  g_autoptr (GtTensor) result = gt_zeros_impl (call, GT_INTS (rows, columns == -1 ? rows : columns),
                                               dtype, GT_LAYOUT_STRIDED, error);
  g_autoptr (GtTensor) ones =
      result != NULL ? gt_diagonal_impl (call, result, diagonal, 0, 1, error) : NULL;

  if (ones == NULL)
    return NULL;
  gt_cpu_fill_int (ones, 1);
  return g_steal_pointer (&result);
}

typedef struct
{
  /* Both are contiguous, and may be the same. */
  GtTensor *result;
  GtTensor *source;
  /* The column at which the first row of a matrix changes between kept and zero. */
  gint64 edge;
  gboolean keeps_left;
} Triangle;

static void
copy_triangle_rows (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Triangle *triangle = data;
  const GtTensor *result = triangle->result;
  gint64 rows = result->sizes[result->rank - 2];
  gint64 columns = result->sizes[result->rank - 1];
  gint64 item_size = gt_dtype_size (result->dtype);
  gint64 row_bytes = columns * item_size;

  for (gint64 i = begin, row = begin % rows; i < end; i++, row = row + 1 < rows ? row + 1 : 0)
    {
      char *to = (char *) gt_tensor_data (result) + i * row_bytes;
      const char *from = (char *) gt_tensor_data (triangle->source) + i * row_bytes;
      gint64 left = CLAMP (row + triangle->edge, 0, columns) * item_size;
      gint64 first_kept = triangle->keeps_left ? 0 : left;
      gint64 n_kept = triangle->keeps_left ? left : row_bytes - left;

      if (to != from)
        memcpy (to + first_kept, from + first_kept, n_kept);
      memset (to + left - first_kept, 0, row_bytes - n_kept);
    }
}

static GtTensor *
keep_triangle (GtTensor *self, gint64 diagonal, gboolean is_lower, GError **error)
{
  if (self->rank < 2)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("a tensor of sizes %s holds no matrix"),
                         GT_SIZES_TEXT (self));

  GtTensor *result = gt_tensor_new (self->dtype, gt_tensor_sizes (self), error);
  if (result == NULL || result->numel == 0)
    return result;
  if (!self->is_contiguous)
    gt_cpu_copy (result, self);

  Triangle triangle = {
    .result = result,
    .source = self->is_contiguous ? self : result,
    .edge = CLAMP (diagonal, -self->numel, self->numel) + is_lower,
    .keeps_left = is_lower,
  };
  gt_parallel_for (self->numel / self->sizes[self->rank - 1],
                   gt_threads_for (self->numel, GT_GRAIN), copy_triangle_rows, &triangle);
  return result;
}

GtTensor *
gt_tril_impl (const GtCall *call, GtTensor *self, gint64 diagonal, GError **error)
{
  return keep_triangle (self, diagonal, TRUE, error);
}

GtTensor *
gt_triu_impl (const GtCall *call, GtTensor *self, gint64 diagonal, GError **error)
{
  return keep_triangle (self, diagonal, FALSE, error);
}
