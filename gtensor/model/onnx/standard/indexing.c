/* Reading and writing through indices. */
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/ops/shape/geometry.h"

static gboolean
run_gather (GtStep *step, GError **error)
{
  GtTensor *data = gt_step_tensor (step, 0);
  GtTensor *indices = gt_step_tensor (step, 1);
  int axis = gt_step_get_axis (step, 0, error);
  GtGeometry view;

  if (axis < 0)
    return FALSE;
  if (indices->numel != 1 || indices->rank > 1 || indices->dtype != GT_INT64)
    return gt_step_give (step, 0, gt_index_select (data, axis, indices, error));

  /* One index needs no copy. */
  gt_tensor_get_geometry (data, &view);
  if (!gt_geometry_pick (&view, axis, *(const gint64 *) gt_tensor_data (indices), error))
    return FALSE;
  if (indices->rank == 0)
    gt_geometry_remove_dim (&view, axis);
  return gt_step_give (step, 0, gt_tensor_new_view (data, &view, error));
}

/* Crops @data to the sizes of @indices on all axes but @axis. ONNX asks for that, where our gather
 * and scatter would broadcast. */
static GtTensor *
spanned_part (const GtTensor *data, const GtTensor *indices, int axis, GError **error)
{
  gboolean fits = indices->rank == data->rank;
  GtGeometry view;

  gt_tensor_get_geometry (data, &view);
  for (int d = 0; d < data->rank && fits; d++)
    if (d != axis)
      {
        fits = indices->sizes[d] <= data->sizes[d];
        view.sizes[d] = indices->sizes[d];
      }
  if (!fits)
    return gt_fail_null (error, GT_ERROR_SHAPE,
                         _ ("indices of sizes %s do not suit axis %d of sizes %s"),
                         GT_SIZES_TEXT (indices), axis, GT_SIZES_TEXT (data));
  return gt_tensor_new_view (data, &view, error);
}

static gboolean
run_gather_elements (GtStep *step, GError **error)
{
  GtTensor *indices = gt_step_tensor (step, 1);
  int axis = gt_step_get_axis (step, 0, error);
  g_autoptr (GtTensor) part =
      axis >= 0 ? spanned_part (gt_step_tensor (step, 0), indices, axis, error) : NULL;

  return part != NULL && gt_step_give (step, 0, gt_gather (part, axis, indices, error));
}

/* For GatherND and ScatterND. The last dimension of the indices holds tuples, each of which selects
 * a slice of the data. */
typedef struct
{
  /* The dimensions that the batch and a tuple stand for. */
  int n_indexed;
  /* A column with each slice's row, in the data as a matrix. */
  GtTensor *rows;
  /* The sizes of all slices together. */
  GtShape shape;
} Tuples;

