#include "gtensor/core/value/container.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/core/value/value-hash.h"

static const GtObjectClass sequence_class = { .dispose = gt_container_empty };

gpointer
gt_container_new (const GtObjectClass *klass, gsize size)
{
  return gt_object_new0 (klass, size);
}

gboolean
gt_container_reserve (GtContainer *container, gsize capacity, GError **error)
{
  if (capacity <= container->capacity)
    return TRUE;

  capacity = MAX (capacity, 2 * container->capacity);
  GtValue *items = gt_check_headroom (capacity, sizeof (GtValue), NULL)
                       ? g_try_renew (GtValue, container->items, capacity)
                       : NULL;
  if (items == NULL)
    return gt_fail (error, GT_ERROR_NO_MEMORY, _ ("there is no memory for %zu values"), capacity);
  container->items = items;
  container->capacity = capacity;
  return TRUE;
}

void
gt_container_empty (GtObject *object)
{
  GtContainer *container = (GtContainer *) object;
  GtValue *items = g_steal_pointer (&container->items);
  gsize n_items = container->n_items;

  /* The items' destructors may look at the container, so it is empty before they run. */
  container->n_items = container->capacity = 0;
  for (gsize i = 0; i < n_items; i++)
    gt_value_clear (&items[i]);
  g_free (items);
}

gboolean
gt_element_tag_check (GtTag tag, GError **error)
{
  if ((guint) tag >= GT_N_TAGS)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("%d is not a tag"), (int) tag);
  return TRUE;
}

static gboolean
new_sequence (GtTag tag, gsize size, const GtValue *items, gsize n_items, GtValue *result,
              GError **error)
{
  g_auto (GtValue) sequence = gt_value_take (tag, gt_container_new (&sequence_class, size));

  if (!gt_container_reserve (sequence.container, n_items, error))
    return FALSE;
  for (gsize i = 0; i < n_items; i++)
    sequence.container->items[i] = gt_value_copy (&items[i]);
  sequence.container->n_items = n_items;
  *result = gt_value_move (&sequence);
  return TRUE;
}

void
gt_tuple_seal (GtTuple *tuple)
{
  tuple->hash = GT_TAG_TUPLE;
  for (gsize i = 0; i < tuple->container.n_items && tuple->unhashable == GT_TAG_ANY; i++)
    {
      guint hash = 0;

      tuple->unhashable = gt_value_try_hash (&tuple->container.items[i], &hash);
      tuple->hash = gt_hash_combine (tuple->hash, hash);
    }
}

gboolean
gt_value_new_tuple (const GtValue *items, gsize n_items, GtValue *result, GError **error)
{
  if (!new_sequence (GT_TAG_TUPLE, sizeof (GtTuple), items, n_items, result, error))
    return FALSE;
  gt_tuple_seal (result->tuple);
  return TRUE;
}

gboolean
gt_value_new_list (GtTag element_tag, const GtValue *items, gsize n_items, GtValue *result,
                   GError **error)
{
  if (!gt_element_tag_check (element_tag, error))
    return FALSE;
  for (gsize i = 0; i < n_items; i++)
    if (!gt_element_check (&items[i], element_tag, error))
      return FALSE;
  if (!new_sequence (GT_TAG_LIST, sizeof (GtList), items, n_items, result, error))
    return FALSE;
  result->list->element_tag = element_tag;
  return TRUE;
}

gboolean
gt_value_check_sequence (const GtValue *value, GError **error)
{
  if (value->tag != GT_TAG_TUPLE && value->tag != GT_TAG_LIST)
    return gt_fail (error, GT_ERROR_TYPE, _ ("expected Tuple or List, got %s"),
                    gt_tag_name (value->tag));
  return TRUE;
}

/* @n_beyond is how many places past the last item are valid. */
static gboolean
resolve_index (const GtContainer *sequence, gint64 *index, int n_beyond, GError **error)
{
  gint64 length = (gint64) sequence->n_items;

  if (*index < -length || *index >= length + n_beyond)
    return gt_fail (error, GT_ERROR_INDEX,
                    _ ("index %" PRId64 " is out of range for %" PRId64 " items"), *index, length);
  *index += *index < 0 ? length : 0;
  return TRUE;
}

const GtValue *
gt_sequence_get (const GtContainer *sequence, gint64 index, GError **error)
{
  return resolve_index (sequence, &index, 0, error) ? &sequence->items[index] : NULL;
}

gboolean
gt_list_set (GtList *list, gint64 index, const GtValue *item, GError **error)
{
  if (!gt_element_check (item, list->element_tag, error)
      || !resolve_index (&list->container, &index, 0, error))
    return FALSE;
  gt_value_replace (&list->container.items[index], gt_value_copy (item));
  return TRUE;
}

gboolean
gt_list_insert (GtList *list, gint64 index, const GtValue *item, GError **error)
{
  GtContainer *container = &list->container;
  /* Copied first, since @item may lie in the array that is about to move. */
  g_auto (GtValue) copy = gt_value_copy (item);

  if (!gt_element_check (item, list->element_tag, error)
      || !resolve_index (container, &index, 1, error)
      || !gt_container_reserve (container, container->n_items + 1, error))
    return FALSE;

  GtValue *place = &container->items[index];
  memmove (place + 1, place, (container->n_items++ - index) * sizeof *place);
  *place = gt_value_move (&copy);
  return TRUE;
}

gboolean
gt_list_remove (GtList *list, gint64 index, GtValue *removed, GError **error)
{
  if (!resolve_index (&list->container, &index, 0, error))
    return FALSE;

  GtValue *place = &list->container.items[index];
  *removed = *place;
  memmove (place, place + 1, (--list->container.n_items - index) * sizeof *place);
  return TRUE;
}
