#include "gtensor/cpu/indexing/indexed.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/iterator.h"

#include <math.h>

#define TILE_ITEMS 8192
/* An indexed element costs several times a copied one, so fewer of them justify a thread. */
#define GRAIN (GT_GRAIN / 2)
/* Threads that split rows need this much of each, to avoid false sharing. */
#define MIN_CHUNK_BYTES 1024
/* Skipping another thread's row of this length saves more than the mispredicted branch costs. */
#define MIN_SKIPPED_ROW 16
/* While the destination fits the L2 cache, writing an element is cheaper than testing which thread
 * owns it. */
#define MIN_DIVIDED_BYTES (2 << 20)
#define MASK_BLOCK 16384
/* From this many values for each element, single precision would lose half its digits. */
#define MIN_WIDE_TERMS (1 << 16)
/* After this many terms a single-precision sum can stop growing, so it is widened whatever that
 * costs. */
#define MAX_SINGLE_TERMS (1 << 24)

/* The operands of the iterator. The first has priority in ordering the dimensions. */
enum
{
  INDICES,
  PLAIN,
  BASE,
  N_OPERANDS
};

static GtIndexedTile
new_tile (const GtIndices *indices, gint64 stride_unit)
{
  return (GtIndexedTile){ .size = indices->size,
                          .stride = indices->stride * stride_unit,
                          .wrap = indices->wrap,
                          .n_owned = indices->size };
}

static void
move_tile (GtIndexedTile *tile, const GtIter *iter, const GtCursor *cursor)
{
  tile->indices = gt_iter_tile (iter, INDICES, cursor->offsets[INDICES]);
  tile->plain = gt_iter_tile (iter, PLAIN, cursor->offsets[PLAIN]);
  tile->base = gt_iter_tile (iter, BASE, cursor->offsets[BASE]);
}

/* The same walk in steps of a tile. */
static GtIter
walk_by_tiles (const GtIter *elements, gint64 columns, gint64 rows)
{
  GtIter tiles = *elements;

  gt_iter_coarsen (&tiles, 0, columns);
  gt_iter_coarsen (&tiles, 1, rows);
  return tiles;
}

typedef struct
{
  GtIndexedLoop loop;
  GtIndexedTile whole_tile;
  GtIter elements;
  GtIter tiles;
  _Atomic gboolean has_failed;
} Read;

static void
read_tiles (gint64 begin, gint64 end, int thread, gpointer data)
{
  Read *read = data;
  const GtIndexedTile *whole = &read->whole_tile;
  GtIndexedTile tile = *whole;
  GtCursor cursor;

  gt_iter_seek (&read->tiles, begin, &cursor);
  for (gint64 i = begin; i < end && !read->has_failed; i++, gt_iter_next (&read->tiles, &cursor))
    {
      move_tile (&tile, &read->elements, &cursor);
      tile.columns =
          MIN (whole->columns, read->elements.sizes[0] - cursor.index[0] * whole->columns);
      tile.rows = MIN (whole->rows, read->elements.sizes[1] - cursor.index[1] * whole->rows);
      if (!read->loop (&tile))
        read->has_failed = TRUE;
    }
}

static gboolean
run_read (GtIndexedLoop loop, GtTensor *plain, GtTensor *base, const GtIndices *indices,
          gint64 stride_unit)
{
  Read read = { .loop = loop, .whole_tile = new_tile (indices, stride_unit) };
  GtIndexedTile *tile = &read.whole_tile;

  if (plain->numel == 0)
    return TRUE;

  gt_iter_init (&read.elements, gt_tensor_sizes (plain), GT_ALL_DIMS,
                (GtTensor *[]){ indices->tensor, plain, base }, N_OPERANDS);
  tile->columns = MIN (read.elements.sizes[0], TILE_ITEMS);
  tile->rows = MIN (read.elements.sizes[1], TILE_ITEMS / tile->columns);
  read.tiles = walk_by_tiles (&read.elements, tile->columns, tile->rows);
  (gt_dtype_category (plain->dtype) >= GT_CATEGORY_FLOAT ? gt_skippable_for : gt_parallel_for) (
      read.tiles.count, gt_threads_for (plain->numel, GRAIN), read_tiles, &read);
  return !read.has_failed;
}

