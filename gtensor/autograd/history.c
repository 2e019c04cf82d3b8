/* A write through one view changes the gradients of all views that overlap it. So a view group has
 * a node for its whole storage, seen as a flat tensor. A write replaces that node with one made
 * from the old node and the written part. Each other member gets a node that reads its part of the
 * new one, when it is next used. */
#include "gtensor/autograd/history.h"

#include "gtensor/autograd/parts.h"
#include "gtensor/autograd/sum.h"
#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"
#include "gtensor/core/overlap.h"

/* Reading a tensor may refresh its stale node, and several threads may read it at once. */
static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

/* Its output is the sum of its first inputs, and has a slope of 0 in the others. */
typedef struct
{
  GtGradNode node;
  guint n_terms;
} SumNode;

static gboolean
sum_backward (const GtFlow *flow, GError **error)
{
  for (guint i = 0; i < ((SumNode *) flow->node)->n_terms; i++)
    if (gt_flow_wants (flow, i) && !gt_flow_give (flow, i, gt_ref (flow->grads[0]), error))
      return FALSE;
  return TRUE;
}

static void
view_group_dispose (GtObject *object)
{
  gt_unref (((GtViewGroup *) object)->contents);
}

static const GtGradNodeClass sum_class = { .parent.dispose = gt_grad_node_dispose,
                                           .backward = sum_backward };
static const GtObjectClass view_group_class = { .dispose = view_group_dispose };

/* NULL if all of @edges, which it borrows, are constants. */
static GtGradNode *
sum_node_new (GtTensor *output, const GtGradEdge *edges, guint n_edges, guint n_terms)
{
  gboolean has_history = FALSE;

  for (guint i = 0; i < n_edges; i++)
    has_history |= edges[i].node != NULL;
  if (!has_history)
    return NULL;

  SumNode *self = gt_grad_node_new (&sum_class, sizeof *self, "copy", n_edges, 0);
  for (guint i = 0; i < n_edges; i++)
    self->node.inputs[i] = gt_grad_edge_copy (edges[i]);
  self->n_terms = n_terms;
  self->node.takes_dnnl = TRUE;
  self->node.refusal = gt_history_find_refusal (output);
  gt_grad_node_set_outputs (&self->node, &output, 1);
  return &self->node;
}

/* Records that the elements of @member now come from @edge. */
static void
record_write (GtViewGroup *view_group, const GtTensor *member, GtGradEdge edge)
{
  g_autoptr (GtGradNode) before = (GtGradNode *) view_group->contents;

  view_group->contents = &gt_write_node_new (before, member, edge)->object;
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
    return gt_grad_edge_copy (peek_edge (tensor));

  /* Declared first, so that it is dropped after the lock is. */
  g_autoptr (GtObject) stale = NULL;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  if (history->node == NULL || history->generation != view_group->generation)
    {
      GtGradNode *read = gt_read_node_new ((GtGradNode *) view_group->contents, tensor);

      stale = atomic_exchange (&history->node, &read->object);
      history->output = 0;
      history->generation = view_group->generation;
    }
  return gt_grad_edge_copy (peek_edge (tensor));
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
  gt_unref (atomic_exchange (&result->history.node, (GtObject *) gt_grad_edge_copy (edge).node));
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
  g_auto (GtGradEdge) edge = gt_history_get_edge (source);
  g_autoptr (GtGradNode) node = sum_node_new (tensor, &edge, 1, 1);

  gt_history_set_edge (tensor, (GtGradEdge){ node, 0 });
}

GtGradNode *
gt_history_start_sum (GtTensor *result, const GtGradEdge *edges, guint n_edges, guint n_terms)
{
  g_autoptr (GtGradNode) node = sum_node_new (result, edges, n_edges, n_terms);

  gt_history_start (result, (GtGradEdge){ node, 0 });
  return node;
}

GtTensor *
gt_history_recall (GtTensor *saved, GtGradEdge edge)
{
  GtTensor *twin = gt_tensor_detach (saved);

  twin->is_weak_scalar = saved->is_weak_scalar;
  gt_history_start (twin, edge);
  return twin;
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
