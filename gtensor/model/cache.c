#include "gtensor/model/cache.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"

#include <stdatomic.h>

/* A full cache grows by half, and by at least this many. */
#define MIN_GROWTH 16

typedef struct
{
  /* Contiguous, with the capacity as its size along dim. */
  GtTensor *buffer;
  int dim;
  /* How much of that is taken. Of several runs that extend one past, the first gets the room. */
  _Atomic gint64 length;
} Cache;

static void
cache_free (gpointer data)
{
  gt_unref (((Cache *) data)->buffer);
  g_free (data);
}

gboolean
gt_tensor_is_growing_cache (const GtTensor *tensor)
{
  return tensor->storage->release_owner == cache_free;
}

static gboolean
match_but_for (const GtTensor *a, const GtTensor *b, int dim)
{
  for (int d = 0; d < a->rank && a->rank == b->rank; d++)
    if (d != dim && a->sizes[d] != b->sizes[d])
      return FALSE;
  return a->rank == b->rank;
}

/* Takes the room up to @length, if @past is all that its cache holds. */
static gboolean
claim (const GtTensor *past, int dim, gint64 length)
{
  Cache *cache = gt_tensor_is_growing_cache (past) ? past->storage->owner : NULL;
  gint64 expected = past->sizes[dim];

  return cache != NULL && cache->dim == dim && past->offset == 0
         && past->dtype == cache->buffer->dtype && match_but_for (past, cache->buffer, dim)
         && gt_ints_equal ((GtInts){ past->strides, past->rank },
                           (GtInts){ cache->buffer->strides, past->rank })
         && length <= cache->buffer->sizes[dim]
         && atomic_compare_exchange_strong (&cache->length, &expected, length);
}

static GtStorage *
cache_new (const GtTensor *past, int dim, gint64 length, GError **error)
{
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (past));
  shape.sizes[dim] = length + MAX (length / 2, MIN_GROWTH);

  GtTensor *buffer = gt_tensor_new (past->dtype, gt_shape_sizes (&shape), error);
  if (buffer == NULL)
    return NULL;

  Cache *cache = g_memdup2 (&(Cache){ buffer, dim, length }, sizeof (Cache));
  GtStorage *storage = gt_storage_new_borrowed (gt_tensor_data (buffer), gt_tensor_n_bytes (buffer),
                                                GT_STORAGE_READ_ONLY, cache, cache_free);
  storage->holds_cache = TRUE;
  return storage;
}

static gboolean
write_part (const Cache *cache, gint64 start, GtTensor *part, GError **error)
{
  GtGeometry geometry;

  gt_tensor_get_geometry (cache->buffer, &geometry);
  geometry.offset = start * geometry.strides[cache->dim];
  geometry.sizes[cache->dim] = part->sizes[cache->dim];

  g_autoptr (GtTensor) place = gt_tensor_new_view (cache->buffer, &geometry, error);
  if (place != NULL)
    gt_cpu_copy (place, part);
  return place != NULL;
}

static GtTensor *
join (GtTensor *past, GtTensor *fresh, gint64 dim, GError **error)
{
  g_autoptr (GtTensor) alike = gt_cast (fresh, past->dtype, error);
  GtTensor *joined =
      alike != NULL ? gt_cat ((GtTensors){ (GtTensor *[]){ past, alike }, 2 }, dim, error) : NULL;

  if (joined != NULL && gt_tensor_is_private (joined))
    joined->storage->holds_cache = TRUE;
  return joined;
}

GtTensor *
gt_cache_append (GtTensor *past, GtTensor *fresh, gint64 dim, GError **error)
{
  /* Joining reports what does not fit. */
  if (!past->storage->holds_cache || past->rank == 0 || fresh->numel == 0
      || !gt_dim_resolve (&dim, past->rank, NULL) || !match_but_for (past, fresh, (int) dim))
    return join (past, fresh, dim, error);

  gint64 start = past->sizes[dim], length = start + fresh->sizes[dim];
  g_autoptr (GtStorage) storage = claim (past, (int) dim, length)
                                      ? gt_ref (past->storage)
                                      : cache_new (past, (int) dim, length, error);
  GtGeometry geometry;

  if (storage == NULL || (storage != past->storage && !write_part (storage->owner, 0, past, error))
      || !write_part (storage->owner, start, fresh, error))
    return NULL;
  gt_tensor_get_geometry (((Cache *) storage->owner)->buffer, &geometry);
  geometry.sizes[dim] = length;
  return gt_tensor_new_strided (storage, past->dtype, &geometry, error);
}
