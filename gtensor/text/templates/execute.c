/* Runs statements, and keeps the variables. */
#include "gtensor/text/templates/evaluator.h"
#include "gtensor/text/templates/print.h"

typedef enum
{
  FLOW_ONWARD,
  FLOW_BREAK,
  FLOW_CONTINUE,
} Flow;

static Flow execute (GtJinjaEvaluator *self, const GtJinjaNode *statements);

static void
enter_scope (GtJinjaEvaluator *self, GtJinjaScope *scope, GtJinjaScope *outer)
{
  gsize top = self->variables.length;

  *scope = (GtJinjaScope){ outer, self->scope, self->n_scopes++, top, top };
  self->scope = scope;
}

static void
leave_scope (GtJinjaEvaluator *self)
{
  self->variables.length = self->scope->start;
  self->scope = self->scope->previous;
}

static GtJinjaValue *
find_in_scope (GtJinjaEvaluator *self, const GtJinjaScope *scope, GtJinjaValue name)
{
  if (!gt_jinja_spend (self->jinja, 1 + (scope->end - scope->start) / 8))
    return NULL;
  for (gsize i = scope->start; i < scope->end; i++)
    {
      GtJinjaVariable *variable = &self->variables.items[i];

      if (variable->name.length == name.length
          && gt_jinja_equal (self->jinja, variable->name, name))
        return &variable->value;
    }
  return NULL;
}

GtJinjaValue
gt_jinja_get_variable (GtJinjaEvaluator *self, GtJinjaValue name)
{
  const GtJinjaValue *found = NULL;

  for (const GtJinjaScope *scope = self->scope; scope != NULL && found == NULL;
       scope = scope->outer)
    found = find_in_scope (self, scope, name);
  if (found == NULL)
    found = gt_jinja_lookup (self->jinja, self->globals, name);
  if (found != NULL)
    return *found;

  const GtJinjaBuiltin *function = gt_jinja_find_builtin (gt_jinja_functions, name);
  return function != NULL ? (GtJinjaValue){ GT_JINJA_FUNCTION, .function = function }
                          : gt_jinja_undefined (name);
}

static void
set_variable (GtJinjaEvaluator *self, GtJinjaValue name, GtJinjaValue value)
{
  GtJinjaValue *found = find_in_scope (self, self->scope, name);

  if (found != NULL)
    *found = value;
  else if (gt_array_append (&self->variables, ((GtJinjaVariable){ name, value }),
                            &self->jinja->work))
    self->scope->end++;
}

static void
assign (GtJinjaEvaluator *self, const GtJinjaNode *target, GtJinjaValue value)
{
  GtJinja *jinja = self->jinja;

  if (target->kind == GT_JINJA_NODE_VARIABLE)
    set_variable (self, target->value, value);
  else if (target->kind == GT_JINJA_NODE_ATTRIBUTE)
    {
      GtJinjaValue object = gt_jinja_evaluate (self, target->a);

      if (object.type == GT_JINJA_NAMESPACE)
        gt_jinja_insert (jinja, object.cell, target->value, value);
      else
        gt_jinja_refuse (jinja, "set", object);
    }
  else if (gt_jinja_descend (jinja))
    {
      GtJinjaValue items = gt_jinja_iterate (jinja, value);
      const GtJinjaNode *part = target->a;
      gsize i = 0;

      for (; part != NULL && i < items.length; part = part->next)
        assign (self, part, gt_jinja_at (items, i++));
      if (part != NULL || i < items.length)
        gt_jinja_fail (jinja, GT_ERROR_TYPE, _ ("the number of values is not that of the names"));
      jinja->depth--;
    }
}

static Flow
execute_in_scope (GtJinjaEvaluator *self, const GtJinjaNode *statements)
{
  GtJinjaScope scope;

  enter_scope (self, &scope, self->scope);
  Flow flow = execute (self, statements);
  leave_scope (self);
  return flow;
}

GtJinjaValue
gt_jinja_capture (GtJinjaEvaluator *self, const GtJinjaNode *statements)
{
  GtJinjaValue before = self->output;

  self->output = GT_JINJA_EMPTY (STRING);
  execute_in_scope (self, statements);

  GtJinjaValue captured = self->output;
  self->output = before;
  return captured;
}

static void
bind_parameters (GtJinjaEvaluator *self, const GtJinjaNode *macro, GtJinjaArguments arguments)
{
  int position = 0, n_used = 0;

  for (const GtJinjaNode *parameter = macro->b; parameter != NULL; parameter = parameter->next)
    {
      GtJinjaValue name = parameter->value;
      const GtJinjaValue *given = gt_jinja_find_argument (self->jinja, arguments, position++,
                                                          gt_jinja_bytes (name), name.length);

      n_used += given != NULL;
      set_variable (self, name,
                    given != NULL          ? *given
                    : parameter->a != NULL ? gt_jinja_evaluate (self, parameter->a)
                                           : gt_jinja_undefined (name));
    }
  if (n_used < arguments.length)
    gt_jinja_fail_arguments (self->jinja, macro->value);
}

