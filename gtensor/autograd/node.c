#include "gtensor/autograd/node.h"

#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"

/* Guards the saved slots, since two threads may go backward through one node. */
static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

static _Thread_local gboolean is_disabled;

gboolean
gt_grad_is_enabled (void)
{
  return !is_disabled;
}

gboolean
gt_grad_set_enabled (gboolean is_enabled)
{
  gboolean was_enabled = !is_disabled;

  is_disabled = !is_enabled;
  return was_enabled;
}

gpointer
gt_grad_node_new (const GtGradNodeClass *klass, gsize size, const char *name, guint n_inputs,
                  guint n_saved)
{
  gsize total = size + n_inputs * sizeof (GtGradEdge) + n_saved * sizeof (GtSaved *);
  GtGradNode *node = gt_object_new (&klass->parent, total);

  memset ((char *) node + sizeof (GtObject), 0, total - sizeof (GtObject));
  gt_weak_ref (&node->object);
  node->name = name;
  node->n_inputs = n_inputs;
  node->n_saved = n_saved;
  node->inputs = (gpointer) ((char *) node + size);
  node->saved = (gpointer) (node->inputs + n_inputs);
  return node;
}

void
gt_grad_node_set_outputs (GtGradNode *node, GtTensor *const *outputs, guint n_outputs)
{
  static _Atomic guint64 n_nodes;

  node->sequence = atomic_fetch_add (&n_nodes, 1) + 1;
  node->n_outputs = n_outputs;
  node->outputs = g_new (GtTensor *, n_outputs);
  for (guint i = 0; i < n_outputs; i++)
    node->outputs[i] = gt_tensor_new_placeholder (outputs[i]);
}

static void
release_contents (GtGradNode *node)
{
  if (gt_grad_node_class (node)->clear != NULL)
    gt_grad_node_class (node)->clear (node);
  for (guint i = 0; i < node->n_saved; i++)
    gt_unref (node->saved[i]);
  for (guint i = 0; i < node->n_outputs; i++)
    gt_unref (node->outputs[i]);
  g_free (node->outputs);
  for (guint i = 0; i < node->n_inputs; i++)
    gt_unref (node->inputs[i].node);
}

/* Freeing a deep graph recursively would overflow the stack, so nested calls queue their nodes for
 * the outermost one. Each node has a weak reference to itself, which keeps its struct until
 * then. */
void
gt_grad_node_dispose (GtObject *object)
{
  static _Thread_local GtGradNode *waiting;
  static _Thread_local gboolean is_freeing;
  GtGradNode *node = (GtGradNode *) object;

  node->next_to_free = waiting;
  waiting = node;
  if (is_freeing)
    return;

  is_freeing = TRUE;
  while ((node = waiting) != NULL)
    {
      waiting = node->next_to_free;
      release_contents (node);
      gt_weak_unref (&node->object);
    }
  is_freeing = FALSE;
}

/* Moves or copies the references in the saved slots to @slots. FALSE if they are gone. */
static gboolean
take_slots (GtGradNode *node, GtSaved **slots, gboolean retains)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  if (node->has_freed_saved)
    return FALSE;
  for (guint i = 0; i < node->n_saved; i++)
    if (node->saved[i] != NULL)
      {
        slots[i] = retains ? gt_ref (node->saved[i]) : g_steal_pointer (&node->saved[i]);
        node->has_freed_saved = !retains;
      }
  return TRUE;
}

gboolean
gt_grad_node_unpack (GtGradNode *node, GtTensor **tensors, gboolean retains, GError **error)
{
  g_autofree GtSaved **slots = g_new0 (GtSaved *, node->n_saved);
  gboolean is_intact = TRUE;

  if (!take_slots (node, slots, retains))
    return gt_fail (
        error, GT_ERROR_STATE,
        _ ("an earlier backward pass freed what this step saved; give that pass retain_graph"));
  for (guint i = 0; i < node->n_saved; i++)
    {
      if (slots[i] == NULL)
        continue;

      GtTensor *tensor = is_intact ? gt_saved_get (slots[i], error) : NULL;
      is_intact = tensor != NULL;
      if (tensors != NULL)
        tensors[i] = tensor;
      else
        gt_unref (tensor);
      gt_unref (slots[i]);
    }
  return is_intact;
}
