/* From JSON to a template's variables, and from its output to a prompt. */
#include "gtensor/text/templates/chat-template.h"

#include "gtensor/text/templates/syntax.h"

#define MAX_SOURCE_BYTES (1 << 20)

/* What a value adds to the size of the input, apart from its text. */
#define BYTES_PER_VALUE 16

struct GtChatTemplate
{
  GtObject object;
  /* Has the memory of the statements. */
  GtJinja jinja;
  const GtJinjaNode *statements;
};

/* Where a value is, which decides whether it is quoted. */
typedef enum
{
  PLACE_TRUSTED,
  PLACE_DATA,
  PLACE_MESSAGES,
  PLACE_MESSAGE,
  PLACE_ROLE,
  PLACE_OTHER,
} Place;

static void
dispose (GtObject *object)
{
  gt_jinja_clear (&((GtChatTemplate *) object)->jinja);
}

static gboolean
check_utf8 (GtJinja *jinja, const char *text, gsize length)
{
  gsize n_valid = gt_utf8_measure_valid (text, length);

  if (n_valid < length)
    gt_jinja_fail (jinja, GT_ERROR_ARGUMENT, _ ("the text is not valid UTF-8 at byte %zu"),
                   n_valid);
  return n_valid == length;
}

GtChatTemplate *
gt_chat_template_new (const char *source, GError **error)
{
  static const GtObjectClass klass = { dispose };
  gsize length = strlen (source);

  if (length > MAX_SOURCE_BYTES)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the text of %zu bytes is above the limit of %d"), length,
                         MAX_SOURCE_BYTES);

  g_autoptr (GtChatTemplate) self = gt_object_new0 (&klass, sizeof *self);
  gt_jinja_init (&self->jinja, NULL);
  gt_jinja_allow (&self->jinja, length, 0);
  if (check_utf8 (&self->jinja, source, length))
    self->statements = gt_jinja_parse (&self->jinja, source);
  return gt_jinja_finish (&self->jinja, error) ? g_steal_pointer (&self) : NULL;
}

static GtJinjaValue
import_string (GtJinja *jinja, const char *text, Place place)
{
  static const char *const roles[] = { "system", "user", "assistant", "tool", NULL };
  GtJinjaValue string = GT_JINJA_EMPTY (STRING);
  gsize length = strlen (text);

  gt_jinja_allow (jinja, length, 0);
  if (check_utf8 (jinja, text, length))
    gt_jinja_write (jinja, &string, text, length,
                    place != PLACE_TRUSTED
                        && (place != PLACE_ROLE || !g_strv_contains (roles, text)));
  return string;
}

static Place
place_member (Place place, const char *name)
{
  if (place == PLACE_DATA && strcmp (name, "messages") == 0)
    return PLACE_MESSAGES;
  if (place == PLACE_MESSAGE && strcmp (name, "role") == 0)
    return PLACE_ROLE;
  return place == PLACE_TRUSTED ? place : PLACE_OTHER;
}

static GtJinjaValue import (GtJinja *jinja, JsonNode *node, Place place);

static void
import_members (GtJinja *jinja, JsonObject *object, Place place, GtJinjaValue *dict)
{
  JsonObjectIter iter;
  const char *name;
  JsonNode *member;

  gt_jinja_allow (jinja, 0, json_object_get_size (object));
  json_object_iter_init_ordered (&iter, object);
  while (gt_jinja_is_ok (jinja) && json_object_iter_next_ordered (&iter, &name, &member))
    {
      gt_jinja_push (jinja, dict, import_string (jinja, name, place_member (place, "")));
      gt_jinja_push (jinja, dict, import (jinja, member, place_member (place, name)));
    }
}

static void
import_elements (GtJinja *jinja, JsonArray *array, Place place, GtJinjaValue *list)
{
  guint length = json_array_get_length (array);

  place = place == PLACE_MESSAGES ? PLACE_MESSAGE : place_member (place, "");
  gt_jinja_allow (jinja, 0, length);
  for (guint i = 0; i < length && gt_jinja_is_ok (jinja); i++)
    gt_jinja_push (jinja, list, import (jinja, json_array_get_element (array, i), place));
}

static GtJinjaValue
import (GtJinja *jinja, JsonNode *node, Place place)
{
  GtJinjaValue value = GT_JINJA_EMPTY (NONE);
  GType type = json_node_get_value_type (node);

  gt_jinja_allow (jinja, BYTES_PER_VALUE, 0);
  if (!gt_jinja_descend (jinja))
    return value;
  if (JSON_NODE_HOLDS_OBJECT (node))
    {
      value = GT_JINJA_EMPTY (DICT);
      import_members (jinja, json_node_get_object (node), place, &value);
    }
  else if (JSON_NODE_HOLDS_ARRAY (node))
    {
      value = GT_JINJA_EMPTY (LIST);
      import_elements (jinja, json_node_get_array (node), place, &value);
    }
  else if (type == G_TYPE_STRING && json_node_get_string (node) != NULL)
    value = import_string (jinja, json_node_get_string (node), place);
  else if (type == G_TYPE_INT64)
    value = gt_jinja_integer (json_node_get_int (node));
  else if (type == G_TYPE_DOUBLE)
    value = gt_jinja_float (json_node_get_double (node));
  else if (type == G_TYPE_BOOLEAN)
    value = gt_jinja_boolean (json_node_get_boolean (node));
  jinja->depth--;
  return value;
}

/* Appends the runs of quoted bytes to @ranges, unless that is NULL, and counts them. */
static gsize
list_quoted (GtJinjaValue text, GArray *ranges)
{
  const char *flags = gt_jinja_quoted (text), *end = flags + text.length;
  gsize count = 0;

  for (const char *at = flags, *start; (start = memchr (at, TRUE, end - at)) != NULL; count++)
    {
      at = memchr (start, FALSE, end - start);
      at = at != NULL ? at : end;
      if (ranges != NULL)
        g_array_append_vals (ranges, &(GtOffsets){ start - flags, at - flags }, 1);
    }
  return count;
}

gboolean
gt_chat_template_render (const GtChatTemplate *self, JsonObject *trusted, JsonObject *data,
                         GtPrompt *prompt, GCancellable *cancellable, GError **error)
{
  GtProgress progress = { cancellable };
  GtJinjaValue variables = GT_JINJA_EMPTY (DICT);
  g_auto (GtJinja) jinja = { 0 };

  *prompt = (GtPrompt){ 0 };
  gt_jinja_init (&jinja, &progress);
  /* Of two variables with one name, the first is found. */
  if (trusted != NULL)
    import_members (&jinja, trusted, PLACE_TRUSTED, &variables);
  if (data != NULL)
    import_members (&jinja, data, PLACE_DATA, &variables);

  GtJinjaValue text = gt_jinja_render (&jinja, self->statements, variables);
  if (!gt_jinja_finish (&jinja, error))
    return FALSE;

  /* GLib rounds both sizes up to a power of two. */
  gsize n_ranges = list_quoted (text, NULL);
  if (!gt_check_headroom (text.length + n_ranges * sizeof (GtOffsets), 2, error))
    return FALSE;
  prompt->text = g_string_new_len (gt_jinja_bytes (text), text.length);
  prompt->quoted = g_array_sized_new (FALSE, FALSE, sizeof (GtOffsets), n_ranges);
  list_quoted (text, prompt->quoted);
  return TRUE;
}