static void
tuples_clear (Tuples *tuples)
{
  gt_unref (tuples->rows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Tuples, tuples_clear)

static gboolean
locate_rows (Tuples *tuples, const GtTensor *data, const GtTensor *indices, int batch_rank,
             GError **error)
{
  gint64 per_batch =
      gt_ints_product ((GtInts){ indices->sizes + batch_rank, indices->rank - 1 - batch_rank });
  const gint64 *index = gt_tensor_data (indices);
  gint64 *rows = gt_tensor_data (tuples->rows);

  for (gint64 i = 0; i < tuples->rows->numel; i++)
    {
      rows[i] = i / per_batch;
      for (int d = batch_rank; d < tuples->n_indexed; d++, index++)
        {
          gint64 size = data->sizes[d];

          if (*index < -size || *index >= size)
            return gt_refuse_index (*index, size, error);
          rows[i] = rows[i] * size + (*index < 0 ? *index + size : *index);
        }
    }
  return TRUE;
}

static gboolean
tuples_init (Tuples *tuples, const GtStep *step, GError **error)
{
  gint64 batch_rank = gt_node_get_int (step->node, "batch_dims", 0);
  const GtTensor *data = gt_step_tensor (step, 0);
  g_autoptr (GtTensor) indices = gt_step_read_indices (step, 1, error);

  if (indices == NULL)
    return FALSE;

  int last = indices->rank - 1;
  if (batch_rank < 0 || batch_rank > last || indices->sizes[last] > data->rank - batch_rank
      || !gt_ints_equal ((GtInts){ data->sizes, batch_rank },
                         (GtInts){ indices->sizes, batch_rank }))
    return gt_fail (
        error, GT_ERROR_SHAPE,
        _ ("indices of sizes %s do not suit sizes %s with %" PRId64 " batch dimensions"),
        GT_SIZES_TEXT (indices), GT_SIZES_TEXT (data), batch_rank);

  tuples->n_indexed = (int) (batch_rank + indices->sizes[last]);
  if (!gt_rank_check (last + data->rank - tuples->n_indexed, error))
    return FALSE;
  gt_shape_init (&tuples->shape, (GtInts){ indices->sizes, last });
  for (int d = tuples->n_indexed; d < data->rank; d++)
    tuples->shape.sizes[tuples->shape.rank++] = data->sizes[d];

  tuples->rows = gt_tensor_new (
      GT_INT64, GT_INTS (gt_ints_product ((GtInts){ indices->sizes, last }), 1), error);
  return tuples->rows != NULL && locate_rows (tuples, data, indices, (int) batch_rank, error);
}

static gboolean
run_gather_nd (GtStep *step, GError **error)
{
  g_auto (Tuples) tuples = { 0 };
  g_autoptr (GtTensor) matrix =
      tuples_init (&tuples, step, error)
          ? gt_as_matrix (gt_step_tensor (step, 0), tuples.n_indexed, error)
          : NULL;

  return matrix != NULL && gt_replace (&matrix, gt_index_select (matrix, 0, tuples.rows, error))
         && gt_step_give (step, 0, gt_reshape (matrix, gt_shape_sizes (&tuples.shape), error));
}

/* The one reduction that the registry's scatter lacks. */
#define SCATTER_MEAN (GT_SCATTER_REDUCE_MIN + 1)

static const char *const reductions[] = { [GT_SCATTER_REDUCE_REPLACE] = "none",
                                          [GT_SCATTER_REDUCE_ADD] = "add",
                                          [GT_SCATTER_REDUCE_MULTIPLY] = "mul",
                                          [GT_SCATTER_REDUCE_MAX] = "max",
                                          [GT_SCATTER_REDUCE_MIN] = "min",
                                          [SCATTER_MEAN] = "mean",
                                          NULL };

static gboolean
prepare_scatter (GtNode *node, GError **error)
{
  return gt_node_get_choice (node, "reduction", reductions, error) >= 0;
}

/* Input 0 as a contiguous tensor to write the updates of input @updates into. */
static GtTensor *
start_scatter (const GtStep *step, int updates, GtInts update_sizes, GError **error)
{
  GtTensor *data = gt_step_tensor (step, 0);
  const GtTensor *given = gt_step_tensor (step, updates);

  if (given->dtype != data->dtype || !gt_ints_equal (gt_tensor_sizes (given), update_sizes))
    return gt_fail_null (error, given->dtype != data->dtype ? GT_ERROR_DTYPE : GT_ERROR_SHAPE,
                         _ ("the updates must be %s of sizes %s, not %s of sizes %s"),
                         gt_dtype_name (data->dtype), GT_TEXT (update_sizes),
                         gt_dtype_name (given->dtype), GT_SIZES_TEXT (given));
  return data->is_contiguous && gt_tensor_is_reusable (data)
             ? gt_ref (data)
             : gt_cpu_clone (data, data->dtype, error);
}

/* For a scatter that takes the mean. A group is an element of the target and the updates that it
 * gets. */
typedef struct
{
  GtTensor *target, *indices, *updates;
  int axis;
  /* How many values each element's group has, and each update's. Their dtype is that of the sums.
   */
  GtTensor *counts, *update_counts;
} Groups;

/* The sum over each group of @part (value, count). */
static GtTensor *
sum_parts (const Groups *groups, GtTensor *(*part) (GtTensor *, GtTensor *, GError **),
           GError **error)
{
  g_autoptr (GtTensor) own = part (groups->target, groups->counts, error);
  g_autoptr (GtTensor) others =
      own != NULL ? part (groups->updates, groups->update_counts, error) : NULL;

  return others != NULL
             ? gt_scatter (own, groups->axis, groups->indices, others, GT_SCATTER_REDUCE_ADD, error)
             : NULL;
}

/* Dividing before adding keeps every sum in range. A mean of integers rounds down. */
static GtTensor *
average (const Groups *groups, GError **error)
{
  if (groups->counts->dtype == GT_FLOAT64)
    return sum_parts (groups, gt_div, error);

  g_autoptr (GtTensor) whole = sum_parts (groups, gt_floor_divide, error);
  g_autoptr (GtTensor) rest = whole != NULL ? sum_parts (groups, gt_remainder, error) : NULL;
  return rest != NULL && gt_rewrite (&rest, &gt_op_floor_divide, groups->counts, error)
             ? gt_add (whole, rest, error)
             : NULL;
}

static gboolean
scatter_mean_into (GtTensor *target, int axis, GtTensor *indices, GtTensor *updates, GError **error)
{
  GtCategory category = gt_dtype_category (target->dtype);

  if (category != GT_CATEGORY_INTEGER && category != GT_CATEGORY_FLOAT)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("a mean needs integers or floats, not %s"),
                    gt_dtype_name (target->dtype));

  GtDType dtype = category == GT_CATEGORY_FLOAT ? GT_FLOAT64
                  : target->dtype == GT_UINT64  ? GT_UINT64
                                                : GT_INT64;
  g_autoptr (GtTensor) one = gt_int_scalar (1, error);
  g_autoptr (GtTensor) counts =
      one != NULL ? gt_ones (gt_tensor_sizes (target), dtype, GT_LAYOUT_STRIDED, error) : NULL;
  if (counts == NULL
      || !gt_replace (&counts,
                      gt_scatter (counts, axis, indices, one, GT_SCATTER_REDUCE_ADD, error)))
    return FALSE;

  g_autoptr (GtTensor) update_counts = gt_gather (counts, axis, indices, error);
  Groups groups = { .target = target,
                    .indices = indices,
                    .updates = updates,
                    .axis = axis,
                    .counts = counts,
                    .update_counts = update_counts };
  g_autoptr (GtTensor) means = update_counts != NULL ? average (&groups, error) : NULL;
  if (means != NULL)
    gt_cpu_copy (target, means);
  return means != NULL;
}

