/* The kernel combines whole rows, so it needs the lines along the resampled dimension to lie side
 * by side. Along an outer dimension they do. Along the innermost, a few lines at a time are
 * transposed into a buffer and back, which avoids gather instructions for any taps. */
#include "gtensor/cpu/resample/resample-pass.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/iterator.h"

#define STAGE_BYTES 16384
/* Fewer lanes than this do not fill a vector. */
#define MIN_LANES 8
#define MAX_PACKED_LANES 256

enum
{
  TO,
  FROM,
  N_SIDES
};

typedef struct
{
  const GtPass *pass;
  const GtBox *boxes[N_SIDES];
  /* Every dimension but the resampled one. Lanes are taken along the first. */
  GtIter lines;
  /* The channels of a pixel, if they are few and interleaved. They count as part of a line. */
  gint64 depth;
  gint64 n_lanes;
  /* NULL for a side that the kernel uses in place. */
  char *packs[N_SIDES];
} Layout;

static gint64
line_stride (const Layout *layout, int side)
{
  return layout->boxes[side]->strides[layout->pass->dim];
}

static gboolean
has_adjacent_lanes (const Layout *layout, int side)
{
  return layout->lines.operands[side].strides[0] == gt_dtype_size (layout->boxes[side]->dtype);
}

static void
add_dim (GtIter *lines, const GtBox *const *boxes, int dim)
{
  int last = lines->rank - 1;
  gboolean continues = last >= 0;

  for (int side = 0; side < N_SIDES && continues; side++)
    continues =
        boxes[side]->strides[dim] == lines->operands[side].strides[last] * lines->sizes[last];
  lines->count *= boxes[TO]->sizes[dim];
  if (continues)
    {
      lines->sizes[last] *= boxes[TO]->sizes[dim];
      return;
    }
  for (int side = 0; side < N_SIDES; side++)
    lines->operands[side].strides[lines->rank] = boxes[side]->strides[dim];
  lines->sizes[lines->rank++] = boxes[TO]->sizes[dim];
}

static gboolean
is_interleaved (const Layout *layout)
{
  gint64 depth = layout->lines.sizes[0];

  for (int side = 0; side < N_SIDES; side++)
    if (!has_adjacent_lanes (layout, side)
        || (layout->boxes[side]->sizes[layout->pass->dim] > 1
            && line_stride (layout, side) != depth * gt_dtype_size (layout->boxes[side]->dtype)))
      return FALSE;
  return depth < MIN_LANES && layout->lines.rank > 1;
}

static void
find_lines (Layout *layout)
{
  GtIter *lines = &layout->lines;

  lines->n_operands = N_SIDES;
  lines->rank = 0;
  lines->count = lines->sizes[0] = layout->depth = 1;
  lines->operands[TO].strides[0] = lines->operands[FROM].strides[0] = 0;
  for (int dim = 0; dim < layout->boxes[TO]->rank; dim++)
    if (dim != layout->pass->dim && layout->boxes[TO]->sizes[dim] > 1)
      add_dim (lines, layout->boxes, dim);
  lines->rank = MAX (lines->rank, 1);

  if (is_interleaved (layout))
    {
      layout->depth = lines->sizes[0];
      lines->count /= layout->depth;
      for (int dim = 1; dim < lines->rank; dim++)
        gt_iter_move_dim (lines, dim, dim - 1);
      lines->rank--;
    }
  else if (lines->sizes[0] < MIN_LANES && lines->rank > 1 && lines->sizes[1] > lines->sizes[0])
    gt_iter_move_dim (lines, 1, 0);
}

static void
choose_lanes (Layout *layout, char *packs, gint64 pack_items)
{
  const GtPass *pass = layout->pass;
  gint64 available = layout->lines.sizes[0];
  gint64 line = layout->depth
                * MAX (layout->boxes[TO]->sizes[pass->dim], layout->boxes[FROM]->sizes[pass->dim]);
  gboolean goes_singly = layout->depth == 1
                         && (available < MIN_LANES
                             || (pass->most_taps >= GT_PASS_MANY_TAPS
                                 && pass->step * line_stride (layout, FROM)
                                        == gt_dtype_size (layout->boxes[FROM]->dtype)));

  layout->n_lanes = goes_singly ? 1 : available;
  for (int side = 0; side < N_SIDES; side++)
    {
      layout->packs[side] = NULL;
      if (layout->boxes[side]->dtype == pass->dtype && layout->depth == 1
          && (goes_singly || has_adjacent_lanes (layout, side)))
        continue;

      gint64 fitting = MIN (pack_items / line, MAX_PACKED_LANES);
      layout->packs[side] = packs + side * pack_items * gt_dtype_size (pass->dtype);
      if (layout->n_lanes > fitting)
        layout->n_lanes =
            fitting < GT_PASS_LANES ? fitting : fitting / GT_PASS_LANES * GT_PASS_LANES;
    }
}

