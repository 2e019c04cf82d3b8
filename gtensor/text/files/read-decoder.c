/* Decoders. A stream can run only those that edit each token, then make bytes, then join the tokens
 * and strip the start, in that order. */
#include "gtensor/text/files/parts.h"

enum
{
  STAGE_SPACES = 1,
  STAGE_REPLACE,
  STAGE_BYTES,
  STAGE_FUSE,
  STAGE_STRIP,
};

static gboolean
enter_stage (GtDecoder *decoder, int stage, const char *type, GtWork *work)
{
  gboolean is_in_order = decoder->last_stage < stage
                         && (stage != STAGE_STRIP || decoder->last_stage == STAGE_FUSE
                             || decoder->bytes == GT_BYTES_LEVEL);

  if (is_in_order)
    decoder->last_stage = stage;
  else
    gt_work_fail (work, GT_ERROR_NOT_SUPPORTED,
                  _ ("the decoder “%s” is not supported at its place in the sequence"), type);
  return is_in_order;
}

static char *
copy_text (const char *text, GtWork *work)
{
  if (strlen (text) > GT_MAX_REPLACEMENT_BYTES)
    gt_field_refuse ("replacement", text, work);
  return g_strndup (text, GT_MAX_REPLACEMENT_BYTES);
}

static void
read_replace (GtDecoder *decoder, JsonObject *part, GtWork *work)
{
  JsonObject *pattern = gt_field_get_object (part, "pattern", work);
  const char *replaced = gt_field_get_string (pattern, "String", "", work);

  if (*replaced == '\0')
    gt_field_refuse ("pattern", gt_field_get_string (pattern, "Regex", "", work), work);
  decoder->replaced = copy_text (replaced, work);
  decoder->replacement = copy_text (gt_field_need_string (part, "content", work), work);
}

gboolean
gt_read_decoder (GtTokenizer *self, const char *type, JsonObject *part, GtWork *work)
{
#define IS(name, stage) (g_str_equal (type, name) && enter_stage (decoder, stage, type, work))
  GtDecoder *decoder = &self->decoder;

  if (IS ("WordPiece", STAGE_SPACES))
    {
      decoder->adds_spaces = TRUE;
      decoder->prefix = copy_text (gt_field_get_string (part, "prefix", "##", work), work);
      decoder->cleans_up = gt_field_get_bool (part, "cleanup", TRUE, work);
    }
  else if (IS ("Metaspace", STAGE_REPLACE))
    {
      GtMetaspace metaspace = gt_read_metaspace (part, work);

      decoder->replaced = g_strdup (metaspace.replacement);
      decoder->replacement = g_strdup (" ");
      decoder->drops_in_first = metaspace.prepends;
    }
  else if (IS ("Replace", STAGE_REPLACE))
    read_replace (decoder, part, work);
  else if (IS ("ByteFallback", STAGE_BYTES))
    decoder->bytes = GT_BYTES_FALLBACK;
  else if (IS ("ByteLevel", STAGE_BYTES))
    decoder->bytes = GT_BYTES_LEVEL;
  else if (IS ("Strip", STAGE_STRIP))
    {
      decoder->stripped = gt_field_need_unichar (part, "content", work);
      decoder->n_stripped = gt_field_get_int (part, "start", 0, work);
      return gt_field_get_int (part, "stop", 0, work) == 0;
    }
  else
    return IS ("Fuse", STAGE_FUSE);
  return TRUE;
}