GtJinjaValue
gt_jinja_call_macro (GtJinjaEvaluator *self, GtJinjaValue macro, GtJinjaArguments arguments)
{
  GtJinjaScope scope, *outer = self->scope;

  while (outer != NULL && outer->id != macro.macro_scope)
    outer = outer->previous;
  if (outer == NULL)
    return gt_jinja_refuse (self->jinja, "()", macro);

  enter_scope (self, &scope, outer);
  bind_parameters (self, macro.macro, arguments);
  GtJinjaValue output = gt_jinja_capture (self, macro.macro->body);
  leave_scope (self);
  return output;
}

/* The items that pass the loop's condition. */
static GtJinjaValue
filter_items (GtJinjaEvaluator *self, const GtJinjaNode *node, GtJinjaValue items)
{
  GtJinjaValue kept = GT_JINJA_EMPTY (LIST);
  GtJinjaScope scope;

  enter_scope (self, &scope, self->scope);
  for (gsize i = 0; i < items.length && gt_jinja_is_ok (self->jinja); i++)
    {
      assign (self, node->a, gt_jinja_at (items, i));
      if (gt_jinja_is_true (gt_jinja_evaluate (self, node->c)))
        gt_jinja_push (self->jinja, &kept, gt_jinja_at (items, i));
    }
  leave_scope (self);
  return kept;
}

static Flow
execute_for (GtJinjaEvaluator *self, const GtJinjaNode *node)
{
  GtJinja *jinja = self->jinja;
  GtJinjaValue items = gt_jinja_iterate (jinja, gt_jinja_evaluate (self, node->b));
  gboolean has_finished_a_pass = FALSE;
  Flow flow = FLOW_ONWARD;

  if (node->c != NULL)
    items = filter_items (self, node, items);

  GtJinjaValue loop = gt_jinja_wrap (jinja, GT_JINJA_LOOP, items);
  for (; loop.loop_index < items.length && flow != FLOW_BREAK && gt_jinja_is_ok (jinja);
       loop.loop_index++)
    {
      GtJinjaScope scope;

      enter_scope (self, &scope, self->scope);
      gt_jinja_set_line (jinja, node->line);
      set_variable (self, self->loop_name, loop);
      assign (self, node->a, gt_jinja_at (items, loop.loop_index));
      flow = execute (self, node->body);
      has_finished_a_pass |= flow == FLOW_ONWARD;
      leave_scope (self);
    }
  return has_finished_a_pass ? FLOW_ONWARD : execute_in_scope (self, node->otherwise);
}

static Flow
execute_statement (GtJinjaEvaluator *self, const GtJinjaNode *node)
{
  GtJinjaValue value;

  switch (node->kind)
    {
    case GT_JINJA_NODE_OUTPUT:
      value = gt_jinja_to_string (self->jinja, gt_jinja_evaluate (self, node->a));
      gt_jinja_append (self->jinja, &self->output, value);
      return FLOW_ONWARD;
    case GT_JINJA_NODE_IF:
      for (const GtJinjaNode *branch = node->b; branch != NULL; branch = branch->next)
        if (branch->a == NULL || gt_jinja_is_true (gt_jinja_evaluate (self, branch->a)))
          return execute (self, branch->body);
      return FLOW_ONWARD;
    case GT_JINJA_NODE_FOR:
      return execute_for (self, node);
    case GT_JINJA_NODE_SET:
      assign (self, node->a, gt_jinja_evaluate (self, node->b));
      return FLOW_ONWARD;
    case GT_JINJA_NODE_MACRO:
      value = (GtJinjaValue){ GT_JINJA_MACRO, .macro_scope = self->scope->id, .macro = node };
      set_variable (self, node->value, value);
      return FLOW_ONWARD;
    default:
      return node->kind == GT_JINJA_NODE_BREAK ? FLOW_BREAK : FLOW_CONTINUE;
    }
}

static Flow
execute (GtJinjaEvaluator *self, const GtJinjaNode *statements)
{
  Flow flow = FLOW_ONWARD;

  for (const GtJinjaNode *node = statements;
       node != NULL && flow == FLOW_ONWARD && gt_jinja_descend (self->jinja); node = node->next)
    {
      gt_jinja_set_line (self->jinja, node->line);
      flow = execute_statement (self, node);
      self->jinja->depth--;
    }
  return flow;
}

GtJinjaValue
gt_jinja_render (GtJinja *jinja, const GtJinjaNode *statements, GtJinjaValue variables)
{
  GtJinjaEvaluator evaluator = { jinja, variables, .loop_name = gt_jinja_string (jinja, "loop") };
  GtJinjaValue output = gt_jinja_capture (&evaluator, statements);

  gt_free (evaluator.variables.items);
  return output;
}
