#include "gtensor/text/files/settings.h"

/* A token is a string, or an object with its content. */
static const char *
spell (JsonNode *node, const char *name, GtWork *work)
{
  if (gt_json_holds (node, JSON_TYPE_OBJECT))
    return gt_field_need_string (json_node_get_object (node), "content", work);
  return gt_field_check (node, G_TYPE_STRING, name, work) ? json_node_get_string (node) : "";
}

const char *
gt_settings_get_token (JsonObject *settings, const char *name, const char *fallback, GtWork *work)
{
  JsonNode *node = gt_json_get (settings, name);

  return node != NULL ? spell (node, name, work) : fallback;
}

void
gt_settings_overrule (JsonObject *settings, JsonObject *root, GtWork *work)
{
  static const struct
  {
    const char *setting, *part, *type, *field;
  } rules[] = {
    { "do_lower_case", "normalizer", "BertNormalizer", "lowercase" },
    { "strip_accents", "normalizer", "BertNormalizer", "strip_accents" },
    { "tokenize_chinese_chars", "normalizer", "BertNormalizer", "handle_chinese_chars" },
    { "add_prefix_space", "pre_tokenizer", "ByteLevel", "add_prefix_space" },
    { "add_prefix_space", "post_processor", "RobertaProcessing", "add_prefix_space" },
  };
  const char *class = gt_field_get_string (settings, "tokenizer_class", "", work);

  /* These two take the file as it is. */
  if (g_str_equal (class, "PreTrainedTokenizerFast") || g_str_equal (class, "TokenizersBackend"))
    return;
  for (gsize i = 0; i < G_N_ELEMENTS (rules); i++)
    {
      JsonNode *value = gt_json_get (settings, rules[i].setting);
      JsonNode *part = gt_json_get (root, rules[i].part);
      JsonObject *object =
          gt_json_holds (part, JSON_TYPE_OBJECT) ? json_node_get_object (part) : NULL;
      JsonNode *type = gt_json_get (object, "type");

      if (value != NULL && gt_json_holds (type, G_TYPE_STRING)
          && g_str_equal (json_node_get_string (type), rules[i].type))
        json_object_set_boolean_member (
            object, rules[i].field, gt_field_get_bool (settings, rules[i].setting, FALSE, work));
    }
}

/* What tokenizer.json says of a token stays. */
static gint32
add_if_new (GtTokenizer *tokenizer, const GtAddedToken *token, GtWork *work)
{
  gint32 id = gt_tokenizer_token_to_id (tokenizer, token->content);

  if (id < 0 ? token->id >= 0
             : token->is_special && !tokenizer->model.vocabulary.entries.items[id].is_special)
    gt_tokenizer_add_token (tokenizer, token, work);
  return id;
}

/* Returns its id, or -1 if the vocabulary lacks it. */
static gint32
mark_special (GtTokenizer *tokenizer, const char *content, GtWork *work)
{
  return add_if_new (tokenizer, &(GtAddedToken){ content, .id = -1, .is_special = TRUE }, work);
}

static void
add_listed_tokens (JsonObject *by_id, GtTokenizer *tokenizer, GtWork *work)
{
  g_autoptr (GList) ids = by_id != NULL ? json_object_get_members (by_id) : NULL;

  for (GList *id = ids; id != NULL && gt_work_continues (work); id = id->next)
    {
      GtAddedToken token = gt_read_added_token (gt_field_get_object (by_id, id->data, work), work);

      if (!g_ascii_string_to_signed (id->data, 10, 0, G_MAXINT32, &token.id, NULL))
        gt_work_fail_invalid (work, _ ("the token “%.*s” has no valid id or score"),
                              (int) strlen (token.content), token.content);
      add_if_new (tokenizer, &token, work);
    }
}

void
gt_settings_apply (JsonObject *settings, GtTokenizer *tokenizer, GtWork *work)
{
  static const char *const names[] = { "bos_token", "eos_token", "unk_token",
                                       "sep_token", "cls_token", "mask_token" };
  const char *others = "additional_special_tokens";
  JsonNode *node;

  add_listed_tokens (gt_field_get_object (settings, "added_tokens_decoder", work), tokenizer, work);
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    mark_special (tokenizer, gt_settings_get_token (settings, names[i], "", work), work);
  for (guint i = 0; (node = gt_field_get_element (settings, others, i, work)) != NULL; i++)
    mark_special (tokenizer, spell (node, others, work), work);

  gint32 pad_id =
      mark_special (tokenizer, gt_settings_get_token (settings, "pad_token", "", work), work);
  if (pad_id >= 0)
    tokenizer->pad_id = pad_id;

  /* “No limit” is written as 1e30. */
  node = gt_json_get (settings, "model_max_length");
  double length = node != NULL && JSON_NODE_HOLDS_VALUE (node) ? json_node_get_double (node) : 0;
  if (length >= 1 && length <= G_MAXINT32)
    tokenizer->max_length = length;
}
