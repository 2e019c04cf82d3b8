/* The usual transform of the weights halves its two middle rows and columns. Here they stay whole,
 * and the outer ones of the sums are doubled instead, which gives four times the outputs. */

/* GCC would compute many products before it adds any, and run out of registers for the sums. */
#ifndef __clang__
#pragma GCC optimize("no-tree-reassoc", "no-tree-ter")
#endif

#include "gtensor/cpu/integer/winograd.h"

#include "gtensor/cpu/product/kernels/int8-finish.h"

typedef VECTOR_OF (gint16, VECTOR_BYTES) Shorts;
typedef VECTOR_OF (guint8, PANEL) Bytes;

#define EACH(index, count) UNROLLED for (int index = 0; index < (count); index++)

/* The first output pixel of a tile. */
typedef struct
{
  gint64 sample, y, x;
} Corner;

static Corner
locate_tile (const GtImages *output, gint64 tile)
{
  gint64 across = (output->sizes[GT_WIDTH] + 1) / 2, down = (output->sizes[GT_HEIGHT] + 1) / 2;

  return (Corner){ tile / across / down, tile / across % down * 2, tile % across * 2 };
}

INLINE void
advance (Corner *corner, const GtImages *output)
{
  if ((corner->x += 2) < output->sizes[GT_WIDTH])
    return;
  corner->x = 0;
  if ((corner->y += 2) >= output->sizes[GT_HEIGHT])
    *corner = (Corner){ corner->sample + 1 };
}

INLINE void
transform_line (Shorts *to, Shorts a, Shorts b, Shorts c, Shorts d)
{
  to[0] = a - c;
  to[1] = b + c;
  to[2] = c - b;
  to[3] = b - d;
}

static void
transform_inputs (const GtIntegerTiles *tiles)
{
  const GtLayerJob *job = tiles->job;
  GtImages input = job->input;
  guint8 flip = job->input_scale.flip ^ -G_MININT8;
  gint16 zero_point = (gint16) (job->input_scale.zero_point + G_MININT8);
  gint64 stride = tiles->input_stride;
  gint16 *to = tiles->inputs;
  Corner corner = locate_tile (&job->output, tiles->first);

  for (gint64 tile = 0; tile < tiles->count; tile++, advance (&corner, &job->output))
    {
      const guint8 *pixels[4][4];

      EACH (i, 4)
        EACH (j, 4)
          {
            gint64 y = corner.y + i - job->window.padding_before[GT_HEIGHT];
            gint64 x = corner.x + j - job->window.padding_before[GT_WIDTH];

            pixels[i][j] =
                y >= 0 && y < input.sizes[GT_HEIGHT] && x >= 0 && x < input.sizes[GT_WIDTH]
                    ? input.bytes
                          + ((corner.sample * input.sizes[GT_HEIGHT] + y) * input.sizes[GT_WIDTH]
                             + x)
                                * input.channels
                    : tiles->padding;
          }
      for (gint64 channel = 0; channel < input.channels; channel += PANEL, to += PANEL)
        {
          Shorts lines[4][4], column[4];

          EACH (i, 4)
            {
              EACH (j, 4)
                {
                  Bytes bytes = *(const Bytes *) (pixels[i][j] + channel) ^ flip;

                  column[j] = (Shorts) load_int8_pairs (&bytes) - zero_point;
                }
              transform_line (lines[i], column[0], column[1], column[2], column[3]);
            }
          EACH (j, 4)
            {
              transform_line (column, lines[0][j], lines[1][j], lines[2][j], lines[3][j]);
              EACH (i, 4)
                *(Shorts *) (to + (4 * i + j) * stride) = column[i];
            }
        }
    }
}

INLINE void
transform_taps (Shorts *to, Shorts a, Shorts b, Shorts c)
{
  to[0] = a;
  to[1] = a + c + b;
  to[2] = a + c - b;
  to[3] = c;
}

static void
transform_weights (const GtIntegerTiles *tiles, const GtPanel *panel)
{
  gint64 tap_bytes = tiles->job->input.channels * PANEL, stride = tiles->weight_stride;
  const char *from = panel->weights;
  char *to = tiles->weights;
  Ints zero_points[2] = { 0 };

  for (int v = 0; v < 2 && panel->zero_points != NULL; v++)
    zero_points[v] = (((const Ints *) panel->zero_points)[v] & G_MAXUINT16) * 0x10001;
  for (gint64 at = 0; at < tap_bytes; at += PANEL, to += VECTOR_BYTES)
    {
      Shorts lines[3][4], column[4];

      EACH (i, 3)
        {
          EACH (j, 3)
            column[j] = (Shorts) load_int8_pairs (from + (3 * i + j) * tap_bytes + at)
                        - (Shorts) zero_points[at / PANEL % 2];
          transform_taps (lines[i], column[0], column[1], column[2]);
        }
      EACH (j, 4)
        {
          transform_taps (column, lines[0][j], lines[1][j], lines[2][j]);
          EACH (i, 4)
            *(Shorts *) (to + (4 * i + j) * stride) = column[i];
        }
    }
}

