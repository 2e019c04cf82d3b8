#include "gtensor/text/schema/grammar.h"

static void
free_choice (gpointer data)
{
  GtChoice *choice = data;

  g_ptr_array_unref (choice->rules);
  g_clear_pointer (&choice->branches, g_ptr_array_unref);
  g_free (choice->step);
  g_free (choice);
}

static void
free_rule (gpointer data)
{
  GtRule *rule = data;

  for (gint32 i = 0; i < rule->n_members; i++)
    g_free (rule->members[i].key);
  g_free (rule->members);
  g_clear_pointer (&rule->literals, g_ptr_array_unref);
  g_free (rule);
}

static void
dispose (GtObject *object)
{
  GtSchema *self = (GtSchema *) object;

  g_ptr_array_unref (self->choices);
  g_ptr_array_unref (self->rules);
}

GtSchema *
gt_schema_new_empty (void)
{
  static const GtObjectClass klass = { dispose };
  GtSchema *self = gt_object_new0 (&klass, sizeof *self);

  self->choices = g_ptr_array_new_with_free_func (free_choice);
  self->rules = g_ptr_array_new_with_free_func (free_rule);
  return self;
}

GtChoice *
gt_schema_add_choice (GtSchema *self, const GtChoice *parent, char *step)
{
  GtChoice *choice = g_new0 (GtChoice, 1);

  choice->rules = g_ptr_array_new ();
  choice->parent = parent;
  choice->step = step;
  choice->types = GT_SCHEMA_ANY;
  g_ptr_array_add (self->choices, choice);
  return choice;
}

GtRule *
gt_schema_add_rule (GtSchema *self, GtChoice *choice, GtSchemaTypes type)
{
  GtRule *rule = g_new0 (GtRule, 1);

  rule->type = type;
  rule->max_count = GT_NEVER;
  g_ptr_array_add (self->rules, rule);
  g_ptr_array_add (choice->rules, rule);
  return rule;
}

gboolean
gt_choice_locate_error (const GtChoice *self, GError **error)
{
  g_autoptr (GString) pointer = g_string_new (NULL);

  for (; self != NULL; self = self->parent)
    g_string_prepend (pointer, self->step);
  /* Translators: this starts an error message. %s is a place such as #/properties/name. */
  g_prefix_error (error, _ ("the schema at %s: "), pointer->str);
  return FALSE;
}

static gint64
measure_scalar (const GtRule *rule)
{
  gint64 fewest = GT_NEVER;

  if (rule->literals == NULL)
    return rule->type == GT_SCHEMA_STRING
               ? rule->min_count + 2
               : gt_number_prefix_measure (&(GtNumberPrefix){ 0 }, &rule->range);
  for (guint i = 0; i < rule->literals->len; i++)
    fewest = MIN (fewest, (gint64) strlen (rule->literals->pdata[i]));
  return fewest;
}

/* @levels is what is left for the members. */
static gint64
measure_container (GtRule *rule, int levels)
{
  for (gint32 i = rule->n_members - 1; i >= 0; i--)
    {
      GtMember *member = &rule->members[i];
      gint64 rest = gt_rule_measure_rest (rule, i + 1, levels);

      if (member->is_required)
        rest += 1 + (gint64) member->key_length + member->value->shortest[levels];
      member->rest[levels] = MIN (rest, GT_NEVER);
    }
  return 1 + MAX (gt_rule_measure_rest (rule, 0, levels), 1);
}

static gint64
measure_rule (GtRule *rule, int levels)
{
  if (rule->min_count > rule->max_count)
    return GT_NEVER;
  if (rule->literals != NULL || rule->type < GT_SCHEMA_ARRAY)
    return levels > 0 ? rule->shortest[0] : measure_scalar (rule);
  return levels > 0 ? measure_container (rule, levels - 1) : GT_NEVER;
}

/* A required part of @choice that has no value, or NULL. */
static const GtChoice *
find_impossible_part (const GtChoice *choice)
{
  const GtRule *rule = choice->rules->len == 1 ? choice->rules->pdata[0] : NULL;

  for (gint32 i = 0; rule != NULL && i < rule->n_members; i++)
    if (rule->members[i].is_required
        && rule->members[i].value->shortest[GT_MAX_SCHEMA_DEPTH] == GT_NEVER)
      return rule->members[i].value;
  return rule != NULL && rule->extra != NULL && rule->min_count > rule->n_members
                 && rule->extra->shortest[GT_MAX_SCHEMA_DEPTH] == GT_NEVER
             ? rule->extra
             : NULL;
}

gboolean
gt_schema_measure (GtSchema *self, GError **error)
{
  /* A level needs only the one before it, so recursion in the schema takes none here. */
  for (int levels = 0; levels <= GT_MAX_SCHEMA_DEPTH; levels++)
    {
      for (guint i = 0; i < self->rules->len; i++)
        {
          GtRule *rule = self->rules->pdata[i];
          gint64 length = measure_rule (rule, levels);

          rule->shortest[levels] = MIN (length, GT_NEVER);
        }
      for (guint i = 0; i < self->choices->len; i++)
        {
          GtChoice *choice = self->choices->pdata[i];
          gint32 fewest = GT_NEVER;

          for (guint j = 0; j < choice->rules->len; j++)
            fewest = MIN (fewest, ((GtRule *) choice->rules->pdata[j])->shortest[levels]);
          choice->shortest[levels] = fewest;
        }
    }

  const GtChoice *culprit = self->choices->pdata[0];
  if (culprit->shortest[GT_MAX_SCHEMA_DEPTH] < GT_NEVER)
    return TRUE;
  for (int i = 0; i < GT_MAX_SCHEMA_DEPTH && find_impossible_part (culprit) != NULL; i++)
    culprit = find_impossible_part (culprit);
  return gt_fail (error, GT_ERROR_ARGUMENT, _ ("no reply can satisfy it"))
         || gt_choice_locate_error (culprit, error);
}
