/* From the JSON of a schema to its rules. */
#include "gtensor/text/schema/keywords.h"
#include "gtensor/text/schema/literals.h"

#include <math.h>

/* More than a subschema takes with a rule for each type. */
#define CHOICE_COST 4096

typedef struct
{
  GtSchema *schema;
  JsonNode *root;
  /* By node, so that each is read once. */
  GHashTable *choices;
} Compiler;

/* The choice is read later, which keeps references off the stack. A NULL @node allows anything.
 * Takes @step. */
static GtChoice *
get_choice (Compiler *self, JsonNode *node, const GtChoice *parent, char *step)
{
  if (gt_json_holds (node, JSON_TYPE_OBJECT)
      && json_object_get_size (json_node_get_object (node)) == 0)
    node = NULL;

  GtChoice *choice = g_hash_table_lookup (self->choices, node);
  if (choice != NULL)
    {
      g_free (step);
      return choice;
    }
  choice = gt_schema_add_choice (self->schema, parent, step);
  choice->node = node;
  g_hash_table_insert (self->choices, node, choice);
  return choice;
}

static GtChoice *
get_child (Compiler *self, const GtChoice *parent, JsonObject *object, const char *keyword)
{
  return get_choice (self, gt_json_get (object, keyword), parent, g_strconcat ("/", keyword, NULL));
}

static GtChoice *
get_element (Compiler *self, const GtChoice *parent, JsonObject *object, const char *keyword,
             guint index)
{
  JsonNode *node = json_array_get_element (json_object_get_array_member (object, keyword), index);

  return get_choice (self, node, parent, g_strdup_printf ("/%s/%u", keyword, index));
}

static guint
get_length (JsonObject *object, const char *keyword)
{
  JsonNode *node = gt_json_get (object, keyword);

  return node != NULL ? json_array_get_length (json_node_get_array (node)) : 0;
}

static double
get_number (JsonObject *object, const char *keyword, double fallback)
{
  JsonNode *node = gt_json_get (object, keyword);

  return node != NULL ? json_node_get_double (node) : fallback;
}

static void
read_counts (GtRule *rule, JsonObject *object, const char *min, const char *max)
{
  rule->min_count = (gint64) fmin (get_number (object, min, 0), GT_NEVER);
  rule->max_count = (gint64) fmin (get_number (object, max, INFINITY), GT_NEVER);
}

static void
read_number (GtRule *rule, JsonObject *object)
{
  /* fmax() and fmin() pass over a NaN. */
  double above = nextafter (get_number (object, "exclusiveMinimum", NAN), INFINITY);
  double below = nextafter (get_number (object, "exclusiveMaximum", NAN), -INFINITY);

  rule->range = gt_number_range_for (fmax (get_number (object, "minimum", -INFINITY), above),
                                     fmin (get_number (object, "maximum", INFINITY), below),
                                     rule->type == GT_SCHEMA_INTEGER);
}

static gboolean
check_width (gsize count, const char *keyword, GError **error)
{
  return count <= GT_MAX_SCHEMA_WIDTH
         || gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("“%s” has more than %d entries"), keyword,
                     GT_MAX_SCHEMA_WIDTH);
}

static gboolean
read_array (Compiler *self, GtChoice *choice, JsonObject *object, GError **error)
{
  GtRule *rule = gt_schema_add_rule (self->schema, choice, GT_SCHEMA_ARRAY);
  /* Before 2020, a tuple was a list of items. */
  gboolean is_old = gt_json_holds (gt_json_get (object, "items"), JSON_TYPE_ARRAY);
  const char *prefix = is_old ? "items" : "prefixItems";

  if (is_old && gt_json_get (object, "prefixItems") != NULL)
    return gt_fail_keyword_type (error, "items");
  if (!check_width (get_length (object, prefix), prefix, error))
    return FALSE;

  read_counts (rule, object, "minItems", "maxItems");
  rule->extra = get_child (self, choice, object, is_old ? "additionalItems" : "items");
  rule->n_members = get_length (object, prefix);
  rule->members = g_new0 (GtMember, rule->n_members);
  for (gint32 i = 0; i < rule->n_members; i++)
    {
      rule->members[i].value = get_element (self, choice, object, prefix, i);
      rule->members[i].is_required = i < rule->min_count;
    }
  return TRUE;
}

