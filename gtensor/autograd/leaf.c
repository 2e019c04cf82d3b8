#include "gtensor/autograd/leaf.h"

#include "gtensor/autograd/history.h"
#include "gtensor/autograd/sum.h"
#include "gtensor/base/error.h"
#include "gtensor/base/lock.h"
#include "gtensor/base/threads.h"
#include "gtensor/core/overlap.h"

/* Guards every tensor's pointer to its gradient. */
static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

typedef struct
{
  GtGradNode node;
  GtTensor *tensor; /* weak */
  /* Held while a pass adds to the gradient. */
  GtLock adding;
} LeafNode;

GtTensor *
gt_leaf_get_grad (GtTensor *tensor)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);

  return tensor->history.grad != NULL ? gt_ref (tensor->history.grad) : NULL;
}

/* Takes @grad. */
static void
store_grad (GtTensor *tensor, GtTensor *grad)
{
  g_mutex_lock (&mutex);
  g_autoptr (GtTensor) old = tensor->history.grad;
  tensor->history.grad = grad;
  g_mutex_unlock (&mutex);
}

static gboolean
check_suits (const GtTensor *grad, const GtTensor *tensor, GError **error)
{
  if (grad->dtype != tensor->dtype)
    /* Translators: both are dtypes, such as “float32”. */
    return gt_fail (error, GT_ERROR_DTYPE, _ ("a gradient of %s does not suit a tensor of %s"),
                    gt_dtype_name (grad->dtype), gt_dtype_name (tensor->dtype));
  return gt_ints_equal (gt_tensor_sizes (grad), gt_tensor_sizes (tensor))
         || gt_fail (error, GT_ERROR_SHAPE, _ ("a gradient of sizes %s does not suit sizes %s"),
                     GT_SIZES_TEXT (grad), GT_SIZES_TEXT (tensor));
}

gboolean
gt_leaf_set_grad (GtTensor *tensor, GtTensor *grad, GError **error)
{
  if (!gt_tensor_check_defined (tensor, error)
      || (grad != NULL
          && !(gt_tensor_check_strided (grad, error) && check_suits (grad, tensor, error))))
    return FALSE;

  /* Stored detached, or two tensors could form a cycle as each other's gradients. */
  g_autoptr (GtTensor) old = gt_leaf_get_grad (tensor);
  if (grad != old)
    store_grad (tensor, grad != NULL ? gt_tensor_detach (grad) : NULL);
  return TRUE;
}

static gboolean
has_layout_of (const GtTensor *tensor, const GtTensor *like)
{
  if (gt_tensor_n_bytes (tensor) != tensor->storage->n_bytes)
    return FALSE;
  for (int d = 0; d < like->rank; d++)
    if (like->sizes[d] > 1 && tensor->strides[d] != like->strides[d])
      return FALSE;
  return TRUE;
}

gboolean
gt_leaf_settle (GtTensor **sum, const GtTensor *like, GError **error)
{
  gboolean is_copied = *sum == NULL || (gt_tensor_has_storage (*sum) && !gt_is_scratch (*sum));

  return gt_sum_make_writable (sum, like, error)
         && gt_replace (sum, is_copied || has_layout_of (*sum, like)
                                 ? gt_tensor_detach (*sum)
                                 : gt_copy_like (*sum, like, error));
}

/* A new reference, or NULL. */
static GtTensor *
lock_tensor (GtGradNode *node)
{
  GtTensor *tensor = ((LeafNode *) node)->tensor;

  if (!gt_weak_lock (&tensor->object))
    return NULL;
  if (tensor->history.node != &node->object)
    g_clear_pointer (&tensor, gt_unref);
  return tensor;
}

gboolean
gt_leaf_node_is_live (GtGradNode *node)
{
  g_autoptr (GtTensor) tensor = lock_tensor (node);

  return tensor != NULL;
}

