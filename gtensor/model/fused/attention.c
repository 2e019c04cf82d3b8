#include "gtensor/model/fused/attention.h"

#include "gtensor/base/threads.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/model/fused/original.h"
#include "gtensor/model/onnx/apply.h"
#include "gtensor/model/onnx/heads.h"
#include "gtensor/ops/operators.h"

enum
{
  QUERIES,
  KEYS,
  VALUES,
  /* Only where the heads are grouped. */
  KEY_SIZES,
  VALUE_SIZES,
};

static gboolean
is_grouped (const GtStep *step)
{
  return step->node->n_inputs > VALUE_SIZES;
}

static GtTensor *
get_mask (const GtStep *step)
{
  return gt_step_tensor (step, (is_grouped (step) ? VALUE_SIZES : VALUES) + 1);
}

/* In a float16 network that is widened, the keys and values may be a cache of float16. */
static gboolean
is_narrow_cache (const GtStep *step, int index)
{
  return gt_node_get_int (step->node, "is_widened", FALSE)
         && gt_step_tensor (step, index)->dtype == GT_FLOAT16;
}

static gboolean
has_one_dtype (const GtStep *step)
{
  GtDType dtype = gt_step_tensor (step, QUERIES)->dtype;

  for (int i = KEYS; i <= VALUES; i++)
    if (gt_step_tensor (step, i)->dtype != dtype && !is_narrow_cache (step, i))
      return FALSE;
  return (get_mask (step) == NULL || get_mask (step)->dtype == dtype)
         && gt_dtype_category (dtype) == GT_CATEGORY_FLOAT && gt_original_takes (step->node, dtype);
}

/* Input @index without its repeats, if the Reshape after it joins those to the heads. */
static GtTensor *
view_unrepeated (const GtStep *step, int index, gint64 n_heads)
{
  GtTensor *repeated = gt_step_tensor (step, index);
  const gint64 *sizes = repeated->sizes;
  GtStepInts joined;

  if (repeated->rank != 5 || (repeated->strides[2] != 0 && sizes[2] != 1)
      || sizes[1] * sizes[2] != n_heads || repeated->numel == 0
      || !gt_step_read_ints (step, index - KEYS + KEY_SIZES, NULL, &joined, NULL)
      || !gt_ints_equal (gt_step_ints (&joined), GT_INTS (sizes[0], n_heads, sizes[3], sizes[4])))
    return NULL;
  return gt_select (repeated, 2, 0, NULL);
}

/* Some exporters join the batch and the heads. */
static GtTensor *
attend_to_rank_3 (GtTensor *queries, GtTensor *keys, GtTensor *values, GtTensor *mask, double scale)
{
  g_autoptr (GtTensor) y = gt_unsqueeze (queries, 0, NULL);
  g_autoptr (GtTensor) key_heads = gt_unsqueeze (keys, 0, NULL);
  g_autoptr (GtTensor) value_heads = gt_unsqueeze (values, 0, NULL);

  return y != NULL && key_heads != NULL && value_heads != NULL
                 && gt_heads_check (y, key_heads, value_heads, NULL)
                 && gt_replace (&y, gt_heads_attend (y, key_heads, value_heads, mask, scale, NULL))
             ? gt_select (y, 0, 0, NULL)
             : NULL;
}

