#include "gtensor/tasks/images/tiling.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"

#include <math.h>

/* A layer of 64 channels then takes about 40 MB. */
#define DEFAULT_TILE_SIZE 384
#define MIN_TRIAL_SIZE 32
#define MAX_MULTIPLE 256
/* This divides by the total stride of a network of up to six levels. */
#define COARSE_ALIGNMENT 64
/* Two trial windows of this length can show a reach of up to about 180. */
#define TRIAL_LENGTH 448
/* Trials use made-up pixels, so the difference that counts as a seam is far below what shows. */
#define SEAM_LEVELS 0.02
#define ROUNDED_SEAM_LEVELS 1.5
#define ROUNDING_ERROR 2e-5

GtTensor *
gt_filter_run (const GtImageCall *call, const GtTensor *image, GtRegion region,
               const GtProgress *progress, GError **error)
{
  g_autoptr (GtTensor) output = NULL;

  if (!gt_image_run (call, image, region, &output, progress, error))
    return NULL;
  if (output->rank == 2 && output->numel > 0)
    return gt_unsqueeze (output, 2, error);

  gboolean is_last = call->task->is_channels_last;
  gint64 n_channels = output->rank == 3 && output->numel > 0 ? output->sizes[is_last ? 2 : 0] : 0;
  if (n_channels == 1 || n_channels == GT_N_COLORS)
    return is_last ? g_steal_pointer (&output) : gt_permute (output, GT_INTS (1, 2, 0), error);
  gt_task_network_refuse_output (&call->task->network, 0, gt_tensor_sizes (output), error);
  return NULL;
}

/* Noise over broad stripes. The first @margin pixels along @d are black, and the last are white,
 * so that two windows differ in whatever a network may measure of a whole image. */
static GtTensor *
make_trial_image (const gint64 *sizes, int d, gint64 margin, GError **error)
{
  GtTensor *image = gt_tensor_new (GT_UINT8, GT_INTS (sizes[0], sizes[1], GT_N_COLORS), error);
  g_autoptr (GRand) random = g_rand_new_with_seed (1);

  for (gint64 i = 0; image != NULL && i < image->numel; i++)
    {
      gint64 place[] = { i / GT_N_COLORS / sizes[GT_X], i / GT_N_COLORS % sizes[GT_X] };
      gint64 stripe = (place[GT_Y] / 11 + place[GT_X] / 13 + i % GT_N_COLORS) % 4;

      ((guint8 *) gt_tensor_data (image))[i] =
          place[d] < margin               ? 0
          : place[d] >= sizes[d] - margin ? GT_LEVELS
                                          : 32 + 40 * stripe + g_rand_int_range (random, 0, 64);
    }
  return image;
}

static gboolean
must_stop (const GError *error)
{
  return g_error_matches (error, G_IO_ERROR, G_IO_ERROR_CANCELLED)
         || g_error_matches (error, gt_error_quark (), GT_ERROR_NO_MEMORY);
}

/* A network that halves its images fails on an odd size, or rounds it. */
static gboolean
find_geometry (const GtImageCall *call, GtFilterTraits *traits, const GtProgress *progress,
               GError **error)
{
  const gint64 *fixed = call->task->fixed;
  gint64 max_multiple = fixed[GT_Y] > 0 && fixed[GT_X] > 0 ? 1 : MAX_MULTIPLE;

  for (gint64 multiple = 1; traits->scale == 0 && multiple <= max_multiple; multiple *= 2)
    {
      gint64 side = (MIN_TRIAL_SIZE / multiple | 1) * multiple;
      GtRegion region = { .sizes = { fixed[GT_Y] ?: side, fixed[GT_X] ?: side } };
      g_autoptr (GError) cause = NULL;
      g_autoptr (GtTensor) image = make_trial_image (region.sizes, GT_X, 0, &cause);
      g_autoptr (GtTensor) output =
          image != NULL ? gt_filter_run (call, image, region, progress, &cause) : NULL;

      if (must_stop (cause))
        {
          g_propagate_error (error, g_steal_pointer (&cause));
          return FALSE;
        }

      gint64 scale = output != NULL ? output->sizes[GT_Y] / region.sizes[GT_Y] : 0;
      if (scale > 0 && output->sizes[GT_Y] == scale * region.sizes[GT_Y]
          && output->sizes[GT_X] == scale * region.sizes[GT_X])
        *traits = (GtFilterTraits){ TRUE, output->sizes[2], scale, multiple };
    }
  traits->has_geometry = TRUE;
  return TRUE;
}

