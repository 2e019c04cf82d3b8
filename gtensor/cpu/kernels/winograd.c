/* The transforms evaluate and interpolate at 0, ±1, ±2 and infinity (Lavin and Gray, "Fast
 * Algorithms for Convolutional Neural Networks"). They cost some accuracy: errors are up to 2e-5 of
 * the largest output, against 3e-6 for direct convolution. Vectors run along the channels. */
#include "gtensor/cpu/winograd.h"

#include "gtensor/base/allocator.h"
#include "gtensor/cpu/kernels/loops.h"

#if defined(__AVX512F__)
#define LANES 16
#elif defined(__AVX2__)
#define LANES 8
#else
#define LANES 4
#endif

#define INLINE static inline __attribute__ ((always_inline))
#define UNROLLED _Pragma ("GCC unroll 6")

#define TILE GT_WINOGRAD_TILE
#define SIDE 6
#define PANEL (2 * LANES)
/* Six rows of two vectors, with their operands, fill AVX2's sixteen registers. */
#define MAX_ROWS 6

typedef float Vector
    __attribute__ ((vector_size (LANES * sizeof (float)), aligned (sizeof (float)), may_alias));

/* Each transform reads a line of a square and writes a column, so two passes do both directions. */

INLINE void
transform_filter (Vector *out, gint64 stride, const Vector *in)
{
  Vector ends = in[0] + in[2];
  Vector weighted_ends = in[0] * (1.0F / 24) + in[2] * (1.0F / 6);

  out[0] = in[0] * 0.25F;
  out[stride] = (ends + in[1]) * (-1.0F / 6);
  out[2 * stride] = (ends - in[1]) * (-1.0F / 6);
  out[3 * stride] = weighted_ends + in[1] * (1.0F / 12);
  out[4 * stride] = weighted_ends - in[1] * (1.0F / 12);
  out[5 * stride] = in[2];
}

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
  Vector even_1 = in[in_stride] + in[2 * in_stride];
  Vector odd_1 = in[in_stride] - in[2 * in_stride];
  Vector even_2 = in[3 * in_stride] + in[4 * in_stride];
  Vector odd_2 = in[3 * in_stride] - in[4 * in_stride];

  out[0] = in[0] + even_1 + even_2;
  out[stride] = odd_1 + 2 * odd_2;
  out[2 * stride] = even_1 + 4 * even_2;
  out[3 * stride] = odd_1 + 8 * odd_2 + in[5 * in_stride];
}

static void
pack_panel (float *packed, const float *filters, gint64 channels)
{
  for (gint64 channel = 0; channel < channels; channel++)
    for (int first = 0; first < PANEL; first += LANES)
      {
        float taps[9][LANES];
        Vector half_done[SIDE][3];

        for (int lane = 0; lane < LANES; lane++)
          for (int tap = 0; tap < 9; tap++)
            taps[tap][lane] = filters[((first + lane) * channels + channel) * 9 + tap];
        for (int y = 0; y < 3; y++)
          transform_filter (&half_done[0][y], 3, (const Vector *) taps + 3 * y);
        for (int x = 0; x < SIDE; x++)
          transform_filter ((Vector *) (packed + (x * channels + channel) * PANEL + first),
                            SIDE * channels * 2, half_done[x]);
      }
}

/* Where a tile's first output is. */
typedef struct
{
  gint64 image;
  gint64 top;
  gint64 left;
} Place;

static Place
place_of (const GtWinograd *problem, gint64 tile)
{
  gint64 columns = gt_ceil_div (problem->output.width, TILE);
  gint64 rows = gt_ceil_div (problem->output.height, TILE);

  return (Place){ tile / columns / rows, tile / columns % rows * TILE, tile % columns * TILE };
}

/* The first pixel of a channel. */
INLINE float *
plane_of (const GtBlockedImages *images, gint64 image, gint64 channel)
{
  gint64 in_block = channel % images->block;

  return images->data
         + (image * images->channels + channel - in_block) * images->height * images->width
         + in_block;
}

INLINE void
transform_tile (const GtBlockedImages *input, Place place, float *points, gint64 point_stride,
                gboolean is_inside)
{
  for (gint64 channel = 0; channel < input->channels; channel += LANES)
    {
      const float *plane = plane_of (input, place.image, channel);
      Vector half_done[SIDE][SIDE];

      UNROLLED for (int y = 0; y < SIDE; y++)
      {
        gint64 row = place.top + y;
        Vector line[SIDE] = { 0 };

        UNROLLED for (int x = 0; x < SIDE;
                      x++) if (is_inside
                               || ((guint64) row < (guint64) input->height
                                   && (guint64) (place.left + x) < (guint64) input->width))
            line[x] =
                *(const Vector *) (plane + (row * input->width + place.left + x) * input->block);
        transform_input (&half_done[0][y], SIDE, line);
      }
      UNROLLED for (int x = 0; x < SIDE; x++)
          transform_input ((Vector *) (points + x * point_stride + channel),
                           SIDE * point_stride / LANES, half_done[x]);
    }
}

