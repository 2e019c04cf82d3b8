#pragma once

#include "gtensor/gobject/g-tensor.h"

G_BEGIN_DECLS

/**
 * GTensorImageMode:
 * @G_TENSOR_IMAGE_MODE_RGB: three channels; grey is repeated, and alpha is dropped
 * @G_TENSOR_IMAGE_MODE_GRAY: one channel of ITU-R BT.601 luma; alpha is dropped
 * @G_TENSOR_IMAGE_MODE_RGBA: four channels, not premultiplied; a missing alpha is 255
 *
 * The channels to read from an image, whichever the file has.
 */
typedef enum
{
  G_TENSOR_IMAGE_MODE_RGB,
  G_TENSOR_IMAGE_MODE_GRAY,
  G_TENSOR_IMAGE_MODE_RGBA,
} GTensorImageMode;

G_TENSOR_AVAILABLE_IN_ALL
GTensor *g_tensor_new_from_image_file (const char *path, GTensorImageMode mode, GError **error);

G_END_DECLS
