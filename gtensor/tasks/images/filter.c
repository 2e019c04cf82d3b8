#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/tasks/images/tiling.h"

#include <math.h>

/* A mask with values further than this outside 0 to 1 holds logits. */
#define MASK_OVERSHOOT 1

static gboolean
is_mask (const GtImageCall *call, gint64 n_channels)
{
  return n_channels == 1 && (call->task->n_channels > 1 || call->options.mask_as_alpha);
}

static GtTensor *
get_colors (GtTensor *image, GError **error)
{
  return gt_narrow (image, 2, 0, MIN (image->sizes[2], GT_N_COLORS), error);
}

/* What the network's output is drawn on. A mask stays float until all of it is known. A grey
 * network sets only the brightness of a colour image, so the canvas starts with the colours. */
static GtTensor *
new_canvas (const GtImageCall *call, GtTensor *image, gint64 height, gint64 width,
            gint64 n_channels, GError **error)
{
  if (call->options.mask_as_alpha && n_channels != 1)
    return gt_fail_null (error, GT_ERROR_STATE,
                         _ ("%s: “mask-as-alpha” is set, but the network gives a colour image"),
                         call->task->network.name);
  if (is_mask (call, n_channels))
    return gt_tensor_new (GT_FLOAT32, GT_INTS (height, width, 1), error);
  if (n_channels > 1 || image->sizes[2] == 1)
    return gt_tensor_new (GT_UINT8, GT_INTS (height, width, n_channels), error);

  g_autoptr (GtTensor) colors = get_colors (image, error);
  if (colors == NULL
      || !gt_replace (&colors,
                      gt_image_resize (colors, height, width, GT_INTERPOLATION_CUBIC, error)))
    return NULL;
  return colors->storage == image->storage ? gt_cpu_clone (colors, GT_UINT8, error)
                                           : gt_cpu_contiguous (colors, GT_UINT8, error);
}

/* NaN gives 0. */
static inline guint8
to_level (float value)
{
  return value > 0 ? (guint8) rintf (MIN (value, GT_LEVELS)) : 0;
}

/* @levels are a row of @canvas, and @values of @output. */
static void
draw_row (const GtImageCall *call, const GtTensor *canvas, guint8 *levels, const GtTensor *output,
          const float *values, gint64 width)
{
  gboolean gives_levels = gt_task_network_output (&call->task->network, 0)->dtype == GT_UINT8;
  gint64 n_channels = canvas->sizes[2], step = output->strides[GT_X];

  for (gint64 i = 0; i < output->sizes[2]; i++)
    {
      gint64 c = call->options.is_bgr ? output->sizes[2] - 1 - i : i;
      float gain = gives_levels ? 1 : (float) (call->options.std[c] * GT_LEVELS);
      float offset = gives_levels ? 0 : (float) (call->options.mean[c] * GT_LEVELS);
      const float *plane = values + i * output->strides[2];

      for (gint64 x = 0; n_channels == output->sizes[2] && x < width; x++)
        levels[x * n_channels + c] = to_level (plane[x * step] * gain + offset);
      for (gint64 x = 0; n_channels > output->sizes[2] && x < width; x++)
        {
          guint8 *pixel = levels + x * GT_N_COLORS;
          int change = to_level (plane[x * step] * gain + offset)
                       - (int) gt_luma (pixel[0], pixel[1], pixel[2]);

          for (int color = 0; color < GT_N_COLORS; color++)
            pixel[color] = CLAMP (pixel[color] + change, 0, GT_LEVELS);
        }
    }
}

/* @output is the result for @seen, at @scale. */
static void
draw (const GtImageCall *call, GtTensor *canvas, const GtTensor *output, GtRegion seen,
      GtRegion used, gint64 scale)
{
  gint64 width = used.sizes[GT_X] * scale;

  for (gint64 y = 0; y < used.sizes[GT_Y] * scale; y++)
    {
      gint64 to = (used.start[GT_Y] * scale + y) * canvas->strides[GT_Y]
                  + used.start[GT_X] * scale * canvas->strides[GT_X];
      const float *from =
          (float *) gt_tensor_data (output)
          + ((used.start[GT_Y] - seen.start[GT_Y]) * scale + y) * output->strides[GT_Y]
          + (used.start[GT_X] - seen.start[GT_X]) * scale * output->strides[GT_X];

      if (canvas->dtype == GT_FLOAT32)
        memcpy ((float *) gt_tensor_data (canvas) + to, from, width * sizeof *from);
      else
        draw_row (call, canvas, (guint8 *) gt_tensor_data (canvas) + to, output, from, width);
    }
}

