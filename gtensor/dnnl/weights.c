#include "gtensor/dnnl/weights.h"

#include "gtensor/base/threads.h"
#include "gtensor/dnnl/buffer.h"
#include "gtensor/dnnl/primitive.h"

/* For one storage: views of it may be different weights, and input shapes may want new layouts. */
#define MAX_PACKINGS 8

typedef struct
{
  GtObject object;
  /* What was packed. A reference to the tensor would keep its storage alive for ever. */
  GtDType dtype;
  GtGeometry geometry;
  guint64 version;
  GtDnnlLayout *layout;
  GtTensor *elements;
} Packing;

/* The derived data of a storage. */
typedef struct
{
  GtObject object;
  Packing *packings[MAX_PACKINGS]; /* newest first */
} PackingList;

static GMutex mutex;

GT_DEFINE_FORK_SAFE_MUTEX (mutex)

static void
packing_dispose (GtObject *object)
{
  gt_unref (((Packing *) object)->layout);
  gt_unref (((Packing *) object)->elements);
}

static void
list_dispose (GtObject *object)
{
  for (int i = 0; i < MAX_PACKINGS; i++)
    gt_unref (((PackingList *) object)->packings[i]);
}

static const GtObjectClass packing_class = { .dispose = packing_dispose };
static const GtObjectClass list_class = { .dispose = list_dispose };

static gboolean
packing_matches (const Packing *packing, const GtTensor *source, const GtDnnlLayout *layout)
{
  const GtGeometry *geometry = &packing->geometry;

  return packing->version == source->storage->version && packing->dtype == source->dtype
         && geometry->offset == source->offset
         && gt_ints_equal ((GtInts){ geometry->sizes, geometry->rank }, gt_tensor_sizes (source))
         && gt_ints_equal ((GtInts){ geometry->strides, geometry->rank },
                           (GtInts){ source->strides, source->rank })
         && gt_dnnl_layout_equal (packing->layout, layout);
}

static GtTensor *
find_packed (const GtTensor *source, const GtDnnlLayout *layout)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&mutex);
  PackingList *list = (PackingList *) source->storage->derived;

  for (int i = 0; list != NULL && i < MAX_PACKINGS && list->packings[i] != NULL; i++)
    if (packing_matches (list->packings[i], source, layout))
      return gt_ref (list->packings[i]->elements);
  return NULL;
}

static void
remember_packed (const GtTensor *source, guint64 version, GtDnnlLayout *layout, GtTensor *elements)
{
  Packing *packing = gt_object_new (&packing_class, sizeof *packing);
  PackingList *list = gt_object_new (&list_class, sizeof *list);
  int length = 1;

  packing->dtype = source->dtype;
  gt_tensor_get_geometry (source, &packing->geometry);
  packing->version = version;
  packing->layout = gt_ref (layout);
  packing->elements = gt_ref (elements);
  memset (list->packings, 0, sizeof list->packings);
  list->packings[0] = packing;

  g_mutex_lock (&mutex);
  PackingList *old = (PackingList *) source->storage->derived;
  for (int i = 0; old != NULL && i < MAX_PACKINGS && length < MAX_PACKINGS; i++)
    if (old->packings[i] != NULL && old->packings[i]->version == version)
      list->packings[length++] = gt_ref (old->packings[i]);
  source->storage->derived = &list->object;
  g_mutex_unlock (&mutex);

  /* Freeing takes the allocator's lock, so it waits until ours is released. */
  gt_unref (old);
}

static void
forget_packed (GtStorage *storage)
{
  g_mutex_lock (&mutex);
  GtObject *old = atomic_exchange (&storage->derived, NULL);
  g_mutex_unlock (&mutex);
  gt_unref (old);
}

GtTensor *
gt_dnnl_pack_weights_by (GtPackFunc pack, GtTensor *weight, GtInts sizes, GtDnnlLayout *layout,
                         GError **error)
{
  const GtTensor *source = gt_dnnl_is_tensor (weight) ? gt_dnnl_buffer (weight)->elements : weight;
  gboolean can_keep = gt_storage_sees_all_writes (source->storage);
  guint64 version = source->storage->version;
  GtTensor *packed = can_keep ? find_packed (source, layout) : NULL;
  if (packed != NULL)
    return packed;
  if (!can_keep)
    forget_packed (source->storage);

  g_autoptr (GtTensor) elements = gt_dnnl_as_plain_input (weight, error);
  packed = elements != NULL ? pack (elements, sizes, layout, error) : NULL;
  if (packed != NULL && packed->storage != source->storage)
    {
      gt_dnnl_count (weights_packed);
      if (can_keep)
        remember_packed (source, version, layout, packed);
    }
  return packed;
}

static GtTensor *
reorder (GtTensor *elements, GtInts sizes, GtDnnlLayout *layout, GError **error)
{
  g_autoptr (GtDnnlLayout) plain = gt_dnnl_layout_new_plain (GT_FLOAT32, sizes, error);

  return plain != NULL ? gt_dnnl_reorder (elements, plain, layout, error) : NULL;
}

GtTensor *
gt_dnnl_pack_weights (GtTensor *weight, GtInts sizes, GtDnnlLayout *layout, GError **error)
{
  return gt_dnnl_pack_weights_by (reorder, weight, sizes, layout, error);
}