static double
get_seam_height (const GtImageCall *call, const GtFilterTraits *traits)
{
  GtDType dtype = gt_task_network_output (&call->task->network, 0)->dtype;
  gboolean is_rounded = dtype == GT_FLOAT16 || dtype == GT_BFLOAT16 || dtype == GT_UINT8;
  double range = dtype == GT_UINT8                             ? GT_LEVELS
                 : traits->n_channels < call->task->n_channels ? 1
                                                               : 1 / fabs (call->options.std[0]);

  return (is_rounded ? ROUNDED_SEAM_LEVELS : SEAM_LEVELS) * range / GT_LEVELS;
}

/* The results of two windows, of which @b starts @shift later along @d, share some of the image.
 * Returns how far from either end of that part they still differ. */
static gint64
measure_difference (const GtTensor *a, const GtTensor *b, int d, gint64 shift, double tolerance)
{
  gint64 length = a->sizes[d] - shift, reach = 0;

  for (gint64 i = 0; i < length; i++)
    for (gint64 across = 0; across < a->sizes[!d]; across++)
      for (gint64 c = 0; c < a->sizes[2]; c++)
        {
          gint64 offset = i * a->strides[d] + across * a->strides[!d] + c * a->strides[2];
          double x = ((float *) gt_tensor_data (a))[offset + shift * a->strides[d]];
          double y = ((float *) gt_tensor_data (b))[offset];

          if (!(fabs (x - y) <= tolerance + ROUNDING_ERROR * fabs (x)))
            reach = MAX (reach, MIN (i + 1, length - i));
        }
  return reach;
}

/* Raises the reach of @traits to that along @d, or sets it to -1. */
static gboolean
try_direction (const GtImageCall *call, GtFilterTraits *traits, int d, const GtProgress *progress,
               GError **error)
{
  const gint64 *fixed = call->task->fixed;
  gint64 alignment = traits->alignment, least_shift = fixed[d] > 0 ? fixed[d] / 8 : 48;
  gint64 shift = (least_shift / alignment | 1) * alignment;
  GtRegion first = { 0 };

  first.sizes[d] = fixed[d] ?: MAX (gt_round_up (TRIAL_LENGTH, alignment), 4 * shift);
  first.sizes[!d] = fixed[!d] ?: gt_round_up (MIN_TRIAL_SIZE, alignment);

  GtRegion second = first, both = first;
  second.start[d] = shift;
  both.sizes[d] += shift;

  g_autoptr (GError) cause = NULL;
  g_autoptr (GtTensor) image = make_trial_image (both.sizes, d, shift, &cause);
  g_autoptr (GtTensor) a = image ? gt_filter_run (call, image, first, progress, &cause) : NULL;
  g_autoptr (GtTensor) b = a ? gt_filter_run (call, image, second, progress, &cause) : NULL;
  if (must_stop (cause))
    {
      g_propagate_error (error, g_steal_pointer (&cause));
      return FALSE;
    }

  gint64 shared = first.sizes[d] - shift, reach = shared;
  if (b != NULL && gt_ints_equal (gt_tensor_sizes (a), gt_tensor_sizes (b)))
    reach = gt_ceil_div (
        measure_difference (a, b, d, shift * traits->scale, get_seam_height (call, traits)),
        traits->scale);
  /* The windows must agree over a good stretch, and leave a margin for other pixels. */
  traits->reach = reach * 9 < shared * 4 ? MAX (traits->reach, reach + reach / 8) : -1;
  return TRUE;
}

/* A network with strides gives the same result only after a shift by all of them. */
static gboolean
find_reach (const GtImageCall *call, GtFilterTraits *traits, const GtProgress *progress,
            GError **error)
{
  gint64 coarse = call->task->fixed[GT_X] > 0 ? COARSE_ALIGNMENT / 2 : COARSE_ALIGNMENT;

  for (traits->alignment = traits->multiple;; traits->alignment = coarse)
    {
      traits->reach = 0;
      for (int d = GT_Y; d <= GT_X && traits->reach >= 0; d++)
        if (!try_direction (call, traits, d, progress, error))
          return FALSE;
      if (traits->reach >= 0 || traits->alignment >= coarse)
        return traits->has_reach = TRUE;
    }
}

static gboolean
learn_traits (const GtImageCall *call, gboolean needs_reach, GtFilterTraits *traits,
              GCancellable *cancellable, GError **error)
{
  GtImageTask *task = call->task;
  GtProgress silent = { cancellable };

  gt_lock (&task->traits_lock);
  *traits = task->traits;
  gt_unlock (&task->traits_lock);
  if ((!traits->has_geometry && !find_geometry (call, traits, &silent, error))
      || (needs_reach && traits->scale > 0 && !traits->has_reach
          && !find_reach (call, traits, &silent, error)))
    return FALSE;

  g_autoptr (GtLock) lock = gt_lock (&task->traits_lock);
  if (!task->traits.has_reach)
    task->traits = *traits;
  return TRUE;
}

