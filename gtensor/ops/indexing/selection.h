/* What a subscript selects from a tensor, worked out in two stages: first all that needs no look at
 * the elements of its tensors, then those. */
#pragma once

#include "gtensor/ops/indexing/indices.h"
#include "gtensor/ops/indexing/subscript.h"

typedef struct
{
  GtTensor *self;
  /* The dimensions that no tensor indexes, after integers and slices. */
  GtGeometry rest;
  /* Where among them the dimensions of the broadcast indices go. */
  int place;
  int n_tensors;
  struct
  {
    GtTensor *tensor;
    int dim; /* the first of self that it indexes */
  } tensors[GT_MAX_SUBSCRIPT_ITEMS];
} GtSelection;

gboolean gt_selection_init (GtSelection *selection, GtTensor *self, const GtSubscript *subscript,
                            GError **error);

/* Merges the selection's tensors, at least one, into contiguous @indices that broadcast to @base.
 */
gboolean gt_selection_locate (const GtSelection *selection, GtIndices *indices, GtGeometry *base,
                              GError **error);
