#include "gtensor/cpu/elementwise/update.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"

/* Threads split at whole vectors, so each element takes the same code at any thread count. */
#define BLOCK 64

typedef struct
{
  GtUpdateRule rule;
  const GtUpdate *update;
} Job;

static void
update_blocks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Job *job = data;
  const GtTensor *parameter = job->update->parameter;

  GT_ISA_SELECT (gt_kernel_update)
      ->loops[parameter->dtype][job->rule](job->update, begin * BLOCK,
                                           MIN (end * BLOCK, parameter->numel));
}

void
gt_update_run (GtUpdateRule rule, const GtUpdate *update)
{
  gint64 count = update->parameter->numel;

  if (count > 0)
    gt_parallel_for (gt_ceil_div (count, BLOCK), gt_threads_for (count, GT_GRAIN / 2),
                     update_blocks, &(Job){ rule, update });
}