static gboolean
prepare_addend (GtTensor **sum, GtTensor *grad, const GtTensor *tensor, GError **error)
{
  return check_suits (grad, tensor, error) && gt_tensor_check_no_self_overlap (grad, error)
         && ((gt_tensor_has_storage (*sum) && gt_tensor_get_overlap (grad, *sum) == GT_OVERLAP_NONE)
             || gt_sum_make_writable (sum, tensor, error));
}

gboolean
gt_leaf_node_prepare (GtGradNode *node, GtTensor **sum, GError **error)
{
  g_autoptr (GtTensor) tensor = lock_tensor (node);
  if (tensor == NULL)
    return TRUE;

  g_autoptr (GtTensor) grad = gt_leaf_get_grad (tensor);
  if (grad == NULL)
    return gt_leaf_settle (sum, tensor, error);
  return *sum == NULL || prepare_addend (sum, grad, tensor, error);
}

/* Unlike other nodes, this one also runs when its gradient is NULL. */
static gboolean
leaf_backward (const GtFlow *flow, GError **error)
{
  g_autoptr (GtTensor) tensor = lock_tensor (flow->node);
  if (tensor == NULL)
    return TRUE;

  g_autoptr (GtLock) lock = gt_lock (&((LeafNode *) flow->node)->adding);
  g_autoptr (GtTensor) grad = gt_leaf_get_grad (tensor);
  GtTensor **sum = &flow->grads[0];

  /* It was prepared, but another thread may have set or cleared the gradient since. */
  if (grad == NULL)
    {
      if ((*sum == NULL || !gt_is_scratch (*sum)) && !gt_leaf_settle (sum, tensor, error))
        return FALSE;
      store_grad (tensor, g_steal_pointer (sum));
      return TRUE;
    }

  if (*sum == NULL)
    return TRUE;
  if (!prepare_addend (sum, grad, tensor, error) || !gt_storage_begin_write (grad->storage, error))
    return FALSE;
  gt_add_into (grad, *sum);
  return TRUE;
}

static void
leaf_clear (GtGradNode *node)
{
  LeafNode *leaf = (LeafNode *) node;

  gt_weak_unref (&leaf->tensor->object);
}

static const GtGradNodeClass leaf_class = { .parent.dispose = gt_grad_node_dispose,
                                            .backward = leaf_backward,
                                            .clear = leaf_clear,
                                            .is_leaf = TRUE };

static GtGradNode *
leaf_node_new (GtTensor *tensor)
{
  LeafNode *leaf = gt_grad_node_new (&leaf_class, sizeof *leaf, "grad", 0, 0);

  leaf->tensor = tensor;
  gt_weak_ref (&tensor->object);
  atomic_init (&leaf->adding, 0);
  gt_grad_node_set_outputs (&leaf->node, &tensor, 1);
  /* Leaves run last, so a pass that fails on the way changes no gradient. */
  leaf->node.sequence = 0;
  return &leaf->node;
}

gboolean
gt_leaf_set_requires_grad (GtTensor *tensor, gboolean requires_grad, GError **error)
{
  const char *refusal = gt_history_find_refusal (tensor);

  if (!gt_tensor_check_defined (tensor, error))
    return FALSE;
  if (!requires_grad == !gt_tensor_requires_grad (tensor))
    return TRUE;
  if (!requires_grad && !gt_history_is_leaf (tensor))
    return gt_fail (error, GT_ERROR_STATE,
                    _ ("the tensor is the result of recorded operators; detach it instead"));
  if (refusal != NULL)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, "%s", refusal);
  if (gt_dtype_category (tensor->dtype) != GT_CATEGORY_FLOAT)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("only floats have gradients, not %s"),
                    gt_dtype_name (tensor->dtype));

  g_autoptr (GtGradNode) node = requires_grad ? leaf_node_new (tensor) : NULL;
  gt_tensor_leave_view_group (tensor);
  gt_history_start (tensor, (GtGradEdge){ node, 0 });
  return TRUE;
}
