#include "gtensor/text/files/parts.h"

static gint32
read_id (GtTokenizer *self, JsonNode *node, const char *name, GtWork *work)
{
  gint64 id = gt_field_check (node, G_TYPE_INT64, name, work) ? json_node_get_int (node) : 0;

  if (gt_vocabulary_get (&self->model.vocabulary, id) != NULL)
    return id;
  gt_work_fail_invalid (
      work, _ ("the special token “%s” has the id %" PRId64 ", which is not in the vocabulary"),
      name, id);
  return 0;
}

static void
append (GtTemplate *template, gint32 id, gint64 type_id, GtWork *work)
{
  gboolean is_repeated = FALSE;

  for (int i = 0; i < template->length; i++)
    is_repeated |= id < 0 && template->items[i].id == id;
  if (is_repeated || template->length == GT_MAX_TEMPLATE_ITEMS || (guint64) type_id > G_MAXUINT8)
    gt_work_fail (work, GT_ERROR_NOT_SUPPORTED,
                  _ ("a template may have each text once, %d items, and type ids up to %d"),
                  GT_MAX_TEMPLATE_ITEMS, G_MAXUINT8);
  else
    template->items[template->length++] = (GtTemplateItem){ id, type_id };
}

static GtTemplate
read_template (GtTokenizer *self, JsonObject *part, const char *name, GtWork *work)
{
  JsonObject *special_tokens = gt_field_get_object (part, "special_tokens", work), *item;
  GtTemplate template = { 0 };

  gt_field_check (gt_json_get (part, name), JSON_TYPE_ARRAY, name, work);
  for (guint i = 0; (item = gt_field_get_item (part, name, i, work)) != NULL; i++)
    {
      JsonObject *sequence = gt_field_get_object (item, "Sequence", work);
      JsonObject *piece =
          sequence != NULL ? sequence : gt_field_get_object (item, "SpecialToken", work);
      const char *id = gt_field_need_string (piece, "id", work);
      gint64 type_id = gt_field_get_int (piece, "type_id", 0, work);

      if (sequence != NULL)
        append (&template, g_str_equal (id, "B") ? GT_TEMPLATE_PAIR : GT_TEMPLATE_TEXT, type_id,
                work);
      else if (gt_field_check (gt_json_get (special_tokens, id), JSON_TYPE_OBJECT, id, work))
        {
          JsonObject *token = gt_field_get_object (special_tokens, id, work);
          JsonNode *node;

          for (guint j = 0; (node = gt_field_get_element (token, "ids", j, work)) != NULL; j++)
            append (&template, read_id (self, node, id, work), type_id, work);
        }
    }
  return template;
}

static void
read_cls_and_sep (GtTokenizer *self, JsonObject *part, gboolean is_roberta, GtWork *work)
{
  gint32 cls = read_id (self, gt_field_get_element (part, "cls", 1, work), "cls", work);
  gint32 sep = read_id (self, gt_field_get_element (part, "sep", 1, work), "sep", work);

  self->pair = self->single = (GtTemplate){ { { cls }, { GT_TEMPLATE_TEXT }, { sep } }, 3 };
  if (is_roberta)
    append (&self->pair, sep, 0, work);
  append (&self->pair, GT_TEMPLATE_PAIR, !is_roberta, work);
  append (&self->pair, sep, !is_roberta, work);
}

gboolean
gt_read_post_processor (GtTokenizer *self, const char *type, JsonObject *part, GtWork *work)
{
  gboolean is_roberta = g_str_equal (type, "RobertaProcessing");
  gboolean is_byte_level = g_str_equal (type, "ByteLevel");

  if ((is_roberta || is_byte_level) && gt_field_get_bool (part, "trim_offsets", TRUE, work))
    {
      self->trims_offsets = TRUE;
      self->keeps_prefix_space = gt_field_get_bool (part, "add_prefix_space", TRUE, work);
    }

  if (is_roberta || g_str_equal (type, "BertProcessing"))
    read_cls_and_sep (self, part, is_roberta, work);
  else if (g_str_equal (type, "TemplateProcessing"))
    {
      self->single = read_template (self, part, "single", work);
      self->pair = read_template (self, part, "pair", work);
    }
  else
    return is_byte_level;
  return TRUE;
}
