/* Operators that take or give a list of tensors. */
#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/shape/geometry.h"

/* Even an empty view takes memory from GLib, which aborts if there is none. */
#define MAX_PIECES (1 << 22)
/* If no piece exceeds 1/8 of the result, threads copy whole pieces rather than split each one. */
#define SMALL_PIECE_DIVISOR 8

typedef struct
{
  GtTensor *result;
  GtTensors pieces;
  int dim;
  gboolean is_new_dim;
} Join;

static gint64
piece_length (const Join *join, gsize piece)
{
  return join->is_new_dim ? 1 : join->pieces.values[piece]->sizes[join->dim];
}

static void
copy_pieces (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Join *join = data;
  gint64 start = 0;

  for (gint64 i = 0; i < end; start += piece_length (join, i++))
    {
      GtGeometry to;
      GtGeometry from;

      if (i < begin)
        continue;
      gt_tensor_get_geometry (join->pieces.values[i], &from);
      gt_tensor_get_geometry (join->result, &to);
      gt_geometry_keep (&to, join->dim, start, piece_length (join, i), 1);
      if (join->is_new_dim)
        gt_geometry_remove_dim (&to, join->dim);
      gt_copy_part (join->result, &to, join->pieces.values[i], &from);
    }
}

static gboolean
can_join (const Join *join, const GtTensor *piece)
{
  const GtTensor *first = join->pieces.values[0];

  if (piece->rank != first->rank)
    return FALSE;
  for (int d = 0; d < first->rank; d++)
    if (piece->sizes[d] != first->sizes[d] && (join->is_new_dim || d != join->dim))
      return FALSE;
  return TRUE;
}

static GtTensor *
join_pieces (GtDType dtype, GtTensors pieces, gint64 dim, gboolean is_new_dim, GError **error)
{
  const GtTensor *first = pieces.values[0];
  int rank = first->rank + is_new_dim;
  gint64 length = 0;
  gint64 largest = 0;
  GtGeometry whole;

  if (!gt_rank_check (rank, error) || !gt_dim_resolve (&dim, rank, error))
    return NULL;

  Join join = { .pieces = pieces, .dim = (int) dim, .is_new_dim = is_new_dim };
  for (gsize i = 0; i < pieces.length; i++)
    {
      if (!can_join (&join, pieces.values[i]))
        return gt_fail_null (error, GT_ERROR_SHAPE,
                             _ ("sizes %s and %s cannot be joined along dimension %d"),
                             GT_SIZES_TEXT (first), GT_SIZES_TEXT (pieces.values[i]), join.dim);
      if (__builtin_add_overflow (length, piece_length (&join, i), &length))
        return gt_fail_null (error, GT_ERROR_SHAPE, _ ("the result would be too large"));
      largest = MAX (largest, pieces.values[i]->numel);
    }

  gt_tensor_get_geometry (first, &whole);
  if (is_new_dim)
    gt_geometry_insert_dim (&whole, join.dim, 1, 0);
  whole.sizes[dim] = length;
  if ((join.result = gt_tensor_new (dtype, gt_geometry_sizes (&whole), error)) == NULL)
    return NULL;

  gint64 numel = join.result->numel;
  gboolean has_small_pieces = largest <= numel / SMALL_PIECE_DIVISOR || largest < 2 * GT_GRAIN;
  gt_parallel_for (pieces.length, has_small_pieces ? gt_threads_for (numel, GT_GRAIN) : 1,
                   copy_pieces, &join);
  return join.result;
}

GtTensor *
gt_cat_impl (const GtCall *call, GtTensors tensors, gint64 dim, GError **error)
{
  return join_pieces (call->dtype, tensors, dim, FALSE, error);
}

GtTensor *
gt_stack_impl (const GtCall *call, GtTensors tensors, gint64 dim, GError **error)
{
  return join_pieces (call->dtype, tensors, dim, TRUE, error);
}

static GPtrArray *
new_list (gint64 length, GError **error)
{
  if (length > MAX_PIECES)
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("%" PRId64 " tensors are above the limit of %d"),
                         length, MAX_PIECES);
  /* Each may also get a wrapper, and a place in a graph of gradients. */
  return gt_check_headroom (length, 2 * sizeof (GtTensor), error)
             ? g_ptr_array_new_full (length, gt_unref)
             : NULL;
}

