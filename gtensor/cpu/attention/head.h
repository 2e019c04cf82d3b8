/* One head's operands and mask, for both drivers of attention. */
#pragma once

#include "gtensor/cpu/attention/attention.h"

/* The matrix of @tensor for a row-major index into the batch of the output, from row @first on. */
GtTile gt_attention_head (const GtAttention *job, const GtTensor *tensor, gint64 head,
                          gint64 first);

/* Runs GtMaskScores for a row of any mask, whose data may be NULL. */
gboolean gt_attention_mask_row (const GtAttention *job, gpointer scores, gint64 count, GtTile mask,
                                gpointer mask_memory);
