#include "gtensor/text/models/subword.h"

void
gt_subword_scratch_clear (GtSubwordScratch *scratch)
{
  gt_free (scratch->tokens.items);
  gt_free (scratch->characters.items);
  gt_free (scratch->symbols.items);
  gt_free (scratch->heap.items);
  gt_free (scratch->paths.items);
}

void
gt_subword_model_clear (GtSubwordModel *model)
{
  gt_vocabulary_clear (&model->vocabulary);
  gt_free (model->merges.slots);
}

void
gt_subword_model_enable_byte_fallback (GtSubwordModel *model)
{
  char name[sizeof "<0xFF>"];

  model->has_byte_fallback = TRUE;
  for (guint byte = 0; byte < G_N_ELEMENTS (model->byte_ids); byte++)
    model->byte_ids[byte] = gt_vocabulary_find (&model->vocabulary, name,
                                                g_snprintf (name, sizeof name, "<0x%02X>", byte));
}

gboolean
gt_subword_model_has_bytes (const GtSubwordModel *model, const char *text, gsize length)
{
  gboolean has_all = model->has_byte_fallback;

  for (gsize i = 0; i < length && has_all; i++)
    has_all = model->byte_ids[(guchar) text[i]] >= 0;
  return has_all;
}

gint32
gt_subword_model_need_unknown (const GtSubwordModel *model, GtWork *work)
{
  if (model->unknown_id < 0)
    gt_work_fail (work, GT_ERROR_ARGUMENT,
                  _ ("the vocabulary cannot spell the text, and has no token for what is unknown"));
  return model->unknown_id;
}