static gboolean
scatter_into (const GtNode *node, GtTensor *target, int axis, GtTensor *indices, GtTensor *updates,
              GError **error)
{
  int reduction = gt_node_get_choice (node, "reduction", reductions, NULL);

  if (reduction == SCATTER_MEAN)
    return scatter_mean_into (target, axis, indices, updates, error);

  GtArg args[] = { { .tensor = target },
                   { .integer = axis },
                   { .tensor = indices },
                   { .tensor = updates },
                   { .choice = reduction } };
  GtArg result;

  if (!gt_op_invoke (&gt_op_scatter, args, target, &result, error))
    return FALSE;
  gt_unref (result.tensor);
  return TRUE;
}

static gboolean
run_scatter_elements (GtStep *step, GError **error)
{
  GtTensor *indices = gt_step_tensor (step, 1);
  int axis = gt_step_get_axis (step, 0, error);
  g_autoptr (GtTensor) result =
      axis >= 0 ? start_scatter (step, 2, gt_tensor_sizes (indices), error) : NULL;
  g_autoptr (GtTensor) part = result != NULL ? spanned_part (result, indices, axis, error) : NULL;

  return part != NULL
         && scatter_into (step->node, part, axis, indices, gt_step_tensor (step, 2), error)
         && gt_step_give (step, 0, g_steal_pointer (&result));
}

static gboolean
run_scatter_nd (GtStep *step, GError **error)
{
  g_auto (Tuples) tuples = { 0 };
  g_autoptr (GtTensor) result = tuples_init (&tuples, step, error)
                                    ? start_scatter (step, 2, gt_shape_sizes (&tuples.shape), error)
                                    : NULL;
  g_autoptr (GtTensor) matrix =
      result != NULL ? gt_as_matrix (result, tuples.n_indexed, error) : NULL;
  g_autoptr (GtTensor) updates =
      matrix != NULL
          ? gt_as_matrix (gt_step_tensor (step, 2), gt_step_tensor (step, 1)->rank - 1, error)
          : NULL;

  return updates != NULL && scatter_into (step->node, matrix, 0, tuples.rows, updates, error)
         && gt_step_give (step, 0, g_steal_pointer (&result));
}

