#include "gtensor/ops/operators.h"
#include "gtensor/tasks/text/batches.h"

#include <math.h>

/* As in PyTorch's normalize(), a row of zeros stays so. */
#define MIN_LENGTH 1e-12

static void
normalize (float *row, gint64 width)
{
  double sum = 0;

  for (gint64 i = 0; i < width; i++)
    sum += (double) row[i] * row[i];

  double factor = 1 / fmax (sqrt (sum), MIN_LENGTH);
  for (gint64 i = 0; i < width; i++)
    row[i] = (float) (row[i] * factor);
}

GtTensor *
gt_text_embed (const GtTextCall *call, const GtProgress *progress, GError **error)
{
  g_autoptr (GtTensor) rows = gt_text_run (call, progress, error);
  const GArray *layers = call->task->dense_layers;

  for (guint i = 0; rows != NULL && i < layers->len; i++)
    {
      const GtDenseLayer *layer = &g_array_index (layers, GtDenseLayer, i);

      if (gt_replace (&rows, gt_linear (rows, layer->weight, layer->bias, error))
          && layer->has_tanh)
        gt_replace (&rows, gt_tanh (rows, error));
    }
  for (gint64 i = 0; rows != NULL && i < rows->sizes[0]; i++)
    normalize ((float *) gt_tensor_data (rows) + i * rows->sizes[1], rows->sizes[1]);
  return g_steal_pointer (&rows);
}
