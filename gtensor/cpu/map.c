/* The iteration is cut into tiles that fit the L1 cache. An operand that the loop cannot use in
 * place (strided, transposed, of another dtype) is packed into a buffer tile by tile, so every loop
 * is contiguous and vectorised whatever the layout. */
#include "gtensor/cpu/map.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/core/overlap.h"
#include "gtensor/cpu/iterator.h"

#define TILE_BYTES 16384
/* Shorter rows are packed end to end, for one long call of the loop instead of many short ones. */
#define MIN_ROW_ITEMS 32
/* A loop that has data of its own makes several calls in turn. */
#define MIN_FORMULA_ROW_ITEMS 512
/* A transposed operand is read in tiles this high, so that its cache lines are used whole. */
#define TRANSPOSED_ROWS 64
/* An output this large would only evict the inputs from the cache, so it gets non-temporal
 * stores. */
#define MIN_STREAMED_BYTES (24 << 20)
/* Small enough that reading the next tile overlaps with the stores of this one. */
#define STREAMED_TILE_BYTES 2048

typedef struct
{
  const GtMap *map;
  GtIter elements;
  GtIter tiles;
  gint64 tile_columns;
  gint64 tile_rows;
  gboolean joins_rows;
  gboolean streams;
  gboolean is_packed[GT_MAX_OPERANDS];
  /* The strides that the loop gets: the item size, or 0 for an input that is a broadcast scalar. */
  gint64 loop_strides[GT_MAX_OPERANDS];
} Plan;

typedef struct
{
  _Alignas(GT_ALIGNMENT) char bytes[TILE_BYTES];
  /* What the buffer holds, so that a broadcast operand is packed once. */
  const char *source;
  gint64 columns;
  gint64 rows;
} Buffer;

/* Finds a transposed input, whose smallest stride is in an outer dimension, and makes that
 * dimension the rows of a tile. */
static gboolean
orient_for_transposed_input (GtIter *iter)
{
  for (int i = 1; i < iter->n_operands; i++)
    {
      const gint64 *strides = iter->operands[i].strides;
      int nearest = 0;

      for (int d = 1; d < iter->rank; d++)
        if (strides[d] != 0 && ABS (strides[d]) < ABS (strides[nearest]))
          nearest = d;
      if (nearest > 0)
        {
          gt_iter_move_dim (iter, nearest, 1);
          return TRUE;
        }
    }
  return FALSE;
}

static void
plan_operands (Plan *plan)
{
  const GtIter *iter = &plan->elements;
  gboolean may_take_scalar = iter->n_operands == 3 && plan->map->data == NULL;

  plan->joins_rows =
      iter->sizes[0] < (plan->map->data != NULL ? MIN_FORMULA_ROW_ITEMS : MIN_ROW_ITEMS)
      && iter->sizes[1] > 1;
  /* Backwards, since some loops take only their second input as a scalar. */
  for (int i = iter->n_operands - 1; i >= 0; i--)
    {
      GtTile tile = gt_iter_tile (iter, i, 0);
      GtDType dtype = plan->map->dtypes[i];

      if (i > 0 && may_take_scalar && tile.column_stride == 0
          && (!plan->joins_rows || tile.row_stride == 0))
        {
          may_take_scalar = FALSE;
          plan->loop_strides[i] = 0;
          plan->is_packed[i] = tile.dtype != dtype;
        }
      else
        {
          plan->loop_strides[i] = gt_dtype_size (dtype);
          plan->is_packed[i] =
              !gt_tile_has_plain_rows (&tile, dtype)
              || (plan->joins_rows && tile.row_stride != iter->sizes[0] * tile.column_stride);
        }
    }
}

static gboolean
should_stream (const Plan *plan)
{
  const GtMap *map = plan->map;

  if (map->loop == NULL || plan->is_packed[0] || plan->joins_rows
      || gt_tensor_n_bytes (map->operands[0]) < MIN_STREAMED_BYTES)
    return FALSE;
  /* In place, the output's cache lines are loaded anyway. */
  for (int i = 1; i < map->n_operands; i++)
    if (map->operands[i]->storage == map->operands[0]->storage)
      return FALSE;
  return TRUE;
}

