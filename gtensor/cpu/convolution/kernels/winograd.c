/* The transforms evaluate and interpolate at 0, ±1, ±2 and infinity (Lavin and Gray, "Fast
 * Algorithms for Convolutional Neural Networks"). The interpolation's divisors are in the output's
 * transform, which leaves the filters' as cheap as can be. They cost some accuracy: errors are up
 * to 2e-5 of the largest output, against 3e-6 for direct convolution. Vectors run along the
 * channels. */
#include "gtensor/cpu/convolution/winograd.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/convolution/kernels/magnitudes.h"
#include "gtensor/cpu/product/kernels/strip.h"

#define TILE GT_WINOGRAD_TILE
#define SIDE GT_WINOGRAD_SIDE
#define POINTS GT_WINOGRAD_POINTS
#define TAPS 3

/* A tile's peak may be 2 to this power times a window's. In the layers of pretrained ResNets the
 * ratio stays below 8. */
#define MAX_CONTRAST_LOG 4

/* A line of three taps at one of the six points, which is a constant. */
INLINE Vector
evaluate_taps (int point, Vector first, Vector middle, Vector last)
{
  if (point == 0 || point == SIDE - 1)
    return point == 0 ? first : last;
  if (point <= 2)
    return point == 1 ? (first + last) + middle : (first + last) - middle;
  return point == 3 ? (first + 4 * last) + 2 * middle : (first + 4 * last) - 2 * middle;
}

INLINE void
transform_filter_row (Vector *out, const Vector *taps, gint64 tap_stride, gint64 count, int y)
{
  for (; count > 0; count--, taps += 2, out += 2 * SIDE)
    {
      Vector lines[2][TAPS];

      UNROLLED
      for (int i = 0; i < 2 * TAPS; i++)
        {
          const Vector *column = taps + i / 2 * tap_stride + i % 2;

          lines[i % 2][i / 2] = evaluate_taps (y, column[0], column[TAPS * tap_stride],
                                               column[2 * TAPS * tap_stride]);
        }
      UNROLLED
      for (int x = 0; x < SIDE; x++)
        for (int v = 0; v < 2; v++)
          out[2 * x + v] = evaluate_taps (x, lines[v][0], lines[v][1], lines[v][2]);
    }
}

/* Row @y of the points, as (channels, points, panel width), for @count of a panel's @channels. */
static void
transform_filters (float *out, const float *panel, gint64 channels, gint64 count, int y)
{
  UNROLLED
  for (int constant = 0; constant < SIDE; constant++)
    if (y == constant)
      transform_filter_row ((Vector *) out, (const Vector *) panel, 2 * channels, count, constant);
}

static void
transform_panel (float *transformed, const float *panel, gint64 channels)
{
  float row[SIDE][PANEL];

  for (int y = 0; y < SIDE; y++)
    for (gint64 channel = 0; channel < channels; channel++)
      {
        transform_filters (row[0], panel + channel * PANEL, channels, 1, y);
        for (int x = 0; x < SIDE; x++)
          memcpy (transformed + ((y * SIDE + x) * channels + channel) * PANEL, row[x],
                  sizeof row[x]);
      }
}

/* These two read a line of a square and write a column, so two passes do both directions. */

INLINE void
transform_input (Vector *out, gint64 stride, const Vector *in)
{
  Vector even_1 = in[4] - 4 * in[2];
  Vector odd_1 = in[3] - 4 * in[1];
  Vector even_2 = in[4] - in[2];
  Vector odd_2 = in[3] - in[1];
  Vector first = 4 * in[0] - 5 * in[2] + in[4];
  Vector last = 4 * in[1] - 5 * in[3] + in[5];

  out[0] = first;
  out[stride] = even_1 + odd_1;
  out[2 * stride] = even_1 - odd_1;
  out[3 * stride] = even_2 + 2 * odd_2;
  out[4 * stride] = even_2 - 2 * odd_2;
  out[5 * stride] = last;
}