/* With a last tile as large as the others, all reuse the same buffers. */
static gint64
even_out (gint64 tile_size, gint64 size, gint64 overlap)
{
  gint64 inner = MAX (size - 2 * overlap, 1);

  return gt_ceil_div (inner, gt_ceil_div (inner, tile_size));
}

static GtTileAxis
split (gint64 size, gint64 fixed, gint64 tile_size, gint64 overlap, const GtFilterTraits *traits)
{
  gint64 alignment = traits->alignment;
  GtTileAxis axis = { size, .overlap = overlap };

  if (fixed > 0)
    {
      axis.overlap = MIN (overlap, (fixed - 1) / 2);
      axis.step = fixed - 2 * axis.overlap;
      axis.step = axis.step / alignment * alignment ?: axis.step;
    }
  else
    axis.step = gt_round_up (tile_size, alignment);
  axis.length = fixed ?: gt_round_up (axis.step + 2 * overlap, alignment);
  axis.n_tiles = 1 + gt_ceil_div (MAX (size - axis.length, 0), axis.step);

  /* The last tile ends where the image does if it can, so that the edge looks as it would untiled.
   */
  gint64 latest = fixed > 0 ? gt_round_up (MAX (size - fixed, 0), alignment)
                            : MAX (size - MIN_TRIAL_SIZE, 0) / alignment * alignment;
  axis.last_start = MIN ((axis.n_tiles - 1) * axis.step, latest);
  axis.last_length = fixed ?: gt_round_up (size - axis.last_start, traits->multiple);
  return axis;
}

gboolean
gt_tiling_plan (GtTiling *tiling, const GtImageCall *call, const GtTensor *image,
                GCancellable *cancellable, GError **error)
{
  const GtImageOptions *options = &call->options;
  const gint64 *fixed = call->task->fixed;
  gboolean is_fixed = fixed[GT_Y] > 0 || fixed[GT_X] > 0, is_forced = options->tile_overlap >= 0;
  gint64 tile_size = options->tile_size ?: DEFAULT_TILE_SIZE;
  gboolean is_large = image->sizes[GT_Y] * image->sizes[GT_X]
                      > tile_size * tile_size * (options->tile_size ? 1 : 2);
  GtFilterTraits traits;

  *tiling = (GtTiling){ 0 };
  if (!learn_traits (call, FALSE, &traits, cancellable, error))
    return FALSE;

  /* A mask is about the whole scene, so for a network of a fixed size that is shrunk, not split. */
  gboolean is_mask = traits.n_channels < call->task->n_channels || options->mask_as_alpha;
  if (traits.scale == 0 || (is_fixed && is_mask && !is_forced))
    return TRUE;
  if (is_forced)
    traits.alignment = traits.multiple;
  else if ((is_fixed || is_large) && !learn_traits (call, TRUE, &traits, cancellable, error))
    return FALSE;

  gint64 overlap = is_forced ? options->tile_overlap : is_fixed || is_large ? traits.reach : -1;
  if (overlap < 0 && is_fixed)
    return TRUE;

  *tiling = (GtTiling){ traits.scale, traits.n_channels };
  for (int d = GT_Y; d <= GT_X; d++)
    tiling->axes[d] =
        overlap >= 0
            ? split (image->sizes[d], fixed[d],
                     options->tile_size
                         ?: even_out (MAX (tile_size, 4 * overlap), image->sizes[d], overlap),
                     overlap, &traits)
            : (GtTileAxis){ image->sizes[d], 1,
                            .last_length = gt_round_up (image->sizes[d], traits.multiple) };
  return TRUE;
}

void
gt_tiling_get_tile (const GtTiling *tiling, const gint64 *index, GtRegion *seen, GtRegion *used)
{
  for (int d = GT_Y; d <= GT_X; d++)
    {
      const GtTileAxis *axis = &tiling->axes[d];
      gint64 start = index[d] * axis->step;
      gboolean is_last = index[d] == axis->n_tiles - 1;

      seen->start[d] = is_last ? axis->last_start : start;
      seen->sizes[d] = is_last ? axis->last_length : axis->length;
      used->start[d] = index[d] == 0 ? 0 : start + axis->overlap;
      used->sizes[d] = (is_last ? axis->size : start + axis->step + axis->overlap) - used->start[d];
    }
}
