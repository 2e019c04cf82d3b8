#include "gtensor/tasks/images/pixels.h"

#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/resampling/interpolation.h"

#include <math.h>

/* The grey with which YOLO is trained. */
#define PADDING_LEVEL 114
/* A longer strip is trimmed before a crop, or it would be enlarged far past any use. */
#define MAX_CROPPED_ASPECT 32
/* Pillow's weights are fixed-point. With other rounding, a few pixels would be off by one level,
 * which moves a score in its third decimal. */
#define PILLOW_WEIGHT_UNITS 0x1p22

GtTensor *
gt_image_resize (GtTensor *image, gint64 height, gint64 width, GtInterpolation interpolation,
                 GError **error)
{
  if (image->sizes[GT_Y] == height && image->sizes[GT_X] == width)
    return gt_ref (image);

  g_autoptr (GtTensor) planes = gt_permute (image, GT_INTS (2, 0, 1), error);
  g_auto (GtResampling) resampling = { .is_precise = TRUE };
  if (planes == NULL
      || !gt_interpolation_plan (&resampling, planes, GT_INTS (height, width), interpolation, TRUE,
                                 FALSE, error))
    return NULL;

  for (GtTaps *taps = resampling.taps; taps < resampling.taps + planes->rank; taps++)
    for (gint64 i = 0; i < taps->n_outputs * taps->n_weights; i++)
      taps->weights[i] = round (taps->weights[i] * PILLOW_WEIGHT_UNITS) / PILLOW_WEIGHT_UNITS;
  return gt_replace (&planes, gt_resample (planes, &resampling, error))
             ? gt_permute (planes, GT_INTS (1, 2, 0), error)
             : NULL;
}

/* Each gives the @sizes to which @image is resized, and rounds as the program that defined it. */

static void
fit_to_cover (const gint64 *image, const gint64 *box, gint64 *sizes)
{
  int tight = box[GT_Y] * image[GT_X] >= box[GT_X] * image[GT_Y] ? GT_Y : GT_X;

  sizes[tight] = box[tight];
  sizes[!tight] = box[tight] * image[!tight] / image[tight];
}

static void
fit_inside (const gint64 *image, const gint64 *box, gint64 *sizes)
{
  double factor =
      fmin ((double) box[GT_Y] / (double) image[GT_Y], (double) box[GT_X] / (double) image[GT_X]);

  for (int d = GT_Y; d <= GT_X; d++)
    sizes[d] = MAX (llrint ((double) image[d] * factor), 1);
}

static void
fit_sides (const gint64 *image, const gint64 *box, gint64 *sizes)
{
  int low = image[GT_Y] <= image[GT_X] ? GT_Y : GT_X;
  double shorter = (double) image[low], longer = (double) image[!low];
  double side = fmin ((double) MIN (box[GT_Y], box[GT_X]),
                      (double) MAX (box[GT_Y], box[GT_X]) * shorter / longer);

  sizes[low] = MAX (llrint (side), 1);
  sizes[!low] = (gint64) (side * longer / shorter);
}

static GtTensor *
trim (GtTensor *image, const gint64 *box, GError **error)
{
  int high = image->sizes[GT_Y] > image->sizes[GT_X] ? GT_Y : GT_X;
  gint64 aspect = MAX_CROPPED_ASPECT * MAX (box[high] / box[!high], 1);
  gint64 length = MIN (image->sizes[high], aspect * image->sizes[!high]);

  return gt_narrow (image, high, (image->sizes[high] - length) / 2, length, error);
}

GtTensor *
gt_image_fit (const GtImageCall *call, GtTensor *image, GtRegion *region,
              const GtProgress *progress, GError **error)
{
  const GtImageOptions *options = &call->options;
  const gint64 *fixed = call->task->fixed;
  gint64 input[2] = { options->height, options->width }, box[2], sizes[2];
  GtImageFit fit = options->fit;
  GtProgress silent = { gt_progress_get_cancellable (progress) };
  g_auto (GtMonitor) monitor;

  gt_monitor_enter (&monitor, &silent);
  for (int d = GT_Y; d <= GT_X; d++)
    {
      if (fit == GT_FIT_SCALE && (fixed[d] > 0 || input[d] == 0))
        fit = GT_FIT_STRETCH;
      input[d] = fixed[d] ?: input[d] ?: image->sizes[d];
      /* The small term undoes the rounding of a fraction that came from two sizes. */
      sizes[d] = box[d] = MAX ((gint64) ((double) input[d] / options->crop_fraction + 1e-6), 1);
    }

  g_autoptr (GtTensor) source = fit == GT_FIT_CROP ? trim (image, box, error) : gt_ref (image);
  if (source == NULL)
    return NULL;
  if (fit != GT_FIT_STRETCH)
    (fit == GT_FIT_CROP  ? fit_to_cover
     : fit == GT_FIT_PAD ? fit_inside
                         : fit_sides) (source->sizes, box, sizes);
  for (int d = GT_Y; d <= GT_X; d++)
    {
      region->sizes[d] = fit == GT_FIT_SCALE ? sizes[d] : input[d];

      gint64 excess = sizes[d] - region->sizes[d];
      region->start[d] =
          excess > 0 && options->rounds_crop ? llrint ((double) excess / 2) : excess / 2;
    }
  return gt_image_resize (source, sizes[GT_Y], sizes[GT_X], options->interpolation, error);
}

