#include "gtensor/autograd/engine.h"

#include "gtensor/autograd/history.h"
#include "gtensor/autograd/leaf.h"
#include "gtensor/autograd/sum.h"
#include "gtensor/base/error.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/dnnl/backend.h"

/* One node's state in a pass. It is kept out of the node, so that passes can share a graph. */
typedef struct
{
  GtGradNode *node;
  /* The caller asked for the gradient of one of its outputs. */
  gboolean is_requested;
  gboolean runs;
  GtTensor *grads[];
} Task;

typedef struct
{
  GtGradEdge root;
  /* From the newest node to the oldest, so each comes before all that it holds. */
  GPtrArray *tasks;
  GHashTable *task_by_node;
  gboolean retains;
  gboolean records;
  /* Buffers that each task's GtFlow reuses. */
  GPtrArray *sums;
  GPtrArray *saved;
} Pass;

static void
task_clear_grads (Task *task)
{
  for (guint i = 0; i < task->node->n_outputs; i++)
    g_clear_pointer (&task->grads[i], gt_unref);
}

static void
task_free (gpointer task)
{
  task_clear_grads (task);
  g_free (task);
}

static void
pass_clear (Pass *pass)
{
  g_clear_pointer (&pass->tasks, g_ptr_array_unref);
  g_clear_pointer (&pass->task_by_node, g_hash_table_unref);
  g_clear_pointer (&pass->sums, g_ptr_array_unref);
  g_clear_pointer (&pass->saved, g_ptr_array_unref);
  gt_grad_edge_clear (&pass->root);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Pass, pass_clear)

static Task *
find_task (const Pass *pass, const GtGradNode *node)
{
  return g_hash_table_lookup (pass->task_by_node, node);
}

static void
add_task (Pass *pass, GtGradNode *node)
{
  if (node == NULL || find_task (pass, node) != NULL)
    return;

  Task *task = g_malloc0 (sizeof *task + node->n_outputs * sizeof (GtTensor *));
  task->node = node;
  g_ptr_array_add (pass->tasks, task);
  g_hash_table_insert (pass->task_by_node, node, task);
}

static int
compare_tasks (gconstpointer a, gconstpointer b)
{
  guint64 first = (*(Task *const *) a)->node->sequence;
  guint64 second = (*(Task *const *) b)->node->sequence;

  return (first < second) - (first > second);
}

static GtTensor *
make_seed (const Pass *pass, const GtTensor *root, GtTensor *gradient, GError **error)
{
  if (gradient == NULL && root->numel != 1)
    return gt_fail_null (
        error, GT_ERROR_SHAPE,
        _ ("a tensor of sizes %s is not one number; reduce it, or give a gradient of those sizes"),
        GT_SIZES_TEXT (root));
  if (gradient == NULL)
    {
      GtTensor *one = gt_tensor_new (root->dtype, gt_tensor_sizes (root), error);

      if (one != NULL)
        gt_cpu_fill_int (one, 1);
      return one;
    }

  if (!gt_tensor_check_defined (gradient, error))
    return NULL;
  if (!gt_ints_equal (gt_tensor_sizes (gradient), gt_tensor_sizes (root)))
    return gt_fail_null (error, GT_ERROR_SHAPE, _ ("a gradient of sizes %s does not suit sizes %s"),
                         GT_SIZES_TEXT (gradient), GT_SIZES_TEXT (root));
  if (gt_history_find_refusal (gradient) != NULL)
    return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED, "%s", gt_history_find_refusal (gradient));

  g_auto (GtGradEdge) edge = pass->records ? gt_history_get_edge (gradient) : (GtGradEdge){ 0 };
  return gt_history_recall (gradient, edge);
}

static gboolean
pass_init (Pass *pass, GtTensor *root, GtTensor *gradient, GError **error)
{
  if (!gt_tensor_check_defined (root, error))
    return FALSE;
  if (!gt_tensor_requires_grad (root))
    return gt_fail (
        error, GT_ERROR_STATE,
        _ ("the tensor does not depend on any that requires a gradient, or was computed in a no-grad scope"));
  if (gt_history_find_refusal (root) != NULL)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, "%s", gt_history_find_refusal (root));
  GtTensor *seed = make_seed (pass, root, gradient, error);
  if (seed == NULL)
    return FALSE;

  pass->root = gt_history_get_edge (root);
  pass->tasks = g_ptr_array_new_with_free_func (task_free);
  pass->task_by_node = g_hash_table_new (NULL, NULL);
  pass->sums = g_ptr_array_new ();
  pass->saved = g_ptr_array_new_with_free_func (gt_unref);
  add_task (pass, pass->root.node);
  for (guint t = 0; t < pass->tasks->len; t++)
    {
      const GtGradNode *node = ((Task *) pass->tasks->pdata[t])->node;

      for (guint i = 0; i < node->n_inputs; i++)
        add_task (pass, node->inputs[i].node);
    }
  g_ptr_array_sort (pass->tasks, compare_tasks);
  return gt_sum_add (&find_task (pass, pass->root.node)->grads[pass->root.output], root, seed,
                     error);
}

