/* A write through one view changes the gradients of all views that overlap it. So a view group has
 * a node for its whole storage, seen as a flat tensor. A write replaces that node with one made
 * from the old node and the written part, like PyTorch's CopySlices. Each other member gets a node
 * that reads its part of the new one, when it is next used. */
#include "gtensor/autograd/history.h"

#include "gtensor/autograd/sum.h"
#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"
#include "gtensor/core/overlap.h"
#include "gtensor/cpu/copy.h"

/* Reading a tensor may refresh its stale node, and several threads may read it at once. */
static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

enum
{
  WRITE_BEFORE,
  WRITE_PART,
  N_WRITE_INPUTS
};

typedef struct
{
  GtGradNode node;
  GtTensor *part; /* a placeholder */
} WriteNode;

static GtTensor *
view_part (const GtTensor *flat, const GtTensor *part, GError **error)
{
  GtGeometry geometry;

  gt_tensor_get_geometry (part, &geometry);
  return gt_tensor_new_view (flat, &geometry, error);
}

static gboolean
read_backward (const GtFlow *flow, GError **error)
{
  GtTensor *flat = gt_flow_borrow_sum (flow, 0, error);
  g_autoptr (GtTensor) part = flat != NULL ? view_part (flat, flow->node->outputs[0], error) : NULL;

  if (part != NULL)
    gt_add_into (part, flow->grads[0]);
  return part != NULL;
}

/* Only read and write nodes add to a storage's gradient, so it is contiguous and safe to
 * overwrite. */
static gboolean
write_backward (const GtFlow *flow, GError **error)
{
  const GtTensor *written = ((WriteNode *) flow->node)->part;
  GtTensor *flat = flow->grads[0];
  g_autoptr (GtTensor) part = view_part (flat, written, error);

  if (part == NULL)
    return FALSE;
  if (!gt_tensor_check_no_self_overlap (part, NULL))
    return gt_fail (
        error, GT_ERROR_NOT_SUPPORTED,
        _ ("the elements of a tensor of sizes %s share memory, so its storage has no gradient; clone it first"),
        GT_SIZES_TEXT (part));
  if (gt_flow_wants (flow, WRITE_PART)
      && !gt_flow_give (flow, WRITE_PART, gt_copy_like (part, written, error), error))
    return FALSE;
  if (!gt_flow_wants (flow, WRITE_BEFORE))
    return TRUE;

  gt_cpu_fill_int (part, 0);
  return gt_flow_give (
      flow, WRITE_BEFORE,
      view_part (flat, gt_grad_edge_describe (flow->node->inputs[WRITE_BEFORE]), error), error);
}

static void
write_clear (GtGradNode *node)
{
  gt_unref (((WriteNode *) node)->part);
}

static gboolean
pass_backward (const GtFlow *flow, GError **error)
{
  return gt_flow_give (flow, 0, gt_ref (flow->grads[0]), error);
}

static void
view_group_dispose (GtObject *object)
{
  gt_unref (((GtViewGroup *) object)->contents);
}

static const GtGradNodeClass read_class = { .parent.dispose = gt_grad_node_dispose,
                                            .backward = read_backward };
static const GtGradNodeClass write_class = { .parent.dispose = gt_grad_node_dispose,
                                             .backward = write_backward,
                                             .clear = write_clear };
static const GtGradNodeClass pass_class = { .parent.dispose = gt_grad_node_dispose,
                                            .backward = pass_backward };
static const GtObjectClass view_group_class = { .dispose = view_group_dispose };

static GtGradEdge
copy_edge (GtGradEdge edge)
{
  return (GtGradEdge){ edge.node != NULL ? gt_ref (edge.node) : NULL, edge.output };
}

/* Records that the elements of @member now come from @edge. */
static void
record_write (GtViewGroup *view_group, const GtTensor *member, GtGradEdge edge)
{
  WriteNode *write = gt_grad_node_new (&write_class, sizeof *write, "view", N_WRITE_INPUTS, 0);
  g_autoptr (GtTensor) flat = gt_tensor_new_storage_placeholder (member);

  write->part = gt_tensor_new_placeholder (member);
  write->node.inputs[WRITE_BEFORE].node = (GtGradNode *) view_group->contents;
  write->node.inputs[WRITE_PART] = copy_edge (edge);
  write->node.refusal = gt_history_find_refusal (member);
  gt_grad_node_set_outputs (&write->node, &flat, 1);
  view_group->contents = &write->node.object;
}

static GtGradEdge
peek_edge (const GtTensor *tensor)
{
  return (GtGradEdge){ (GtGradNode *) tensor->history.node, tensor->history.output };
}

