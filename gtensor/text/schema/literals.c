#include "gtensor/text/schema/literals.h"

#include <math.h>

static gboolean
print_string (GString *text, const char *string, GError **error)
{
  if (strstr (string, GT_JSON_NUL) != NULL)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("a reply cannot hold “%s”"), "\\u0000");
  gt_json_print_string (text, string);
  return TRUE;
}

/* Equal numbers get equal texts. */
static gboolean
print_double (GString *text, double x, GError **error)
{
  static const char *const formats[] = { "%.15g", "%.16g", "%.17g" };
  char digits[G_ASCII_DTOSTR_BUF_SIZE];

  if (!isfinite (x))
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("a reply cannot hold “%s”"), "Infinity");
  if (x == floor (x) && fabs (x) < 0x1p63)
    g_snprintf (digits, sizeof digits, "%" PRId64, (gint64) x);
  else
    for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
      if (g_ascii_strtod (g_ascii_formatd (digits, sizeof digits, formats[i], x), NULL) == x)
        break;
  g_string_append (text, digits);
  return TRUE;
}

/* The parser has bounded the depth. json-glib would print 0.1 with 17 digits. */
static gboolean
print_value (GString *text, JsonNode *node, GError **error)
{
  if (gt_json_holds (node, G_TYPE_STRING))
    return print_string (text, json_node_get_string (node), error);
  if (gt_json_holds (node, G_TYPE_DOUBLE))
    return print_double (text, json_node_get_double (node), error);

  if (JSON_NODE_HOLDS_ARRAY (node))
    {
      JsonArray *array = json_node_get_array (node);

      g_string_append_c (text, '[');
      for (guint i = 0; i < json_array_get_length (array); i++)
        if (!print_value (g_string_append (text, i > 0 ? "," : ""),
                          json_array_get_element (array, i), error))
          return FALSE;
      g_string_append_c (text, ']');
    }
  else if (JSON_NODE_HOLDS_OBJECT (node))
    {
      JsonObject *object = json_node_get_object (node);
      g_autoptr (GList) names = json_object_get_members (object);

      g_string_append_c (text, '{');
      for (const GList *name = names; name != NULL; name = name->next)
        if (!print_string (g_string_append (text, name != names ? "," : ""), name->data, error)
            || !print_value (g_string_append_c (text, ':'),
                             json_object_get_member (object, name->data), error))
          return FALSE;
      g_string_append_c (text, '}');
    }
  else
    {
      g_autofree char *printed = json_to_string (node, FALSE);

      g_string_append (text, printed);
    }
  return TRUE;
}

char *
gt_spell_key (const char *name, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  return print_string (text, name, error) ? g_strconcat (text->str, ":", NULL) : NULL;
}

static GtSchemaTypes
get_type (JsonNode *node)
{
  if (gt_json_holds (node, G_TYPE_DOUBLE))
    return json_node_get_double (node) == floor (json_node_get_double (node)) ? GT_SCHEMA_INTEGER
                                                                              : GT_SCHEMA_FRACTION;
  return gt_json_holds (node, G_TYPE_INT64)     ? GT_SCHEMA_INTEGER
         : gt_json_holds (node, G_TYPE_STRING)  ? GT_SCHEMA_STRING
         : gt_json_holds (node, G_TYPE_BOOLEAN) ? GT_SCHEMA_BOOLEAN
         : JSON_NODE_HOLDS_ARRAY (node)         ? GT_SCHEMA_ARRAY
         : JSON_NODE_HOLDS_OBJECT (node)        ? GT_SCHEMA_OBJECT
                                                : GT_SCHEMA_NULL;
}

static int
compare_texts (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

gboolean
gt_schema_add_literals (GtSchema *self, GtChoice *choice, const GList *values, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint type = 1; type < GT_SCHEMA_ANY; type <<= 1)
    {
      g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func (g_free);

      for (const GList *value = values; value != NULL; value = value->next)
        if ((get_type (value->data) & type & choice->types) != 0)
          {
            if (!print_value (g_string_truncate (text, 0), value->data, error))
              return FALSE;
            g_ptr_array_add (texts, g_strdup (text->str));
          }
      g_ptr_array_sort (texts, compare_texts);
      if (texts->len > 0)
        gt_schema_add_rule (self, choice, type)->literals = g_steal_pointer (&texts);
    }
  return TRUE;
}

void
gt_schema_add_words (GtSchema *self, GtChoice *choice, GtSchemaTypes type, const char *const *words)
{
  GtRule *rule = gt_schema_add_rule (self, choice, type);

  rule->literals = g_ptr_array_new ();
  for (; *words != NULL; words++)
    g_ptr_array_add (rule->literals, (gpointer) *words);
}