/* Where the gradient of @edge adds up, or NULL if nothing needs it. */
static GtTensor **
find_sum (const Pass *pass, GtGradEdge edge)
{
  Task *task = edge.node != NULL ? find_task (pass, edge.node) : NULL;

  return task != NULL && (task->runs || task->is_requested) ? &task->grads[edge.output] : NULL;
}

static gboolean
check_node (GtGradNode *node, GError **error)
{
  if (node->refusal != NULL)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, "%s", node->refusal);
  return node->n_saved == 0 || gt_grad_node_unpack (node, NULL, TRUE, error);
}

/* Finds the nodes that must run, and checks them all before any frees its saved tensors. */
static gboolean
plan (const Pass *pass, gboolean fills_leaves, GError **error)
{
  for (guint t = pass->tasks->len; t-- > 0;)
    {
      Task *task = pass->tasks->pdata[t];
      GtGradNode *node = task->node;

      task->runs = fills_leaves && gt_is_leaf_node (node) && gt_leaf_node_is_live (node);
      for (guint i = 0; i < node->n_inputs && !task->runs; i++)
        task->runs = find_sum (pass, node->inputs[i]) != NULL;
      if (task->runs && !check_node (node, error))
        {
          gt_error_name_operation (error, node->name);
          return FALSE;
        }
    }
  return TRUE;
}