/* Adds the property with this @value, unless it is there already. */
static GtMember *
get_property (GtRule *rule, const char *name, GtChoice *value, GError **error)
{
  g_autofree char *key = gt_spell_key (name, error);

  if (key == NULL)
    return NULL;
  for (gint32 i = 0; i < rule->n_members; i++)
    if (g_strcmp0 (rule->members[i].key, key) == 0)
      return &rule->members[i];
  if (!check_width (rule->n_members + 1, "properties", error))
    return NULL;

  GtMember *member = &rule->members[rule->n_members++];
  member->key_length = strlen (key);
  member->key = g_steal_pointer (&key);
  member->value = value;
  return member;
}

static gboolean
read_object (Compiler *self, GtChoice *choice, JsonObject *object, GError **error)
{
  GtRule *rule = gt_schema_add_rule (self->schema, choice, GT_SCHEMA_OBJECT);
  GtChoice *extra = get_child (self, choice, object, "additionalProperties");
  JsonNode *node = gt_json_get (object, "properties");
  JsonObject *properties = node != NULL ? json_node_get_object (node) : NULL;
  g_autoptr (GList) names = properties != NULL ? json_object_get_members (properties) : NULL;
  guint n_required = get_length (object, "required");

  rule->extra = properties == NULL && n_required == 0 ? extra : NULL;
  rule->members = g_new0 (GtMember, MIN (g_list_length (names) + n_required, GT_MAX_SCHEMA_WIDTH));
  for (const GList *name = names; name != NULL; name = name->next)
    {
      GtChoice *value = get_choice (self, json_object_get_member (properties, name->data), choice,
                                    g_strconcat ("/properties/", name->data, NULL));

      if (get_property (rule, name->data, value, error) == NULL)
        return FALSE;
    }
  for (guint i = 0; i < n_required; i++)
    {
      node = json_array_get_element (json_object_get_array_member (object, "required"), i);
      if (!gt_json_holds (node, G_TYPE_STRING))
        return gt_fail_keyword_type (error, "required");

      GtMember *member = get_property (rule, json_node_get_string (node), extra, error);
      if (member == NULL)
        return FALSE;
      member->is_required = TRUE;
    }
  return TRUE;
}

/* @object is NULL if nothing constrains the types. */
static gboolean
read_types (Compiler *self, GtChoice *choice, JsonObject *object, GError **error)
{
  GtSchemaTypes types = choice->types;

  if (types & GT_SCHEMA_NULL)
    gt_schema_add_words (self->schema, choice, GT_SCHEMA_NULL, (const char *[]){ "null", NULL });
  if (types & GT_SCHEMA_BOOLEAN)
    gt_schema_add_words (self->schema, choice, GT_SCHEMA_BOOLEAN,
                         (const char *[]){ "false", "true", NULL });
  if (types & GT_SCHEMA_NUMBER)
    read_number (gt_schema_add_rule (self->schema, choice, types & GT_SCHEMA_NUMBER), object);
  if (types & GT_SCHEMA_STRING)
    read_counts (gt_schema_add_rule (self->schema, choice, GT_SCHEMA_STRING), object, "minLength",
                 "maxLength");
  return (!(types & GT_SCHEMA_ARRAY) || read_array (self, choice, object, error))
         && (!(types & GT_SCHEMA_OBJECT) || read_object (self, choice, object, error));
}

static gboolean
read_literals (Compiler *self, GtChoice *choice, JsonObject *object, GError **error)
{
  JsonNode *constant = json_object_get_member (object, "const");
  JsonNode *listed = gt_json_get (object, "enum");
  g_autoptr (GList) values = listed != NULL ? json_array_get_elements (json_node_get_array (listed))
                                            : g_list_prepend (NULL, constant);

  if (constant != NULL && listed != NULL)
    {
      g_autofree char *text = json_to_string (constant, FALSE);
      g_autofree char *expected = g_strconcat ("[", text, "]", NULL);
      g_autofree char *found = json_to_string (listed, FALSE);

      if (!g_str_equal (found, expected))
        return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("“%s” cannot be combined with “%s”"),
                        "enum", "const");
    }
  return gt_schema_add_literals (self->schema, choice, values, error);
}

