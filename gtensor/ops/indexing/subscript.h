/* NumPy's indexing. A subscript is an array of items, which a binding can fill without any text. */
#pragma once

#include "gtensor/ops/dispatch/op.h"
#include "gtensor/ops/shape/geometry.h"

/* Every dimension indexed, as many new ones, and an ellipsis. */
#define GT_MAX_SUBSCRIPT_ITEMS (2 * GT_MAX_RANK + 1)

typedef enum
{
  GT_SUBSCRIPT_INTEGER,
  GT_SUBSCRIPT_SLICE,
  GT_SUBSCRIPT_NEW_AXIS,
  GT_SUBSCRIPT_ELLIPSIS,
  GT_SUBSCRIPT_TENSOR,
} GtSubscriptKind;

typedef struct
{
  GtSubscriptKind kind;
  union
  {
    gint64 integer;
    GtSlice slice;
    GtTensor *tensor; /* borrowed and strided: integers, or a mask of bools */
  };
} GtSubscriptItem;

typedef struct
{
  int length;
  GtSubscriptItem items[GT_MAX_SUBSCRIPT_ITEMS];
} GtSubscript;

/* Reads NumPy's syntax, in which each ? stands for the next of @tensors. */
gboolean gt_subscript_parse (GtSubscript *subscript, const char *text, GtTensors tensors,
                             GError **error);

/* A view of the strided @self if the subscript has no tensor, and otherwise a copy. */
GtTensor *gt_subscript_read (GtTensor *self, const GtSubscript *subscript, GError **error);

/* Writes or adds the strided @values, which may overlap @self. A failure changes nothing. */
gboolean gt_subscript_write (GtTensor *self, const GtSubscript *subscript, GtTensor *values,
                             gboolean accumulates, GError **error);
