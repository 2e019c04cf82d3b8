#include "gtensor/text/models/pair-map.h"

#include "gtensor/base/text-hash.h"
#include "gtensor/text/characters.h"

/* Most lookups find nothing, which is fastest where the first slot is free. Larger tables cannot
 * afford that, as they would leave the cache. */
#define MAX_SPARSE_SLOTS (1 << 14)
#define MAX_SLOTS (1 << 24)

static gboolean
grow (GtPairMap *map, GtWork *work)
{
  GtPairMap grown = { .n_slots = MAX (2 * map->n_slots, 64),
                      .length = map->length,
                      .seed = gt_text_hash ("seed") };

  if (grown.n_slots > MAX_SLOTS)
    gt_work_fail_too_large (work);
  else
    grown.slots = gt_alloc_n (grown.n_slots, sizeof (GtPair), gt_work_error (work));
  if (grown.slots == NULL)
    return FALSE;

  memset (grown.slots, 0, grown.n_slots * sizeof (GtPair));
  for (gsize i = 0; i < map->n_slots; i++)
    if (map->slots[i].value != 0)
      *gt_pair_map_probe (&grown, map->slots[i].left, map->slots[i].right) = map->slots[i];
  gt_free (map->slots);
  *map = grown;
  return TRUE;
}

GtPair *
gt_pair_map_obtain (GtPairMap *map, guint32 left, guint32 right, GtWork *work)
{
  gsize most = map->n_slots / (map->n_slots <= MAX_SPARSE_SLOTS ? 8 : 2);

  if (map->length >= most && !grow (map, work))
    return NULL;

  GtPair *slot = gt_pair_map_probe (map, left, right);
  if (slot->value == 0)
    *slot = (GtPair){ left, right, ++map->length, -1 };
  return slot;
}

void
gt_trie_insert (GtPairMap *trie, const char *text, gsize length, gint32 id, GtWork *work)
{
  guint32 node = GT_TRIE_ROOT;

  for (const char *at = text, *end = text + length; at < end;)
    {
      GtPair *edge = gt_pair_map_obtain (trie, node, gt_utf8_read (&at), work);
      if (edge == NULL)
        return;

      node = edge->value;
      if (at == end)
        edge->id = id;
    }
}

const GtPair *
gt_trie_follow (const GtPairMap *trie, guint32 node, const char *text, gsize length)
{
  const GtPair *edge = NULL;

  for (const char *at = text; at < text + length; node = edge->value)
    if ((edge = gt_pair_map_find (trie, node, gt_utf8_read (&at))) == NULL)
      break;
  return edge;
}
