/* How many processors the process may keep busy. */
#pragma once

#include <glib.h>

/* Those of its affinity mask, or its CPU quota if that is less. */
int gt_count_cpus (void);

/* The tightest CPU quota of its cgroups, rounded up, or G_MAXINT if there is none. It is read from
 * the /proc and /sys below @root. */
int gt_cpu_quota_read (const char *root);
