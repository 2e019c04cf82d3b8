/* Image files as tensors, through GdkPixbuf. */
#pragma once

#include "gtensor/core/tensor.h"

#define GT_IMAGE_MAX_PIXELS (1 << 28)

/* An upright uint8 tensor of sizes (height, width, channels). One channel is grey, three are RGB
 * and four RGBA. Errors name the file. */
GtTensor *gt_image_read (const char *path, int n_channels, GError **error);
