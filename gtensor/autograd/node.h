/* The graph of gradients. A node stands for one recorded step. It holds the nodes that its inputs
 * came from and never a tensor that has a history, so there is no cycle. */
#pragma once

#include "gtensor/autograd/saved.h"

typedef struct GtGradNode GtGradNode;

/* One output of a node. A NULL node stands for a constant. */
typedef struct
{
  GtGradNode *node;
  guint output;
} GtGradEdge;

static inline GtGradEdge
gt_grad_edge_copy (GtGradEdge edge)
{
  return (GtGradEdge){ edge.node != NULL ? gt_ref (edge.node) : NULL, edge.output };
}

static inline void
gt_grad_edge_clear (GtGradEdge *edge)
{
  gt_unref (g_steal_pointer (&edge->node));
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtGradEdge, gt_grad_edge_clear)

/* The context in which one node's backward() runs. The engine owns all of it. */
typedef struct
{
  GtGradNode *node;
  /* For each output, its gradient with its sizes and dtype, or NULL for zeros. Not all are NULL. */
  GtTensor **grads;
  /* For each of the node's saved slots, the tensor or NULL. In a recorded pass, those of its inputs
   * and outputs have their history back. */
  GtTensor **saved;
  /* For each input, the accumulator of its gradient, or NULL if none is wanted. */
  GtTensor ***sums;
} GtFlow;

typedef struct
{
  GtObjectClass parent; /* its dispose is gt_grad_node_dispose() */
  /* Gives the inputs their gradients. If gt_grad_is_enabled(), the pass is recorded, and they must
   * have a history that is right for further derivatives. */
  gboolean (*backward) (const GtFlow *flow, GError **error);
  /* Frees what the subclass holds. May be NULL. */
  void (*clear) (GtGradNode *node);
  /* Whether the node accumulates a leaf's gradient, like PyTorch's AccumulateGrad. */
  gboolean is_leaf;
} GtGradNodeClass;

/* Once it has outputs, a node is immutable, except that it may free its saved tensors. */
struct GtGradNode
{
  GtObject object;
  const char *name; /* static */
  /* Why a backward pass cannot go through it, or NULL. Static. */
  const char *refusal;
  /* The order of creation: higher than that of every node that it holds. */
  guint64 sequence;
  /* Whether it takes gradients that are oneDNN tensors, and not only strided ones. */
  gboolean takes_dnnl;
  gboolean has_freed_saved;
  guint n_inputs;
  guint n_outputs;
  guint n_saved;
  GtGradEdge *inputs;
  GtTensor **outputs; /* placeholders */
  /* The inputs, then the outputs, then any others. Some may be NULL. */
  GtSaved **saved;
  GtGradNode *next_to_free;
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtGradNode, gt_unref)

/* A node of @size bytes, with its inputs, its saved slots and its subclass's fields all zero. */
gpointer gt_grad_node_new (const GtGradNodeClass *klass, gsize size, const char *name,
                           guint n_inputs, guint n_saved);

/* Completes a node whose inputs are set. It keeps only a description of @outputs. */
void gt_grad_node_set_outputs (GtGradNode *node, GtTensor *const *outputs, guint n_outputs);

void gt_grad_node_dispose (GtObject *object);

/* Fills @tensors, which may be NULL just to check, with references to what the node saved. Unless
 * @retains, the node then drops its own. */
gboolean gt_grad_node_unpack (GtGradNode *node, GtTensor **tensors, gboolean retains,
                              GError **error);

static inline const GtGradNodeClass *
gt_grad_node_class (const GtGradNode *node)
{
  return (const GtGradNodeClass *) node->object.klass;
}

static inline gboolean
gt_is_leaf_node (const GtGradNode *node)
{
  return gt_grad_node_class (node)->is_leaf;
}

/* The placeholder of the tensor that @edge stands for. */
static inline const GtTensor *
gt_grad_edge_describe (GtGradEdge edge)
{
  return edge.node->outputs[edge.output];
}

/* Whether this thread records operators. */
gboolean gt_grad_is_enabled (void);

/* Returns what it was. */
gboolean gt_grad_set_enabled (gboolean is_enabled);

/* g_auto (GtNoGrad) scope = gt_no_grad_enter (); records nothing until the scope ends. */
typedef struct
{
  gboolean was_enabled;
} GtNoGrad;

static inline GtNoGrad
gt_no_grad_enter (void)
{
  return (GtNoGrad){ gt_grad_set_enabled (FALSE) };
}

static inline void
gt_no_grad_leave (GtNoGrad *scope)
{
  gt_grad_set_enabled (scope->was_enabled);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtNoGrad, gt_no_grad_leave)
