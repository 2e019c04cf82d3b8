/* The keywords of JSON Schema that validate. Any other is an annotation. */
#pragma once

#include "gtensor/text/schema/grammar.h"

typedef struct
{
  /* What “type” allows. */
  GtSchemaTypes types;
  /* The types that the other keywords are about. */
  GtSchemaTypes constrained;
  /* The keyword that lists the values or the branches, or NULL. */
  const char *list;
} GtKeywords;

/* Checks that each keyword of one subschema is supported, and has a value of the right type. */
gboolean gt_keywords_read (GtKeywords *self, JsonObject *object, GError **error);

gboolean gt_fail_keyword_type (GError **error, const char *keyword);

/* The subschema that a $ref names. */
JsonNode *gt_resolve_reference (JsonNode *root, const char *reference, GError **error);
