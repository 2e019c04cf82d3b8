/* The operators that read images at computed coordinates. */
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/resample/interpolation-kernel.h"
#include "gtensor/cpu/resample/sample.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/onnx/standard/window.h"
#include "gtensor/ops/convolution/layer.h"

#include <math.h>

/* What lies beyond the image. */
enum
{
  ZEROS,
  BORDER,
  REFLECTION
};

typedef struct
{
  /* That of the interpolation kernel, or 0 for the nearest pixel. */
  int radius;
  int padding;
  gboolean aligns_corners;
} Lookup;

/* The period of reflection padding. With aligned corners it reflects about the centres of the outer
 * pixels, and otherwise about their edges. */
static gint64
get_period (const Lookup *lookup, gint64 size)
{
  return MAX (2 * (size - lookup->aligns_corners), 1);
}

static void
add_tap (GtAxisTaps *taps, const Lookup *lookup, gint64 size, gint64 index, double weight)
{
  if (index < 0 || index >= size)
    {
      gint64 period = get_period (lookup, size);
      gint64 phase = (index % period + period) % period;

      if (lookup->padding == ZEROS)
        return;
      index = lookup->padding == BORDER ? CLAMP (index, 0, size - 1)
              : phase < size            ? phase
                                        : period - phase - !lookup->aligns_corners;
    }
  taps->indices[taps->count] = index;
  taps->weights[taps->count++] = weight;
}

/* Pixel i lies at @position i. NaN has no taps. */
static void
find_taps (GtAxisTaps *taps, const Lookup *lookup, gint64 size, double position)
{
  GtInterpolationKernel kernel = { lookup->radius, GT_SHARP_CUBIC };
  double margin = 3;

  if (lookup->radius == 0)
    position = rint (position);
  if (position < -margin || position > (double) size + margin)
    position = lookup->padding == REFLECTION ? fmod (position, (double) get_period (lookup, size))
               : position < 0                ? -margin
                                             : (double) size + margin;
  taps->count = 0;
  if (isnan (position))
    return;

  gint64 below = (gint64) floor (position);
  if (lookup->radius == 0)
    add_tap (taps, lookup, size, below, 1);
  for (gint64 index = below - lookup->radius + 1; index <= below + lookup->radius; index++)
    add_tap (taps, lookup, size, index,
             gt_interpolation_kernel_weigh (&kernel, position - (double) index));
}

static gboolean
read_lookup (Lookup *lookup, const GtNode *node, GError **error)
{
  /* Opset 20 dropped the "bi" from the names. */
  static const char *const modes[] = { "linear", "nearest", "cubic", "bilinear", "bicubic", NULL };
  static const int radii[] = { 1, 0, 2, 1, 2 };
  static const char *const paddings[] = { "zeros", "border", "reflection", NULL };
  int mode = gt_node_get_choice (node, "mode", modes, error);

  if (mode < 0)
    return FALSE;
  *lookup = (Lookup){ .radius = radii[mode],
                      .padding = gt_node_get_choice (node, "padding_mode", paddings, error),
                      .aligns_corners = gt_node_get_int (node, "align_corners", 0) != 0 };
  return lookup->padding >= 0;
}

static gboolean
prepare_grid_sample (GtNode *node, GError **error)
{
  Lookup lookup;

  return read_lookup (&lookup, node, error);
}

typedef struct
{
  Lookup lookup;
  GtInts image;
  /* Contiguous float32 or float64. */
  const GtTensor *grid;
  gint64 points_per_image;
} GridSample;

/* In the grid's own precision, whose rounding decides which pixel is the nearest. */
#define TO_PIXELS(T, value, size, aligns_corners)                                                  \
  ((aligns_corners) ? ((value) + 1) / 2 * (T) ((size) -1) : (((value) + 1) * (T) (size) -1) / 2)

static void
sample_grid_point (GtSampler *sampler, gint64 point, gconstpointer data)
{
  const GridSample *job = data;
  gconstpointer grid = gt_tensor_data (job->grid);
  gint64 rank = (gint64) job->image.length;
  GtAxisTaps axes[GT_MAX_WINDOW_RANK];

  for (int d = 0; d < rank; d++)
    {
      /* The grid lists the innermost dimension first. */
      gint64 at = point * rank + rank - 1 - d;
      gint64 size = job->image.values[d];
      double position =
          job->grid->dtype == GT_FLOAT32
              ? TO_PIXELS (float, ((const float *) grid)[at], size, job->lookup.aligns_corners)
              : TO_PIXELS (double, ((const double *) grid)[at], size, job->lookup.aligns_corners);

      find_taps (&axes[d], &job->lookup, size, position);
    }
  gt_sampler_add (sampler, point / job->points_per_image, axes, 1);
}