static gboolean
read_branches (Compiler *self, GtChoice *choice, JsonObject *object, const char *keyword,
               GError **error)
{
  choice->branches = g_ptr_array_new ();
  if (g_str_equal (keyword, "$ref"))
    {
      const char *reference = json_object_get_string_member (object, keyword);
      JsonNode *target = gt_resolve_reference (self->root, reference, error);

      if (target != NULL)
        g_ptr_array_add (choice->branches, get_choice (self, target, NULL, g_strdup (reference)));
      return target != NULL;
    }

  guint length = get_length (object, keyword);
  /* Pydantic wraps a reference in this to give it a description. */
  if (g_str_equal (keyword, "allOf") && length != 1)
    return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("“allOf” must have one entry"));
  if (!check_width (length, keyword, error))
    return FALSE;
  choice->is_one_of = g_str_equal (keyword, "oneOf");
  for (guint i = 0; i < length; i++)
    g_ptr_array_add (choice->branches, get_element (self, choice, object, keyword, i));
  return TRUE;
}

static gboolean
read_choice (Compiler *self, GtChoice *choice, GError **error)
{
  JsonNode *node = choice->node;
  GtKeywords keywords;

  if (node == NULL || gt_json_holds (node, G_TYPE_BOOLEAN))
    return (node != NULL && !json_node_get_boolean (node))
           || read_types (self, choice, NULL, error);
  if (!JSON_NODE_HOLDS_OBJECT (node))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("it is neither an object nor a boolean"));

  JsonObject *object = json_node_get_object (node);
  if (!gt_keywords_read (&keywords, object, error))
    return FALSE;

  /* Who gives properties and no type wants an object, though a string would be valid too. */
  choice->is_loose = keywords.constrained != 0 && !json_object_has_member (object, "type");
  choice->types = choice->is_loose ? keywords.constrained : keywords.types;
  if (keywords.list == NULL)
    return read_types (self, choice, object, error);
  if (g_str_equal (keywords.list, "const") || g_str_equal (keywords.list, "enum"))
    return read_literals (self, choice, object, error);
  return read_branches (self, choice, object, keywords.list, error);
}

static JsonNode *
parse (const char *json, GError **error)
{
  gsize length = strnlen (json, GT_MAX_SCHEMA_BYTES + 1);

  if (length > GT_MAX_SCHEMA_BYTES)
    return gt_fail_null (error, GT_ERROR_NOT_SUPPORTED, _ ("“%s” is longer than %d bytes"),
                         "schema", GT_MAX_SCHEMA_BYTES);

  g_autoptr (GBytes) bytes = g_bytes_new_static (json, length);
  g_autoptr (GError) cause = NULL;
  JsonNode *root = gt_json_parse_value (bytes, &cause);

  if (root == NULL)
    g_set_error (error, cause->domain,
                 cause->code == GT_ERROR_INVALID_FILE ? GT_ERROR_ARGUMENT : cause->code,
                 _ ("the schema cannot be read: %s"), cause->message);
  return root;
}

GtSchema *
gt_schema_new (const char *json, GError **error)
{
  g_autoptr (JsonNode) root = parse (json, error);

  /* A subschema with rules of its own takes five bytes at least. */
  if (root == NULL || !gt_check_headroom (strlen (json) / 5, CHOICE_COST, error))
    return NULL;

  g_autoptr (GtSchema) schema = gt_schema_new_empty ();
  g_autoptr (GHashTable) choices = g_hash_table_new (NULL, NULL);
  Compiler compiler = { schema, root, choices };

  get_choice (&compiler, root, NULL, g_strdup ("#"));
  for (guint i = 0; i < schema->choices->len; i++)
    if (!read_choice (&compiler, schema->choices->pdata[i], error))
      {
        gt_choice_locate_error (schema->choices->pdata[i], error);
        return NULL;
      }
  return gt_schema_flatten (schema, error) && gt_schema_measure (schema, error)
             ? g_steal_pointer (&schema)
             : NULL;
}
