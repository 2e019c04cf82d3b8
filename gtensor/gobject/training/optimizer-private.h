#pragma once

#include "gtensor/cpu/elementwise/update.h"
#include "gtensor/gobject/training/g-tensor-optimizer.h"
#include "gtensor/gobject/training/module-private.h"

/* What an optimiser remembers of one parameter. The averages are made for its first step. */
typedef struct
{
  gint64 n_steps;
  GtTensor *averages[GT_MAX_AVERAGES];
} GtParameterState;

struct _GTensorOptimizer
{
  GObject parent_instance;
  gboolean is_adamw;
  GtUpdateSettings settings;
  /* Of GtMember, and of GtParameterState for each of those. */
  GPtrArray *parameters;
  GArray *states;
};

GArray *gt_parameter_states_new (guint length);

gboolean gt_update_settings_check (const GtUpdateSettings *settings, gboolean is_adamw,
                                   GError **error);

/* Notifies, which may run any code, so call it last. */
void gt_optimizer_set_settings (GTensorOptimizer *self, GtUpdateSettings settings);

static inline int
gt_count_averages (const GtUpdateSettings *settings, gboolean is_adamw)
{
  return is_adamw ? 2 : settings->keeps[0] != 0;
}
