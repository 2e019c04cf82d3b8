/* How many processors the process's cgroups allow it to keep busy. */
#pragma once

#include <glib.h>

/* The tightest CPU quota, rounded up, or G_MAXINT if there is none. It is read once. */
int gt_cpu_quota (void);

/* Reads it from the /proc and /sys below @root. */
int gt_cpu_quota_read (const char *root);
