#include "gtensor/text/schema/keywords.h"

#include <math.h>

typedef enum
{
  TAKES_COUNT = 1 << 0,
  TAKES_NUMBER = 1 << 1,
  TAKES_STRING = 1 << 2,
  TAKES_ARRAY = 1 << 3,
  TAKES_OBJECT = 1 << 4,
  TAKES_BOOLEAN = 1 << 5,
  TAKES_NULL = 1 << 6,
  TAKES_SCHEMA = TAKES_OBJECT | TAKES_BOOLEAN,
  TAKES_ANY = (1 << 7) - 1,
} Takes;

static const struct
{
  const char *name;
  Takes takes;
  /* 0 for those that list the values or the branches. */
  GtSchemaTypes about;
} supported[] = {
  { "const", TAKES_ANY },
  { "enum", TAKES_ARRAY },
  { "$ref", TAKES_STRING },
  { "allOf", TAKES_ARRAY },
  { "anyOf", TAKES_ARRAY },
  { "oneOf", TAKES_ARRAY },
  { "minimum", TAKES_NUMBER, GT_SCHEMA_NUMBER },
  { "maximum", TAKES_NUMBER, GT_SCHEMA_NUMBER },
  { "exclusiveMinimum", TAKES_NUMBER, GT_SCHEMA_NUMBER },
  { "exclusiveMaximum", TAKES_NUMBER, GT_SCHEMA_NUMBER },
  { "minLength", TAKES_COUNT, GT_SCHEMA_STRING },
  { "maxLength", TAKES_COUNT, GT_SCHEMA_STRING },
  { "prefixItems", TAKES_ARRAY, GT_SCHEMA_ARRAY },
  { "items", TAKES_SCHEMA | TAKES_ARRAY, GT_SCHEMA_ARRAY },
  { "additionalItems", TAKES_SCHEMA, GT_SCHEMA_ARRAY },
  { "minItems", TAKES_COUNT, GT_SCHEMA_ARRAY },
  { "maxItems", TAKES_COUNT, GT_SCHEMA_ARRAY },
  { "properties", TAKES_OBJECT, GT_SCHEMA_OBJECT },
  { "required", TAKES_ARRAY, GT_SCHEMA_OBJECT },
  { "additionalProperties", TAKES_SCHEMA, GT_SCHEMA_OBJECT },
};

static const char *const unsupported[] = {
  "$dynamicRef",
  "$recursiveRef",
  "contains",
  "dependencies",
  "dependentRequired",
  "dependentSchemas",
  "else",
  "if",
  "maxContains",
  "maxProperties",
  "minContains",
  "minProperties",
  "multipleOf",
  "not",
  "pattern",
  "patternProperties",
  "propertyNames",
  "then",
  "unevaluatedItems",
  "unevaluatedProperties",
  "uniqueItems",
};

static const struct
{
  const char *name;
  GtSchemaTypes types;
} type_names[] = {
  { "null", GT_SCHEMA_NULL },       { "boolean", GT_SCHEMA_BOOLEAN },
  { "integer", GT_SCHEMA_INTEGER }, { "number", GT_SCHEMA_NUMBER },
  { "string", GT_SCHEMA_STRING },   { "array", GT_SCHEMA_ARRAY },
  { "object", GT_SCHEMA_OBJECT },
};

gboolean
gt_fail_keyword_type (GError **error, const char *keyword)
{
  return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” has a value of the wrong type"), keyword);
}

static Takes
classify (JsonNode *node)
{
  if (gt_json_holds (node, G_TYPE_INT64) || gt_json_holds (node, G_TYPE_DOUBLE))
    {
      double x = json_node_get_double (node);

      return x >= 0 && x == floor (x) ? TAKES_NUMBER | TAKES_COUNT : TAKES_NUMBER;
    }
  return gt_json_holds (node, G_TYPE_STRING)    ? TAKES_STRING
         : gt_json_holds (node, G_TYPE_BOOLEAN) ? TAKES_BOOLEAN
         : JSON_NODE_HOLDS_ARRAY (node)         ? TAKES_ARRAY
         : JSON_NODE_HOLDS_OBJECT (node)        ? TAKES_OBJECT
                                                : TAKES_NULL;
}