static void
transform_tiles (const GtWinograd *problem, const GtWinogradTask *task)
{
  GtBlockedImages input = problem->input;

  for (gint64 tile = 0; tile < task->n_tiles; tile++)
    {
      Place place = place_of (problem, task->first_tile + tile);
      float *points = task->points + tile * input.channels;

      place.top -= problem->padding_top;
      place.left -= problem->padding_left;
      if (place.top >= 0 && place.left >= 0 && place.top + SIDE <= input.height
          && place.left + SIDE <= input.width)
        transform_tile (&input, place, points, task->point_stride, TRUE);
      else
        transform_tile (&input, place, points, task->point_stride, FALSE);
    }
}

/* One point's sums for @n_rows tiles, a constant, so that they stay in registers. The filters of
 * the next point are fetched meanwhile: large layers wait for memory otherwise. */
INLINE void
multiply_rows (Vector *sums, const float *points, const Vector *filters, gint64 channels,
               int n_rows)
{
  Vector low[MAX_ROWS] = { 0 };
  Vector high[MAX_ROWS] = { 0 };

  for (gint64 channel = 0; channel < channels; channel++, filters += 2)
    {
      __builtin_prefetch (filters + 2 * channels, 0, 2);
      UNROLLED for (int row = 0; row < n_rows; row++)
      {
        low[row] += points[row * channels + channel] * filters[0];
        high[row] += points[row * channels + channel] * filters[1];
      }
    }
  UNROLLED for (int row = 0; row < n_rows; row++)
  {
    sums[row * GT_WINOGRAD_POINTS * 2] = low[row];
    sums[row * GT_WINOGRAD_POINTS * 2 + 1] = high[row];
  }
}

static void
multiply_point (Vector *sums, const float *points, const Vector *filters, gint64 channels,
                gint64 n_tiles)
{
  while (n_tiles > 0)
    {
      /* The last passes are evened out: one of few rows would not keep the multipliers busy. */
      static const int even_rows[] = { 0, 1, 1, 1, 4, 5, 6, 4, 4, 5, 5, 6, 6, 5, 5, 5, 6 };
      int n_rows = n_tiles < (gint64) G_N_ELEMENTS (even_rows) ? even_rows[n_tiles] : MAX_ROWS;

      if (n_rows == 6)
        multiply_rows (sums, points, filters, channels, 6);
      else if (n_rows == 5)
        multiply_rows (sums, points, filters, channels, 5);
      else if (n_rows == 4)
        multiply_rows (sums, points, filters, channels, 4);
      else
        multiply_rows (sums, points, filters, channels, 1);
      sums += n_rows * GT_WINOGRAD_POINTS * 2;
      points += n_rows * channels;
      n_tiles -= n_rows;
    }
}

static void
store_tile (const GtWinograd *problem, Place place, gint64 channel, const Vector *sums)
{
  GtBlockedImages output = problem->output;
  float *plane = plane_of (&output, place.image, channel);
  Vector bias = problem->bias != NULL ? *(const Vector *) (problem->bias + channel) : (Vector){ 0 };
  Vector half_done[TILE][SIDE];

  UNROLLED for (int x = 0; x < SIDE; x++)
      transform_output (&half_done[0][x], SIDE, sums + 2 * x, 2 * SIDE);
  for (gint64 y = 0; y < MIN (TILE, output.height - place.top); y++)
    {
      float *pixels = plane + ((place.top + y) * output.width + place.left) * output.block;
      Vector line[TILE];

      transform_output (line, 1, half_done[y], 1);
      UNROLLED for (int x = 0; x < TILE; x++) if (place.left + x < output.width)
          * (Vector *) (pixels + x * output.block) = line[x] + bias;
    }
}

static void
run (const GtWinograd *problem, const GtWinogradTask *task)
{
  gint64 channels = problem->input.channels;
  Vector *sums = (Vector *) task->sums;

  transform_tiles (problem, task);
  for (gint64 panel = task->first_panel; panel < task->end_panel; panel++)
    {
      const Vector *filters =
          (const Vector *) problem->filters + panel * GT_WINOGRAD_POINTS * channels * 2;

      for (gint64 point = 0; point < GT_WINOGRAD_POINTS; point++)
        multiply_point (sums + 2 * point, task->points + point * task->point_stride,
                        filters + point * channels * 2, channels, task->n_tiles);
      for (gint64 tile = 0; tile < task->n_tiles; tile++)
        {
          Place place = place_of (problem, task->first_tile + tile);

          for (int half = 0; half < 2; half++)
            store_tile (problem, place, panel * PANEL + half * LANES,
                        sums + tile * GT_WINOGRAD_POINTS * 2 + half);
        }
    }
}

const GtWinogradKernel GT_ISA_NAME (gt_kernel_winograd) = { LANES, pack_panel, run };