static GtTensor *
run_tiles (const GtImageCall *call, GtTensor *image, const GtTiling *tiling,
           const GtProgress *progress, GError **error)
{
  gint64 scale = tiling->scale, n_across = tiling->axes[GT_X].n_tiles;
  gint64 n_tiles = tiling->axes[GT_Y].n_tiles * n_across;
  g_autoptr (GtTensor) canvas = new_canvas (call, image, image->sizes[GT_Y] * scale,
                                            image->sizes[GT_X] * scale, tiling->n_channels, error);

  for (gint64 i = 0; canvas != NULL && i < n_tiles; i++)
    {
      GtRegion seen, used;
      GtProgressPart part;

      gt_tiling_get_tile (tiling, (gint64[]){ i / n_across, i % n_across }, &seen, &used);
      gt_progress_part_init (&part, progress, (double) i / (double) n_tiles,
                             (double) (i + 1) / (double) n_tiles);

      g_autoptr (GtTensor) output = gt_filter_run (call, image, seen, &part.progress, error);
      if (output == NULL)
        return NULL;
      /* A network that pads for itself may leave the padding in its output. */
      if (output->sizes[GT_Y] < seen.sizes[GT_Y] * scale
          || output->sizes[GT_X] < seen.sizes[GT_X] * scale
          || output->sizes[2] != tiling->n_channels)
        {
          gt_task_network_refuse_output (&call->task->network, 0, gt_tensor_sizes (output), error);
          return NULL;
        }
      draw (call, canvas, output, seen, used, scale);
    }
  /* What follows needs as much memory as the layers did, in other sizes. */
  if (n_tiles > 1)
    gt_allocator_trim ();
  return g_steal_pointer (&canvas);
}

/* In one piece, at the size that the network or the options ask for. A picture is then brought back
 * to the image's proportions. */
static GtTensor *
run_fitted (const GtImageCall *call, GtTensor *image, const GtProgress *progress, GError **error)
{
  GtRegion region;
  g_autoptr (GtTensor) fitted = gt_image_fit (call, image, &region, progress, error);
  g_autoptr (GtTensor) output =
      fitted != NULL ? gt_filter_run (call, fitted, region, progress, error) : NULL;
  if (output == NULL)
    return NULL;

  const gint64 *sizes = output->sizes;
  GtRegion all = { .sizes = { sizes[GT_Y], sizes[GT_X] } };
  g_autoptr (GtTensor) canvas = new_canvas (call, image, sizes[GT_Y], sizes[GT_X], sizes[2], error);
  if (canvas == NULL)
    return NULL;
  draw (call, canvas, output, all, all, 1);
  if (canvas->dtype == GT_FLOAT32)
    return g_steal_pointer (&canvas);
  return gt_image_resize (canvas, MAX (sizes[GT_Y] * image->sizes[GT_Y] / fitted->sizes[GT_Y], 1),
                          MAX (sizes[GT_X] * image->sizes[GT_X] / fitted->sizes[GT_X], 1),
                          GT_INTERPOLATION_CUBIC, error);
}

