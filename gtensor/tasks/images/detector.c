#include "gtensor/base/allocator.h"
#include "gtensor/tasks/images/pixels.h"
#include "gtensor/tasks/labels.h"

#include <math.h>

#define BOX_VALUES 4
/* The most boxes that suppression keeps, which bounds its time. */
#define MAX_KEPT 1000

/* An output as a table, with a row for each box. */
typedef struct
{
  const float *values;
  gint64 n_rows, n_columns, row_stride, column_stride;
} Table;

static double
cell (const Table *table, gint64 row, gint64 column)
{
  return table->values[row * table->row_stride + column * table->column_stride];
}

static Table
table_of (const GtTensor *output, gboolean is_transposed)
{
  return (Table){ gt_tensor_data (output), output->sizes[is_transposed],
                  output->sizes[!is_transposed], output->strides[is_transposed],
                  output->strides[!is_transposed] };
}

/* From a centre and a size, in units of @width and @height. */
static GtBox
read_box (const Table *table, gint64 row, double width, double height)
{
  double x = cell (table, row, 0), y = cell (table, row, 1);
  double half_width = cell (table, row, 2) / 2, half_height = cell (table, row, 3) / 2;

  return (GtBox){ (x - half_width) * width, (y - half_height) * height, (x + half_width) * width,
                  (y + half_height) * height };
}

static void
add (GArray *found, const GtImageOptions *options, gint64 index, double score, GtBox box)
{
  if (score > options->threshold && isfinite (box.left + box.top + box.right + box.bottom))
    g_array_append_vals (found, &(GtPrediction){ NULL, index, score, box }, 1);
}

/* DETR has a last class for “no object”, and a softmax. Its successors have neither. */
static gboolean
read_detr (const GtImageCall *call, GtTensor *const *outputs, GtRegion region, GArray *found,
           GError **error)
{
  const GtImageOptions *options = &call->options;
  Table logits = table_of (outputs[0], FALSE), boxes = table_of (outputs[1], FALSE);
  GtScoreFunction function = options->score_function;

  if (boxes.n_columns != BOX_VALUES || boxes.n_rows != logits.n_rows)
    return gt_task_network_refuse_output (&call->task->network, 1, gt_tensor_sizes (outputs[1]),
                                          error);
  if (function == GT_SCORE_AUTO)
    function = options->labels->len == logits.n_columns ? GT_SCORE_SIGMOID : GT_SCORE_SOFTMAX;

  gint64 n_classes = logits.n_columns - (function == GT_SCORE_SOFTMAX);
  if (options->labels->len != logits.n_columns
      && !gt_labels_check (options->labels, n_classes, error))
    return FALSE;

  gt_autofree double *scores = gt_alloc_n (logits.n_columns, sizeof *scores, error);
  for (gint64 row = 0; scores != NULL && n_classes > 0 && row < logits.n_rows; row++)
    {
      GtBox box = read_box (&boxes, row, (double) region.sizes[GT_X], (double) region.sizes[GT_Y]);
      gint64 best = 0;

      gt_score (function, logits.values + row * logits.row_stride, scores, logits.n_columns);
      for (gint64 i = 1; i < n_classes; i++)
        best = scores[i] > scores[best] ? i : best;
      add (found, options, best, scores[best], box);
    }
  return scores != NULL;
}

static double
area (GtBox box)
{
  return fmax (box.right - box.left, 0) * fmax (box.bottom - box.top, 0);
}

static double
intersection_over_union (GtBox a, GtBox b)
{
  double shared = area ((GtBox){ fmax (a.left, b.left), fmax (a.top, b.top),
                                 fmin (a.right, b.right), fmin (a.bottom, b.bottom) });

  return shared / (area (a) + area (b) - shared);
}

/* Drops each box that overlaps a better one of its class. */
static void
suppress (GArray *found, double max_overlap)
{
  GtPrediction *boxes = (GtPrediction *) found->data;
  guint n_kept = 0;

  gt_predictions_sort (found);
  for (guint i = 0; i < found->len && n_kept < MAX_KEPT; i++)
    {
      gboolean is_covered = FALSE;

      for (guint better = 0; better < n_kept && !is_covered; better++)
        is_covered = boxes[better].index == boxes[i].index
                     && intersection_over_union (boxes[better].box, boxes[i].box) > max_overlap;
      if (!is_covered)
        boxes[n_kept++] = boxes[i];
    }
  g_array_set_size (found, n_kept);
}

/* YOLOv10 and later give their final boxes: two corners, a score and the number of a class. YOLOv5
 * of one class has six columns too, but its last is a probability. */