static void
plan_tiles (Plan *plan, gboolean is_transposed)
{
  const GtIter *iter = &plan->elements;
  gint64 widest = 1;

  plan->streams = should_stream (plan);
  plan->is_packed[0] |= plan->streams;
  for (int i = 0; i < iter->n_operands; i++)
    widest = MAX (widest, gt_dtype_size (plan->map->dtypes[i]));

  gint64 items = (plan->streams && !is_transposed ? STREAMED_TILE_BYTES : TILE_BYTES) / widest;
  gint64 min_rows = is_transposed && !plan->joins_rows ? MIN (iter->sizes[1], TRANSPOSED_ROWS) : 1;
  plan->tile_columns = MIN (iter->sizes[0], items / min_rows);
  plan->tile_rows = MIN (iter->sizes[1], items / plan->tile_columns);

  plan->tiles = *iter;
  gt_iter_coarsen (&plan->tiles, 0, plan->tile_columns);
  gt_iter_coarsen (&plan->tiles, 1, plan->tile_rows);
}

static GtTile
pack_input (Buffer *buffer, const GtTile *input, GtDType dtype, gint64 columns, gint64 rows)
{
  GtTile packed = gt_tile_packed (buffer->bytes, dtype, columns);

  if (buffer->source != input->data || buffer->columns != columns || buffer->rows != rows)
    gt_tile_copy (&packed, input, columns, rows);
  buffer->source = input->data;
  buffer->columns = columns;
  buffer->rows = rows;
  return packed;
}

static void
unpack_output (const Plan *plan, const GtTile *output, const GtTile *packed, gint64 columns,
               gint64 rows)
{
  if (!plan->streams)
    {
      gt_tile_copy (output, packed, columns, rows);
      return;
    }
  for (gint64 row = 0; row < rows; row++)
    GT_ISA_SELECT (gt_kernel_move)
        ->stream (gt_tile_at (output, 0, row).data, gt_tile_at (packed, 0, row).data,
                  packed->row_stride);
}

static void
run_tile (const Plan *plan, const GtTile *tiles, Buffer *buffers, gint64 columns, gint64 rows)
{
  const GtMap *map = plan->map;
  GtTile ready[GT_MAX_OPERANDS];

  ready[0] =
      plan->is_packed[0] ? gt_tile_packed (buffers[0].bytes, map->dtypes[0], columns) : tiles[0];
  for (int i = 1; i < map->n_operands; i++)
    ready[i] = plan->is_packed[i] ? pack_input (&buffers[i], &tiles[i], map->dtypes[i],
                                                plan->loop_strides[i] == 0 ? 1 : columns, rows)
                                  : tiles[i];

  for (gint64 row = 0; row < (plan->joins_rows ? 1 : rows); row++)
    {
      char *data[GT_MAX_OPERANDS + 1] = { [GT_MAX_OPERANDS] = (char *) map->data };

      for (int i = 0; i < map->n_operands; i++)
        data[i] = gt_tile_at (&ready[i], 0, row).data;
      map->loop (data, plan->loop_strides, plan->joins_rows ? columns * rows : columns);
    }

  if (plan->is_packed[0])
    unpack_output (plan, &tiles[0], &ready[0], columns, rows);
}

static void
run_tiles (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Plan *plan = data;
  Buffer buffers[GT_MAX_OPERANDS];
  GtCursor cursor;

  for (int i = 0; i < GT_MAX_OPERANDS; i++)
    buffers[i].source = NULL;

  gt_iter_seek (&plan->tiles, begin, &cursor);
  for (gint64 position = begin; position < end; position++, gt_iter_next (&plan->tiles, &cursor))
    {
      gint64 columns =
          MIN (plan->tile_columns, plan->elements.sizes[0] - cursor.index[0] * plan->tile_columns);
      gint64 rows =
          MIN (plan->tile_rows, plan->elements.sizes[1] - cursor.index[1] * plan->tile_rows);
      GtTile tiles[GT_MAX_OPERANDS];

      for (int i = 0; i < plan->map->n_operands; i++)
        tiles[i] = gt_iter_tile (&plan->elements, i, cursor.offsets[i]);
      if (plan->map->loop == NULL)
        gt_tile_copy (&tiles[0], &tiles[1], columns, rows);
      else
        run_tile (plan, tiles, buffers, columns, rows);
    }

  if (plan->streams)
    GT_ISA_SELECT (gt_kernel_move)->finish_streaming ();
}

