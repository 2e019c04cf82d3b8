/* Rows are written in order and a whole vector at a time, so each copy may overshoot. */
#include "gtensor/cpu/integer/layer.h"

#include "gtensor/cpu/simd/vector.h"

#include <string.h>

/* The bytes that widen to one vector. */
#define STEP (2 * LANES)

typedef VECTOR_OF (guint8, STEP) Bytes;
typedef VECTOR_OF (gint16, VECTOR_BYTES) Shorts;

G_STATIC_ASSERT (VECTOR_BYTES <= GT_GATHER_SLACK);

typedef struct
{
  gboolean is_wide;
  /* What turns a byte of the input into one of a row. To be widened, that is signed. */
  guint8 flip;
  /* Of those bytes. */
  gint16 zero_point;
  const guint8 *end;
} Format;

INLINE void
copy_step (Format format, char *to, const guint8 *from)
{
  Bytes bytes = *(const Bytes *) from ^ format.flip;

  if (format.is_wide)
    *(Shorts *) to = (Shorts) load_int8_pairs (&bytes) - format.zero_point;
  else
    *(Bytes *) to = bytes;
}

/* This and the next return where the row goes on. */
INLINE char *
copy (Format format, char *to, const guint8 *from, gint64 count)
{
  gint64 size = format.is_wide ? 2 : 1, done = 0;

  for (gint64 safe = MIN (count, format.end - from - STEP + 1); done < safe; done += STEP)
    copy_step (format, to + done * size, from + done);
  if (G_UNLIKELY (done < count))
    copy_step (format, to + done * size, memcpy ((guint8[STEP]){ 0 }, from + done, count - done));
  return to + count * size;
}

INLINE char *
pad (Format format, char *to, gint64 count)
{
  gint64 n_bytes = format.is_wide ? 2 * count : count;

  for (gint64 done = 0; done < n_bytes; done += STEP)
    *(Bytes *) (to + done) = (guint8) (format.is_wide ? 0 : format.zero_point) + (Bytes){ 0 };
  return to + n_bytes;
}

/* The taps along the width. @line is at the group's first channel. */
INLINE char *
copy_line (const GtLayerJob *job, Format format, char *to, const guint8 *line, GtInnerTaps taps)
{
  gint64 channels = job->input.channels, own = job->layer->weights->n_channels;
  gint64 dilation = job->window.dilation[GT_WIDTH], kernel = job->window.kernel[GT_WIDTH];
  const guint8 *from = line + (taps.count > 0 ? taps.origin + taps.first * dilation : 0) * channels;

  to = pad (format, to, taps.first * own);
  if (dilation == 1 && own == channels)
    to = copy (format, to, from, taps.count * own);
  else
    for (gint64 tap = 0; tap < taps.count; tap++)
      to = copy (format, to, from + tap * dilation * channels, own);
  return pad (format, to, (kernel - taps.first - taps.count) * own);
}

/* @place is the batch, depth, height and width of an output pixel. */
INLINE void
gather_row (const GtLayerJob *job, Format format, char *to, const guint8 *input,
            const gint64 *place)
{
  const GtWindow *window = &job->window;
  const gint64 *sizes = job->input.sizes;
  GtInnerTaps taps = gt_layer_job_taps (job, GT_WIDTH, place[1 + GT_WIDTH]);
  gint64 line_bytes = sizes[GT_WIDTH] * job->input.channels;
  gint64 front = place[1 + GT_DEPTH] * window->stride[GT_DEPTH] - window->padding_before[GT_DEPTH];
  gint64 top = place[1 + GT_HEIGHT] * window->stride[GT_HEIGHT] - window->padding_before[GT_HEIGHT];

  for (gint64 i = 0, z = front; i < window->kernel[GT_DEPTH]; i++, z += window->dilation[GT_DEPTH])
    for (gint64 j = 0, y = top; j < window->kernel[GT_HEIGHT];
         j++, y += window->dilation[GT_HEIGHT])
      if (z >= 0 && z < sizes[GT_DEPTH] && y >= 0 && y < sizes[GT_HEIGHT])
        to = copy_line (
            job, format, to,
            input + ((place[0] * sizes[GT_DEPTH] + z) * sizes[GT_HEIGHT] + y) * line_bytes, taps);
      else
        to = pad (format, to, window->kernel[GT_WIDTH] * job->layer->weights->n_channels);
}

