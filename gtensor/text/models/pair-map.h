/* A hash table whose keys are two integers: the merges of BPE, or the edges of a trie. */
#pragma once

#include "gtensor/text/work.h"

typedef struct
{
  guint32 left, right;
  /* A merge's rank, or the node that an edge leads to. 0 marks a free slot. */
  guint32 value;
  /* The token that the merge makes or that ends at the node, or -1. */
  gint32 id;
} GtPair;

/* Starts zeroed. Free its slots with gt_free(). */
typedef struct
{
  GtPair *slots;
  gsize n_slots;
  gsize length;
  /* Random, so that a file cannot make its keys collide. */
  guint64 seed;
} GtPairMap;

static inline GtPair *
gt_pair_map_probe (const GtPairMap *map, guint32 left, guint32 right)
{
  const guint64 golden_ratio = 0x9e3779b97f4a7c15;
  guint64 hash = (((guint64) left << 32 | right) + map->seed) * golden_ratio;

  for (gsize i = (hash ^ hash >> 32) * golden_ratio >> 32;; i++)
    {
      GtPair *slot = &map->slots[i & (map->n_slots - 1)];

      if (slot->value == 0 || (slot->left == left && slot->right == right))
        return slot;
    }
}

static inline const GtPair *
gt_pair_map_find (const GtPairMap *map, guint32 left, guint32 right)
{
  const GtPair *slot = map->length > 0 ? gt_pair_map_probe (map, left, right) : NULL;

  return slot != NULL && slot->value != 0 ? slot : NULL;
}

/* Finds the pair, or adds it with the next value from 1 on and no id. NULL if memory is short. */
GtPair *gt_pair_map_obtain (GtPairMap *map, guint32 left, guint32 right, GtWork *work);

/* In a trie, the key is a node and a character. */
#define GT_TRIE_ROOT 0

void gt_trie_insert (GtPairMap *trie, const char *text, gsize length, gint32 id, GtWork *work);

/* The edge at which @text ends, from @node on. NULL if there is none, or the text is empty. */
const GtPair *gt_trie_follow (const GtPairMap *trie, guint32 node, const char *text, gsize length);
