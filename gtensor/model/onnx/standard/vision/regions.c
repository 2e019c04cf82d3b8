/* Pooling over regions of interest. Each region is cut into bins, which are the points to sample.
 */
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/resample/sample.h"
#include "gtensor/model/onnx/expect.h"
#include "gtensor/ops/operators.h"

#include <math.h>

/* Samples along each side of a bin. Models use 1 or 2. */
#define MAX_SAMPLING_RATIO 64
/* Coordinates are clamped to this, beyond which they cannot tell pixels apart. */
#define MAX_COORDINATE 0x1p40

/* Pairs are (height, width). */
typedef struct
{
  const gint64 *image;
  gint64 bins[2];
  /* Rows of x1, y1, x2, y2. */
  const double *boxes;
  const gint64 *batches;
  float scale;
  GtSampleKind kind;
  gint64 sampling_ratio;
  gboolean shifts;
} Regions;

/* One side of a bin. */
typedef struct
{
  gint64 index;
  /* Of the region, in pixels. */
  double start, end;
} Side;

/* Models are made with regions scaled in float32, and its rounding decides how they are cut. */
static double
to_pixels (const Regions *regions, double coordinate)
{
  return (float) fmin (fmax (coordinate * regions->scale, -MAX_COORDINATE), MAX_COORDINATE);
}

/* Returns the image that the bin belongs to. */
static gint64
find_bin (const Regions *regions, gint64 point, Side *sides)
{
  for (int d = 1; d >= 0; d--)
    {
      sides[d].index = point % regions->bins[d];
      point /= regions->bins[d];
    }
  for (int d = 0; d < 2; d++)
    {
      sides[d].start = to_pixels (regions, regions->boxes[4 * point + 1 - d]);
      sides[d].end = to_pixels (regions, regions->boxes[4 * point + 3 - d]);
    }
  return regions->batches[point];
}

/* Evenly spaced samples along one side. Only those from first to below last can touch the image. */
typedef struct
{
  double origin, spacing, count;
  gint64 first, last;
} Samples;

static Samples
place_samples (const Regions *regions, const Side *side, int dim)
{
  float length =
      (float) (regions->shifts ? side->end - side->start : MAX (side->end - side->start, 1));
  double bin = length / (float) regions->bins[dim];
  Samples samples = { .count = regions->sampling_ratio > 0 ? (double) regions->sampling_ratio
                                                           : MAX (ceil (bin), 0) };

  samples.spacing = bin / MAX (samples.count, 1);
  samples.origin =
      side->start - (regions->shifts ? 0.5 : 0) + (double) side->index * bin + samples.spacing / 2;
  samples.last = (gint64) samples.count;
  /* Only an adaptive count gets this large. Its samples lie about a pixel apart, so those far
   * outside the image are skipped. */
  if (samples.count > MAX_SAMPLING_RATIO)
    {
      samples.first = (gint64) CLAMP ((-2 - samples.origin) / samples.spacing, 0, samples.count);
      samples.last = (gint64) CLAMP (
          ((double) regions->image[dim] + 2 - samples.origin) / samples.spacing, 0, samples.count);
    }
  return samples;
}

/* A sample up to a pixel outside the image takes the edge. Further out it has no weight. */
static GtAxisTaps
find_taps (const Samples *samples, gint64 index, gint64 size)
{
  double position = samples->origin + (double) index * samples->spacing;

  if (position < -1 || position > (double) size)
    return (GtAxisTaps){ .count = 1 };
  position = CLAMP (position, 0, (double) size - 1);

  gint64 below = (gint64) position;
  double excess = position - (double) below;
  return (GtAxisTaps){ .count = 2,
                       .indices = { below, MIN (below + 1, size - 1) },
                       .weights = { 1 - excess, excess } };
}

static void
align_bin (GtSampler *sampler, gint64 point, gconstpointer data)
{
  const Regions *regions = data;
  Side sides[2];
  gint64 batch = find_bin (regions, point, sides);
  Samples rows = place_samples (regions, &sides[0], 0);
  Samples columns = place_samples (regions, &sides[1], 1);
  double count = rows.count * columns.count;
  GtAxisTaps axes[2] = { { .count = 1 }, { .count = 1 } };

  /* The samples that are skipped are zeros, which count in a maximum. */
  if ((double) (rows.last - rows.first) * (double) (columns.last - columns.first) < count)
    gt_sampler_add (sampler, batch, axes, 0);
  for (gint64 row = rows.first; row < rows.last; row++)
    {
      axes[0] = find_taps (&rows, row, regions->image[0]);
      for (gint64 column = columns.first; column < columns.last; column++)
        {
          axes[1] = find_taps (&columns, column, regions->image[1]);
          gt_sampler_add (sampler, batch, axes, regions->kind == GT_SAMPLE_MAX ? 1 : 1 / count);
        }
    }
}

static void
pool_bin (GtSampler *sampler, gint64 point, gconstpointer data)
{
  const Regions *regions = data;
  Side sides[2];
  gint64 batch = find_bin (regions, point, sides);
  gint64 first[2], last[2];

  for (int d = 0; d < 2; d++)
    {
      double start = round (sides[d].start);
      float bin = (float) MAX (round (sides[d].end) - start + 1, 1) / (float) regions->bins[d];

      first[d] = MAX ((gint64) (start + floorf ((float) sides[d].index * bin)), 0);
      last[d] =
          MIN ((gint64) (start + ceilf ((float) (sides[d].index + 1) * bin)), regions->image[d]);
    }
  for (gint64 row = first[0]; row < last[0]; row++)
    for (gint64 column = first[1]; column < last[1]; column++)
      gt_sampler_add (sampler, batch,
                      (GtAxisTaps[]){ { 1, { row }, { 1 } }, { 1, { column }, { 1 } } }, 1);
}

