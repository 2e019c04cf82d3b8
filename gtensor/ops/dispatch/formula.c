#include "gtensor/ops/dispatch/formula.h"

GtTensor *
gt_steps_keep (GtSteps *steps, GtTensor *tensor)
{
  if (steps->first_error == NULL)
    steps->first_error = g_steal_pointer (&steps->latest_error);
  g_clear_error (&steps->latest_error);

  if (steps->made == NULL)
    steps->made = g_ptr_array_new_full (8, gt_unref);
  g_ptr_array_add (steps->made, tensor);
  return tensor;
}

gboolean
gt_steps_finish (GtSteps *steps, GError **error)
{
  g_clear_pointer (&steps->made, g_ptr_array_unref);
  if (steps->first_error == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&steps->first_error));
  return FALSE;
}

GtTensor *
gt_steps_return (GtSteps *steps, GtTensor *lent, GError **error)
{
  g_autoptr (GtTensor) result = lent != NULL ? gt_ref (lent) : NULL;

  return gt_steps_finish (steps, error) ? g_steal_pointer (&result) : NULL;
}

gboolean
gt_steps_give (GtSteps *steps, const GtBackward *back, GtTensor *const *lent, int count,
               GError **error)
{
  gboolean has_given = TRUE;

  for (int i = 0; i < count && has_given && steps->first_error == NULL; i++)
    has_given = lent[i] == NULL || GT_GIVE (i, gt_ref (lent[i]));
  return gt_steps_finish (steps, error) && has_given;
}

GtTensor *
gt_steps_refuse (GtSteps *steps, const char *reason)
{
  return gt_steps_keep (steps,
                        gt_fail_null (&steps->latest_error, GT_ERROR_NOT_SUPPORTED, "%s", reason));
}

gboolean
gt_steps_any (GtSteps *steps, GtTensor *tensor)
{
  GtTensor *answer = DO (any, tensor, GT_NO_INTS, FALSE);

  return steps->first_error == NULL && *(guint8 *) gt_tensor_data (answer);
}

gboolean
gt_formula_run (const GtBackward *back, GtFormula *formula, GError **error)
{
  for (int position = 0; position < back->op->n_params && RESULT->numel > 0; position++)
    if (gt_wants (back, position) && OPERAND (position)->numel > 0)
      {
        GtSteps steps = { 0 };
        GtTensor *lent = formula (back, position, &steps);
        g_autoptr (GtTensor) gradient = lent != NULL ? gt_ref (lent) : NULL;

        if (!gt_steps_finish (&steps, error)
            || (gradient != NULL && !GT_GIVE (position, g_steal_pointer (&gradient))))
          return FALSE;
      }
  return TRUE;
}
