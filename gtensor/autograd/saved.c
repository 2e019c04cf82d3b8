#include "gtensor/autograd/saved.h"

#include "gtensor/autograd/sum.h"
#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/quantized/quantized.h"
#include "gtensor/cpu/sparse/sparse.h"
#include "gtensor/dnnl/backend.h"

struct GtSaved
{
  GtWatcher watcher;
  gboolean watches;
  GtTensor *tensor;
  /* Where the tensor's elements lie, or NULL if nobody else can write them. */
  GtStorage *storage;
  guint64 version;
};

/* Guards the tensor and the storage, which an export on another thread may replace. */
static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

static void
saved_dispose (GtObject *object)
{
  GtSaved *saved = (GtSaved *) object;

  if (saved->watches)
    gt_storage_unwatch (&saved->watcher);
  gt_unref (saved->tensor);
}

static const GtObjectClass saved_class = { .dispose = saved_dispose };

/* Borrowed. NULL if the elements are not in one storage that we can see. */
static GtStorage *
find_storage (GtTensor *tensor)
{
  if (gt_tensor_has_storage (tensor))
    return tensor->storage;

  g_autoptr (GtTensor) buffer =
      gt_dnnl_is_tensor (tensor) ? gt_dnnl_get_buffer (tensor, tensor, NULL) : NULL;
  return buffer != NULL ? buffer->storage : NULL;
}

static GtTensor *
snapshot (GtTensor *tensor, GError **error)
{
  if (gt_tensor_is_sparse (tensor))
    return gt_sparse_copy (tensor, tensor->kind, tensor->dtype, error);
  if (gt_dnnl_is_tensor (tensor))
    return gt_opaque_class (tensor)->clone (tensor, error);
  if (!gt_tensor_has_storage (tensor))
    return gt_tensor_to_dense (tensor, error);

  GtTensor *copy = gt_copy_like (tensor, tensor, error);
  if (copy != NULL)
    copy->is_weak_scalar = tensor->is_weak_scalar;
  return copy;
}

/* If there is no memory for the copy, the export makes the tensor count as changed. */
static void
before_export (GtWatcher *watcher)
{
  GtSaved *saved = (GtSaved *) watcher;
  g_autoptr (GtTensor) shared = gt_saved_get (saved, NULL);
  GtTensor *copy = shared != NULL ? snapshot (shared, NULL) : NULL;
  if (copy == NULL)
    return;

  g_mutex_lock (&mutex);
  GtTensor *replaced = saved->tensor;
  saved->tensor = copy;
  saved->storage = NULL;
  g_mutex_unlock (&mutex);
  gt_unref (replaced);
}

GtSaved *
gt_saved_new (GtTensor *tensor, GtTensor *overwritten, GError **error)
{
  GtStorage *storage = find_storage (tensor);
  gboolean is_constant =
      storage != NULL ? gt_storage_is_constant (storage) : gt_tensor_is_quantized (tensor);
  gboolean watches = storage != NULL && !is_constant && gt_storage_sees_all_writes (storage)
                     && (overwritten == NULL || find_storage (overwritten) != storage);
  GtTensor *kept = is_constant || watches ? gt_tensor_detach (tensor) : snapshot (tensor, error);
  if (kept == NULL)
    return NULL;

  GtSaved *saved = gt_object_new (&saved_class, sizeof *saved);
  kept->is_weak_scalar = tensor->is_weak_scalar;
  saved->tensor = kept;
  saved->watches = watches;
  saved->storage = watches ? storage : NULL;
  saved->version = watches ? storage->version : 0;
  saved->watcher.notify = before_export;
  if (watches)
    gt_storage_watch (storage, &saved->watcher, GT_WATCH_EXPORTS);
  return saved;
}

GtTensor *
gt_saved_get (GtSaved *saved, GError **error)
{
  g_mutex_lock (&mutex);
  g_autoptr (GtTensor) tensor = gt_ref (saved->tensor);
  const GtStorage *storage = saved->storage;
  g_mutex_unlock (&mutex);

  if (storage != NULL
      && (!gt_storage_sees_all_writes (storage) || storage->version != saved->version))
    return gt_fail_null (
        error, GT_ERROR_STATE,
        _ ("the gradient needs a %s tensor of sizes %s that has since been changed in place; change a clone instead"),
        gt_dtype_name (tensor->dtype), GT_SIZES_TEXT (tensor));
  return g_steal_pointer (&tensor);
}