static gboolean
run_grid_sample (GtStep *step, GError **error)
{
  GtTensor *input = gt_step_tensor (step, 0);
  GtTensor *given = gt_step_tensor (step, 1);
  int rank = input->rank - 2;
  GridSample job;

  if (!gt_step_expect (
          step, GT_INPUTS ({ GT_ANY_REAL, .min_rank = 3 }, { GT_ANY_FLOAT, .min_rank = 3 }), error)
      || !read_lookup (&job.lookup, step->node, error))
    return FALSE;
  if (rank > GT_MAX_WINDOW_RANK)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                    _ ("images may have up to %d dimensions, not %d"), GT_MAX_WINDOW_RANK, rank);
  if (given->rank != input->rank || given->sizes[0] != input->sizes[0]
      || given->sizes[rank + 1] != rank)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("a grid of sizes %s does not match images of sizes %s"),
                    GT_SIZES_TEXT (given), GT_SIZES_TEXT (input));

  g_autoptr (GtTensor) grid = gt_cpu_contiguous (given, gt_dtype_for_compute (given->dtype), error);
  job.image = (GtInts){ input->sizes + 2, rank };
  job.grid = grid;
  job.points_per_image = gt_ints_product ((GtInts){ given->sizes + 1, rank });

  g_autoptr (GtTensor) y = grid != NULL ? gt_sample (input, (GtInts){ given->sizes, rank + 1 },
                                                     GT_SAMPLE_SUM, sample_grid_point, &job, error)
                                        : NULL;
  return y != NULL && gt_replace (&y, gt_movedim (y, GT_INTS (-1), GT_INTS (1), error))
         && gt_step_give (step, 0, gt_cast (y, input->dtype, error));
}

/* Adds to @grid the coordinates along its spatial dimension @dim, times their column of @theta.
 * @theta has a dimension of size 1 for each spatial one. */
static gboolean
add_coordinates (GtTensor **grid, GtTensor *theta, int dim, gint64 size, gboolean aligns_corners,
                 GError **error)
{
  int rank = theta->rank - 3;
  double reach = size > 1 && aligns_corners ? 1 : 1 - 1 / (double) size;
  g_autoptr (GtTensor) start = gt_real_scalar (-reach, error);
  g_autoptr (GtTensor) stop = start != NULL ? gt_real_scalar (reach, error) : NULL;
  g_autoptr (GtTensor) line =
      stop != NULL ? gt_linspace (start, stop, size, TRUE, theta->dtype, error) : NULL;
  g_autoptr (GtTensor) column = line != NULL ? gt_select (theta, -1, rank - 1 - dim, error) : NULL;

  return column != NULL
         && gt_replace (
             &line, gt_reshape (line, (GtInts){ (const gint64[]){ size, 1, 1, 1 }, rank + 1 - dim },
                                error))
         && gt_rewrite (&line, &gt_op_mul, column, error)
         && gt_rewrite (grid, &gt_op_add, line, error);
}

