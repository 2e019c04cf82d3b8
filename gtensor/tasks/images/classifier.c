#include "gtensor/tasks/images/pixels.h"

GArray *
gt_image_classify (const GtImageCall *call, GtTensor *image, const GtProgress *progress,
                   GError **error)
{
  const GtImageOptions *options = &call->options;
  GtRegion region;
  g_autoptr (GtTensor) fitted = gt_image_fit (call, image, &region, progress, error);
  g_autoptr (GtTensor) logits = NULL;

  if (fitted == NULL || !gt_image_run (call, fitted, region, &logits, progress, error))
    return NULL;

  /* A network that ends with a pooling gives (classes, 1, 1) or (1, 1, classes). */
  if (logits->numel == 0
      || (logits->numel != logits->sizes[0] && logits->numel != logits->sizes[logits->rank - 1]))
    {
      gt_task_network_refuse_output (&call->task->network, 0, gt_tensor_sizes (logits), error);
      return NULL;
    }
  return gt_predict_classes (options->score_function, gt_tensor_data (logits), logits->numel,
                             options->labels, options->top_k, error);
}