static const char *const write_modes[] = { "linear", "circular", NULL };

static gboolean
prepare_tensor_scatter (GtNode *node, GError **error)
{
  return gt_node_get_choice (node, "mode", write_modes, error) >= 0;
}

/* Writes one sample's update from @start on. What passes the end of the cache goes to its start. */
static void
write_sample (GtTensor *cache, GtTensor *update, gint64 sample, int axis, gint64 start)
{
  for (gint64 done = 0, length; done < update->sizes[axis]; done += length, start = 0)
    {
      GtGeometry to, from;

      length = MIN (update->sizes[axis] - done, cache->sizes[axis] - start);
      gt_tensor_get_geometry (cache, &to);
      gt_geometry_keep (&to, 0, sample, 1, 1);
      gt_geometry_keep (&to, axis, start, length, 1);
      gt_tensor_get_geometry (update, &from);
      gt_geometry_keep (&from, 0, sample, 1, 1);
      gt_geometry_keep (&from, axis, done, length, 1);
      gt_copy_part (cache, &to, update, &from);
    }
}

static gboolean
run_tensor_scatter (GtStep *step, GError **error)
{
  gboolean is_circular = gt_node_get_choice (step->node, "mode", write_modes, NULL) == 1;
  const GtTensor *past = gt_step_tensor (step, 0);
  GtTensor *update = gt_step_tensor (step, 1);
  g_autoptr (GtTensor) starts = NULL;
  int axis = gt_step_get_axis (step, -2, error);
  GtShape expected;

  if (axis < 0
      || (gt_step_tensor (step, 2) != NULL
          && (starts = gt_step_read_indices (step, 2, error)) == NULL))
    return FALSE;
  if (axis == 0)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the axis cannot be that of the batch"));
  if (starts != NULL && starts->numel != past->sizes[0])
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("%" PRId64 " write indices do not suit a batch of %" PRId64), starts->numel,
                    past->sizes[0]);

  gint64 capacity = past->sizes[axis];
  gt_shape_init (&expected, gt_tensor_sizes (past));
  if (axis < update->rank)
    expected.sizes[axis] = MIN (update->sizes[axis], capacity);
  g_autoptr (GtTensor) cache = start_scatter (step, 1, gt_shape_sizes (&expected), error);
  for (gint64 b = 0; cache != NULL && update->numel > 0 && b < cache->sizes[0]; b++)
    {
      gint64 start = starts != NULL ? ((const gint64 *) gt_tensor_data (starts))[b] : 0;

      if (start < 0 || (!is_circular && start > capacity - update->sizes[axis]))
        return gt_fail (
            error, GT_ERROR_INDEX,
            _ ("%" PRId64 " indices from %" PRId64 " are out of range for size %" PRId64),
            update->sizes[axis], start, capacity);
      write_sample (cache, update, b, axis, start % capacity);
    }
  return gt_step_give (step, 0, g_steal_pointer (&cache));
}

const GtNodeOp gt_onnx_indexing[] = {
  { "Gather", .n_inputs = 2, .run = run_gather, GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT)) },
  { "GatherElements", .since = 11, .n_inputs = 2, .run = run_gather_elements,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT)) },
  { "GatherND", .since = 11, .n_inputs = 2, .run = run_gather_nd,
    GT_ATTRIBUTES (GT_OPTIONAL ("batch_dims", INT)) },
  { "Scatter", .since = 9, .n_inputs = 3, .run = run_scatter_elements,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT)) },
  { "ScatterElements", .since = 11, .n_inputs = 3, .run = run_scatter_elements,
    .prepare = prepare_scatter,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("reduction", STRING)) },
  { "ScatterND", .since = 11, .n_inputs = 3, .run = run_scatter_nd, .prepare = prepare_scatter,
    GT_ATTRIBUTES (GT_OPTIONAL ("reduction", STRING)) },
  { "TensorScatter", .since = 24, .n_inputs = 2, .n_optional_inputs = 1, .run = run_tensor_scatter,
    .prepare = prepare_tensor_scatter,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("mode", STRING)) },
  { NULL },
};
