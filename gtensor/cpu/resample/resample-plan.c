/* Chooses the size of the boxes, by halving the whole output while that costs little. The number of
 * threads plays no part, so that it cannot change the rounding. */
#include "gtensor/cpu/resample/resample-plan.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"

#include <math.h>

/* The elements that one box should read and write, over all its passes. */
#define BOX_ITEMS (1 << 17)
/* The costs of starting a contiguous run and of one tap, relative to reading or writing an
 * element. */
#define RUN_COST 24
#define TAP_COST 0.3
/* The most by which smaller boxes may multiply the work. More is allowed while there are too few
 * boxes for the threads. */
#define MAX_OVERHEAD 1.12
#define MAX_OVERHEAD_FOR_THREADS 1.5
#define MIN_BOXES 4

static gint64
count_items (const GtResamplePlan *plan, const gint64 *sizes)
{
  return gt_ints_product ((GtInts){ sizes, plan->output.rank });
}

typedef struct
{
  /* Read and written by one box. */
  double items;
  /* Per output element. */
  double cost;
} Estimate;

/* Counts a box of @sizes that is cut from @whole. */
static void
add_access (Estimate *estimate, const GtBox *whole, const double *sizes)
{
  double items = 1;
  double run = 0;

  for (int dim = 0; dim < whole->rank; dim++)
    {
      items *= sizes[dim];
      if (run == 0 && sizes[dim] < (double) whole->sizes[dim])
        run = items;
    }
  estimate->items += items;
  estimate->cost += items + (run > 0 ? items / run * RUN_COST : 0);
}

static Estimate
estimate_box (const GtResamplePlan *plan)
{
  Estimate estimate = { 0 };
  double sizes[GT_MAX_RANK] = { 0 };
  double n_outputs = (double) count_items (plan, plan->box_sizes);
  double items = n_outputs;

  for (int dim = 0; dim < plan->output.rank; dim++)
    sizes[dim] = (double) plan->box_sizes[dim];
  add_access (&estimate, &plan->output, sizes);

  for (int i = plan->n_passes - 1; i >= 0; i--)
    {
      const GtPass *pass = &plan->passes[i];
      double n_inputs = (double) plan->input.sizes[pass->dim];
      double scale = n_inputs / (double) plan->output.sizes[pass->dim];
      double n_lanes = items / sizes[pass->dim];
      double filled_lanes =
          pass->most_taps >= GT_PASS_MANY_TAPS ? n_lanes : MAX (n_lanes, GT_PASS_LANES);

      estimate.cost += filled_lanes * sizes[pass->dim] * (double) pass->most_taps * TAP_COST;
      sizes[pass->dim] =
          MIN ((sizes[pass->dim] - 1) * scale + (double) (pass->most_taps * pass->step), n_inputs);
      items = n_lanes * sizes[pass->dim];
      estimate.items += i > 0 ? items : 0;
    }
  add_access (&estimate, &plan->input, sizes);
  estimate.cost /= n_outputs;
  return estimate;
}

static gint64
count_boxes (const GtResamplePlan *plan)
{
  gint64 count = 1;

  for (int dim = 0; dim < plan->output.rank; dim++)
    count *= gt_ceil_div (plan->output.sizes[dim], plan->box_sizes[dim]);
  return count;
}

/* Halves the box along the dimension where that is cheapest, unless it would cost over @limit. */
static gboolean
halve_box (GtResamplePlan *plan, double limit)
{
  int best = -1;

  for (int dim = plan->output.rank - 1; dim >= 0; dim--)
    {
      gint64 size = plan->box_sizes[dim];

      plan->box_sizes[dim] = gt_ceil_div (size, 2);
      double cost = size > 1 ? estimate_box (plan).cost : INFINITY;
      plan->box_sizes[dim] = size;
      if (cost < limit)
        {
          best = dim;
          /* An inner dimension must be clearly better. */
          limit = cost * 0.999;
        }
    }
  if (best >= 0)
    plan->box_sizes[best] = gt_ceil_div (plan->box_sizes[best], 2);
  return best >= 0;
}

static void
choose_box (GtResamplePlan *plan)
{
  memcpy (plan->box_sizes, plan->output.sizes, sizeof plan->box_sizes);

  double whole_cost = estimate_box (plan).cost;
  do
    plan->n_boxes = count_boxes (plan);
  while (estimate_box (plan).items > BOX_ITEMS
         && halve_box (
             plan,
             whole_cost * (plan->n_boxes < MIN_BOXES ? MAX_OVERHEAD_FOR_THREADS : MAX_OVERHEAD)));
}

static gint64
count_most_inputs (const GtResamplePlan *plan, const GtPass *pass)
{
  gint64 box_size = plan->box_sizes[pass->dim];
  gint64 most = 1;

  for (gint64 first = 0; first < pass->n_outputs; first += box_size)
    {
      gint64 count =
          gt_pass_find_inputs (pass, first, MIN (box_size, pass->n_outputs - first)).count;

      most = MAX (most, count);
    }
  return most;
}

static gboolean
plan_memory (GtResamplePlan *plan, GError **error)
{
  gint64 sizes[GT_MAX_RANK];

  memcpy (sizes, plan->box_sizes, sizeof sizes);
  for (int i = plan->n_passes - 1; i >= 0; i--)
    {
      const GtPass *pass = &plan->passes[i];
      gint64 n_lines = count_items (plan, sizes) / sizes[pass->dim];
      gint64 depth = gt_ints_product ((GtInts){ sizes, pass->dim });

      sizes[pass->dim] = count_most_inputs (plan, pass);
      gint64 line = MAX (sizes[pass->dim], plan->box_sizes[pass->dim]);
      if (!gt_sizes_check (GT_INTS (n_lines, line, 4, GT_MAX_THREADS), error))
        return FALSE;

      gint64 n_packed = MAX (GT_PASS_PACK_ITEMS / line, GT_PASS_LANES * MIN (depth, 4));
      plan->pack_items = MAX (plan->pack_items, MIN (n_packed, n_lines) * line);
      if (i > 0)
        plan->between_items = MAX (plan->between_items, n_lines * sizes[pass->dim]);
    }
  plan->pack_items = gt_round_up (plan->pack_items, GT_ALIGNMENT);
  plan->between_items = gt_round_up (plan->between_items, GT_ALIGNMENT);
  plan->thread_bytes =
      2 * (plan->between_items + plan->pack_items) * gt_dtype_size (plan->passes[0].dtype);
  return TRUE;
}

gboolean
gt_resample_plan_boxes (GtResamplePlan *plan, GError **error)
{
  choose_box (plan);
  return plan_memory (plan, error);
}