INLINE void
transform_output (Vector *out, gint64 stride, const Vector *in, gint64 in_stride)
{
  Vector even_1 = (in[in_stride] + in[2 * in_stride]) * (-1.0F / 6);
  Vector odd_1 = (in[in_stride] - in[2 * in_stride]) * (-1.0F / 6);
  Vector even_2 = in[3 * in_stride] + in[4 * in_stride];
  Vector odd_2 = in[3 * in_stride] - in[4 * in_stride];

  out[0] = even_1 + even_2 * (1.0F / 24) + in[0] * 0.25F;
  out[stride] = odd_1 + odd_2 * (1.0F / 12);
  out[2 * stride] = even_1 + even_2 * (1.0F / 6);
  out[3 * stride] = odd_1 + odd_2 * (1.0F / 3) + in[5 * in_stride];
}

/* Where a tile's first output is. */
typedef struct
{
  gint64 image, top, left;
} Place;

static Place
place_of (const GtImages *output, gint64 tile)
{
  gint64 columns = gt_ceil_div (output->sizes[GT_WIDTH], TILE);
  gint64 rows = gt_ceil_div (output->sizes[GT_HEIGHT], TILE);

  return (Place){ tile / columns / rows, tile / columns % rows * TILE, tile % columns * TILE };
}

INLINE Place
next_place (const GtImages *output, Place place)
{
  if (place.left + TILE < output->sizes[GT_WIDTH])
    return (Place){ place.image, place.top, place.left + TILE };
  return place.top + TILE < output->sizes[GT_HEIGHT] ? (Place){ place.image, place.top + TILE, 0 }
                                                     : (Place){ place.image + 1, 0, 0 };
}

INLINE gint64
pixel_index (const GtImages *images, Place place)
{
  return (place.image * images->sizes[GT_HEIGHT] + place.top) * images->sizes[GT_WIDTH]
         + place.left;
}

/* Bit i is set if position @first + i lies inside @size. */
INLINE guint
inside_mask (gint64 first, gint64 size)
{
  guint mask = 0;

  for (int i = 0; i < SIDE; i++)
    mask |= ((guint64) (first + i) < (guint64) size) << i;
  return mask;
}

#define ALL_INSIDE ((1U << SIDE) - 1)

/* For @count channels of the tile at @offset. Returns the peak of each lane. If @is_plain, the tile
 * has no padding, and the channels are whole vectors. */
INLINE Ints
transform_tile (const GtImages *input, gint64 offset, guint rows, guint columns, float *points,
                gint64 point_stride, gint64 count, gboolean is_plain)
{
  const float *data = input->data;
  gint64 pitch = input->pitch, row_stride = input->sizes[GT_WIDTH] * pitch;
  Ints peaks = { 0 };

  for (gint64 channel = 0; channel < count; channel += LANES)
    {
      Vector half_done[SIDE][SIDE];

      for (int y = 0; y < SIDE; y++)
        {
          guint inside = rows & 1U << y ? columns : 0;
          gint64 at = offset + channel + y * row_stride;
          Vector line[SIDE] = { 0 };

          UNROLLED
          for (int x = 0; x < SIDE; x++)
            if (is_plain)
              line[x] = *(const Vector *) (data + (at + x * pitch));
            else if (inside & 1U << x)
              line[x] = load_first (data + (at + x * pitch), (int) MIN (count - channel, LANES));
          transform_input (&half_done[0][y], SIDE, line);
          peaks = max_ints (peaks, max_ints (max_ints (pair_peaks (line), pair_peaks (line + 2)),
                                             pair_peaks (line + 4)));
        }
      for (int x = 0; x < SIDE; x++)
        transform_input ((Vector *) (points + x * point_stride + channel),
                         SIDE * point_stride / LANES, half_done[x]);
    }
  return peaks;
}

/* The input of a tile. */
typedef struct
{
  gint64 offset;
  guint rows, columns;
} Square;

