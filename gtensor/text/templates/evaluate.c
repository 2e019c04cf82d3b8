/* Evaluates expressions. */
#include "gtensor/text/templates/evaluator.h"

#define MAX_ARGUMENTS 256
/* Arguments are on the stack, where this many take about as much as one level of depth. */
#define ARGUMENTS_PER_LEVEL 4

static GtJinjaValue evaluate_node (GtJinjaEvaluator *self, const GtJinjaNode *node);

/* Leaves the line as it was, for the errors of the node that has this operand. */
GtJinjaValue
gt_jinja_evaluate (GtJinjaEvaluator *self, const GtJinjaNode *node)
{
  GtJinja *jinja = self->jinja;
  int line = jinja->line;

  gt_jinja_set_line (jinja, node->line);
  if (!gt_jinja_descend (jinja))
    return GT_JINJA_EMPTY (UNDEFINED);

  GtJinjaValue value = evaluate_node (self, node);
  jinja->depth--;
  gt_jinja_set_line (jinja, line);
  return gt_jinja_is_ok (jinja) ? value : GT_JINJA_EMPTY (UNDEFINED);
}

static GtJinjaValue
evaluate_collection (GtJinjaEvaluator *self, const GtJinjaNode *node)
{
  GtJinjaValue collection = node->value;

  for (const GtJinjaNode *item = node->a; item != NULL; item = item->next)
    {
      GtJinjaValue value = gt_jinja_evaluate (self, item);

      if (collection.type != GT_JINJA_DICT)
        gt_jinja_push (self->jinja, &collection, value);
      else
        {
          item = item->next;
          gt_jinja_insert (self->jinja, &collection, value, gt_jinja_evaluate (self, item));
        }
    }
  return collection;
}

static GtJinjaValue
evaluate_slice (GtJinjaEvaluator *self, const GtJinjaNode *node, GtJinjaValue value)
{
  GtJinjaValue start = gt_jinja_evaluate (self, node->b);
  GtJinjaValue stop = gt_jinja_evaluate (self, node->b->next);
  GtJinjaValue step = gt_jinja_evaluate (self, node->b->next->next);

  return gt_jinja_slice (self->jinja, value, start, stop, step);
}

/* Calls @builtin on @value with the arguments of @node, or without a builtin the macro @value. */
static GtJinjaValue
call (GtJinjaEvaluator *self, const GtJinjaNode *node, const GtJinjaBuiltin *builtin,
      GtJinjaValue value)
{
  GtJinjaValue more = node->c != NULL ? gt_jinja_evaluate (self, node->c) : GT_JINJA_EMPTY (DICT);
  GtJinjaArguments arguments = { .length = more.length / 2 };
  int i = 0;

  for (const GtJinjaNode *argument = node->b; argument != NULL; argument = argument->next)
    arguments.length++;
  if (more.type != GT_JINJA_DICT)
    return gt_jinja_refuse (self->jinja, "**", more);
  if (arguments.length > MAX_ARGUMENTS)
    gt_jinja_fail (self->jinja, GT_ERROR_INVALID_FILE, _ ("a call has more than %d arguments"),
                   MAX_ARGUMENTS);
  if (!gt_jinja_spend (self->jinja, arguments.length))
    return GT_JINJA_EMPTY (UNDEFINED);

  GtJinjaArgument items[arguments.length + 1];
  self->jinja->depth += arguments.length / ARGUMENTS_PER_LEVEL;
  for (const GtJinjaNode *argument = node->b; argument != NULL; argument = argument->next, i++)
    if (argument->kind == GT_JINJA_NODE_KEYWORD)
      items[i] = (GtJinjaArgument){ gt_jinja_evaluate (self, argument->a), &argument->value };
    else
      items[i] = (GtJinjaArgument){ gt_jinja_evaluate (self, argument) };
  for (gsize k = 0; k < more.length; k += 2, i++)
    {
      items[i] = (GtJinjaArgument){ gt_jinja_at (more, k + 1), gt_jinja_items (more) + k };
      if (items[i].keyword->type != GT_JINJA_STRING)
        gt_jinja_refuse (self->jinja, "**", *items[i].keyword);
    }
  arguments.items = items;

  if (gt_jinja_is_ok (self->jinja))
    value = builtin != NULL ? gt_jinja_call (self->jinja, builtin, value, arguments)
                            : gt_jinja_call_macro (self, value, arguments);
  self->jinja->depth -= arguments.length / ARGUMENTS_PER_LEVEL;
  return value;
}

