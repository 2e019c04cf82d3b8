#include "resnet.h"

#include "step.h"

/* A list of integers, as the two arguments that operators take. */
#define ONE(value) (gint64[]){ value }, 1

static gboolean
get (GTensor **tensor, GTensorArchive *weights, const char *block, const char *layer,
     const char *part, GError **error)
{
  g_autofree char *name = g_strconcat (block, layer, ".", part, NULL);

  return step (tensor, g_tensor_archive_get_tensor (weights, name, error));
}

static GTensor *
convolve (GTensorArchive *weights, GTensor *x, const char *block, const char *conv,
          const char *norm, int stride, GError **error)
{
  g_autoptr (GTensor) filters = NULL;
  g_autoptr (GTensor) mean = NULL;
  g_autoptr (GTensor) variance = NULL;
  g_autoptr (GTensor) scale = NULL;
  g_autoptr (GTensor) shift = NULL;

  if (!get (&filters, weights, block, conv, "weight", error)
      || !get (&mean, weights, block, norm, "running_mean", error)
      || !get (&variance, weights, block, norm, "running_var", error)
      || !get (&scale, weights, block, norm, "weight", error)
      || !get (&shift, weights, block, norm, "bias", error))
    return NULL;

  gint64 padding = g_tensor_get_size (filters, -1, NULL) / 2;
  g_autoptr (GTensor) y =
      g_tensor_conv2d (x, filters, NULL, ONE (stride), ONE (padding), ONE (1), 1, error);
  return y != NULL ? g_tensor_batch_norm (y, mean, variance, scale, shift, 1e-5, error) : NULL;
}

static GTensor *
run_block (GTensorArchive *weights, GTensor *x, const char *block, int stride, GError **error)
{
  g_autoptr (GTensor) shortcut =
      stride > 1 ? convolve (weights, x, block, "downsample.0", "downsample.1", stride, error)
                 : g_object_ref (x);
  g_autoptr (GTensor) y = NULL;

  gboolean is_ok = shortcut != NULL
                   && step (&y, convolve (weights, x, block, "conv1", "bn1", stride, error))
                   && step (&y, g_tensor_relu (y, error))
                   && step (&y, convolve (weights, y, block, "conv2", "bn2", 1, error))
                   && step (&y, g_tensor_add (y, shortcut, error));
  return is_ok ? g_tensor_relu (y, error) : NULL;
}

static gboolean
run_stage (GTensorArchive *weights, GTensor **x, int stage, GError **error)
{
  for (int i = 0;; i++)
    {
      g_autofree char *block = g_strdup_printf ("layer%d.%d.", stage, i);
      g_autofree char *first_weight = g_strconcat (block, "conv1.weight", NULL);

      if (!g_tensor_archive_contains (weights, first_weight))
        return TRUE;
      if (!step (x, run_block (weights, *x, block, stage > 1 && i == 0 ? 2 : 1, error)))
        return FALSE;
    }
}

GTensor *
resnet_run (GTensorArchive *weights, GTensor *images, GError **error)
{
  g_autoptr (GTensor) x = NULL;
  g_autoptr (GTensor) matrix = NULL;
  g_autoptr (GTensor) bias = NULL;

  /* From here on the activations stay in oneDNN's layouts. */
  gboolean is_ok =
      step (&x, gtensor_has_dnnl () ? g_tensor_to_dnnl (images, error) : g_object_ref (images))
      && step (&x, convolve (weights, x, "", "conv1", "bn1", 2, error))
      && step (&x, g_tensor_relu (x, error))
      && step (&x, g_tensor_max_pool2d (x, ONE (3), ONE (2), ONE (1), ONE (1), FALSE, error));
  for (int stage = 1; is_ok && stage <= 4; stage++)
    is_ok = run_stage (weights, &x, stage, error);

  is_ok = is_ok && step (&x, g_tensor_mean (x, (gint64[]){ 2, 3 }, 2, FALSE, error))
          && get (&matrix, weights, "", "fc", "weight", error)
          && get (&bias, weights, "", "fc", "bias", error);
  return is_ok ? g_tensor_linear (x, matrix, bias, error) : NULL;
}