INLINE Square
square_of (const GtLayerJob *job, Place place)
{
  Place corner = { place.image, place.top - job->window.padding_before[GT_HEIGHT],
                   place.left - job->window.padding_before[GT_WIDTH] };

  return (Square){ pixel_index (&job->input, corner) * job->input.pitch,
                   inside_mask (corner.top, job->input.sizes[GT_HEIGHT]),
                   inside_mask (corner.left, job->input.sizes[GT_WIDTH]) };
}

/* NULL in the padding. */
INLINE const float *
pixel_of (const GtImages *input, Square square, gint64 y, gint64 x)
{
  return square.rows >> y & square.columns >> x & 1
             ? input->data + (square.offset + (y * input->sizes[GT_WIDTH] + x) * input->pitch)
             : NULL;
}

INLINE gboolean
pixel_reaches (const GtImages *input, Square square, int y, int x, gint32 level)
{
  const float *pixel = pixel_of (input, square, y, x);

  return pixel != NULL && reaches (pixel, input->channels, level);
}

/* Whether every window of the tile holds a magnitude that is not far below @peak. */
static gboolean
is_even (const GtLayerJob *job, Place place, Square square, gint32 peak)
{
  const GtImages *input = &job->input;
  const guint64 window = 07 | 07 << SIDE | 07 << 2 * SIDE;
  gint32 level = MAX (peak - (MAX_CONTRAST_LOG << EXPONENT_SHIFT), 1);
  guint64 reached = 0;

  /* Each window holds one of the four pixels in the middle. */
  if (peak == 0
      || (pixel_reaches (input, square, 2, 2, level) && pixel_reaches (input, square, 2, 3, level)
          && pixel_reaches (input, square, 3, 2, level)
          && pixel_reaches (input, square, 3, 3, level)))
    return TRUE;

  for (int i = 0; i < POINTS; i++)
    reached |= (guint64) pixel_reaches (input, square, i / SIDE, i % SIDE, level) << i;
  for (int y = 0; y < MIN (TILE, job->output.sizes[GT_HEIGHT] - place.top); y++)
    for (int x = 0; x < MIN (TILE, job->output.sizes[GT_WIDTH] - place.left); x++)
      if ((reached & window << (y * SIDE + x)) == 0)
        return FALSE;
  return TRUE;
}

static guint64
transform_tiles (const GtWinogradTask *task)
{
  const GtLayerJob *job = task->job;
  const GtImages *input = &job->input;
  Place place = place_of (&job->output, task->first_tile);
  gint32 limit = magnitudes (splat (task->max_input))[0];
  guint64 direct_tiles = 0;

  for (gint64 tile = 0; tile < task->n_tiles; tile++, place = next_place (&job->output, place))
    {
      Square square = square_of (job, place);
      float *points = task->points + tile * task->chunk;
      Ints peaks = { 0 };

      for (gint64 first = 0; first < input->channels;
           first += task->chunk, points += POINTS * task->point_stride)
        {
          gint64 offset = square.offset + first, count = MIN (task->chunk, input->channels - first);
          gint64 n_plain =
              square.rows == ALL_INSIDE && square.columns == ALL_INSIDE ? count / LANES * LANES : 0;

          peaks = max_ints (peaks, transform_tile (input, offset, ALL_INSIDE, ALL_INSIDE, points,
                                                   task->point_stride, n_plain, TRUE));
          peaks = max_ints (peaks, transform_tile (input, offset + n_plain, square.rows,
                                                   square.columns, points + n_plain,
                                                   task->point_stride, count - n_plain, FALSE));
        }

      gint32 peak = largest_lane (peaks);
      if (peak >= limit || !is_even (job, place, square, peak))
        direct_tiles |= (guint64) 1 << tile;
    }
  return direct_tiles;
}