static gboolean
holds_final_boxes (const Table *table)
{
  for (gint64 row = 0; table->n_columns == BOX_VALUES + 2 && row < table->n_rows; row++)
    {
      double class = cell (table, row, BOX_VALUES + 1);

      if (!(class >= 0 && class < G_MAXINT && class == floor (class)))
        return FALSE;
    }
  return table->n_columns == BOX_VALUES + 2;
}

/* YOLOv8 has a column for each box: a centre, a size, and each class's probability. YOLOv5 has a
 * row for each, with the probability of any object before the classes. Masks and poses follow
 * those. */
static gboolean
read_yolo (const GtImageCall *call, GtTensor *output, GArray *found, GError **error)
{
  const GtImageOptions *options = &call->options;
  gint64 n_labels = options->labels->len, *sizes = output->sizes;
  gboolean has_columns = n_labels > 0 && sizes[0] == BOX_VALUES + n_labels
                             ? sizes[1] != BOX_VALUES + 2 || sizes[0] < sizes[1]
                             : sizes[0] < sizes[1] && sizes[1] != BOX_VALUES + 2
                                   && sizes[1] != BOX_VALUES + 1 + n_labels;
  Table table = table_of (output, has_columns);
  gboolean has_objectness = !has_columns && table.n_columns != BOX_VALUES + n_labels;
  gint64 first = BOX_VALUES + has_objectness, n_classes = n_labels ?: table.n_columns - first;

  if (!has_columns && holds_final_boxes (&table))
    {
      for (gint64 row = 0; row < table.n_rows; row++)
        add (found, options, (gint64) cell (&table, row, 5), cell (&table, row, 4),
             (GtBox){ cell (&table, row, 0), cell (&table, row, 1), cell (&table, row, 2),
                      cell (&table, row, 3) });
      return TRUE;
    }
  if (table.n_columns <= first)
    return gt_task_network_refuse_output (&call->task->network, 0, gt_tensor_sizes (output), error);
  if (first + n_classes > table.n_columns)
    return gt_labels_check (options->labels, table.n_columns - first, error);

  for (gint64 row = 0; row < table.n_rows; row++)
    {
      gint64 best = first;

      for (gint64 i = first + 1; i < first + n_classes; i++)
        best = cell (&table, row, i) > cell (&table, row, best) ? i : best;
      add (found, options, best - first,
           cell (&table, row, best) * (has_objectness ? cell (&table, row, BOX_VALUES) : 1),
           read_box (&table, row, 1, 1));
    }
  suppress (found, options->iou_threshold);
  return TRUE;
}

static GArray *
read_outputs (const GtImageCall *call, GtTensor *const *outputs, GtRegion region, GError **error)
{
  const GtTaskNetwork *network = &call->task->network;

  for (int i = 0; i < network->n_outputs; i++)
    if (outputs[i]->rank != 2)
      {
        gt_task_network_refuse_output (network, i, gt_tensor_sizes (outputs[i]), error);
        return NULL;
      }

  g_autoptr (GArray) found =
      gt_predictions_new (MAX (outputs[0]->sizes[0], outputs[0]->sizes[1]), error);
  gboolean ok = found != NULL
                && (network->n_outputs == 2 ? read_detr (call, outputs, region, found, error)
                                            : read_yolo (call, outputs[0], found, error));
  return ok ? g_steal_pointer (&found) : NULL;
}

static double
to_photo (double position, int d, const GtTensor *image, const GtTensor *fitted, GtRegion region)
{
  double fraction = (position + (double) region.start[d]) / (double) fitted->sizes[d];

  return CLAMP (fraction, 0, 1) * (double) image->sizes[d];
}

GArray *
gt_image_detect (const GtImageCall *call, GtTensor *image, const GtProgress *progress,
                 GError **error)
{
  GtRegion region;
  g_autoptr (GtTensor) fitted = gt_image_fit (call, image, &region, progress, error);
  GtTensor *outputs[GT_MAX_TASK_OUTPUTS] = { NULL };
  GArray *found = fitted != NULL && gt_image_run (call, fitted, region, outputs, progress, error)
                      ? read_outputs (call, outputs, region, error)
                      : NULL;

  for (int i = 0; i < GT_MAX_TASK_OUTPUTS; i++)
    gt_unref (outputs[i]);
  if (found == NULL)
    return NULL;

  gt_predictions_sort (found);
  for (guint i = 0; i < found->len; i++)
    {
      GtPrediction *each = &g_array_index (found, GtPrediction, i);

      each->label = gt_labels_get (call->options.labels, each->index);
      each->box = (GtBox){ to_photo (each->box.left, GT_X, image, fitted, region),
                           to_photo (each->box.top, GT_Y, image, fitted, region),
                           to_photo (each->box.right, GT_X, image, fitted, region),
                           to_photo (each->box.bottom, GT_Y, image, fitted, region) };
    }
  return found;
}
