#include "gtensor/ops/dispatch/snapshot.h"

#include "gtensor/base/lock.h"
#include "gtensor/core/opaque.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/dnnl/backend.h"
#include "gtensor/ops/operators.h"

struct GtSnapshot
{
  GtWatcher watcher;
  gboolean watches;
  /* Detached, so its sizes stay. */
  GtTensor *shared;
  /* Of the parts of a sparse tensor, or of the buffer of a oneDNN one. */
  GtSnapshot *parts[GT_N_SPARSE_PARTS];
  /* Held while the shared elements are read, so that a writer waits. It guards copy and failure,
   * one of which is set before those elements may change. */
  GtLock lock;
  GtTensor *copy;
  GError *failure;
};

static void
snapshot_dispose (GtObject *object)
{
  GtSnapshot *snapshot = (GtSnapshot *) object;

  if (snapshot->watches)
    gt_storage_unwatch (&snapshot->watcher);
  gt_unref (snapshot->shared);
  for (int i = 0; i < GT_N_SPARSE_PARTS; i++)
    gt_unref (snapshot->parts[i]);
  gt_unref (snapshot->copy);
  g_clear_error (&snapshot->failure);
}

static gboolean
make_copy (GtSnapshot *snapshot, GError **error)
{
  if ((snapshot->copy = gt_cpu_clone (snapshot->shared, snapshot->shared->dtype, error)) != NULL)
    snapshot->copy->storage->holds_cache = snapshot->shared->storage->holds_cache;
  return snapshot->copy != NULL;
}

/* Without memory for the copy, the snapshot's reader fails, and not the writer. */
static void
stop_sharing (GtWatcher *watcher)
{
  GtSnapshot *snapshot = (GtSnapshot *) watcher;
  g_autoptr (GtLock) lock = gt_lock (&snapshot->lock);

  if (snapshot->copy == NULL && snapshot->failure == NULL)
    make_copy (snapshot, &snapshot->failure);
}

static gboolean
follow_storage (GtSnapshot *snapshot, GError **error)
{
  GtStorage *storage = snapshot->shared->storage;

  if (gt_storage_is_constant (storage))
    return TRUE;
  if (!gt_storage_sees_all_writes (storage))
    return make_copy (snapshot, error);

  snapshot->watches = TRUE;
  snapshot->watcher.notify = stop_sharing;
  gt_storage_watch (storage, &snapshot->watcher, GT_WATCH_WRITES);
  return TRUE;
}

static gboolean
follow (GtSnapshot *snapshot, GError **error)
{
  GtTensor *tensor = snapshot->shared;

  if (gt_tensor_has_storage (tensor))
    return follow_storage (snapshot, error);
  if (gt_dnnl_is_tensor (tensor))
    {
      g_autoptr (GtTensor) buffer = gt_dnnl_get_buffer (tensor, tensor, error);

      return buffer != NULL && (snapshot->parts[0] = gt_snapshot_new (buffer, error)) != NULL;
    }
  if (!gt_tensor_is_sparse (tensor))
    /* The application may keep what it returns, and its buffer is released on this thread. */
    return gt_replace (&snapshot->shared, gt_tensor_to_dense (tensor, error))
           && gt_replace (&snapshot->shared, gt_tensor_detach (snapshot->shared))
           && follow_storage (snapshot, error);

  for (int i = 0; i < GT_N_SPARSE_PARTS; i++)
    if (tensor->parts[i] != NULL
        && (snapshot->parts[i] = gt_snapshot_new (tensor->parts[i], error)) == NULL)
      return FALSE;
  return TRUE;
}

GtSnapshot *
gt_snapshot_new (GtTensor *tensor, GError **error)
{
  static const GtObjectClass klass = { .dispose = snapshot_dispose };
  g_autoptr (GtSnapshot) snapshot = gt_object_new0 (&klass, sizeof *snapshot);

  snapshot->shared = gt_tensor_detach (tensor);
  return follow (snapshot, error) ? g_steal_pointer (&snapshot) : NULL;
}

static GtTensor *
assemble (const GtSnapshot *snapshot, GError **error)
{
  GtTensor *like = snapshot->shared, *parts[GT_N_SPARSE_PARTS] = { NULL };
  g_autoptr (GtTensor) whole = NULL;
  gboolean has_parts = TRUE;

  for (int i = 0; i < GT_N_SPARSE_PARTS && has_parts; i++)
    if (snapshot->parts[i] != NULL)
      has_parts = gt_replace (&parts[i], gt_snapshot_get (snapshot->parts[i], error));
  if (has_parts)
    whole = gt_tensor_is_sparse (like)
                ? gt_tensor_new_sparse (like->kind, gt_tensor_sizes (like), parts, error)
                : gt_dnnl_new_like (like, parts[0], error);
  for (int i = 0; i < GT_N_SPARSE_PARTS; i++)
    gt_unref (parts[i]);
  return whole != NULL ? gt_to_dense (whole, error) : NULL;
}

/* With the lock held, or after stop_sharing(). */
static gboolean
check_copy (const GtSnapshot *snapshot, GError **error)
{
  if (snapshot->failure != NULL)
    g_propagate_error (error, g_error_copy (snapshot->failure));
  return snapshot->failure == NULL;
}

GtTensor *
gt_snapshot_get (GtSnapshot *snapshot, GError **error)
{
  if (!gt_tensor_has_storage (snapshot->shared))
    return assemble (snapshot, error);
  if (snapshot->watches)
    stop_sharing (&snapshot->watcher);
  if (!check_copy (snapshot, error))
    return NULL;
  return gt_ref (snapshot->copy != NULL ? snapshot->copy : snapshot->shared);
}

GtTensor *
gt_snapshot_open (GtSnapshot *snapshot, GError **error)
{
  return snapshot->watches ? gt_ref (snapshot->shared) : gt_snapshot_get (snapshot, error);
}

GtTensor *
gt_snapshot_read (GtSnapshot *snapshot, GtTensor *piece, gint64 first, GError **error)
{
  if (!snapshot->watches)
    return gt_cpu_contiguous (piece, piece->dtype, error);

  g_autoptr (GtLock) lock = gt_lock (&snapshot->lock);
  if (!check_copy (snapshot, error))
    return NULL;
  if (snapshot->copy == NULL)
    return gt_cpu_clone (piece, piece->dtype, error);
  return gt_tensor_new_view (snapshot->copy, &(GtGeometry){ 1, first, { piece->numel }, { 1 } },
                             error);
}