/* A line of the tile's outputs is a strip of the direct kernel's rows. */
static void
run_direct_tile (const GtWinogradTask *task, Place place, gint64 index, const float *taps)
{
  const GtLayerJob *job = task->job;
  const GtImages *output = &job->output;
  Square square = square_of (job, place);
  gint64 size = job->input.channels * (gint64) sizeof (float), line = SIDE * size;
  GtPanelRows rows = {
    .n_rows = MIN (TILE, output->sizes[GT_WIDTH] - place.left),
    .n_runs = TAPS,
    .run_length = TAPS * job->input.channels,
    .row_offsets = (gint64[TILE]){ 0, size, 2 * size, 3 * size },
    .run_offsets = (gint64[TAPS]){ 0, line, 2 * line },
  };

  for (int i = 0; i < POINTS; i++)
    {
      const float *pixel = pixel_of (&job->input, square, i / SIDE, i % SIDE);

      if (pixel != NULL)
        memcpy ((char *) task->pixels + i * size, pixel, size);
      else
        memset ((char *) task->pixels + i * size, 0, size);
    }
  for (gint64 y = 0; y < MIN (TILE, output->sizes[GT_HEIGHT] - place.top); y++)
    {
      GtPanel panel = gt_layer_job_panel (
          job, index, index * PANEL,
          pixel_index (output, (Place){ place.image, place.top + y, place.left }));

      panel.weights = (const char *) taps;
      panel.n_columns = (int) MIN (output->channels - index * PANEL, PANEL);
      rows.data = (const char *) task->pixels + y * line;
      GT_ISA_NAME (gt_kernel_panel_float32).multiply (&rows, &panel);
    }
}

static void
run_direct_tiles (const GtWinogradTask *task, gint64 panel, const float *taps)
{
  for (guint64 left = task->direct_tiles; left != 0; left &= left - 1)
    run_direct_tile (task, place_of (&task->job->output, task->first_tile + __builtin_ctzll (left)),
                     panel, taps);
}

/* One point of one chunk of channels. */
typedef struct
{
  const float *points;
  const Vector *weights;
  Vector *sums;
  gint64 count;
  gboolean accumulates;
  /* Whether the panel has only one vector of outputs. */
  gboolean is_narrow;
  Lookahead ahead;
} Product;

/* Moves @product past the strips. */
INLINE void
multiply_strips (Product *product, gint64 row_stride, gint64 filter_stride, gint64 n_strips,
                 int n_rows, int n_vectors)
{
  Product at = *product;

  for (; n_strips > 0; n_strips--, at.points += n_rows * row_stride, at.sums += n_rows * POINTS * 2)
    {
      const float *rows[STRIP_ROWS];
      Vector sums[STRIP_ROWS][2] = { 0 };

      UNROLLED
      for (int row = 0; row < n_rows; row++)
        rows[row] = at.points + row * row_stride;
      add_products (sums, rows, 0, at.count, at.weights, filter_stride, &at.ahead, n_rows,
                    n_vectors);
      join_odd_terms (sums, n_rows, n_vectors);
      UNROLLED
      for (int row = 0; row < n_rows; row++)
        {
          UNROLLED
          for (int v = 0; v < n_vectors; v++)
            {
              if (at.accumulates)
                sums[row][v] += at.sums[row * POINTS * 2 + v];
              at.sums[row * POINTS * 2 + v] = sums[row][v];
            }
        }
    }
  *product = at;
}

static void
multiply_point (Product *product, gint64 row_stride, gboolean is_kept, gint64 n_strips, int count)
{
  if (!is_kept)
    WITH_CONSTANT_ROWS (count, multiply_strips (product, row_stride, 2 * SIDE, n_strips, n_rows, 2))
  else if (product->is_narrow)
    WITH_CONSTANT_ROWS (count, multiply_strips (product, row_stride, 2, n_strips, n_rows, 1))
  else
    WITH_CONSTANT_ROWS (count, multiply_strips (product, row_stride, 2, n_strips, n_rows, 2))
}

