#include "gtensor/io/images/decoders/decoders.h"
#include "gtensor/io/images/image-container.h"

GtTensor *
gt_decode_deep_pnm (GBytes *contents, GError **error)
{
  GtPnm pnm = gt_pnm_read_header (contents);

  if (pnm.width == 0 || pnm.height == 0)
    {
      gt_refuse_image (_ ("the file has no pixels"), error);
      return NULL;
    }

  g_autoptr (GtTensor) pixels =
      gt_tensor_new (GT_UINT16, GT_INTS (pnm.height, pnm.width, pnm.channels), error);
  if (pixels == NULL)
    return NULL;

  guint16 *samples = gt_tensor_data (pixels);
  for (gint64 i = 0; i < pixels->numel; i++)
    {
      gint64 sample = gt_pnm_next_deep_sample (&pnm);

      if (sample > pnm.max_value)
        {
          gt_refuse_image (_ ("a sample is above the maximum in the header"), error);
          return NULL;
        }
      samples[i] = (sample * G_MAXUINT16 + pnm.max_value / 2) / pnm.max_value;
    }
  return g_steal_pointer (&pixels);
}
