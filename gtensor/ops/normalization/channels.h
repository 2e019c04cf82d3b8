/* Parameters that have one value per channel. */
#pragma once

#include "gtensor/core/tensor.h"

/* Accepts NULL, for a parameter that was left out. */
gboolean gt_channels_check (const char *name, const GtTensor *parameter, gint64 n_channels,
                            GError **error);

/* A strided view of sizes (channels, 1, …) and of @rank, which broadcasts along the channels. */
GtTensor *gt_channels_align (GtTensor *parameter, int rank, GError **error);