static gboolean
run_affine_grid (GtStep *step, GError **error)
{
  GtTensor *given = gt_step_tensor (step, 0);
  GtStepInts size;

  if (!gt_step_expect (step, GT_INPUTS ({ GT_ANY_FLOAT, .rank = 3 }, { GT_ANY_INTEGER, .rank = 1 }),
                       error)
      || !gt_step_read_ints (step, 1, NULL, &size, error))
    return FALSE;
  if (size.length != 4 && size.length != 5)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("the size needs 4 or 5 values, not %s"),
                    GT_TEXT (gt_step_ints (&size)));

  int rank = (int) size.length - 2;
  GtShape shape = {
    rank + 2, { size.values[0], size.values[2], size.values[3], rank == 3 ? size.values[4] : 0 }
  };
  shape.sizes[rank + 1] = rank;
  if (!gt_step_expect_sizes (step, 0, GT_INTS (size.values[0], rank, rank + 1), error))
    return FALSE;

  g_autoptr (GtTensor) result = gt_tensor_new (given->dtype, gt_shape_sizes (&shape), error);
  if (result == NULL || result->numel == 0)
    return gt_step_give (step, 0, g_steal_pointer (&result));

  g_autoptr (GtTensor) theta = gt_cast (given, gt_dtype_for_compute (given->dtype), error);
  for (int d = 0; d < rank && theta != NULL; d++)
    gt_replace (&theta, gt_unsqueeze (theta, 1, error));
  g_autoptr (GtTensor) grid = theta != NULL ? gt_select (theta, -1, rank, error) : NULL;
  for (int d = 0; d < rank; d++)
    if (grid == NULL
        || !add_coordinates (&grid, theta, d, shape.sizes[d + 1],
                             gt_node_get_int (step->node, "align_corners", 0) != 0, error))
      return FALSE;
  gt_cpu_copy (result, grid);
  return gt_step_give (step, 0, g_steal_pointer (&result));
}

/* Its points are (batch × offset groups, taps, places). */
typedef struct
{
  GtWindow window;
  const gint64 *image, *grid;
  gint64 n_groups, n_taps, n_places;
  const double *offsets;
  /* May be NULL. */
  const double *mask;
} Deformation;

static void
sample_deformed_point (GtSampler *sampler, gint64 point, gconstpointer data)
{
  const Deformation *job = data;
  const GtWindow *window = &job->window;
  gint64 row = point / job->n_places;
  gint64 place = point % job->n_places;
  gint64 tap = row % job->n_taps;
  const double *offsets = job->offsets + row * window->rank * job->n_places + place;
  GtAxisTaps axes[GT_MAX_WINDOW_RANK];

  for (gint64 d = window->rank - 1; d >= 0; d--)
    {
      gint64 pixel = place % job->grid[d] * window->stride[d]
                     + tap % window->kernel[d] * window->dilation[d] - window->padding_before[d];

      find_taps (&axes[d], &(Lookup){ .radius = 1, .padding = ZEROS }, job->image[d],
                 (double) pixel + offsets[d * job->n_places]);
      place /= job->grid[d];
      tap /= window->kernel[d];
    }
  gt_sampler_add (sampler, row / job->n_taps, axes, job->mask != NULL ? job->mask[point] : 1);
}

enum
{
  DEFORM_INPUT,
  DEFORM_WEIGHT,
  DEFORM_OFFSETS,
  DEFORM_BIAS,
  DEFORM_MASK
};

/* @shape is the result's. */
static gboolean
check_deformation (const GtStep *step, const Deformation *job, GtShape shape, GError **error)
{
  const GtTensor *input = gt_step_tensor (step, DEFORM_INPUT);
  const GtTensor *weight = gt_step_tensor (step, DEFORM_WEIGHT);
  gint64 groups = gt_node_get_int (step->node, "group", 1);
  gint64 n_channels = input->sizes[1];

  if (job->n_groups < 1 || job->n_groups > n_channels || n_channels % job->n_groups != 0
      || groups < 1 || n_channels % groups != 0 || n_channels / groups != weight->sizes[1])
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("%" PRId64 " channels do not match weights of sizes %s with %" PRId64
                       " groups and %" PRId64 " offset groups"),
                    n_channels, GT_SIZES_TEXT (weight), groups, job->n_groups);
  if (!gt_sizes_check (GT_INTS (n_channels, job->n_taps), error))
    return FALSE;

  shape.sizes[1] = job->n_groups * job->n_taps;
  if (!gt_step_expect_sizes (step, DEFORM_MASK, gt_shape_sizes (&shape), error))
    return FALSE;
  shape.sizes[1] *= job->window.rank;
  return gt_step_expect_sizes (step, DEFORM_OFFSETS, gt_shape_sizes (&shape), error);
}

