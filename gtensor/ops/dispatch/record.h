/* Records a call of an operator for a backward pass. Only gt_op_invoke() uses this. */
#pragma once

#include "gtensor/autograd/node.h"
#include "gtensor/ops/dispatch/op.h"

typedef struct
{
  const GtOp *op;
  /* NULL if the operator has no gradient of its own, or no operand requires one. */
  GtGradNode *node;
  guint32 reads;
  GtTensor *target;
  GtTensor *kept[GT_MAX_KEPT];
} GtRecord;

void gt_record_clear (GtRecord *record);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtRecord, gt_record_clear)

/* Before the operator runs. @target is the tensor that the call will write, or NULL. */
gboolean gt_record_begin (GtRecord *record, GtCall *call, const GtArg *args, GtTensor *target,
                          GError **error);

/* After it has run: gives the results their history, or an in-place operator's target. */
gboolean gt_record_finish (GtRecord *record, const GtArg *args, GtArg *results, GError **error);

/* Adds results that are views to their operands' view groups. Even a call that is not recorded does
 * this, since a later write through either may be recorded. */
void gt_record_views (const GtOp *op, const GtArg *args, GtArg *results);

static inline gboolean
gt_may_be_view (const GtTensor *result)
{
  return gt_tensor_has_storage (result) && !gt_is_unique (result->storage);
}

gboolean gt_is_operand (const GtOp *op, const GtArg *args, const GtTensor *tensor);