/* Generators write these, which rule nothing out. */
static gboolean
is_vacuous (const char *keyword, JsonNode *node)
{
  if (g_str_equal (keyword, "uniqueItems"))
    return gt_json_holds (node, G_TYPE_BOOLEAN) && !json_node_get_boolean (node);
  if (!g_str_equal (keyword, "propertyNames") || !JSON_NODE_HOLDS_OBJECT (node))
    return FALSE;

  JsonNode *type = gt_json_get (json_node_get_object (node), "type");
  return json_object_get_size (json_node_get_object (node)) == 1
         && gt_json_holds (type, G_TYPE_STRING)
         && g_str_equal (json_node_get_string (type), "string");
}

static gboolean
add_type (GtSchemaTypes *types, JsonNode *name, GError **error)
{
  if (!gt_json_holds (name, G_TYPE_STRING))
    return gt_fail_keyword_type (error, "type");
  for (gsize i = 0; i < G_N_ELEMENTS (type_names); i++)
    if (g_str_equal (json_node_get_string (name), type_names[i].name))
      {
        *types |= type_names[i].types;
        return TRUE;
      }
  return gt_fail (error, GT_ERROR_ARGUMENT, _ ("the %s “%s” is not supported"), "type",
                  json_node_get_string (name));
}

static gboolean
read_types (GtSchemaTypes *types, JsonNode *node, GError **error)
{
  *types = node == NULL ? GT_SCHEMA_ANY : 0;
  if (!gt_json_holds (node, JSON_TYPE_ARRAY))
    return node == NULL || add_type (types, node, error);
  for (guint i = 0; i < json_array_get_length (json_node_get_array (node)); i++)
    if (!add_type (types, json_array_get_element (json_node_get_array (node), i), error))
      return FALSE;
  return TRUE;
}

gboolean
gt_keywords_read (GtKeywords *self, JsonObject *object, GError **error)
{
  *self = (GtKeywords){ 0 };
  for (gsize i = 0; i < G_N_ELEMENTS (unsupported); i++)
    {
      JsonNode *node = json_object_get_member (object, unsupported[i]);

      if (node != NULL && !is_vacuous (unsupported[i], node))
        return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("the keyword “%s” is not supported"),
                        unsupported[i]);
    }

  for (gsize i = 0; i < G_N_ELEMENTS (supported); i++)
    {
      const char *name = supported[i].name;
      JsonNode *node = json_object_get_member (object, name);

      if (node == NULL)
        continue;
      if ((classify (node) & supported[i].takes) == 0)
        return gt_fail_keyword_type (error, name);
      /* Only “const” comes before “enum”, and Pydantic writes both. */
      if (self->list != NULL && !g_str_equal (name, "enum"))
        return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("“%s” cannot be combined with “%s”"),
                        name, self->list);
      if (supported[i].about == 0)
        self->list = name;
      self->constrained |= supported[i].about;
    }
  return read_types (&self->types, json_object_get_member (object, "type"), error);
}

static JsonNode *
get_child (JsonNode *node, const char *step)
{
  g_autoptr (GString) name = g_string_new (step);
  guint64 index;

  g_string_replace (name, "~1", "/", 0);
  g_string_replace (name, "~0", "~", 0);
  if (JSON_NODE_HOLDS_OBJECT (node))
    return json_object_get_member (json_node_get_object (node), name->str);
  return JSON_NODE_HOLDS_ARRAY (node)
                 && g_ascii_string_to_unsigned (step, 10, 0, G_MAXUINT, &index, NULL)
                 && index < json_array_get_length (json_node_get_array (node))
             ? json_array_get_element (json_node_get_array (node), index)
             : NULL;
}

JsonNode *
gt_resolve_reference (JsonNode *root, const char *reference, GError **error)
{
  g_autofree char *pointer = g_uri_unescape_string (reference, NULL);
  g_auto (GStrv) steps = g_strsplit (pointer != NULL ? pointer : "", "/", GT_JSON_MAX_NESTING + 2);
  JsonNode *node = g_strcmp0 (steps[0], "#") == 0 ? root : NULL;

  for (gsize i = 1; node != NULL && steps[i] != NULL; i++)
    node = get_child (node, steps[i]);
  if (node == NULL)
    return gt_fail_null (error, GT_ERROR_ARGUMENT, _ ("“$ref” names “%s”, which is not part of it"),
                         reference);
  return node;
}
