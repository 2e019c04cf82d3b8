/* The bytes of each token, and tries of them. */
#pragma once

#include "gtensor/text/schema/constraint.h"
#include "gtensor/text/work.h"

/* A longer token is never allowed. */
#define GT_MAX_TRIE_DEPTH 255

typedef struct
{
  /* The index after its descendants, which follow it. */
  guint32 end;
  /* The tokens that end here go from this one to the first of the next node. */
  guint32 first_id;
  char byte;
} GtTrieNode;

/* The root is the first node. The last one only ends the tokens of the one before it. */
typedef struct
{
  GT_ARRAY (GtTrieNode) nodes;
  GT_ARRAY (gint32) ids;
} GtByteTrie;

typedef struct
{
  gsize offset;
  /* 0 if it is never allowed. */
  guint8 length;
  /* Whether it decodes to these bytes at the start of a text too, but for spaces before them. */
  guint8 may_start;
} GtTokenBytes;

struct GtTokenTrie
{
  GtObject object;
  GT_ARRAY (char) bytes;
  /* These two are by id. A plain token is whole characters that stand for themselves in a string,
   * and the others have a count of 0. */
  GT_ARRAY (GtTokenBytes) tokens;
  GT_ARRAY (guint8) n_plain_characters;
  GtByteTrie all, not_plain;
};
