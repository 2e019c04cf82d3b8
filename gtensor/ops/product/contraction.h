/* Sums of products of tensors whose dimensions carry labels. */
#pragma once

#include "gtensor/core/tensor.h"

/* The letters of both cases, and one for each dimension that an ellipsis can stand for. */
#define GT_N_LETTER_LABELS 52
#define GT_N_LABELS (GT_N_LETTER_LABELS + GT_MAX_RANK)

typedef struct
{
  int length;
  guint8 values[2 * GT_MAX_RANK];
} GtLabels;

typedef struct
{
  GtTensor *tensor; /* strided */
  GtLabels labels;  /* one per dimension; a repeated one takes the diagonal */
} GtFactor;

static inline void
gt_labels_add (GtLabels *labels, int label)
{
  labels->values[labels->length++] = label;
}

static inline gboolean
gt_labels_have (const GtLabels *labels, int label)
{
  for (int i = 0; i < labels->length; i++)
    if (labels->values[i] == label)
      return TRUE;
  return FALSE;
}

/* Multiplies one or more factors, and sums over the labels that @output lacks. The caller has
 * checked that the sizes of a label broadcast, and that @output has no new or repeated label. */
GtTensor *gt_contract (const GtFactor *factors, gsize n_factors, const GtLabels *output,
                       GtDType dtype, GError **error);