gboolean
gt_cpu_check_indices (const GtIndices *indices)
{
  return run_read (GT_ISA_SELECT (gt_kernel_gather)->check, indices->tensor, indices->tensor,
                   indices, 0);
}

gboolean
gt_cpu_gather (GtTensor *result, GtTensor *base, const GtIndices *indices)
{
  gint64 item_size = gt_dtype_size (base->dtype);

  return run_read (GT_ISA_SELECT (gt_kernel_gather)->gathers[item_size], result, base, indices,
                   item_size);
}

gboolean
gt_cpu_locate (GtTensor *offsets, GtTensor *previous, const GtIndices *indices)
{
  return run_read (GT_ISA_SELECT (gt_kernel_gather)->locate, offsets, previous, indices, 1);
}

/* Threads never write the same element, which keeps the order of its values deterministic. Each
 * takes a chunk of a dimension that is not indexed, or else reads all the indices and handles those
 * within its own range. */
typedef struct
{
  GtScatterLoop loop;
  GtIndexedTile tile;
  GtIter elements;
  int divided_dim; /* or -1 to divide by index */
} Write;

static void
write_chunk (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Write *write = data;
  GtIndexedTile tile = write->tile;
  GtIter elements = write->elements;
  int dim = write->divided_dim;
  GtCursor cursor;

  if (dim < 0)
    {
      tile.first_owned = begin;
      tile.n_owned = end - begin;
    }
  else
    {
      elements.count = elements.count / elements.sizes[dim] * (end - begin);
      elements.sizes[dim] = end - begin;
      for (int i = 0; i < N_OPERANDS; i++)
        elements.operands[i].data += begin * elements.operands[i].strides[dim];
    }

  tile.columns = elements.sizes[0];
  tile.rows = elements.sizes[1];
  GtIter tiles = walk_by_tiles (&elements, tile.columns, tile.rows);
  gt_iter_seek (&tiles, 0, &cursor);
  for (gint64 i = 0; i < tiles.count; i++, gt_iter_next (&tiles, &cursor))
    {
      move_tile (&tile, &elements, &cursor);
      write->loop (&tile);
    }
}

static int
find_dim_to_divide (const GtIter *iter, int n_threads)
{
  for (int d = iter->rank - 1; d >= 0; d--)
    if (iter->sizes[d] / n_threads * ABS (iter->operands[BASE].strides[d]) >= MIN_CHUNK_BYTES)
      return d;
  return -1;
}

static gboolean
pays_to_divide_by_index (const Write *write)
{
  if (write->elements.operands[INDICES].strides[0] == 0)
    return write->elements.sizes[0] >= MIN_SKIPPED_ROW;
  return write->tile.size * ABS (write->tile.stride) >= MIN_DIVIDED_BYTES;
}

static void
run_write (GtScatterLoop loop, GtTensor *base, GtTensor *values, const GtIndices *indices)
{
  int n_threads = gt_threads_for (base->numel, GRAIN);
  Write write = { loop, new_tile (indices, gt_dtype_size (base->dtype)) };

  gt_iter_init (&write.elements, gt_tensor_sizes (base), GT_ALL_DIMS,
                (GtTensor *[]){ indices->tensor, values, base }, N_OPERANDS);
  write.divided_dim = find_dim_to_divide (&write.elements, n_threads);
  if (write.divided_dim >= 0)
    gt_parallel_for (write.elements.sizes[write.divided_dim], n_threads, write_chunk, &write);
  else
    gt_parallel_for (indices->size, pays_to_divide_by_index (&write) ? n_threads : 1, write_chunk,
                     &write);
}

/* The elements of the storage that a write can reach. */
static GtSpan
find_reach (const GtTensor *base, const GtIndices *indices)
{
  GtSpan span = gt_tensor_get_span (base);
  gint64 reach = (indices->size - 1) * indices->stride;

  return (GtSpan){ span.first + MIN (reach, 0), span.last + MAX (reach, 0) };
}

static gboolean
has_long_sums (const GtTensor *base, GtSpan reach)
{
  gint64 max_terms = 1;

  for (int d = 0; d < base->rank; d++)
    max_terms *= base->strides[d] == 0 ? base->sizes[d] : 1;
  return max_terms >= MAX_SINGLE_TERMS || base->numel / MIN_WIDE_TERMS > reach.last - reach.first;
}

