#include "gtensor/cpu/winograd.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"

#define FILTER_TAPS 9
/* Enough tiles to repay loading the filters, and few enough to stay in the second-level cache. */
#define MAX_TILES 30
/* Keeps the points of one tile, which are written together, out of each other's cache sets. */
#define POINT_GAP 16

_Atomic gboolean gt_winograd_enabled = TRUE;

int
gt_winograd_get_lanes (void)
{
  return GT_ISA_SELECT (gt_kernel_winograd)->lanes;
}

static gint64
panel_width (void)
{
  return 2 * (gint64) gt_winograd_get_lanes ();
}

static void
pack_panels (gint64 begin, gint64 end, int thread, gpointer data)
{
  GtTensor **tensors = data;
  gint64 channels = tensors[1]->sizes[1];

  for (gint64 panel = begin; panel < end; panel++)
    {
      gint64 first = panel * panel_width () * channels;

      GT_ISA_SELECT (gt_kernel_winograd)
          ->pack_panel ((float *) gt_tensor_data (tensors[0]) + first * GT_WINOGRAD_POINTS,
                        (float *) gt_tensor_data (tensors[1]) + first * FILTER_TAPS, channels);
    }
}

GtTensor *
gt_winograd_pack (GtTensor *weight, GError **error)
{
  gint64 n_panels = weight->sizes[0] / panel_width ();
  GtTensor *packed = gt_tensor_new (
      GT_FLOAT32, GT_INTS (n_panels, GT_WINOGRAD_POINTS, weight->sizes[1], panel_width ()), error);

  if (packed != NULL)
    gt_parallel_for (n_panels, gt_threads_for (packed->numel, GT_GRAIN), pack_panels,
                     (GtTensor *[]){ packed, weight });
  return packed;
}

/* The tiles are cut into groups, and the panels into shares. A task is one of each. */
typedef struct
{
  const GtWinograd *problem;
  gint64 n_tiles;
  gint64 n_groups;
  gint64 n_shares;
  gint64 point_stride;
  float *scratch;
  gint64 scratch_floats;
} Plan;

static void
run_tasks (gint64 begin, gint64 end, int thread, gpointer data)
{
  const Plan *plan = data;
  gint64 n_panels = plan->problem->output.channels / panel_width ();
  float *scratch = plan->scratch + thread * plan->scratch_floats;

  for (gint64 index = begin; index < end; index++)
    {
      gint64 group = index / plan->n_shares;
      gint64 share = index % plan->n_shares;
      gint64 first_tile = plan->n_tiles * group / plan->n_groups;
      GtWinogradTask task = {
        .first_tile = first_tile,
        .n_tiles = plan->n_tiles * (group + 1) / plan->n_groups - first_tile,
        .first_panel = n_panels * share / plan->n_shares,
        .end_panel = n_panels * (share + 1) / plan->n_shares,
        .points = scratch,
        .point_stride = plan->point_stride,
        .sums = scratch + GT_WINOGRAD_POINTS * plan->point_stride,
      };

      GT_ISA_SELECT (gt_kernel_winograd)->run (plan->problem, &task);
    }
}

gboolean
gt_winograd_run (const GtWinograd *problem, GError **error)
{
  const GtBlockedImages *output = &problem->output;
  int n_threads = gt_get_num_threads ();
  Plan plan = { .problem = problem };

  plan.n_tiles = problem->batch * gt_ceil_div (output->height, GT_WINOGRAD_TILE)
                 * gt_ceil_div (output->width, GT_WINOGRAD_TILE);
  plan.n_groups = gt_ceil_div (plan.n_tiles, MAX_TILES);
  /* Threads that share a group each transform its tiles again, which is cheaper than waiting. */
  plan.n_shares = CLAMP (n_threads / plan.n_groups, 1, output->channels / panel_width ());
  if (plan.n_groups > n_threads)
    plan.n_groups = gt_round_up (plan.n_groups, n_threads);

  gint64 group_tiles = gt_ceil_div (plan.n_tiles, plan.n_groups);
  plan.point_stride = group_tiles * problem->input.channels + POINT_GAP;
  plan.scratch_floats = GT_WINOGRAD_POINTS * (plan.point_stride + group_tiles * panel_width ());
  n_threads = (int) MIN (n_threads, plan.n_groups * plan.n_shares);

  gt_autofree float *scratch = gt_alloc (n_threads * plan.scratch_floats * sizeof (float), error);
  if (scratch == NULL)
    return FALSE;
  plan.scratch = scratch;
  gt_parallel_for (plan.n_groups * plan.n_shares, n_threads, run_tasks, &plan);
  return TRUE;
}
