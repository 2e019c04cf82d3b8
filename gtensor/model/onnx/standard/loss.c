#include "gtensor/cpu/copy.h"
#include "gtensor/model/onnx/apply.h"

enum
{
  SCORES,
  TARGETS,
  WEIGHTS
};
enum
{
  MEAN,
  SUM,
  NONE
};

static int
get_reduction (const GtNode *node, GError **error)
{
  return gt_node_get_choice (node, "reduction",
                             (const char *const[]){ "mean", "sum", "none", NULL }, error);
}

static gboolean
prepare_loss (GtNode *node, GError **error)
{
  return get_reduction (node, error) >= 0;
}

static gboolean
check_inputs (const GtStep *step, GError **error)
{
  const GtTensor *scores = gt_step_tensor (step, SCORES);
  GtShape targets = { scores->rank - 1, { scores->sizes[0] } };

  for (int dim = 2; dim < scores->rank; dim++)
    targets.sizes[dim - 1] = scores->sizes[dim];
  return gt_step_expect (step,
                         GT_INPUTS ({ GT_ANY_FLOAT, .min_rank = 2 }, { GT_ANY_INTEGER },
                                    { GT_ANY_FLOAT, .rank = 1 }),
                         error)
         && gt_step_expect_sizes (step, TARGETS, gt_shape_sizes (&targets), error)
         && gt_step_expect_sizes (step, WEIGHTS, GT_INTS (scores->sizes[1]), error);
}

/* Checks @classes, and gives each its weight in @weights. An ignored one becomes class 0 and is
 * marked in
 * @ignored. All three are contiguous. */
static gboolean
weigh_targets (const GtStep *step, GtTensor *classes, GtTensor *weights, GtTensor *ignored,
               GError **error)
{
  const GtAttribute *ignore = gt_node_find_attribute (step->node, "ignore_index", GT_ATTRIBUTE_INT);
  gint64 n_classes = gt_step_tensor (step, SCORES)->sizes[1];
  gint64 *targets = gt_tensor_data (classes);
  g_autoptr (GtTensor) table = NULL;

  if (gt_step_tensor (step, WEIGHTS) != NULL
      && (table = gt_cpu_contiguous (gt_step_tensor (step, WEIGHTS), GT_FLOAT64, error)) == NULL)
    return FALSE;
  for (gint64 i = 0; i < classes->numel; i++)
    {
      gboolean is_ignored = ignore != NULL && targets[i] == ignore->integer;

      if (is_ignored)
        targets[i] = 0;
      if (targets[i] < 0 || targets[i] >= n_classes)
        return gt_fail (error, GT_ERROR_INDEX,
                        _ ("the target %" PRId64 " is not one of the %" PRId64 " classes"),
                        targets[i], n_classes);
      ((guint8 *) gt_tensor_data (ignored))[i] = is_ignored;
      ((double *) gt_tensor_data (weights))[i] =
          is_ignored      ? 0
          : table != NULL ? ((const double *) gt_tensor_data (table))[targets[i]]
                          : 1;
    }
  return TRUE;
}

static gboolean
give_loss (GtStep *step, GtTensor *log_chances, GError **error)
{
  GtTensor *targets = gt_step_tensor (step, TARGETS);
  int reduction = get_reduction (step->node, NULL);
  g_autoptr (GtTensor) y = gt_cpu_clone (targets, GT_INT64, error);
  g_autoptr (GtTensor) weights =
      y != NULL ? gt_tensor_new (GT_FLOAT64, gt_tensor_sizes (targets), error) : NULL;
  g_autoptr (GtTensor) ignored =
      weights != NULL ? gt_tensor_new (GT_BOOL, gt_tensor_sizes (targets), error) : NULL;

  /* An ignored target's loss is its weight of 0, even where its probability is 0. */
  if (ignored == NULL || !weigh_targets (step, y, weights, ignored, error)
      || !gt_replace (&y, gt_unsqueeze (y, 1, error))
      || !gt_replace (&y, gt_gather (log_chances, 1, y, error))
      || !gt_replace (&y, gt_select (y, 1, 0, error)) || !gt_replace (&y, gt_neg (y, error))
      || !gt_rewrite (&y, &gt_op_mul, weights, error)
      || !gt_replace (&y, gt_where (ignored, weights, y, error)))
    return FALSE;
  if (reduction != NONE && !gt_replace (&y, gt_sum (y, GT_NO_INTS, FALSE, error)))
    return FALSE;
  if (reduction == MEAN
      && !(gt_replace (&weights, gt_sum (weights, GT_NO_INTS, FALSE, error))
           && gt_rewrite (&y, &gt_op_div, weights, error)))
    return FALSE;
  return gt_step_give (step, 0, gt_cast (y, log_chances->dtype, error));
}

static gboolean
run_likelihood_loss (GtStep *step, GError **error)
{
  return check_inputs (step, error) && give_loss (step, gt_step_tensor (step, SCORES), error);
}

static gboolean
run_cross_entropy_loss (GtStep *step, GError **error)
{
  g_autoptr (GtTensor) log_chances =
      check_inputs (step, error) ? gt_log_softmax (gt_step_tensor (step, SCORES), 1, error) : NULL;

  return log_chances != NULL && give_loss (step, log_chances, error)
         && gt_step_give (step, 1, g_steal_pointer (&log_chances));
}

const GtNodeOp gt_onnx_loss[] = {
  { "NegativeLogLikelihoodLoss", .since = 12, .n_inputs = 2, .n_optional_inputs = 1,
    .run = run_likelihood_loss, .prepare = prepare_loss,
    GT_ATTRIBUTES (GT_OPTIONAL ("ignore_index", INT), GT_OPTIONAL ("reduction", STRING)) },
  { "SoftmaxCrossEntropyLoss", .since = 12, .n_inputs = 2, .n_optional_inputs = 1,
    .n_extra_outputs = 1, .run = run_cross_entropy_loss, .prepare = prepare_loss,
    GT_ATTRIBUTES (GT_OPTIONAL ("ignore_index", INT), GT_OPTIONAL ("reduction", STRING)) },
  { NULL },
};