static gboolean
pool_regions (GtStep *step, Regions regions, GtTensor *given_boxes, GtTensor *given_batches,
              GtPointFunc func, GError **error)
{
  GtTensor *input = gt_step_tensor (step, 0);
  g_autoptr (GtTensor) boxes = gt_cpu_contiguous (given_boxes, GT_FLOAT64, error);
  g_autoptr (GtTensor) batches =
      boxes != NULL ? gt_cpu_contiguous (given_batches, GT_INT64, error) : NULL;

  if (batches == NULL)
    return FALSE;
  if (regions.bins[0] < 1 || regions.bins[1] < 1)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("cannot pool regions to sizes %s"),
                    GT_TEXT (((GtInts){ regions.bins, 2 })));
  regions.image = input->sizes + 2;
  regions.boxes = gt_tensor_data (boxes);
  regions.batches = gt_tensor_data (batches);
  regions.scale = gt_node_get_float (step->node, "spatial_scale", 1);
  for (gint64 i = 0; i < batches->numel; i++)
    if (regions.batches[i] < 0 || regions.batches[i] >= input->sizes[0])
      return gt_fail (error, GT_ERROR_INDEX,
                      _ ("a region is in image %" PRId64 ", but the batch has %" PRId64),
                      regions.batches[i], input->sizes[0]);

  g_autoptr (GtTensor) y =
      gt_sample (input, GT_INTS (batches->numel, regions.bins[0], regions.bins[1]), regions.kind,
                 func, &regions, error);
  return y != NULL && gt_replace (&y, gt_permute (y, GT_INTS (0, 3, 1, 2), error))
         && gt_step_give (step, 0, gt_cast (y, input->dtype, error));
}

static gboolean
read_alignment (Regions *regions, const GtNode *node, GError **error)
{
  static const char *const modes[] = { [GT_SAMPLE_SUM] = "avg", [GT_SAMPLE_MAX] = "max", NULL };
  static const char *const transforms[] = { "half_pixel", "output_half_pixel", NULL };
  int mode = gt_node_get_choice (node, "mode", modes, error);
  int transform =
      mode >= 0 ? gt_node_get_choice (node, "coordinate_transformation_mode", transforms, error)
                : -1;

  if (transform < 0)
    return FALSE;
  *regions = (Regions){
    .bins = { gt_node_get_int (node, "output_height", 1),
              gt_node_get_int (node, "output_width", 1) },
    .kind = mode,
    .sampling_ratio = gt_node_get_int (node, "sampling_ratio", 0),
    .shifts = node->opset >= 16 && transform == 0,
  };
  if (regions->sampling_ratio > MAX_SAMPLING_RATIO)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("“sampling_ratio” is %" PRId64 ", and the limit is %d"),
                    regions->sampling_ratio, MAX_SAMPLING_RATIO);
  return TRUE;
}

static gboolean
prepare_roi_align (GtNode *node, GError **error)
{
  Regions regions;

  return read_alignment (&regions, node, error);
}

static gboolean
run_roi_align (GtStep *step, GError **error)
{
  GtTensor *batches = gt_step_tensor (step, 2);
  Regions regions;

  return gt_step_expect (step,
                         GT_INPUTS ({ GT_ANY_FLOAT, .rank = 4 }, { GT_ANY_FLOAT, .rank = 2 },
                                    { GT_ANY_INTEGER, .rank = 1 }),
                         error)
         && gt_step_expect_sizes (step, 1, GT_INTS (batches->numel, 4), error)
         && read_alignment (&regions, step->node, error)
         && pool_regions (step, regions, gt_step_tensor (step, 1), batches, align_bin, error);
}

static gboolean
run_max_roi_pool (GtStep *step, GError **error)
{
  GtInts bins = gt_node_get_ints (step->node, "pooled_shape");
  GtTensor *rows = gt_step_tensor (step, 1);

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT, .rank = 4 }, { GT_ANY_FLOAT, .rank = 2 }),
                       error)
      || !gt_step_expect_sizes (step, 1, GT_INTS (rows->sizes[0], 5), error))
    return FALSE;
  if (bins.length != 2)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("cannot pool regions to sizes %s"),
                    GT_TEXT (bins));

  Regions regions = { .bins = { bins.values[0], bins.values[1] }, .kind = GT_SAMPLE_MAX };
  g_autoptr (GtTensor) batches = gt_select (rows, 1, 0, error);
  g_autoptr (GtTensor) boxes = batches != NULL ? gt_narrow (rows, 1, 1, 4, error) : NULL;
  return boxes != NULL && pool_regions (step, regions, boxes, batches, pool_bin, error);
}

const GtNodeOp gt_onnx_regions[] = {
  { "RoiAlign", .since = 10, .n_inputs = 3, .run = run_roi_align, .flags = GT_NODE_IS_QUADRATIC,
    .prepare = prepare_roi_align,
    GT_ATTRIBUTES (GT_OPTIONAL ("coordinate_transformation_mode", STRING),
                   GT_OPTIONAL ("mode", STRING), GT_OPTIONAL ("output_height", INT),
                   GT_OPTIONAL ("output_width", INT), GT_OPTIONAL ("sampling_ratio", INT),
                   GT_OPTIONAL ("spatial_scale", FLOAT)) },
  { "MaxRoiPool", .n_inputs = 2, .run = run_max_roi_pool, .flags = GT_NODE_IS_QUADRATIC,
    GT_ATTRIBUTES (GT_REQUIRED ("pooled_shape", INTS), GT_OPTIONAL ("spatial_scale", FLOAT)) },
  { NULL },
};