static GtJinjaValue
evaluate_call (GtJinjaEvaluator *self, const GtJinjaNode *node)
{
  const GtJinjaNode *callee = node->a;
  GtJinjaValue function;

  if (callee->kind == GT_JINJA_NODE_ATTRIBUTE)
    {
      GtJinjaValue object = gt_jinja_evaluate (self, callee->a);
      const GtJinjaBuiltin *method = gt_jinja_find_method (object, callee->value);

      if (method != NULL)
        return call (self, node, method, object);
      function = gt_jinja_get_attribute (self->jinja, object, callee->value);
    }
  else
    function = gt_jinja_evaluate (self, callee);

  if (function.type == GT_JINJA_MACRO)
    return call (self, node, NULL, function);
  if (function.type == GT_JINJA_FUNCTION && function.function != NULL)
    return call (self, node, function.function, GT_JINJA_EMPTY (NONE));
  if (function.type == GT_JINJA_UNDEFINED && function.length > 0)
    return gt_jinja_refuse_unsupported (self->jinja, function);
  return gt_jinja_refuse (self->jinja, "()", function);
}

static GtJinjaValue
evaluate_chain (GtJinjaEvaluator *self, const GtJinjaNode *node, GtJinjaValue left)
{
  for (const GtJinjaNode *operand = node->b; operand != NULL; operand = operand->next)
    {
      GtJinjaOperator op = operand->op;
      gboolean is_logical = op == GT_JINJA_OR || op == GT_JINJA_AND;

      if (is_logical && gt_jinja_is_true (left) == (op == GT_JINJA_OR))
        break;

      GtJinjaValue right = gt_jinja_evaluate (self, operand->a);
      gt_jinja_set_line (self->jinja, operand->line);
      left = is_logical ? right : gt_jinja_operate (self->jinja, op, left, right);

      /* “a < b < c” means “a < b and b < c”. */
      if (op <= GT_JINJA_NOT_IN && operand->next != NULL)
        {
          if (!gt_jinja_is_true (left))
            break;
          left = right;
        }
    }
  return left;
}

static GtJinjaValue
evaluate_node (GtJinjaEvaluator *self, const GtJinjaNode *node)
{
  GtJinja *jinja = self->jinja;

  switch (node->kind)
    {
    case GT_JINJA_NODE_CONSTANT:
      return node->value;
    case GT_JINJA_NODE_VARIABLE:
      return gt_jinja_get_variable (self, node->value);
    case GT_JINJA_NODE_COLLECTION:
      return evaluate_collection (self, node);
    case GT_JINJA_NODE_CALL:
      return evaluate_call (self, node);
    case GT_JINJA_NODE_CAPTURE:
      return gt_jinja_capture (self, node->body);
    default:
      break;
    }

  GtJinjaValue a = gt_jinja_evaluate (self, node->a);
  switch (node->kind)
    {
    case GT_JINJA_NODE_ATTRIBUTE:
      return gt_jinja_get_attribute (jinja, a, node->value);
    case GT_JINJA_NODE_ITEM:
      return gt_jinja_get_item (jinja, a, gt_jinja_evaluate (self, node->b));
    case GT_JINJA_NODE_SLICE:
      return evaluate_slice (self, node, a);
    case GT_JINJA_NODE_FILTER:
      return node->builtin != NULL ? call (self, node, node->builtin, a)
                                   : gt_jinja_refuse_unsupported (jinja, node->value);
    case GT_JINJA_NODE_NOT:
      return gt_jinja_boolean (!gt_jinja_is_true (a));
    case GT_JINJA_NODE_SIGN:
      if (a.type == GT_JINJA_FLOAT)
        return gt_jinja_float (node->op == GT_JINJA_ADD ? a.real : -a.real);
      return gt_jinja_operate (jinja, node->op, gt_jinja_integer (0), a);
    case GT_JINJA_NODE_CHAIN:
      return evaluate_chain (self, node, a);
    case GT_JINJA_NODE_CONDITIONAL:
      return gt_jinja_evaluate (self, gt_jinja_is_true (a) ? node->b : node->c);
    default:
      g_assert_not_reached ();
    }
}
