#include "gtensor/io/archives/zip.h"

static gpointer
make_utf8_locale (gpointer unused)
{
  return newlocale (LC_CTYPE_MASK, "C.UTF-8", NULL);
}

GtUtf8Scope
gt_utf8_scope_enter (void)
{
  static GOnce once = G_ONCE_INIT;

  return uselocale (g_once (&once, make_utf8_locale, NULL));
}

const char *
gt_zip_get_problem (GtZip *zip)
{
  const char *problem = archive_error_string (zip);

  return problem != NULL ? problem : _ ("it ends too soon");
}

gboolean
gt_zip_check_count (guint n_members, GError **error)
{
  return n_members <= GT_NPZ_MAX_MEMBERS
         || gt_fail_invalid (error, _ ("the ZIP file is above the limit of %d members"),
                             GT_NPZ_MAX_MEMBERS);
}

gboolean
gt_zip_check_expansion (guint64 n_unpacked, guint64 file_size, GError **error)
{
  if (n_unpacked > GT_NPZ_FREE_BYTES && n_unpacked / GT_NPZ_MAX_RATIO > file_size)
    return gt_fail_invalid (
        error,
        _ ("%" PRIu64 " bytes would unpack to %" PRIu64
           ", which is above the limit for compressed files: 1 GiB, or %d times their size"),
        file_size, n_unpacked, GT_NPZ_MAX_RATIO);
  return TRUE;
}
