#include "gtensor/core/exports.h"

#include "gtensor/base/threads.h"

typedef struct
{
  guintptr start;
  gsize n_bytes;
  GDestroyNotify release;
  gpointer owner;
} Export;

static GMutex mutex;
GT_DEFINE_FORK_SAFE_MUTEX (mutex)

/* The exports by start address, and an upper bound on their length. */
static GTree *exports;
static gsize longest;

static int
compare_exports (gconstpointer a, gconstpointer b)
{
  guintptr left = ((const Export *) a)->start, right = ((const Export *) b)->start;

  return left != right ? (left > right) - (left < right) : (a > b) - (a < b);
}

static void
export_free (gpointer data)
{
  Export *export = data;

  g_mutex_lock (&mutex);
  g_tree_remove (exports, export);
  if (g_tree_nnodes (exports) == 0)
    longest = 0;
  g_mutex_unlock (&mutex);
  export->release (export->owner);
  g_free (export);
}

GBytes *
gt_export_bytes (gpointer data, gsize n_bytes, GDestroyNotify release, gpointer owner)
{
  Export *export = g_new (Export, 1);
  *export = (Export){ (guintptr) data, n_bytes, release, owner };
  g_mutex_lock (&mutex);
  if (exports == NULL)
    exports = g_tree_new (compare_exports);
  g_tree_insert (exports, export, NULL);
  longest = MAX (longest, n_bytes);
  g_mutex_unlock (&mutex);
  return g_bytes_new_with_free_func (data, n_bytes, export_free, export);
}

gboolean
gt_is_exported (gconstpointer address)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  guintptr place = (guintptr) address;

  if (longest == 0)
    return FALSE;
  for (GTreeNode *node = g_tree_lower_bound (exports, &(Export){ place - MIN (place, longest) });
       node != NULL; node = g_tree_node_next (node))
    {
      const Export *export = g_tree_node_key (node);

      if (export->start > place)
        break;
      if (place - export->start < export->n_bytes)
        return TRUE;
    }
  return FALSE;
}
