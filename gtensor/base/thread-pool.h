/* Helper threads for a long series of short parallel loops, such as a model's run.
 *
 * An OpenMP loop ends with a barrier, so it stalls for a time slice whenever another program has
 * one of the cores. Here the caller does every share that no helper has started, and waits only
 * for work that is under way. The helpers sleep as soon as the last scope ends. */
#pragma once

#include <glib.h>

/* While a thread is in one of these, its parallel loops use the crew. They may nest. */
typedef struct
{
  gboolean is_outermost;
} GtCrewScope;

GtCrewScope gt_crew_scope_enter (void);
void gt_crew_scope_leave (GtCrewScope *scope);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtCrewScope, gt_crew_scope_leave)

gboolean gt_crew_is_in_scope (void);

typedef void (*GtShareFunc) (int share, gpointer data);

/* Runs each of @n_shares once. The crew serves one caller at a time; others work alone. */
void gt_crew_run (int n_shares, GtShareFunc func, gpointer data);