GtGradEdge
gt_history_get_edge (GtTensor *tensor)
{
  GtHistory *history = &tensor->history;
  GtViewGroup *view_group = history->view_group;
  if (view_group == NULL || view_group->contents == NULL || history->is_unrecorded_view)
    return copy_edge (peek_edge (tensor));

  /* Declared first, so that it is dropped after the lock is. */
  g_autoptr (GtObject) stale = NULL;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  if (history->node == NULL || history->generation != view_group->generation)
    {
      GtGradNode *read = gt_grad_node_new (&read_class, sizeof *read, "view", 1, 0);

      read->inputs[0].node = gt_ref (view_group->contents);
      gt_grad_node_set_outputs (read, &tensor, 1);
      stale = atomic_exchange (&history->node, &read->object);
      history->output = 0;
      history->generation = view_group->generation;
    }
  return copy_edge (peek_edge (tensor));
}

static gboolean
can_have_gradient (const GtTensor *tensor)
{
  return gt_dtype_category (tensor->dtype) >= GT_CATEGORY_FLOAT;
}

void
gt_history_start (GtTensor *result, GtGradEdge edge)
{
  if (!can_have_gradient (result))
    return;
  result->history.output = edge.output;
  gt_unref (atomic_exchange (&result->history.node, (GtObject *) copy_edge (edge).node));
}

void
gt_history_set_edge (GtTensor *tensor, GtGradEdge edge)
{
  GtViewGroup *view_group = tensor->history.view_group;

  if (!can_have_gradient (tensor) || (edge.node == NULL && !gt_history_is_tracked (tensor)))
    return;
  if (view_group != NULL && !tensor->history.is_view && gt_is_unique (view_group))
    gt_tensor_leave_view_group (tensor);
  else if (view_group != NULL)
    {
      record_write (view_group, tensor, edge);
      tensor->history.generation = ++view_group->generation;
    }
  gt_history_start (tensor, edge);
}

void
gt_history_pass (GtTensor *tensor, GtTensor *source)
{
  g_autoptr (GtGradNode) node = NULL;

  if (gt_tensor_requires_grad (source))
    {
      node = gt_grad_node_new (&pass_class, sizeof *node, "copy", 1, 0);
      node->inputs[0] = gt_history_get_edge (source);
      node->takes_dnnl = TRUE;
      node->refusal = gt_history_find_refusal (tensor);
      gt_grad_node_set_outputs (node, &tensor, 1);
    }
  gt_history_set_edge (tensor, (GtGradEdge){ node, 0 });
}

/* Borrowed. */
static GtViewGroup *
ensure_view_group (GtTensor *base)
{
  GtViewGroup *view_group = base->history.view_group;
  if (view_group != NULL)
    return view_group;

  GtViewGroup *made = gt_object_new (&view_group_class, sizeof *made);
  made->contents = NULL;
  made->generation = base->history.generation;
  made->is_of_leaf = gt_history_is_leaf (base);
  if (base->history.node != NULL)
    record_write (made, base, peek_edge (base));

  /* Another thread may be making a view too. */
  if (atomic_compare_exchange_strong (&base->history.view_group, &view_group, made))
    return made;
  gt_unref (made);
  return view_group;
}

void
gt_history_add_view (GtTensor *view, GtTensor *base)
{
  GtViewGroup *view_group = gt_ref (ensure_view_group (base));

  gt_tensor_leave_view_group (view);
  atomic_store_explicit (&view->history.view_group, view_group, memory_order_relaxed);
  view->history.generation = view_group->generation;
  view->history.is_view = TRUE;
  view->history.is_unrecorded_view = base->history.is_unrecorded_view || view->dtype != base->dtype
                                     || (view_group->contents != NULL && !gt_grad_is_enabled ());
}

gboolean
gt_history_is_leaf (const GtTensor *tensor)
{
  return tensor->history.node != NULL && gt_is_leaf_node (peek_edge (tensor).node);
}

gboolean
gt_history_check_write (const GtTensor *tensor, GError **error)
{
  const GtViewGroup *view_group = tensor->history.view_group;

  if (gt_history_is_leaf (tensor) || (view_group != NULL && view_group->is_of_leaf))
    return gt_fail (
        error, GT_ERROR_STATE,
        _ ("a leaf that requires a gradient, or a view of one, can be written only in a no-grad scope"));
  if (tensor->history.is_unrecorded_view)
    return gt_fail (
        error, GT_ERROR_STATE,
        _ ("a write to a view that was made in a no-grad scope, or in another dtype, cannot be recorded; write to a clone"));
  return !gt_tensor_has_storage (tensor) || gt_tensor_check_no_self_overlap (tensor, error);
}

gboolean
gt_history_cut (GtTensor *tensor, GError **error)
{
  if (!gt_history_is_tracked (tensor) || !gt_grad_is_enabled ())
    return TRUE;
  if (!gt_history_check_write (tensor, error))
    return FALSE;
  gt_history_set_edge (tensor, (GtGradEdge){ NULL, 0 });
  return TRUE;
}

const char *
gt_history_find_refusal (const GtTensor *tensor)
{
  if (gt_dtype_category (tensor->dtype) == GT_CATEGORY_COMPLEX)
    return _ ("gradients through complex numbers are not supported");
  if (gt_tensor_is_sparse (tensor))
    return _ ("gradients through sparse tensors are not supported");
  return NULL;
}