/* Each tile's sums are GT_TILE_PLACES panels after the last one's. */
INLINE void
multiply_strip (Ints *sums, const gint16 *inputs, const Ints *weights, gint64 channels,
                Lookahead *ahead, int n_rows)
{
  const int n_vectors = 2;
  Ints totals[STRIP_ROWS][2] = { 0 };

  for (gint64 term = 0; term < channels / 2; term += 2, weights += 4)
    {
      look_ahead (ahead);
      EACH (i, 2)
        {
          Ints both[2] = { weights[2 * i], weights[2 * i + 1] };

          EACH_SUM totals[row][v] = add_int16_dots (
              totals[row][v], splat_term ((const char *) (inputs + row * channels), term + i),
              both[v]);
        }
    }
  EACH_SUM sums[2 * GT_TILE_PLACES * row + v] = totals[row][v];
}

static void
multiply_places (const GtIntegerTiles *tiles, const GtPanel *panel)
{
  gint64 channels = tiles->job->input.channels;
  Strips strips = divide_rows (tiles->count, STRIP_ROWS);
  Lookahead ahead =
      lookahead_new (panel->upcoming, panel->n_bytes, GT_TILE_PLACES * strips.count * channels / 2);

  for (gint64 place = 0; place < GT_TILE_PLACES; place++)
    {
      const gint16 *inputs = tiles->inputs + place * tiles->input_stride;
      const Ints *weights = (const Ints *) (tiles->weights + place * tiles->weight_stride);
      Ints *sums = (Ints *) tiles->sums + 2 * place;

      for (gint64 i = 0; i < strips.count; i++)
        {
          gint64 count = strips.rows + (i < strips.n_tall);

          WITH_CONSTANT_ROWS (count,
                              multiply_strip (sums, inputs, weights, channels, &ahead, n_rows))
          inputs += count * channels;
          sums += count * 2 * GT_TILE_PLACES;
        }
    }
}

INLINE void
join_sums (Ints *to, Ints a, Ints b, Ints c, Ints d)
{
  to[0] = a + a + (b + c);
  to[1] = b - c - (d + d);
}

/* @totals are those of @n_rows pixels from @pixel on. */
INLINE void
finish_pixels (const GtPanel *panel, gboolean gives_bytes, gint64 pixel, Ints totals[STRIP_ROWS][2],
               int n_rows)
{
  static const float no_bias[PANEL];
  gint64 start = pixel * panel->output_stride;

  if (gives_bytes)
    finish_as_bytes (panel, pixel, totals, n_rows);
  else
    finish_as_floats (
        panel,
        &(Strip){ .bias = panel->bias != NULL ? panel->bias : no_bias,
                  .output = panel->output + start,
                  .residual = panel->residual != NULL ? panel->residual + start : NULL,
                  .stride = panel->output_stride,
                  .residual_stride = panel->output_stride },
        totals, NULL, n_rows);
}

static void
transform_outputs (const GtIntegerTiles *tiles, GtPanel panel)
{
  GtImages output = tiles->job->output;
  gboolean gives_bytes = gt_layer_gives_bytes (tiles->job->layer);
  Corner corner = locate_tile (&output, tiles->first);
  const Ints *sums = (const Ints *) tiles->sums, *end = sums + tiles->count * 2 * GT_TILE_PLACES;

  for (; sums < end; sums += (gsize) 2 * GT_TILE_PLACES, advance (&corner, &output))
    {
      gint64 pixel =
          (corner.sample * output.sizes[GT_HEIGHT] + corner.y) * output.sizes[GT_WIDTH] + corner.x;
      Ints totals[2][STRIP_ROWS][2];

      EACH (v, 2)
        {
          Ints lines[4][2], column[2];

          EACH (i, 4)
            join_sums (lines[i], sums[8 * i + v], sums[8 * i + 2 + v], sums[8 * i + 4 + v],
                       sums[8 * i + 6 + v]);
          EACH (j, 2)
            {
              join_sums (column, lines[0][j], lines[1][j], lines[2][j], lines[3][j]);
              EACH (i, 2)
                totals[i][j][v] = (column[i] >> 2) + ((const Ints *) panel.starts)[v];
            }
        }
      for (int i = 0; i < 2 && corner.y + i < output.sizes[GT_HEIGHT];
           i++, pixel += output.sizes[GT_WIDTH])
        if (corner.x + 1 < output.sizes[GT_WIDTH])
          finish_pixels (&panel, gives_bytes, pixel, totals[i], 2);
        else
          finish_pixels (&panel, gives_bytes, pixel, totals[i], 1);
    }
}

static void
run_panel (const GtIntegerTiles *tiles, const GtPanel *panel)
{
  transform_weights (tiles, panel);
  multiply_places (tiles, panel);
  transform_outputs (tiles, *panel);
}

const GtIntegerWinogradKernel GT_ISA_NAME (gt_kernel_integer_winograd) = { transform_inputs,
                                                                           run_panel };