/* The network's value for each level of each colour. */
typedef float Table[GT_N_COLORS][GT_LEVELS + 1];

static void
fill_table (const GtImageCall *call, Table table)
{
  const GtImageTask *task = call->task;
  gboolean takes_levels =
      gt_port_at (task->network.model->inputs, task->inputs[0])->dtype == GT_UINT8;

  for (int c = 0; c < GT_N_COLORS; c++)
    for (int level = 0; level <= GT_LEVELS; level++)
      table[c][level] = takes_levels ? (float) level
                                     : (float) (((double) level / GT_LEVELS - call->options.mean[c])
                                                / call->options.std[c]);
}

static void
fill_row (const GtImageCall *call, Table table, const GtTensor *image, GtRegion region, gint64 y,
          float *values)
{
  static const guint8 padding[] = { PADDING_LEVEL };
  const gint64 *sizes = image->sizes, *strides = image->strides;
  const guint8 *row =
      (guint8 *) gt_tensor_data (image) + CLAMP (y, 0, sizes[GT_Y] - 1) * strides[GT_Y];
  gboolean pads = call->options.fit == GT_FIT_PAD;

  for (gint64 x = region.start[GT_X]; x < region.start[GT_X] + region.sizes[GT_X]; x++)
    {
      gboolean is_padding = pads && (y < 0 || y >= sizes[GT_Y] || x < 0 || x >= sizes[GT_X]);
      const guint8 *pixel =
          is_padding ? padding : row + CLAMP (x, 0, sizes[GT_X] - 1) * strides[GT_X];
      gint64 step = is_padding || sizes[2] == 1 ? 0 : strides[2];

      if (call->task->n_channels == 1)
        *values++ = table[0][gt_luma (pixel[0], pixel[step], pixel[2 * step])];
      else
        for (int i = 0; i < GT_N_COLORS; i++)
          {
            int c = call->options.is_bgr ? 2 - i : i;

            *values++ = table[c][pixel[c * step]];
          }
    }
}

/* Its channels are innermost in either layout, which is what convolutions want. */
static GtTensor *
make_input (const GtImageCall *call, const GtTensor *image, GtRegion region, GError **error)
{
  const GtImageTask *task = call->task;
  gint64 height = region.sizes[GT_Y], width = region.sizes[GT_X];
  g_autoptr (GtTensor) input =
      gt_tensor_new (GT_FLOAT32, GT_INTS (1, height, width, task->n_channels), error);
  Table table;

  if (input == NULL)
    return NULL;
  fill_table (call, table);
  for (gint64 y = 0; y < height; y++)
    fill_row (call, table, image, region, region.start[GT_Y] + y,
              (float *) gt_tensor_data (input) + y * width * task->n_channels);
  if (task->fixed_batch > 1
      && !gt_replace (&input, gt_expand (input, GT_INTS (task->fixed_batch, -1, -1, -1), error)))
    return NULL;
  return task->is_channels_last ? g_steal_pointer (&input)
                                : gt_permute (input, GT_INTS (0, 3, 1, 2), error);
}

/* All ones, since one image needs no padding. Some exports fix a size for it. */
static GtTensor *
make_pixel_mask (const GtImageTask *task, GtRegion region, GError **error)
{
  const GtPort *port = gt_port_at (task->network.model->inputs, task->inputs[1]);
  gint64 sizes[] = { MAX (task->fixed_batch, 1), region.sizes[GT_Y], region.sizes[GT_X] };

  for (int d = 1; port->rank == 3 && d < 3; d++)
    sizes[d] = port->sizes[d] > 0 ? port->sizes[d] : sizes[d];

  GtTensor *mask = gt_tensor_new (GT_INT64, (GtInts){ sizes, 3 }, error);
  if (mask != NULL)
    gt_cpu_fill_int (mask, 1);
  return mask;
}

gboolean
gt_image_run (const GtImageCall *call, const GtTensor *image, GtRegion region, GtTensor **outputs,
              const GtProgress *progress, GError **error)
{
  const GtImageTask *task = call->task;
  g_autoptr (GtTensor) pixels = make_input (call, image, region, error);
  g_autoptr (GtTensor) mask = NULL;

  if (pixels == NULL
      || (task->inputs[1] >= 0 && !gt_replace (&mask, make_pixel_mask (task, region, error)))
      || !gt_task_network_run (&task->network, task->inputs, (GtTensor *[]){ pixels, mask }, 2,
                               outputs, progress, error))
    return FALSE;

  for (int i = 0; i < task->network.n_outputs; i++)
    {
      /* Some exports squeeze a batch of one away. */
      if (outputs[i]->rank == 1 && pixels->sizes[0] == 1)
        continue;
      if (outputs[i]->rank < 2 || outputs[i]->sizes[0] != pixels->sizes[0])
        return gt_task_network_refuse_output (&task->network, i, gt_tensor_sizes (outputs[i]),
                                              error);
      if (!gt_replace (&outputs[i], gt_select (outputs[i], 0, 0, error)))
        return FALSE;
    }
  return TRUE;
}