/* How many windows from @place on lie wholly inside the input, side by side, as one run a line. */
INLINE gint64
count_inner (const GtLayerJob *job, const gint64 *place)
{
  const GtWindow *window = &job->window;
  gint64 spare = 0;

  for (int d = 0; d < GT_MAX_WINDOW_RANK; d++)
    {
      gint64 start = place[1 + d] * window->stride[d] - window->padding_before[d];

      spare = job->input.sizes[d] - start - gt_window_extent (window, d);
      if (start < 0 || spare < 0)
        return 0;
    }
  if (window->kernel[GT_DEPTH] > 1 || window->dilation[GT_WIDTH] > 1
      || job->layer->weights->groups > 1)
    return 0;
  return MIN (spare / window->stride[GT_WIDTH] + 1,
              job->output.sizes[GT_WIDTH] - place[1 + GT_WIDTH]);
}

INLINE void
gather_inner (const GtLayerJob *job, Format format, char *to, gint64 row_bytes, const gint64 *place,
              gint64 count)
{
  const GtWindow *window = &job->window;
  gint64 channels = job->input.channels, pixel = place[0];
  gint64 n_lines = window->kernel[GT_HEIGHT], length = window->kernel[GT_WIDTH] * channels;
  gint64 line_bytes = window->dilation[GT_HEIGHT] * job->input.sizes[GT_WIDTH] * channels;
  gint64 step = window->stride[GT_WIDTH] * channels;

  for (int d = 0; d < GT_MAX_WINDOW_RANK; d++)
    pixel =
        pixel * job->input.sizes[d] + place[1 + d] * window->stride[d] - window->padding_before[d];
  for (const guint8 *from = job->input.bytes + pixel * channels; count > 0;
       count--, from += step, to += row_bytes)
    {
      char *next = to;

      for (gint64 line = 0; line < n_lines; line++)
        next = copy (format, next, from + line * line_bytes, length);
    }
}

INLINE gint32
sum_row (const GtGather *gather, Format format, const char *row, gint64 length)
{
  gint32 sum = 0;

  if (format.is_wide)
    for (gint64 i = 0; i < length; i++)
      sum += ((const gint16 *) row)[i];
  else
    for (gint64 i = 0; i < length; i++)
      sum += (gather->dtype == GT_INT8 ? ((const gint8 *) row)[i] : ((const guint8 *) row)[i])
             - format.zero_point;
  return sum;
}

/* Whether each pixel is its own window. */
static gboolean
is_pointwise (const GtLayerJob *job)
{
  for (int d = 0; d < GT_MAX_WINDOW_RANK; d++)
    if (job->window.kernel[d] != 1 || job->window.stride[d] != 1
        || job->input.sizes[d] != job->output.sizes[d])
      return FALSE;
  return TRUE;
}

INLINE void
gather_as (const GtLayerJob *job, const GtGather *gather, gboolean is_wide)
{
  const GtPackedWeights *weights = job->layer->weights;
  const guint8 *input = job->input.bytes + gather->group * weights->n_channels;
  gint32 shift = gather->dtype == GT_UINT8 ? 0 : -G_MININT8;
  gint64 channels = job->input.channels, place[1 + GT_MAX_WINDOW_RANK] = { gather->first_pixel };
  Format format = { is_wide, job->input_scale.flip ^ shift,
                    (gint16) (job->input_scale.zero_point - shift),
                    job->input.bytes + gt_images_n_pixels (&job->input) * channels };

  if (is_pointwise (job))
    {
      GtGather own = *gather;
      gint64 length = weights->n_channels;

      for (gint64 row = 0; row < own.n_rows; row++)
        copy (format, own.rows + row * own.row_bytes, input + (own.first_pixel + row) * channels,
              length);
    }
  else
    {
      for (int d = GT_WIDTH; d >= 0; place[0] /= job->output.sizes[d--])
        place[1 + d] = place[0] % job->output.sizes[d];
      for (gint64 row = 0, count; row < gather->n_rows; row += count)
        {
          char *to = gather->rows + row * gather->row_bytes;
          gint64 n_inner = count_inner (job, place);

          count = CLAMP (n_inner, 1, gather->n_rows - row);
          if (n_inner > 0)
            gather_inner (job, format, to, gather->row_bytes, place, count);
          else
            gather_row (job, format, to, input, place);
          place[1 + GT_WIDTH] += count - 1;
          for (int d = GT_MAX_WINDOW_RANK; ++place[d] == (d > 0 ? job->output.sizes[d - 1] : 0);
               d--)
            place[d] = 0;
        }
    }
  for (gint64 row = 0; row < gather->n_rows && gather->scales != NULL; row++)
    gather->scales[row].sum = sum_row (gather, format, gather->rows + row * gather->row_bytes,
                                       weights->n_taps * weights->n_channels);
}

static void
gather_windows (const GtLayerJob *job, const GtGather *gather)
{
  if (gather->dtype == GT_INT16)
    gather_as (job, gather, TRUE);
  else
    gather_as (job, gather, FALSE);
}

const GtGatherKernel GT_ISA_NAME (gt_kernel_gather_windows) = { gather_windows };