/* Copies tiles whose columns are lanes. Conversion is fast along contiguous lines, and
 * transposition in the kernel's dtype, so a copy that needs both is staged through a buffer. */
static void
copy_lanes (GtTile to, GtTile from, GtDType dtype, gint64 n_lanes, gint64 length)
{
  const GtTile *foreign = from.dtype != dtype ? &from : &to;
  _Alignas(GT_ALIGNMENT) char bytes[STAGE_BYTES];

  if (n_lanes > 1
      && (foreign->dtype == dtype || foreign->row_stride != gt_dtype_size (foreign->dtype)))
    {
      gt_tile_copy (&to, &from, n_lanes, length);
      return;
    }

  to = gt_tile_transpose (&to);
  from = gt_tile_transpose (&from);
  if (n_lanes == 1)
    {
      gt_tile_copy (&to, &from, length, 1);
      return;
    }

  gint64 block_length = STAGE_BYTES / GT_PASS_LANES / gt_dtype_size (dtype);
  GtTile stage = gt_tile_packed (bytes, dtype, block_length);
  for (gint64 lane = 0; lane < n_lanes; lane += GT_PASS_LANES)
    for (gint64 done = 0; done < length; done += block_length)
      {
        GtTile source = gt_tile_at (&from, done, lane);
        GtTile target = gt_tile_at (&to, done, lane);
        gint64 columns = MIN (block_length, length - done);
        gint64 rows = MIN (GT_PASS_LANES, n_lanes - lane);

        gt_tile_copy (&stage, &source, columns, rows);
        gt_tile_copy (&target, &stage, columns, rows);
      }
}

static void
run_lanes (const Layout *layout, const GtCursor *cursor, gint64 n_lanes)
{
  const GtPass *pass = layout->pass;
  GtTile tiles[N_SIDES];
  GtTile ready[N_SIDES];
  gint64 strides[N_SIDES];

  for (int side = 0; side < N_SIDES; side++)
    {
      const GtBox *box = layout->boxes[side];

      ready[side] = tiles[side] =
          (GtTile){ box->data + cursor->offsets[side], box->dtype,
                    layout->lines.operands[side].strides[0],
                    layout->depth > 1 ? gt_dtype_size (box->dtype) : line_stride (layout, side) };
      if (layout->packs[side] != NULL)
        ready[side] = gt_tile_packed (layout->packs[side], pass->dtype, n_lanes);
      strides[side] = ready[side].row_stride * layout->depth / gt_dtype_size (pass->dtype);
    }

  if (layout->packs[FROM] != NULL)
    copy_lanes (ready[FROM], tiles[FROM], pass->dtype, n_lanes,
                layout->boxes[FROM]->sizes[pass->dim] * layout->depth);
  pass->func (pass, ready[TO].data, strides[TO], ready[FROM].data, strides[FROM],
              n_lanes * layout->depth);
  if (layout->packs[TO] != NULL)
    copy_lanes (tiles[TO], ready[TO], pass->dtype, n_lanes, pass->n_outputs * layout->depth);
}

void
gt_pass_run (const GtPass *pass, const GtBox *to, const GtBox *from, char *packs, gint64 pack_items)
{
  Layout layout;
  GtCursor cursor;

  layout.pass = pass;
  layout.boxes[TO] = to;
  layout.boxes[FROM] = from;
  find_lines (&layout);
  choose_lanes (&layout, packs, pack_items);

  GtIter batches = layout.lines;
  gt_iter_coarsen (&batches, 0, layout.n_lanes);
  gt_iter_seek (&batches, 0, &cursor);
  for (gint64 batch = 0; batch < batches.count; batch++, gt_iter_next (&batches, &cursor))
    run_lanes (&layout, &cursor,
               MIN (layout.n_lanes, layout.lines.sizes[0] - cursor.index[0] * layout.n_lanes));
}

/* With gaps between taps, a later output may start at an earlier input. */
GtTapRange
gt_pass_find_inputs (const GtPass *pass, gint64 first_output, gint64 count)
{
  gint64 first = G_MAXINT64;
  gint64 last = 0;

  for (const GtTapRange *range = pass->ranges + first_output; count > 0; count--, range++)
    {
      first = MIN (first, range->first);
      last = MAX (last, range->first + (range->count - 1) * pass->step);
    }
  return (GtTapRange){ first, last - first + 1 };
}
