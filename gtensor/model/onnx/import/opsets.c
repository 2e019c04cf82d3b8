#include "gtensor/model/onnx/import/import.h"

GtOpsets
gt_opsets_new (GtProto__Opset *const *imports, gsize n_imports, const GtOpsets *caller)
{
  GHashTable *versions = g_hash_table_new (gt_text_hash, g_str_equal);

  /* If a domain is listed twice, the last counts. */
  for (gsize i = 0; i < n_imports; i++)
    g_hash_table_insert (versions, (char *) gt_onnx_canonical_domain (imports[i]->domain),
                         &imports[i]->version);
  return (GtOpsets){ .versions = versions, .caller = caller };
}

void
gt_opsets_clear (GtOpsets *opsets)
{
  g_hash_table_unref (opsets->versions);
}

gint64
gt_opsets_get (const GtOpsets *opsets, const char *domain)
{
  for (; opsets != NULL; opsets = opsets->caller)
    {
      const gint64 *version =
          g_hash_table_lookup (opsets->versions, gt_onnx_canonical_domain (domain));

      if (version != NULL)
        return *version;
    }
  return 0;
}
