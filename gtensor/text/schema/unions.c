/* Resolves $ref, anyOf and oneOf into plain lists of rules. */
#include "gtensor/text/schema/grammar.h"

/* For all the proofs of one schema, which compare its parts in pairs. */
#define MAX_COMPARISONS (1 << 24)

static gboolean
take_rules (GtChoice *choice, const GtChoice *branch, GError **error)
{
  choice->is_loose |= branch->is_loose;
  for (guint i = 0; i < branch->rules->len; i++)
    {
      GtRule *rule = branch->rules->pdata[i];

      if ((rule->type & choice->types) == 0 || g_ptr_array_find (choice->rules, rule, NULL))
        continue;
      if ((rule->type & ~choice->types) != 0)
        return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("“%s” cannot be combined with “%s”"),
                        "integer", "number");
      if (choice->rules->len == GT_MAX_SCHEMA_WIDTH)
        return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("it has more than %d alternatives"),
                        GT_MAX_SCHEMA_WIDTH);
      g_ptr_array_add (choice->rules, rule);
    }
  return TRUE;
}

static gboolean
flatten (GtChoice *choice, int depth, GError **error)
{
  if (choice->branches == NULL || choice->is_flat)
    return TRUE;
  if (depth == GT_MAX_SCHEMA_DEPTH)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("its references form a loop, or a chain of more than %d"),
                    GT_MAX_SCHEMA_DEPTH)
           || gt_choice_locate_error (choice, error);

  for (guint i = 0; i < choice->branches->len; i++)
    {
      if (!flatten (choice->branches->pdata[i], depth + 1, error))
        return FALSE;
      if (!take_rules (choice, choice->branches->pdata[i], error))
        return gt_choice_locate_error (choice, error);
    }
  choice->is_flat = TRUE;
  return TRUE;
}

static gboolean excludes (const GtChoice *a, const GtChoice *b, gboolean looks_inside,
                          gint64 *budget);

static gboolean
share_no_literal (const GPtrArray *a, const GPtrArray *b, gint64 *budget)
{
  for (guint i = 0, j = 0; i < a->len && j < b->len;)
    {
      int order = strcmp (a->pdata[i], b->pdata[j]);

      if (order == 0 || --*budget < 0)
        return FALSE;
      i += order < 0;
      j += order > 0;
    }
  return TRUE;
}

/* Whether @b requires a property that @a never writes, or never with a value that @b accepts. */
static gboolean
has_discriminator (const GtRule *a, const GtRule *b, gint64 *budget)
{
  for (gint32 j = 0; j < b->n_members && (*budget -= 1 + a->n_members) >= 0; j++)
    {
      const GtChoice *written = a->extra;

      if (!b->members[j].is_required)
        continue;
      for (gint32 i = 0; i < a->n_members; i++)
        if (g_str_equal (a->members[i].key, b->members[j].key))
          written = a->members[i].value;
      if (written == NULL || excludes (written, b->members[j].value, FALSE, budget))
        return TRUE;
    }
  return FALSE;
}

static gboolean
rule_excludes (const GtRule *a, const GtRule *b, gboolean looks_inside, gint64 *budget)
{
  if ((a->type & b->type) == 0)
    return TRUE;
  /* Equal objects can differ in their order, and so in their text. */
  if (a->literals != NULL || b->literals != NULL)
    return a->literals != NULL && b->literals != NULL && a->type < GT_SCHEMA_ARRAY
           && share_no_literal (a->literals, b->literals, budget);
  return looks_inside && a->type == GT_SCHEMA_OBJECT && has_discriminator (a, b, budget);
}

/* Whether it is certain that no reply for @a satisfies @b. */
static gboolean
excludes (const GtChoice *a, const GtChoice *b, gboolean looks_inside, gint64 *budget)
{
  for (guint i = 0; i < a->rules->len; i++)
    for (guint j = 0; j < b->rules->len; j++)
      if (--*budget < 0
          || !rule_excludes (a->rules->pdata[i], b->rules->pdata[j], looks_inside, budget))
        return FALSE;
  return !b->is_loose && --*budget >= 0;
}

static gboolean
check_disjoint (const GPtrArray *branches, gint64 *budget, GError **error)
{
  for (guint i = 0; i < branches->len; i++)
    for (guint j = 0; j < branches->len; j++)
      if (i != j && !excludes (branches->pdata[i], branches->pdata[j], TRUE, budget))
        return gt_fail (error, GT_ERROR_NOT_SUPPORTED,
                        _ ("branches %u and %u of “oneOf” may overlap; use “anyOf”"), MIN (i, j),
                        MAX (i, j));
  return TRUE;
}

gboolean
gt_schema_flatten (GtSchema *self, GError **error)
{
  gint64 budget = MAX_COMPARISONS;

  for (guint i = 0; i < self->choices->len; i++)
    if (!flatten (self->choices->pdata[i], 0, error))
      return FALSE;
  for (guint i = 0; i < self->choices->len; i++)
    {
      const GtChoice *choice = self->choices->pdata[i];

      if (choice->is_one_of && !check_disjoint (choice->branches, &budget, error))
        return gt_choice_locate_error (choice, error);
    }
  return TRUE;
}