static GtTensor *
finish_mask (const GtImageCall *call, GtTensor *canvas, const GtTensor *image, GError **error)
{
  gboolean has_levels = gt_task_network_output (&call->task->network, 0)->dtype == GT_UINT8;
  GtScoreFunction function = has_levels ? GT_SCORE_NONE : call->options.score_function;
  const float *values = gt_tensor_data (canvas);

  for (gint64 i = 0; function == GT_SCORE_AUTO && i < canvas->numel; i++)
    if (values[i] < -MASK_OVERSHOOT || values[i] > 1 + MASK_OVERSHOOT)
      function = GT_SCORE_SIGMOID;

  gboolean has_logits = function != GT_SCORE_AUTO && function != GT_SCORE_NONE;
  g_autoptr (GtTensor) scores = has_logits ? gt_sigmoid (canvas, error) : gt_ref (canvas);
  g_autoptr (GtTensor) mask =
      scores != NULL ? gt_tensor_new (GT_UINT8, gt_tensor_sizes (canvas), error) : NULL;
  if (mask == NULL)
    return NULL;

  guint8 *levels = gt_tensor_data (mask);
  values = gt_tensor_data (scores);
  for (gint64 i = 0; i < mask->numel; i++)
    levels[i] = to_level (values[i] * (has_levels ? 1 : GT_LEVELS));
  return gt_image_resize (mask, image->sizes[GT_Y], image->sizes[GT_X], GT_INTERPOLATION_LINEAR,
                          error);
}

/* Any alpha that @image has already is kept too. */
static GtTensor *
cut_out (GtTensor *image, const GtTensor *mask, GError **error)
{
  GtTensor *result = gt_tensor_new (GT_UINT8, GT_INTS (image->sizes[0], image->sizes[1], 4), error);
  gint64 step = image->sizes[2] > 1 ? image->strides[2] : 0;

  for (gint64 y = 0; result != NULL && y < image->sizes[GT_Y]; y++)
    {
      guint8 *to = (guint8 *) gt_tensor_data (result) + y * result->strides[GT_Y];
      const guint8 *from = (guint8 *) gt_tensor_data (image) + y * image->strides[GT_Y];
      const guint8 *alphas = (guint8 *) gt_tensor_data (mask) + y * mask->strides[GT_Y];

      for (gint64 x = 0; x < image->sizes[GT_X]; x++, from += image->strides[GT_X])
        {
          int own = image->sizes[2] > GT_N_COLORS ? from[GT_N_COLORS * step] : GT_LEVELS;

          for (int c = 0; c < GT_N_COLORS; c++)
            *to++ = from[c * step];
          *to++ = (own * alphas[x * mask->strides[GT_X]] + GT_LEVELS / 2) / GT_LEVELS;
        }
    }
  return result;
}

static GtTensor *
finish (const GtImageCall *call, GtTensor *canvas, GtTensor *image, GError **error)
{
  g_autoptr (GtTensor) mask = NULL;

  if (canvas->dtype == GT_FLOAT32)
    {
      if (!gt_replace (&mask, finish_mask (call, canvas, image, error)))
        return NULL;
      return call->options.mask_as_alpha ? cut_out (image, mask, error)
                                         : gt_cpu_contiguous (mask, GT_UINT8, error);
    }
  if (image->sizes[2] <= GT_N_COLORS)
    return gt_cpu_contiguous (canvas, GT_UINT8, error);
  return gt_replace (&mask, gt_narrow (image, 2, GT_N_COLORS, 1, error))
                 && gt_replace (&mask,
                                gt_image_resize (mask, canvas->sizes[GT_Y], canvas->sizes[GT_X],
                                                 GT_INTERPOLATION_LINEAR, error))
             ? cut_out (canvas, mask, error)
             : NULL;
}

GtTensor *
gt_image_filter (const GtImageCall *given, GtTensor *image, const GtProgress *progress,
                 GError **error)
{
  GtImageCall call = *given;
  GtProgress silent = { gt_progress_get_cancellable (progress) };
  gboolean is_resized = call.options.width > 0 || call.options.height > 0;
  GtTiling tiling = { 0 };
  g_auto (GtMonitor) monitor;

  /* The result must cover the whole image. */
  call.options.fit = call.options.fit == GT_FIT_SCALE ? GT_FIT_SCALE : GT_FIT_STRETCH;
  call.options.crop_fraction = 1;
  gt_monitor_enter (&monitor, &silent);
  if (!is_resized && !gt_tiling_plan (&tiling, &call, image, silent.cancellable, error))
    return NULL;

  g_autoptr (GtTensor) result = tiling.scale > 0
                                    ? run_tiles (&call, image, &tiling, progress, error)
                                    : run_fitted (&call, image, progress, error);
  return result != NULL && gt_replace (&result, finish (&call, result, image, error))
                 && gt_monitor_check (&monitor, error)
             ? g_steal_pointer (&result)
             : NULL;
}
