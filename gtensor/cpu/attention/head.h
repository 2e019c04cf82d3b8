/* One head's operands, for both drivers of attention. */
#pragma once

#include "gtensor/cpu/attention/attention.h"

/* The matrix of @tensor for a row-major index into the batch of the output, from row @first on. */
GtTile gt_attention_head (const GtAttention *job, const GtTensor *tensor, gint64 head,
                          gint64 first);