/* The sums start at −0, which adds nothing, so the elements that got no value are not written. */
static gboolean
add_in_double (GtScatterLoop loop, GtTensor *base, GtTensor *values, const GtIndices *indices,
               GtSpan reach, GError **error)
{
  GtDType dtype = base->dtype == GT_FLOAT32 ? GT_FLOAT64 : GT_COMPLEX128;
  g_autoptr (GtTensor) sums = gt_tensor_new (dtype, GT_INTS (reach.last - reach.first + 1), error);
  GtGeometry geometry;

  gt_tensor_get_geometry (base, &geometry);
  geometry.offset -= reach.first;
  g_autoptr (GtTensor) wide_base =
      sums != NULL ? gt_tensor_new_view (sums, &geometry, error) : NULL;
  if (wide_base == NULL)
    return FALSE;
  gt_cpu_fill (sums, (double[]){ -0.0, -0.0 }, dtype);
  run_write (loop, wide_base, values, indices);

  const double *from = gt_tensor_data (sums);
  float *to = (float *) (base->storage->data + reach.first * gt_dtype_size (base->dtype));
  for (gsize i = 0; i < gt_tensor_n_bytes (sums) / sizeof *from; i++)
    if (from[i] != 0 || !signbit (from[i]))
      to[i] = (float) (to[i] + from[i]);
  return TRUE;
}

gboolean
gt_cpu_scatter (GtTensor *base, GtTensor *values, const GtIndices *indices, GtCombine combine,
                GError **error)
{
  const GtScatterKernel *kernel = GT_ISA_SELECT (gt_kernel_scatter);
  GtScatterLoop wide_add = combine == GT_COMBINE_ADD ? kernel->wide_adds[base->dtype] : NULL;

  if (base->numel == 0)
    return TRUE;

  GtSpan reach = find_reach (base, indices);
  if (wide_add != NULL && has_long_sums (base, reach))
    return add_in_double (wide_add, base, values, indices, reach, error);
  run_write (combine == GT_COMBINE_REPLACE ? kernel->replaces[gt_dtype_size (base->dtype)]
                                           : kernel->combines[combine][base->dtype],
             base, values, indices);
  return TRUE;
}

/* One pass counts each block of the mask, so that in the second every block knows its place. */
typedef struct
{
  GtTensor *result;
  GtTensor *source;
  const guint8 *mask;
  /* Where each block's elements go, then their total. */
  gint64 *starts;
} Compression;

static void
count_blocks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Compression *job = data;

  for (gint64 block = begin; block < end; block++)
    job->starts[block + 1] =
        GT_ISA_SELECT (gt_kernel_gather)
            ->count_true (job->mask + block * MASK_BLOCK,
                          MIN (MASK_BLOCK, job->source->numel - block * MASK_BLOCK));
}

static void
compress_blocks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Compression *job = data;
  gint64 item_size = gt_dtype_size (job->source->dtype);
  GtCompress compress = GT_ISA_SELECT (gt_kernel_gather)->compresses[item_size];
  char *to = gt_tensor_data (job->result);
  const char *from = gt_tensor_data (job->source);

  for (gint64 block = begin; block < end; block++)
    compress (to + job->starts[block] * item_size, from + block * MASK_BLOCK * item_size,
              job->mask + block * MASK_BLOCK, job->starts[block + 1] - job->starts[block]);
}

GtTensor *
gt_cpu_compress (GtTensor *source, GtTensor *mask, GError **error)
{
  gint64 n_blocks = gt_ceil_div (source->numel, MASK_BLOCK);
  int n_threads = gt_threads_for (source->numel, GT_GRAIN);
  gt_autofree gint64 *starts = gt_alloc ((n_blocks + 1) * sizeof *starts, error);
  Compression job = { .source = source, .mask = gt_tensor_data (mask), .starts = starts };

  if (starts == NULL)
    return NULL;

  gt_parallel_for (n_blocks, n_threads, count_blocks, &job);
  starts[0] = 0;
  for (gint64 block = 0; block < n_blocks; block++)
    starts[block + 1] += starts[block];

  job.result = gt_tensor_new (source->dtype, GT_INTS (starts[n_blocks]), error);
  if (job.result != NULL)
    gt_parallel_for (n_blocks, n_threads, compress_blocks, &job);
  return job.result;
}
