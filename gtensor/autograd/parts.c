/* The gradient of a read spreads the part over zeros, and that of a spread reads it. The gradient
 * of a write is a read and a write of zeros. So these three can record each other to any order. */
#include "gtensor/autograd/parts.h"

#include "gtensor/autograd/history.h"
#include "gtensor/autograd/sum.h"
#include "gtensor/base/error.h"
#include "gtensor/core/overlap.h"
#include "gtensor/cpu/copy.h"

enum
{
  WRITE_BEFORE,
  WRITE_PART,
  N_WRITE_INPUTS
};

/* A write or a spread. A read's part is its output. */
typedef struct
{
  GtGradNode node;
  GtTensor *part; /* a placeholder */
} PartNode;

static void
part_clear (GtGradNode *node)
{
  gt_unref (((PartNode *) node)->part);
}

static GtGradNode *
part_node_new (const GtGradNodeClass *klass, guint n_inputs, const GtTensor *part)
{
  PartNode *self = gt_grad_node_new (klass, sizeof *self, "view", n_inputs, 0);
  g_autoptr (GtTensor) flat = gt_tensor_new_storage_placeholder (part);

  self->part = gt_tensor_new_placeholder (part);
  gt_grad_node_set_outputs (&self->node, &flat, 1);
  return &self->node;
}

static GtTensor *
view_part (const GtTensor *flat, const GtTensor *part, GError **error)
{
  GtGeometry geometry;

  gt_tensor_get_geometry (part, &geometry);
  return gt_tensor_new_view (flat, &geometry, error);
}

/* Borrows the storage's gradient, to view and overwrite. One that has a history gets a node of its
 * own, so that only reads and writes add to the gradient of that. */
static GtTensor *
borrow_flat (const GtFlow *flow, GError **error)
{
  GtTensor **flat = &flow->grads[0];

  if (gt_is_scratch (*flat) && (*flat)->is_contiguous && (*flat)->offset == 0)
    return *flat;
  return gt_replace (flat, gt_copy_recorded (*flat, flow->node->outputs[0], error)) ? *flat : NULL;
}

/* Takes @gradient, which holds the elements of @part in the output of @storage, or is NULL. */
static gboolean
give_read (const GtFlow *flow, guint input, GtTensor *gradient, GtGradNode *storage, GtTensor *part,
           GError **error)
{
  g_autoptr (GtGradNode) read = storage != NULL ? gt_read_node_new (storage, part) : NULL;

  if (gradient != NULL)
    gt_history_start (gradient, (GtGradEdge){ read, 0 });
  return gt_flow_give (flow, input, gradient, error);
}

static gboolean
spread_backward (const GtFlow *flow, GError **error)
{
  GtTensor *part = ((PartNode *) flow->node)->part;
  GtTensor *flat = borrow_flat (flow, error);

  return flat != NULL
         && give_read (flow, 0, view_part (flat, part, error), (GtGradNode *) flat->history.node,
                       part, error);
}

static const GtGradNodeClass spread_class = { .parent.dispose = gt_grad_node_dispose,
                                              .backward = spread_backward,
                                              .clear = part_clear };

static gboolean
read_backward (const GtFlow *flow, GError **error)
{
  GtTensor *grad = flow->grads[0];
  gboolean records = gt_grad_is_enabled ();
  g_autoptr (GtTensor) spread = NULL;
  GtTensor **flat = records ? &spread : flow->sums[0];

  if (!gt_sum_make_writable (flat, gt_grad_edge_describe (flow->node->inputs[0]), error))
    return FALSE;

  g_autoptr (GtTensor) part = view_part (*flat, flow->node->outputs[0], error);
  if (part == NULL)
    return FALSE;
  gt_add_into (part, grad);
  if (!records)
    return TRUE;

  g_autoptr (GtGradNode) node = NULL;
  if (gt_tensor_requires_grad (grad))
    {
      GtGradEdge edge = gt_history_get_edge (grad);

      node = part_node_new (&spread_class, 1, part);
      node->inputs[0] = edge;
    }
  gt_history_start (spread, (GtGradEdge){ node, 0 });
  return gt_flow_give (flow, 0, g_steal_pointer (&spread), error);
}

static gboolean
write_backward (const GtFlow *flow, GError **error)
{
  GtTensor *written = ((PartNode *) flow->node)->part;
  GtTensor *flat = borrow_flat (flow, error);
  g_autoptr (GtTensor) part = flat != NULL ? view_part (flat, written, error) : NULL;

  if (part == NULL)
    return FALSE;
  if (!gt_tensor_check_no_self_overlap (part, NULL))
    return gt_fail (
        error, GT_ERROR_NOT_SUPPORTED,
        _ ("the elements of a tensor of sizes %s share memory, so its storage has no gradient; clone it first"),
        GT_SIZES_TEXT (part));

  GtGradNode *storage = (GtGradNode *) flat->history.node;
  if (gt_flow_wants (flow, WRITE_PART)
      && !give_read (flow, WRITE_PART, gt_copy_like (part, written, error), storage, part, error))
    return FALSE;
  if (!gt_flow_wants (flow, WRITE_BEFORE))
    return TRUE;

  gt_cpu_fill_int (part, 0);
  g_autoptr (GtGradNode) cleared =
      storage != NULL ? gt_write_node_new (storage, part, (GtGradEdge){ NULL, 0 }) : NULL;
  GtTensor *before =
      view_part (flat, gt_grad_edge_describe (flow->node->inputs[WRITE_BEFORE]), error);
  return before != NULL && give_read (flow, WRITE_BEFORE, before, cleared, before, error);
}

static const GtGradNodeClass read_class = { .parent.dispose = gt_grad_node_dispose,
                                            .backward = read_backward };
static const GtGradNodeClass write_class = { .parent.dispose = gt_grad_node_dispose,
                                             .backward = write_backward,
                                             .clear = part_clear };

GtGradNode *
gt_read_node_new (GtGradNode *storage, GtTensor *part)
{
  GtGradNode *read = gt_grad_node_new (&read_class, sizeof *read, "view", 1, 0);

  read->inputs[0].node = gt_ref (storage);
  gt_grad_node_set_outputs (read, &part, 1);
  return read;
}

GtGradNode *
gt_write_node_new (GtGradNode *storage, const GtTensor *part, GtGradEdge edge)
{
  GtGradNode *write = part_node_new (&write_class, N_WRITE_INPUTS, part);

  write->inputs[WRITE_BEFORE] = gt_grad_edge_copy ((GtGradEdge){ storage, 0 });
  write->inputs[WRITE_PART] = gt_grad_edge_copy (edge);
  write->refusal = gt_history_find_refusal (part);
  return write;
}