/* Small, plain operands are the common case, and planning would cost more than their work. */
static gboolean
try_single_call (const GtMap *map)
{
  gint64 count = map->operands[0]->numel;
  char *data[GT_MAX_OPERANDS + 1] = { [GT_MAX_OPERANDS] = (char *) map->data };
  gint64 strides[GT_MAX_OPERANDS];

  if (map->loop == NULL || count > gt_get_grain ())
    return FALSE;
  for (int i = 0; i < map->n_operands; i++)
    {
      const GtTensor *operand = map->operands[i];

      if (!operand->is_contiguous || operand->numel != count || operand->dtype != map->dtypes[i])
        return FALSE;
      data[i] = gt_tensor_data (operand);
      strides[i] = gt_dtype_size (operand->dtype);
    }
  map->loop (data, strides, count);
  return TRUE;
}

void
gt_map_run (const GtMap *map)
{
  const GtTensor *output = map->operands[0];
  Plan plan;

  if (output->numel == 0 || try_single_call (map))
    return;

  plan.map = map;
  gt_iter_init (&plan.elements, gt_tensor_sizes (output), GT_ALL_DIMS, map->operands,
                map->n_operands);
  gboolean is_transposed = orient_for_transposed_input (&plan.elements);
  plan_operands (&plan);
  plan_tiles (&plan, is_transposed);

  /* A cancel must not skip integers: they may be indices, which later code trusts. */
  gboolean may_skip =
      output->numel > GT_GRAIN && gt_dtype_category (output->dtype) >= GT_CATEGORY_FLOAT;
  (may_skip ? gt_skippable_for : gt_parallel_for) (
      plan.tiles.count, gt_threads_for (output->numel, gt_get_grain ()), run_tiles, &plan);
}

static gboolean
can_write_directly (const GtMap *map, const GtTensor *out, GtInts sizes)
{
  if (out == NULL || !gt_ints_equal (gt_tensor_sizes (out), sizes))
    return FALSE;
  for (int i = 1; i < map->n_operands; i++)
    if (gt_tensor_get_overlap (out, map->operands[i]) == GT_OVERLAP_POSSIBLE)
      return FALSE;
  return TRUE;
}

/* The output follows the memory order of the first full-sized input, as in NumPy and PyTorch. */
static GtTensor *
new_output (const GtMap *map, GtDType dtype, GtInts sizes, GError **error)
{
  for (int i = 1; i < map->n_operands; i++)
    if (gt_ints_equal (gt_tensor_sizes (map->operands[i]), sizes))
      return gt_tensor_new_ordered_like (dtype, sizes, map->operands[i], error);
  return gt_tensor_new (dtype, sizes, error);
}

GtTensor *
gt_map_into (GtMap *map, GtDType dtype, GtTensor *out, GError **error)
{
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (map->operands[1]));
  for (int i = 2; i < map->n_operands; i++)
    if (!gt_ints_equal (gt_shape_sizes (&shape), gt_tensor_sizes (map->operands[i]))
        && !gt_shape_broadcast (&shape, gt_tensor_sizes (map->operands[i]), error))
      return NULL;

  GtInts sizes = gt_shape_sizes (&shape);
  map->operands[0] =
      can_write_directly (map, out, sizes) ? gt_ref (out) : new_output (map, dtype, sizes, error);
  if (map->operands[0] != NULL)
    gt_map_run (map);
  return map->operands[0];
}
