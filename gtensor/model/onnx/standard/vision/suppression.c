/* Non-maximum suppression: each class keeps its best boxes, less those that overlap a better one.
 */
#include "gtensor/base/allocator.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/expect.h"
#include "gtensor/ops/operators.h"

#include <math.h>
#include <stdlib.h>

typedef struct
{
  gint64 index;
  float score;
  float low[2], high[2];
  float area;
} Box;

typedef struct
{
  gint64 n_boxes;
  gint64 max_kept;
  double max_overlap;
  /* NaN if there is none. */
  double threshold;
  gboolean has_centers;
} Options;

static Box
make_box (const Options *options, const float *values, gint64 index, float score)
{
  Box box = { index, score };

  for (int d = 0; d < 2; d++)
    {
      float a = options->has_centers ? values[d] - values[d + 2] / 2 : values[d];
      float b = options->has_centers ? values[d] + values[d + 2] / 2 : values[d + 2];

      box.low[d] = MIN (a, b);
      box.high[d] = MAX (a, b);
    }
  box.area = (box.high[0] - box.low[0]) * (box.high[1] - box.low[1]);
  return box;
}

static int
compare_boxes (const void *left, const void *right)
{
  const Box *a = left;
  const Box *b = right;

  if (a->score != b->score)
    return a->score > b->score ? -1 : 1;
  return (a->index > b->index) - (a->index < b->index);
}

/* The intersection over the union. */
static float
get_overlap (const Box *a, const Box *b)
{
  float shared = 1;

  for (int d = 0; d < 2; d++)
    {
      float side = MIN (a->high[d], b->high[d]) - MAX (a->low[d], b->low[d]);

      if (!(side > 0))
        return 0;
      shared *= side;
    }
  return shared / (a->area + b->area - shared);
}

/* Puts the boxes that one class keeps at the start of @boxes, the best first, and counts them. */
static gint64
suppress (const Options *options, const float *coordinates, const float *scores, Box *boxes)
{
  gint64 n_candidates = 0;
  gint64 n_kept = 0;

  for (gint64 i = 0; i < options->n_boxes; i++)
    if (!isnan (scores[i]) && !(scores[i] <= options->threshold))
      boxes[n_candidates++] = make_box (options, coordinates + 4 * i, i, scores[i]);
  qsort (boxes, n_candidates, sizeof *boxes, compare_boxes);

  /* After a cancel, the executor drops the result. */
  for (gint64 i = 0; i < n_candidates && n_kept < options->max_kept
                     && !gt_monitor_is_cancelled (gt_monitor_get ());
       i++)
    {
      gint64 better = 0;

      while (better < n_kept && !(get_overlap (&boxes[better], &boxes[i]) > options->max_overlap))
        better++;
      if (better == n_kept)
        boxes[n_kept++] = boxes[i];
    }
  return n_kept;
}

static gboolean
read_options (Options *options, const GtStep *step, GError **error)
{
  const GtTensor *scores = gt_step_tensor (step, 1);

  *options = (Options){ .threshold = NAN,
                        .has_centers = gt_node_get_int (step->node, "center_point_box", 0) != 0 };
  if (!gt_step_expect (step,
                       GT_INPUTS ({ GT_ANY_FLOAT, .rank = 3 }, { GT_ANY_FLOAT, .rank = 3 },
                                  { GT_ANY_INTEGER }, { GT_ANY_FLOAT }, { GT_ANY_FLOAT }),
                       error)
      || !gt_step_expect_sizes (step, 0, GT_INTS (scores->sizes[0], scores->sizes[2], 4), error)
      || !gt_step_read_int (step, 2, &options->max_kept, error)
      || !gt_step_read_real (step, 3, &options->max_overlap, error)
      || !gt_step_read_real (step, 4, &options->threshold, error))
    return FALSE;
  if (!(options->max_overlap >= 0 && options->max_overlap <= 1))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“iou_threshold” must be from 0 to 1, not %g"),
                    options->max_overlap);
  options->n_boxes = scores->numel > 0 ? scores->sizes[2] : 0;
  options->max_kept = CLAMP (options->max_kept, 0, options->n_boxes);
  return TRUE;
}

static gboolean
run_suppression (GtStep *step, GError **error)
{
  Options options;

  if (!read_options (&options, step, error))
    return FALSE;

  g_autoptr (GtTensor) coordinates =
      gt_cpu_contiguous (gt_step_tensor (step, 0), GT_FLOAT32, error);
  g_autoptr (GtTensor) scores =
      coordinates != NULL ? gt_cpu_contiguous (gt_step_tensor (step, 1), GT_FLOAT32, error) : NULL;
  gint64 n_lists = scores != NULL && options.max_kept > 0 ? scores->sizes[0] * scores->sizes[1] : 0;
  g_autoptr (GtTensor) selected =
      scores != NULL ? gt_tensor_new (GT_INT64, GT_INTS (n_lists * options.max_kept, 3), error)
                     : NULL;
  gt_autofree Box *boxes =
      selected != NULL ? gt_alloc (options.n_boxes * sizeof *boxes, error) : NULL;
  if (boxes == NULL)
    return FALSE;

  gint64 *rows = gt_tensor_data (selected);
  gint64 n_rows = 0;
  for (gint64 list = 0; list < n_lists && !gt_monitor_is_cancelled (gt_monitor_get ()); list++)
    {
      gint64 batch = list / scores->sizes[1];
      gint64 n_kept = suppress (
          &options, (const float *) gt_tensor_data (coordinates) + 4 * batch * options.n_boxes,
          (const float *) gt_tensor_data (scores) + list * options.n_boxes, boxes);

      for (gint64 i = 0; i < n_kept; i++, n_rows++)
        memcpy (rows + 3 * n_rows, (gint64[]){ batch, list % scores->sizes[1], boxes[i].index },
                3 * sizeof *rows);
    }
  return gt_replace (&selected, gt_narrow (selected, 0, 0, n_rows, error))
         && gt_step_give (step, 0, gt_clone (selected, error));
}

const GtNodeOp gt_onnx_suppression[] = {
  { "NonMaxSuppression", .since = 10, .n_inputs = 2, .n_optional_inputs = 3, .run = run_suppression,
    .flags = GT_NODE_IS_QUADRATIC, GT_ATTRIBUTES (GT_OPTIONAL ("center_point_box", INT)) },
  { NULL },
};
