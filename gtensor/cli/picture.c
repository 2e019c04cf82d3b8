#include "gtensor/cli/picture.h"

#include "gtensor/cli/inputs.h"

#define WHITE 255
/* Networks overshoot a little. If clipping changes the average pixel by more, the scale is wrong.
 */
#define MAX_MEAN_EXCESS (0.05 * WHITE)

/* A view of sizes (height, width, channels). A single row or column is a list of scores. */
static GTensor *
find_pixels (const char *name, GTensor *output, GError **error)
{
  gsize rank;
  g_autofree gint64 *given = g_tensor_get_sizes (output, &rank, NULL);
  gint64 sizes[3] = { 1, 1, 1 };

  for (gsize d = 0; d < MIN (rank, 3); d++)
    sizes[2 - d] = given[rank - 1 - d];
  gboolean is_last = rank > 2 && has_channels_last (sizes);
  const gint64 *sides = is_last ? sizes : sizes + 1;

  if (rank > 4 || (rank == 4 && given[0] != 1) || !is_channel_count (sizes[is_last ? 2 : 0])
      || sides[0] < 2 || sides[1] < 2)
    {
      g_autofree char *type = describe_tensor (output);
      g_set_error (error, G_TENSOR_ERROR, G_TENSOR_ERROR_SHAPE,
                   _ ("output “%s” is %s, which is not one picture; save it in a .npy file"), name,
                   type);
      return NULL;
    }

  g_autoptr (GTensor) x = g_tensor_reshape (output, sizes, 3, error);
  return x == NULL || is_last ? g_steal_pointer (&x)
                              : g_tensor_permute (x, (gint64[]){ 1, 2, 0 }, 3, error);
}

gboolean
save_picture (const char *name, GTensor *output, const char *path, GError **error)
{
  GTensorDTypeKind kind = gtensor_dtype_get_kind (g_tensor_get_dtype (output));
  gboolean is_float = kind == G_TENSOR_DTYPE_KIND_REAL_FLOATING;
  g_autoptr (GTensor) black = g_tensor_new_scalar (0);
  g_autoptr (GTensor) white = g_tensor_new_scalar (WHITE);
  g_autoptr (GTensor) x = find_pixels (name, output, error);
  g_autoptr (GTensor) clipped = NULL;

  if (x == NULL || !step (&x, g_tensor_cast (x, G_TENSOR_DTYPE_FLOAT32, error))
      || (is_float && !undo_normalization (&x, error))
      || ((is_float || kind == G_TENSOR_DTYPE_KIND_BOOL)
          && !step (&x, g_tensor_mul (x, white, error)))
      || !step (&clipped, g_tensor_clip (x, black, white, error))
      || !step (&x, g_tensor_sub (x, clipped, error)) || !step (&x, g_tensor_abs (x, error))
      || !step (&x, g_tensor_mean (x, NULL, 0, FALSE, error)))
    return FALSE;
  if (!(g_tensor_to_double (x, NULL) <= (is_float ? MAX_MEAN_EXCESS : 0)))
    {
      g_set_error (
          error, G_TENSOR_ERROR, G_TENSOR_ERROR_ARGUMENT,
          is_float ? _ (
              "output “%s” is not from 0 to 1, as a picture is; give the model's scale with --mean and --std, or save it in a .npy file")
                   : _ (
                       "output “%s” is not from 0 to 255, as a picture is; save it in a .npy file"),
          name);
      return FALSE;
    }

  return step (&x, g_tensor_round (clipped, error))
         && step (&x, g_tensor_cast (x, G_TENSOR_DTYPE_UINT8, error))
         && g_tensor_save_image_to_file (x, path, G_TENSOR_IMAGE_FORMAT_AUTO, 0, error);
}
