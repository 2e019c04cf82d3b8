#include "gtensor/networks/weights.h"

gboolean
gt_weights_check (const GtArchive *weights, const char *name, GtInts sizes, GError **error)
{
  const GtArchiveEntry *entry = g_hash_table_lookup (weights->entries_by_name, name);
  const char *file = weights->display_name;

  if (entry == NULL)
    return gt_fail_invalid (error, _ ("%s: it lacks the weight “%s”, which config.json calls for"),
                            file, name);

  GtInts found = gt_shape_sizes (&entry->layout.shape);
  gboolean fits = found.length == sizes.length;
  for (gsize d = 0; fits && d < sizes.length; d++)
    fits = found.values[d] == sizes.values[d] || (sizes.values[d] < 0 && found.values[d] > 0);
  if (!fits)
    return gt_fail_invalid (error, _ ("%s: “%s” has sizes %s, but config.json calls for %s"), file,
                            name, GT_TEXT (found), GT_TEXT (sizes));
  if (entry->refusal == NULL && gt_dtype_category (entry->layout.dtype) != GT_CATEGORY_FLOAT)
    return gt_fail_invalid (error, _ ("%s: “%s” must hold floats, not %s"), file, name,
                            gt_dtype_name (entry->layout.dtype));
  return TRUE;
}

void
gt_weights_refuse_unused (const GtArchive *weights, const char *name, GError **error)
{
  g_set_error (error, gt_error_quark (), GT_ERROR_INVALID_FILE,
               _ ("%s: it has a weight “%s”, for which config.json has no place"),
               weights->display_name, name);
}
