#include "gtensor/text/files/parts.h"

typedef struct
{
  const char *name;
  /* Of the list in a sequence. */
  const char *list_name;
  GtReadPartFunc *read;
} Kind;

/* The limit on JSON's depth bounds the recursion. */
static void
read_part (GtTokenizer *self, const Kind *kind, JsonObject *part, GtWork *work)
{
  const char *type = gt_field_need_string (part, "type", work);
  JsonObject *item;

  if (g_str_equal (type, "Sequence"))
    for (guint i = 0; (item = gt_field_get_item (part, kind->list_name, i, work)) != NULL; i++)
      read_part (self, kind, item, work);
  else if (!kind->read (self, type, part, work))
    gt_field_refuse (kind->name, type, work);
}

GtAddedToken
gt_read_added_token (JsonObject *token, GtWork *work)
{
  gboolean is_special = gt_field_get_bool (token, "special", FALSE, work);

  return (GtAddedToken){
    .content = gt_field_need_string (token, "content", work),
    .id = gt_field_get_int (token, "id", -1, work),
    .is_special = is_special,
    .is_normalized = gt_field_get_bool (token, "normalized", !is_special, work),
    .is_single_word = gt_field_get_bool (token, "single_word", FALSE, work),
    .strips_left = gt_field_get_bool (token, "lstrip", FALSE, work),
    .strips_right = gt_field_get_bool (token, "rstrip", FALSE, work),
  };
}

static void
read_kind (GtTokenizer *self, JsonObject *root, Kind kind, GtWork *work)
{
  JsonObject *part = gt_field_get_object (root, kind.name, work);

  if (part != NULL && work->error == NULL)
    read_part (self, &kind, part, work);
}

void
gt_read_parts (GtTokenizer *self, const GtDescription *description, GtWork *work)
{
  JsonObject *root = description->root, *item;

  gt_read_model (&self->model, description, work);
  read_kind (self, root, (Kind){ "normalizer", "normalizers", gt_read_normalizer }, work);
  for (guint i = 0; (item = gt_field_get_item (root, "added_tokens", i, work)) != NULL; i++)
    {
      GtAddedToken token = gt_read_added_token (item, work);

      gt_tokenizer_add_token (self, &token, work);
    }
  read_kind (self, root, (Kind){ "pre_tokenizer", "pretokenizers", gt_read_pre_tokenizer }, work);
  read_kind (self, root, (Kind){ "post_processor", "processors", gt_read_post_processor }, work);
  self->decoder.adds_spaces = gt_json_get (root, "decoder") == NULL;
  read_kind (self, root, (Kind){ "decoder", "decoders", gt_read_decoder }, work);
}