/* NULL if these operands are not those of attention. */
static GtTensor *
try_kernel (const GtStep *step)
{
  GtTensor *queries = gt_step_tensor (step, QUERIES), *mask = get_mask (step);
  gint64 axis = gt_node_get_int (step->node, "axis", -1);
  double scale = gt_node_get_float (step->node, "scale", 1);

  if (!has_one_dtype (step) || (is_grouped (step) && queries->rank != 4))
    return NULL;

  g_autoptr (GtTensor) keys = is_grouped (step)
                                  ? view_unrepeated (step, KEYS, queries->sizes[1])
                                  : gt_transpose (gt_step_tensor (step, KEYS), -1, -2, NULL);
  g_autoptr (GtTensor) values = is_grouped (step)
                                    ? view_unrepeated (step, VALUES, queries->sizes[1])
                                    : gt_ref (gt_step_tensor (step, VALUES));
  if (keys == NULL || values == NULL)
    return NULL;

  int rank = MAX (MAX (queries->rank, keys->rank), mask != NULL ? mask->rank : 0);
  if (axis != -1 && axis != rank - 1)
    return NULL;
  if (is_grouped (step))
    return gt_heads_check (queries, keys, values, NULL)
               ? gt_heads_attend (queries, keys, values, mask, scale, NULL)
               : NULL;

  gboolean is_step = queries->rank == rank && keys->rank == rank && (rank == 3 || rank == 4)
                     && gt_size_from_end (queries, 2) == 1
                     && gt_size_from_end (queries, 3) == gt_size_from_end (keys, 3);
  GtTensor *y = !is_step    ? NULL
                : rank == 3 ? attend_to_rank_3 (queries, keys, values, mask, scale)
                : gt_heads_check (queries, keys, values, NULL)
                    ? gt_heads_attend (queries, keys, values, mask, scale, NULL)
                    : NULL;
  return y != NULL ? y : gt_attention (queries, keys, values, mask, FALSE, scale, NULL);
}

typedef struct
{
  const guint32 *bits;
  gint64 length;
  gboolean may_be_zero;
  _Atomic gboolean has_odd_row;
} Survey;

static void
survey_rows (gint64 begin, gint64 end, int thread, gpointer data)
{
  /* Adding this carries the exponent of an infinity or a NaN into the sign. */
  const guint32 carry = 1 << 23;
  Survey *survey = data;
  const guint32 *row = survey->bits + begin * survey->length;

  for (gint64 length = survey->length; begin < end; begin++, row += length)
    {
      guint32 any = 0, carried = 0;

      for (gint64 i = 0; i < length; i++)
        {
          any |= row[i] & G_MAXINT32;
          carried |= (row[i] & G_MAXINT32) + carry;
        }
      if (carried > G_MAXINT32 || (any == 0 && !survey->may_be_zero))
        survey->has_odd_row = TRUE;
    }
}

/* Whether the kernel's result can stand for that of the original nodes. It scales and normalises in
 * another order, which matters for infinities and NaN. It also gives zeros for a query whose keys
 * are all masked, where a bare Softmax gives NaN. */
static gboolean
is_as_original (const GtStep *step, GtTensor *result)
{
  gboolean has_plain_rows = result->dtype == GT_FLOAT32 && result->strides[result->rank - 1] == 1
                            && gt_tensor_is_reusable (result);
  g_autoptr (GtTensor) rows =
      has_plain_rows ? gt_ref (result) : gt_cpu_contiguous (result, GT_FLOAT32, NULL);

  if (rows == NULL || rows->numel == 0)
    return FALSE;

  Survey survey = { gt_tensor_data (rows), gt_size_from_end (rows, 1),
                    get_mask (step) != NULL && gt_node_get_int (step->node, "zeroes_nan", 0) != 0 };
  gt_parallel_for (rows->numel / survey.length, gt_threads_for (rows->numel, GT_GRAIN), survey_rows,
                   &survey);
  return !survey.has_odd_row;
}

static gboolean
run (GtStep *step, GError **error)
{
  GtTensor *result = try_kernel (step);

  if (result != NULL && is_as_original (step, result))
    return gt_step_give (step, 0, result);
  gt_unref (result);
  for (int i = KEYS; i <= VALUES; i++)
    if (is_narrow_cache (step, i) && !gt_value_widen_float16 (&step->inputs[i], error))
      return FALSE;
  return gt_step_run_original (step, error);
}

const GtNodeOp gt_fused_attention = { "FusedAttention", .run = run };
