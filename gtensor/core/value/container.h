/* Values that hold values: what all four kinds share, and the two sequences.
 *
 * Functions here and in dict.h borrow the values that they are given. */
#pragma once

#include "gtensor/core/value/value.h"

typedef struct GtContainer
{
  GtObject object;
  /* A dict or an object stores each key before its value. A removed pair leaves two holes
   * (tombstones). */
  GtValue *items;
  gsize n_items;
  gsize capacity;
} GtContainer;

#define GT_HOLE ((GtValue){ .tag = GT_TAG_ANY })

typedef struct GtTuple
{
  GtContainer container;
  /* Computed once from the items' hashes, so that hashing never recurses. */
  guint hash;
  /* The tag of something inside that has no hash, or GT_TAG_ANY. */
  GtTag unhashable;
} GtTuple;

typedef struct GtList
{
  GtContainer container;
  GtTag element_tag;
} GtList;

/* Allocates @size zeroed bytes that start with a GtContainer. */
gpointer gt_container_new (const GtObjectClass *klass, gsize size);

gboolean gt_container_reserve (GtContainer *container, gsize capacity, GError **error);

/* Releases every item. It is also the dispose function of the sequences. */
void gt_container_empty (GtObject *object);

/* The item at or after @position, which then moves past it; NULL at the end. This stays in bounds
 * even if the container changes between calls. */
static inline const GtValue *
gt_container_next (const GtContainer *container, gsize *position)
{
  while (*position < container->n_items)
    if (container->items[(*position)++].tag != GT_TAG_ANY)
      return &container->items[*position - 1];
  return NULL;
}

/* Checks a tag that a caller passed as the type of elements or keys. */
gboolean gt_element_tag_check (GtTag tag, GError **error);

static inline gboolean
gt_element_check (const GtValue *value, GtTag tag, GError **error)
{
  return tag == GT_TAG_ANY || value->tag == tag || gt_value_check (value, tag, error);
}

gboolean gt_value_new_tuple (const GtValue *items, gsize n_items, GtValue *result, GError **error);

/* Works out the hash, once the items are final. */
void gt_tuple_seal (GtTuple *tuple);

gboolean gt_value_new_list (GtTag element_tag, const GtValue *items, gsize n_items, GtValue *result,
                            GError **error);

/* Fails unless @value is a tuple or a list. */
gboolean gt_value_check_sequence (const GtValue *value, GError **error);

/* A negative index counts from the end, here and below. */
const GtValue *gt_sequence_get (const GtContainer *sequence, gint64 index, GError **error);

gboolean gt_list_set (GtList *list, gint64 index, const GtValue *item, GError **error);

/* Before @index, which may be the length. */
gboolean gt_list_insert (GtList *list, gint64 index, const GtValue *item, GError **error);

static inline gboolean
gt_list_append (GtList *list, const GtValue *item, GError **error)
{
  return gt_list_insert (list, (gint64) list->container.n_items, item, error);
}

/* Moves the item to @removed. */
gboolean gt_list_remove (GtList *list, gint64 index, GtValue *removed, GError **error);