INLINE void
store_tile (const GtLayerJob *job, Place place, gint64 channel, const Vector *sums, int n_lanes)
{
  const GtLayer *layer = job->layer;
  GtImages output = job->output;
  const GtColumnOp *column_ops = layer->column_ops;
  const float *residual = job->residual;
  gint64 pixel = pixel_index (&output, place), residual_pitch = job->residual_pitch;
  gint64 height = MIN (TILE, output.sizes[GT_HEIGHT] - place.top),
         width = output.sizes[GT_WIDTH] - place.left;
  Vector bias = layer->bias != NULL ? load_lanes (layer->bias + channel, n_lanes) : (Vector){ 0 };
  Vector lowest = splat (layer->activation.lowest), highest = splat (layer->activation.highest);
  Vector half_done[TILE][SIDE];

  UNROLLED
  for (int x = 0; x < SIDE; x++)
    transform_output (&half_done[0][x], SIDE, sums + 2 * x, 2 * SIDE);
  for (gint64 y = 0; y < height; y++, pixel += output.sizes[GT_WIDTH])
    {
      Vector line[TILE];

      transform_output (line, 1, half_done[y], 1);
      UNROLLED
      for (int x = 0; x < TILE; x++)
        line[x] += bias;
      apply_column_ops (column_ops, channel, line, TILE);
      UNROLLED
      for (int x = 0; x < TILE; x++)
        if (x < width)
          {
            Vector value = line[x];

            if (residual != NULL)
              value += load_lanes (residual + (pixel + x) * residual_pitch + channel, n_lanes);
            store_lanes (output.data + (pixel + x) * output.pitch + channel,
                         at_most (at_least (value, lowest), highest), n_lanes);
          }
    }
}

static void
run_panel (const GtWinogradTask *task, gint64 panel, const float *taps, const float *transformed)
{
  const GtLayerJob *job = task->job;
  const GtPackedWeights *weights = job->layer->weights;
  gint64 channels = weights->n_channels;
  Strips strips = divide_rows (task->n_tiles, STRIP_ROWS);
  const float *points = task->points;
  /* Kept filters are fetched a point ahead, and the others a panel ahead. */
  Lookahead kept = lookahead_new (transformed, channels * PANEL * (gint64) sizeof (float),
                                  channels * strips.count);
  gint64 n_columns = MIN (job->output.channels - panel * PANEL, PANEL);
  Product product = { .is_narrow = n_columns <= LANES,
                      .ahead =
                          lookahead_new (gt_packed_weights_panel (weights, panel + 1),
                                         weights->panel_bytes, POINTS * channels * strips.count) };

  for (gint64 first = 0; first < channels; first += task->chunk)
    for (int point = 0; point < POINTS; point++, points += task->point_stride)
      {
        product.points = points;
        product.sums = (Vector *) task->sums + 2 * point;
        product.count = MIN (task->chunk, channels - first);
        product.accumulates = first > 0;
        if (transformed != NULL)
          {
            product.weights =
                (const Vector *) transformed + (panel * POINTS + point) * channels * 2;
            product.ahead =
                (Lookahead){ (const char *) (product.weights + 2 * channels), kept.step };
          }
        else
          {
            if (point % SIDE == 0)
              transform_filters (task->filter_points, taps + first * PANEL, channels, product.count,
                                 point / SIDE);
            product.weights = (const Vector *) task->filter_points + point % SIDE * 2;
          }
        multiply_point (&product, task->chunk, transformed != NULL, strips.n_tall, strips.rows + 1);
        if (strips.n_tall < strips.count)
          multiply_point (&product, task->chunk, transformed != NULL, strips.count - strips.n_tall,
                          strips.rows);
      }

  Place place = place_of (&job->output, task->first_tile);
  for (gint64 tile = 0; tile < task->n_tiles; tile++, place = next_place (&job->output, place))
    for (gint64 column = 0; column < n_columns && (task->direct_tiles >> tile & 1) == 0;
         column += LANES)
      {
        const Vector *sums = (const Vector *) (task->sums + tile * POINTS * PANEL + column);

        if (n_columns - column >= LANES)
          store_tile (job, place, panel * PANEL + column, sums, LANES);
        else
          store_tile (job, place, panel * PANEL + column, sums, (int) (n_columns - column));
      }
}

const GtWinogradKernel GT_ISA_NAME (gt_kernel_winograd) = { transform_panel, transform_tiles,
                                                            run_panel, run_direct_tiles,
                                                            find_peak };
