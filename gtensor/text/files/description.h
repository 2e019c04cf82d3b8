/* A tokenizer.json, parsed.
 *
 * json-glib alone takes longer over the vocabulary and the merges than the tokenizers library takes
 * to load, and has no place for a NUL. So these two tables are lifted out, and it gets the rest. */
#pragma once

#include "gtensor/io/json.h"
#include "gtensor/text/work.h"

/* It has no NUL at its end. */
typedef struct
{
  const char *bytes;
  gsize length;
} GtTableText;

/* A member of an object, a pair in an array, or a string alone. */
typedef struct
{
  GtTableText first;
  /* If this has no bytes, the number is the second, or is NaN if there is none. */
  GtTableText second;
  double number;
} GtTableRow;

typedef GT_ARRAY (GtTableRow) GtTable;

void gt_table_append (GtTable *table, GtTableRow row, GtWork *work);

/* Starts zeroed. */
typedef struct
{
  /* The model's “vocab” and “merges” are empty here, but of their own type. */
  JsonObject *root;
  GtTable vocabulary, merges;
  /* What the rows point into. */
  GBytes *bytes;
  char *unescaped;
} GtDescription;

void gt_description_parse (GtDescription *self, GBytes *json, GtWork *work);
void gt_description_clear (GtDescription *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtDescription, gt_description_clear)