/* What each tap reads at each place, of sizes (batch, channels × taps, places). */
static GtTensor *
gather_columns (const GtStep *step, Deformation job, GError **error)
{
  GtTensor *input = gt_step_tensor (step, DEFORM_INPUT);
  g_autoptr (GtTensor) offsets =
      gt_cpu_contiguous (gt_step_tensor (step, DEFORM_OFFSETS), GT_FLOAT64, error);
  g_autoptr (GtTensor) mask = NULL;
  GtShape grouped = { 0 };

  if (offsets == NULL
      || (gt_step_tensor (step, DEFORM_MASK) != NULL
          && (mask = gt_cpu_contiguous (gt_step_tensor (step, DEFORM_MASK), GT_FLOAT64, error))
                 == NULL))
    return NULL;
  job.offsets = gt_tensor_data (offsets);
  job.mask = mask != NULL ? gt_tensor_data (mask) : NULL;
  gt_shape_init (&grouped, gt_tensor_sizes (input));
  grouped.sizes[0] *= job.n_groups;
  grouped.sizes[1] /= job.n_groups;

  g_autoptr (GtTensor) y = gt_reshape (input, gt_shape_sizes (&grouped), error);
  if (y == NULL
      || !gt_replace (&y, gt_sample (y, GT_INTS (grouped.sizes[0], job.n_taps, job.n_places),
                                     GT_SAMPLE_SUM, sample_deformed_point, &job, error))
      || !gt_replace (&y, gt_permute (y, GT_INTS (0, 3, 1, 2), error)))
    return NULL;
  return gt_reshape (y, GT_INTS (input->sizes[0], input->sizes[1] * job.n_taps, job.n_places),
                     error);
}

/* Once the taps are gathered, a convolution with a window of 1 remains. */
static gboolean
run_deform_conv (GtStep *step, GError **error)
{
  GtTensor *input = gt_step_tensor (step, DEFORM_INPUT);
  GtTensor *weight = gt_step_tensor (step, DEFORM_WEIGHT);
  GtConvolution pointwise = { { 1, { 1 }, { 1 }, { 1 } },
                              gt_node_get_int (step->node, "group", 1) };
  GtShape shape;
  Deformation job = { .image = input->sizes + 2,
                      .grid = shape.sizes + 2,
                      .n_groups = gt_node_get_int (step->node, "offset_group", 1) };

  if (!gt_step_expect (step,
                       GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 3 }, { GT_ANY_FLOAT, .min_rank = 3 },
                                  { GT_ANY_FLOAT }, { GT_ANY_FLOAT, .rank = 1 }, { GT_ANY_FLOAT }),
                       error)
      || !gt_onnx_fit_window (step->node, input, gt_tensor_sizes (weight), &job.window, &shape,
                              error))
    return FALSE;
  job.n_taps = gt_ints_product ((GtInts){ job.window.kernel, job.window.rank });
  job.n_places = gt_ints_product ((GtInts){ job.grid, job.window.rank });
  if (!check_deformation (step, &job, shape, error))
    return FALSE;

  g_autoptr (GtTensor) flat_weight =
      gt_reshape (weight, GT_INTS (weight->sizes[0], weight->sizes[1] * job.n_taps, 1), error);
  g_autoptr (GtTensor) y = flat_weight != NULL ? gather_columns (step, job, error) : NULL;
  return y != NULL
         && gt_replace (&y,
                        gt_convolve (y, flat_weight, gt_step_tensor (step, DEFORM_BIAS), &pointwise,
                                     GT_INTS (shape.sizes[0], shape.sizes[1], job.n_places), error))
         && gt_replace (&y, gt_reshape (y, gt_shape_sizes (&shape), error))
         && gt_step_give (step, 0, gt_cast (y, input->dtype, error));
}

const GtNodeOp gt_onnx_sampling[] = {
  { "GridSample", .since = 16, .n_inputs = 2, .run = run_grid_sample,
    .prepare = prepare_grid_sample,
    GT_ATTRIBUTES (GT_OPTIONAL ("align_corners", INT), GT_OPTIONAL ("mode", STRING),
                   GT_OPTIONAL ("padding_mode", STRING)) },
  { "AffineGrid", .since = 20, .n_inputs = 2, .run = run_affine_grid,
    GT_ATTRIBUTES (GT_OPTIONAL ("align_corners", INT)) },
  { "DeformConv", .since = 19, .n_inputs = 3, .n_optional_inputs = 2, .run = run_deform_conv,
    GT_ATTRIBUTES (GT_OPTIONAL ("dilations", INTS), GT_OPTIONAL ("group", INT),
                   GT_OPTIONAL ("kernel_shape", INTS), GT_OPTIONAL ("offset_group", INT),
                   GT_OPTIONAL ("pads", INTS), GT_OPTIONAL ("strides", INTS)) },
  { NULL },
};
