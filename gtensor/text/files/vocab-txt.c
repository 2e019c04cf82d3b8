#include "gtensor/text/files/vocab-txt.h"

#define BERT_PARTS                                                                                 \
  "{\"normalizer\": {\"type\": \"BertNormalizer\"},"                                               \
  " \"pre_tokenizer\": {\"type\": \"BertPreTokenizer\"},"                                          \
  " \"post_processor\": {\"type\": \"BertProcessing\", \"cls\": [\"\"], \"sep\": [\"\"]},"         \
  " \"decoder\": {\"type\": \"WordPiece\"},"                                                       \
  " \"model\": {\"type\": \"WordPiece\", \"vocab\": {}},"                                          \
  " \"added_tokens\": []}"

gboolean
gt_vocab_txt_is_usable (JsonObject *settings, GtWork *work)
{
  static const char *const classes[] = { "BertTokenizer", "DistilBertTokenizer", "ElectraTokenizer",
                                         "MobileBertTokenizer" };
  const char *class = gt_field_get_string (settings, "tokenizer_class", classes[0], work);

  for (gsize i = 0; i < G_N_ELEMENTS (classes); i++)
    if (g_str_has_prefix (class, classes[i]))
      return TRUE;
  return FALSE;
}

static void
read_lines (GtTable *table, GBytes *text, GtWork *work)
{
  gsize size;
  const char *at = g_bytes_get_data (text, &size), *end = at + size;

  if (size >= strlen (GT_BYTE_ORDER_MARK)
      && memcmp (at, GT_BYTE_ORDER_MARK, strlen (GT_BYTE_ORDER_MARK)) == 0)
    at += strlen (GT_BYTE_ORDER_MARK);
  while (at < end && gt_work_continues (work))
    {
      const char *line_break = memchr (at, '\n', end - at);
      GtTableRow row = { { at, (line_break != NULL ? line_break : end) - at },
                         .number = table->length };

      at += row.first.length + (line_break != NULL);
      if (row.first.length > 0 && row.first.bytes[row.first.length - 1] == '\r')
        row.first.length--;
      gt_table_append (table, row, work);
    }
}

/* Lists the token among the added ones, and returns its id. */
static gint64
add_special (GtDescription *description, const char *content, gboolean is_needed, GtWork *work)
{
  gsize length = strlen (content);

  for (gsize id = 0; id < description->vocabulary.length; id++)
    {
      GtTableText line = description->vocabulary.items[id].first;
      if (line.length != length || memcmp (line.bytes, content, length) != 0)
        continue;

      JsonObject *token = json_object_new ();
      json_object_set_string_member (token, "content", content);
      json_object_set_boolean_member (token, "special", TRUE);
      json_array_add_object_element (
          json_object_get_array_member (description->root, "added_tokens"), token);
      return id;
    }
  if (is_needed)
    gt_work_fail_invalid (work, _ ("“%s” is missing"), content);
  return -1;
}

void
gt_vocab_txt_describe (GtDescription *description, GBytes *text, JsonObject *settings, GtWork *work)
{
  g_autoptr (JsonNode) parts = json_from_string (BERT_PARTS, NULL);
  JsonObject *root = description->root = json_node_dup_object (parts);
  JsonObject *processor = json_object_get_object_member (root, "post_processor");
  const char *unknown = gt_settings_get_token (settings, "unk_token", "[UNK]", work);

  description->bytes = g_bytes_ref (text);
  read_lines (&description->vocabulary, text, work);
  json_array_add_int_element (
      json_object_get_array_member (processor, "cls"),
      add_special (description, gt_settings_get_token (settings, "cls_token", "[CLS]", work), TRUE,
                   work));
  json_array_add_int_element (
      json_object_get_array_member (processor, "sep"),
      add_special (description, gt_settings_get_token (settings, "sep_token", "[SEP]", work), TRUE,
                   work));
  json_object_set_string_member (json_object_get_object_member (root, "model"), "unk_token",
                                 unknown);
  add_special (description, unknown, TRUE, work);
  add_special (description, gt_settings_get_token (settings, "pad_token", "[PAD]", work), FALSE,
               work);
  add_special (description, gt_settings_get_token (settings, "mask_token", "[MASK]", work), FALSE,
               work);
}
