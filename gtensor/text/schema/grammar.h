/* A compiled schema. It describes the values that replies may have, which can be fewer than the
 * schema accepts. */
#pragma once

#include "gtensor/io/json.h"
#include "gtensor/text/schema/constraint.h"
#include "gtensor/text/schema/numbers.h"

#define GT_MAX_SCHEMA_BYTES (256 << 10)
/* Of the arrays and objects in a reply, and of references and unions with neither between them. */
#define GT_MAX_SCHEMA_DEPTH 32
/* Of the alternatives for a value, and of the properties of an object. */
#define GT_MAX_SCHEMA_WIDTH 256

typedef enum
{
  GT_SCHEMA_NULL = 1 << 0,
  GT_SCHEMA_BOOLEAN = 1 << 1,
  GT_SCHEMA_INTEGER = 1 << 2,
  GT_SCHEMA_FRACTION = 1 << 3,
  GT_SCHEMA_STRING = 1 << 4,
  GT_SCHEMA_ARRAY = 1 << 5,
  GT_SCHEMA_OBJECT = 1 << 6,
  GT_SCHEMA_NUMBER = GT_SCHEMA_INTEGER | GT_SCHEMA_FRACTION,
  GT_SCHEMA_ANY = (1 << 7) - 1,
} GtSchemaTypes;

/* The fewest bytes that something takes, by how many levels it may nest. */
typedef gint32 GtLengths[GT_MAX_SCHEMA_DEPTH + 1];

typedef struct GtChoice GtChoice;

/* A declared property, or an item of a tuple. */
typedef struct
{
  /* With its quotes and colon. NULL for an item. */
  char *key;
  gint32 key_length;
  gboolean is_required;
  GtChoice *value;
  /* Of the required members from this one on, with a comma for each. */
  GtLengths rest;
} GtMember;

/* Values of one type. */
typedef struct
{
  GtSchemaTypes type;
  /* If it has these sorted texts, it is one of them, and the other fields are unused. */
  GPtrArray *literals;
  GtNumberRange range;
  /* Of characters or items. */
  gint64 min_count, max_count;
  GtMember *members;
  gint32 n_members;
  /* The items after those, or the values of a map. NULL if properties are declared. */
  GtChoice *extra;
  GtLengths shortest;
} GtRule;

/* A subschema: a value follows any of its rules. */
struct GtChoice
{
  GPtrArray *rules;
  GtLengths shortest;

  /* The rest is for compiling. Its JSON pointer is the parent's and then @step. */
  JsonNode *node;
  const GtChoice *parent;
  char *step;
  GtSchemaTypes types;
  /* Those whose rules it takes, or NULL. */
  GPtrArray *branches;
  gboolean is_one_of, is_flat;
  /* It names no type, and accepts more types than it has rules for. */
  gboolean is_loose;
};

struct GtSchema
{
  GtObject object;
  /* These own them. The first choice is the root. */
  GPtrArray *choices, *rules;
};

GtSchema *gt_schema_new_empty (void);

/* Takes @step. */
GtChoice *gt_schema_add_choice (GtSchema *self, const GtChoice *parent, char *step);

GtRule *gt_schema_add_rule (GtSchema *self, GtChoice *choice, GtSchemaTypes type);

/* Gives each choice the rules of its branches. */
gboolean gt_schema_flatten (GtSchema *self, GError **error);

/* Fills in the lengths, and fails if the root has no value. */
gboolean gt_schema_measure (GtSchema *self, GError **error);

/* Says where in the schema the error is. Returns FALSE. */
gboolean gt_choice_locate_error (const GtChoice *self, GError **error);

/* The bytes of the required members from @index on, with a comma for each. */
static inline gint64
gt_rule_measure_rest (const GtRule *self, gint64 index, int levels)
{
  if (index < self->n_members)
    return self->members[index].rest[levels];
  if (self->extra == NULL || index >= self->min_count)
    return 0;
  return (self->min_count - index) * (1 + (gint64) self->extra->shortest[levels]);
}
