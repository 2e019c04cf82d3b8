#include "gtensor/gobject/g-tensor-image.h"

#include "gtensor/gobject/wrapper-private.h"
#include "gtensor/io/image.h"

/**
 * SECTION:g-tensor-image
 * @title: Images
 * @short_description: Pixels as tensors
 *
 * An image is a uint8 tensor of sizes (height, width, channels).
 */

/**
 * g_tensor_new_from_image_file:
 * @path: (type filename): a file in any format that GdkPixbuf reads, of at most 2²⁸ pixels
 * @mode: the channels wanted
 * @error: return location for an error
 *
 * Reads an image, turned upright by its EXIF orientation. The content decides the format.
 *
 * Returns: (transfer full): the image
 */
GTensor *
g_tensor_new_from_image_file (const char *path, GTensorImageMode mode, GError **error)
{
  static const int n_channels[] = {
    [G_TENSOR_IMAGE_MODE_RGB] = 3,
    [G_TENSOR_IMAGE_MODE_GRAY] = 1,
    [G_TENSOR_IMAGE_MODE_RGBA] = 4,
  };

  g_return_val_if_fail (path != NULL, NULL);

  if ((guint) mode >= G_N_ELEMENTS (n_channels))
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("%d is not a valid “%s”"), (int) mode,
                         "mode");
  return gt_tensor_wrap (gt_image_read (path, n_channels[mode], error));
}
