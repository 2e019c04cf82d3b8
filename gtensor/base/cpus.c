#include "gtensor/base/cpus.h"

#include <sched.h>
#include <string.h>

/* The fields of a line of mountinfo, before and after its " - ". */
#define MOUNT_ROOT 3
#define MOUNT_POINT 4
#define MOUNT_TYPE 0
#define MOUNT_OPTIONS 2

/* Empty if the file cannot be read. */
static GStrv
read_split (const char *folder, const char *name, const char *separator)
{
  g_autofree char *path = g_build_filename (folder, name, NULL);
  g_autofree char *text = NULL;

  return g_strsplit (g_file_get_contents (path, &text, NULL, NULL) ? text : "", separator, -1);
}

/* 0 if the file has no such number. */
static gint64
read_number (const char *folder, const char *name, guint position)
{
  g_auto (GStrv) words = read_split (folder, name, " ");

  return position < g_strv_length (words) ? g_ascii_strtoll (words[position], NULL, 10) : 0;
}

/* No limit is "max" in version 2, and -1 in version 1. */
static int
read_quota (const char *folder, gboolean is_v2)
{
  gint64 quota = read_number (folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", 0);
  if (quota <= 0)
    return G_MAXINT;

  gint64 period =
      is_v2 ? read_number (folder, "cpu.max", 1) : read_number (folder, "cpu.cfs_period_us", 0);
  return period > 0 ? (int) MIN ((quota - 1) / period + 1, G_MAXINT) : G_MAXINT;
}

static gboolean
lists_cpu (const char *list)
{
  g_auto (GStrv) items = g_strsplit (list, ",", -1);

  return g_strv_contains ((const char *const *) items, "cpu");
}

/* The process's cgroup as a path below @top, or NULL if it is not there. Each of @memberships is
 * ID:CONTROLLERS:PATH, with no controllers in version 2. */
static char *
find_cgroup (GStrv memberships, gboolean is_v2, const char *top)
{
  gsize length = g_str_equal (top, "/") ? 0 : strlen (top);

  for (; *memberships != NULL; memberships++)
    {
      g_auto (GStrv) fields = g_strsplit (*memberships, ":", 3);

      if (g_strv_length (fields) == 3 && (is_v2 ? *fields[1] == '\0' : lists_cpu (fields[1]))
          && strncmp (fields[2], top, length) == 0
          && (fields[2][length] == '/' || fields[2][length] == '\0')
          && !g_str_has_prefix (fields[2] + length, "/../"))
        return g_strdup (fields[2] + length);
    }
  return NULL;
}

/* A container may mount only its own part of the hierarchy. The quotas of ancestors apply too. */
static int
read_mount (const char *root, const char *line, GStrv memberships)
{
  const char *dash = strstr (line, " - cgroup");
  if (dash == NULL)
    return G_MAXINT;

  g_auto (GStrv) mount = g_strsplit (line, " ", -1);
  g_auto (GStrv) source = g_strsplit (dash + strlen (" - "), " ", -1);
  gboolean is_v2 = g_str_equal (source[MOUNT_TYPE], "cgroup2");
  if (g_strv_length (mount) <= MOUNT_POINT || g_strv_length (source) <= MOUNT_OPTIONS
      || !(is_v2 || lists_cpu (source[MOUNT_OPTIONS])))
    return G_MAXINT;

  g_autofree char *top = g_strcompress (mount[MOUNT_ROOT]);
  g_autofree char *point = g_strcompress (mount[MOUNT_POINT]);
  g_autofree char *cgroup = find_cgroup (memberships, is_v2, top);
  int tightest = G_MAXINT;

  for (char *end = cgroup != NULL ? strchr (cgroup, '\0') : NULL; end != NULL;
       end = strrchr (cgroup, '/'))
    {
      *end = '\0';
      g_autofree char *folder = g_build_filename (root, point, cgroup, NULL);
      int quota = read_quota (folder, is_v2);

      tightest = MIN (tightest, quota);
    }
  return tightest;
}

int
gt_cpu_quota_read (const char *root)
{
  g_auto (GStrv) memberships = read_split (root, "proc/self/cgroup", "\n");
  g_auto (GStrv) mounts = read_split (root, "proc/self/mountinfo", "\n");
  int tightest = G_MAXINT;

  for (char **line = mounts; *line != NULL; line++)
    {
      int quota = read_mount (root, *line, memberships);

      tightest = MIN (tightest, quota);
    }
  return tightest;
}

int
gt_count_cpus (void)
{
  cpu_set_t mask;
  /* GLib heeds the mask only since 2.80. */
  int n_allowed = sched_getaffinity (0, sizeof mask, &mask) == 0 ? CPU_COUNT (&mask)
                                                                 : (int) g_get_num_processors ();
  int quota = gt_cpu_quota_read ("/");

  return MIN (n_allowed, quota);
}
