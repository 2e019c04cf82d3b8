#include "gtensor/model/passes/passes.h"

gboolean
gt_graph_compile (GtGraph *graph, const GtProgress *progress, GError **error)
{
  return gt_progress_step (progress, 1, error);
}