/* Takes @tensor. FALSE if that is NULL. */
static gboolean
append (GPtrArray *list, GtTensor *tensor)
{
  g_ptr_array_add (list, tensor);
  return tensor != NULL;
}

static gboolean
sizes_cover (GtInts sizes, gint64 total)
{
  if (sizes.length == 1)
    return sizes.values[0] >= MIN (total, 1);
  for (gsize i = 0; i < sizes.length; total -= sizes.values[i++])
    if (sizes.values[i] < 0 || sizes.values[i] > total)
      return FALSE;
  return total == 0;
}

GPtrArray *
gt_split_impl (const GtCall *call, GtTensor *self, GtInts sizes, gint64 dim, GError **error)
{
  if (!gt_dim_resolve (&dim, self->rank, error))
    return NULL;

  gint64 total = self->sizes[dim];
  if (!sizes_cover (sizes, total))
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("size %" PRId64 " cannot be split into %s"),
                         total, GT_TEXT (sizes));

  gboolean is_even = sizes.length == 1;
  gint64 n_pieces =
      is_even && total > 0 ? gt_ceil_div (total, sizes.values[0]) : (gint64) sizes.length;
  g_autoptr (GPtrArray) pieces = new_list (n_pieces, error);
  for (gint64 i = 0, start = 0; pieces != NULL && i < n_pieces; i++)
    {
      gint64 length = MIN (sizes.values[is_even ? 0 : i], total - start);

      if (!append (pieces, gt_narrow_impl (call, self, dim, start, length, error)))
        return NULL;
      start += length;
    }
  return g_steal_pointer (&pieces);
}

GPtrArray *
gt_unstack_impl (const GtCall *call, GtTensor *self, gint64 dim, GError **error)
{
  if (!gt_dim_resolve (&dim, self->rank, error))
    return NULL;

  g_autoptr (GPtrArray) pieces = new_list (self->sizes[dim], error);
  for (gint64 i = 0; pieces != NULL && i < self->sizes[dim]; i++)
    if (!append (pieces, gt_select_impl (call, self, dim, i, error)))
      return NULL;
  return g_steal_pointer (&pieces);
}

GPtrArray *
gt_broadcast_tensors_impl (const GtCall *call, GtTensors tensors, GError **error)
{
  GtShape shape = { 0 };

  for (gsize i = 0; i < tensors.length; i++)
    if (!gt_shape_broadcast (&shape, gt_tensor_sizes (tensors.values[i]), error))
      return NULL;

  g_autoptr (GPtrArray) views = new_list (tensors.length, error);
  for (gsize i = 0; views != NULL && i < tensors.length; i++)
    if (!append (views, gt_expand_impl (call, tensors.values[i], gt_shape_sizes (&shape), error)))
      return NULL;
  return g_steal_pointer (&views);
}

/* The dimension of the grid along which vector @i varies. */
static int
grid_dim (int i, int rank, GtGridOrder order)
{
  return order == GT_GRID_ORDER_XY && rank > 1 && i < 2 ? 1 - i : i;
}

GPtrArray *
gt_meshgrid_impl (const GtCall *call, GtTensors tensors, GtGridOrder indexing, GError **error)
{
  if (!gt_rank_check (tensors.length, error))
    return NULL;

  GtGeometry grid = { .rank = (int) tensors.length };
  for (int i = 0; i < grid.rank; i++)
    {
      if (tensors.values[i]->rank > 1)
        return gt_fail_null (error, GT_ERROR_SHAPE, _ ("a tensor of sizes %s is not a vector"),
                             GT_SIZES_TEXT (tensors.values[i]));
      grid.sizes[grid_dim (i, grid.rank, indexing)] = tensors.values[i]->numel;
    }

  g_autoptr (GPtrArray) views = g_ptr_array_new_with_free_func (gt_unref);
  for (int i = 0; i < grid.rank; i++)
    {
      const GtTensor *vector = tensors.values[i];
      GtGeometry view = grid;

      view.offset = vector->offset;
      view.strides[grid_dim (i, grid.rank, indexing)] = vector->rank > 0 ? vector->strides[0] : 1;
      if (!append (views, gt_tensor_new_view (vector, &view, error)))
        return NULL;
    }
  return g_steal_pointer (&views);
}