/* Gives the saved inputs and outputs their history back. They become strided, to have views. */
static gboolean
recall_saved (GtGradNode *node, GtTensor **saved, GError **error)
{
  for (guint i = 0; i < MIN (node->n_saved, node->n_inputs + node->n_outputs); i++)
    {
      GtGradEdge edge =
          i < node->n_inputs ? node->inputs[i] : (GtGradEdge){ node, i - node->n_inputs };

      if (saved[i] == NULL)
        continue;
      gt_replace (&saved[i], gt_history_recall (saved[i], edge));
      if (gt_dnnl_is_tensor (saved[i]) && !gt_make_strided (&saved[i], error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
run_node (const Pass *pass, GtGradNode *node, GtTensor **grads, GError **error)
{
  gboolean has_gradient = gt_is_leaf_node (node);

  g_ptr_array_set_size (pass->sums, (int) node->n_inputs);
  g_ptr_array_set_size (pass->saved, (int) node->n_saved);
  GtFlow flow = { node, grads, (GtTensor **) pass->saved->pdata, (GtTensor ***) pass->sums->pdata };
  if (node->n_saved > 0 && !gt_grad_node_unpack (node, flow.saved, pass->retains, error))
    return FALSE;
  if (pass->records && !recall_saved (node, flow.saved, error))
    return FALSE;

  for (guint i = 0; i < node->n_inputs; i++)
    flow.sums[i] = find_sum (pass, node->inputs[i]);
  for (guint i = 0; i < node->n_outputs; i++)
    {
      has_gradient |= grads[i] != NULL;
      if (grads[i] != NULL && (pass->records || !node->takes_dnnl)
          && !gt_make_strided (&grads[i], error))
        return FALSE;
    }
  return !has_gradient || gt_grad_node_class (node)->backward (&flow, error);
}

static gboolean
run_task (const Pass *pass, Task *task, GError **error)
{
  GtGradNode *node = task->node;
  g_autofree GtTensor **requested = NULL;

  /* Another reference keeps the node from writing into a gradient that the caller will get. */
  if (task->is_requested)
    {
      requested = g_new (GtTensor *, node->n_outputs);
      for (guint i = 0; i < node->n_outputs; i++)
        requested[i] = task->grads[i] != NULL ? gt_ref (task->grads[i]) : NULL;
    }

  gboolean has_run = run_node (pass, node, task->grads, error);
  g_ptr_array_set_size (pass->saved, 0);
  task_clear_grads (task);
  if (requested != NULL)
    memcpy (task->grads, requested, node->n_outputs * sizeof (GtTensor *));
  if (!has_run)
    gt_error_name_operation (error, node->name);
  return has_run;
}

static gboolean
prepare_leaf (Task *task, GError **error)
{
  if (gt_leaf_node_prepare (task->node, &task->grads[0], error))
    return TRUE;
  gt_error_name_operation (error, task->node->name);
  return FALSE;
}

/* No leaf changes until all are prepared, so a lack of memory changes none. */
static gboolean
run (const Pass *pass, gboolean fills_leaves, GError **error)
{
  g_auto (GtNoGrad) scope = { gt_grad_set_enabled (pass->records) };

  if (!plan (pass, fills_leaves, error))
    return FALSE;
  for (guint t = 0; t < pass->tasks->len; t++)
    {
      Task *task = pass->tasks->pdata[t];

      if (task->runs
          && !(gt_is_leaf_node (task->node) ? prepare_leaf (task, error)
                                            : run_task (pass, task, error)))
        return FALSE;
    }
  for (guint t = 0; t < pass->tasks->len; t++)
    {
      Task *task = pass->tasks->pdata[t];

      if (task->runs && gt_is_leaf_node (task->node) && !run_task (pass, task, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
gt_backward (GtTensor *root, GtTensor *gradient, gboolean retains, GError **error)
{
  g_auto (Pass) pass = { .retains = retains };

  return pass_init (&pass, root, gradient, error) && run (&pass, TRUE, error);
}

static gboolean
request (const Pass *pass, GtTensor *input, gsize position, GArray *edges, GError **error)
{
  if (!gt_tensor_check_defined (input, error))
    return FALSE;

  GtGradEdge edge = gt_history_get_edge (input);
  g_array_append_val (edges, edge);
  if (edge.node == NULL)
    return gt_fail (error, GT_ERROR_STATE, _ ("input %zu does not require a gradient"), position);

  Task *task = find_task (pass, edge.node);
  if (task == NULL)
    return gt_fail (error, GT_ERROR_STATE, _ ("the tensor does not depend on input %zu"), position);
  task->is_requested = TRUE;
  return gt_history_find_refusal (input) == NULL
         || gt_fail (error, GT_ERROR_NOT_SUPPORTED, "%s", gt_history_find_refusal (input));
}

/* Turns @sum into a gradient for the caller. If @anchor is given, it keeps its history, and also
 * depends on that. */
static gboolean
hand_out (GtTensor **sum, const GtTensor *input, GtTensor *anchor, GError **error)
{
  g_auto (GtGradEdge) term = *sum != NULL ? gt_history_get_edge (*sum) : (GtGradEdge){ 0 };

  if (!gt_leaf_settle (sum, input, error))
    return FALSE;
  if (anchor != NULL)
    gt_history_start_sum (*sum, (GtGradEdge[]){ term, { (GtGradNode *) anchor->history.node } }, 2,
                          1);
  return TRUE;
}

/* A tensor that depends on all of @edges, with slopes of 0. Recorded gradients depend on it, so
 * that the second derivative of what is linear in an input is 0, and not an error. */
static GtTensor *
make_anchor (GtTensor *root, const GArray *edges)
{
  GtTensor *anchor = gt_tensor_detach (root);

  gt_history_start_sum (anchor, (GtGradEdge *) edges->data, edges->len, 0);
  return anchor;
}

GPtrArray *
gt_compute_gradients (GtTensor *root, GtTensor *const *inputs, gsize n_inputs, GtTensor *gradient,
                      GtGraphUse use, GError **error)
{
  g_auto (Pass) pass = { .retains = use != GT_GRAPH_FREE, .records = use == GT_GRAPH_CREATE };
  g_autoptr (GArray) edges = g_array_new (FALSE, FALSE, sizeof (GtGradEdge));
  g_autoptr (GPtrArray) gradients = g_ptr_array_new_with_free_func (gt_unref);

  g_array_set_clear_func (edges, (GDestroyNotify) gt_grad_edge_clear);
  if (!pass_init (&pass, root, gradient, error))
    return NULL;
  for (gsize i = 0; i < n_inputs; i++)
    if (!request (&pass, inputs[i], i, edges, error))
      return NULL;
  if (!run (&pass, FALSE, error))
    return NULL;

  /* The tasks drop their references first, so that an unshared gradient is returned without a
   * copy. */
  for (guint i = 0; i < edges->len; i++)
    {
      GtTensor *sum = *find_sum (&pass, g_array_index (edges, GtGradEdge, i));

      g_ptr_array_add (gradients, sum != NULL ? gt_ref (sum) : NULL);
    }
  g_ptr_array_set_size (pass.tasks, 0);

  g_autoptr (GtTensor) anchor = pass.records ? make_anchor (root, edges) : NULL;
  for (guint i = 0; i < gradients->len; i++)
    if (!hand_out ((GtTensor **) &gradients->pdata[i], inputs[i], anchor, error))
      return NULL;
  return g_steal_pointer (&gradients);
}
