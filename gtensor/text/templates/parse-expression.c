/* Parses expressions, with Jinja's precedence. */
#include "gtensor/text/templates/parser.h"

/* From the loosest to the tightest. */
typedef enum
{
  LEVEL_OR,
  LEVEL_AND,
  LEVEL_NOT,
  LEVEL_COMPARISON,
  LEVEL_SUM,
  LEVEL_CONCATENATION,
  LEVEL_PRODUCT,
  LEVEL_POWER,
  LEVEL_FILTER,
} Level;

static GtJinjaNode *
new_constant (GtJinjaParser *parser, GtJinjaValue value)
{
  GtJinjaNode *node = gt_jinja_new_node (parser, GT_JINJA_NODE_CONSTANT, NULL);

  node->value = value;
  return node;
}

/* One of constants is made now, so that “role in ['a', 'b']” takes no memory in a loop. */
static GtJinjaNode *
new_collection (GtJinjaParser *parser, GtJinjaType type, GtJinjaNode *items)
{
  GtJinjaNode *node = gt_jinja_new_node (parser, GT_JINJA_NODE_COLLECTION, items);

  node->value.type = type;
  if (type == GT_JINJA_DICT || !gt_jinja_is_ok (parser->jinja))
    return node;
  for (const GtJinjaNode *item = items; item != NULL; item = item->next)
    if (item->kind != GT_JINJA_NODE_CONSTANT)
      return node;
  node->kind = GT_JINJA_NODE_CONSTANT;
  for (const GtJinjaNode *item = items; item != NULL; item = item->next)
    gt_jinja_push (parser->jinja, &node->value, item->value);
  return node;
}

GtJinjaNode *
gt_jinja_parse_tuple (GtJinjaParser *parser, GtJinjaParseFunc *parse_item)
{
  GtJinjaNode *first = parse_item (parser), *last = first;

  if (!gt_jinja_sees (parser, ","))
    return first;
  while (gt_jinja_accept (parser, ",") && !gt_jinja_sees (parser, ")")
         && !gt_jinja_sees (parser, "}}") && !gt_jinja_sees (parser, "%}"))
    {
      last->next = parse_item (parser);
      last = last->next;
    }
  return new_collection (parser, GT_JINJA_TUPLE, first);
}

/* Moves past the comma before another item, or else past @closer. */
static gboolean
has_next_item (GtJinjaParser *parser, gboolean is_first, const char *closer)
{
  if (!is_first && !gt_jinja_sees (parser, closer))
    gt_jinja_expect (parser, ",");
  return !gt_jinja_accept (parser, closer) && gt_jinja_is_ok (parser->jinja);
}

static GtJinjaNode *
parse_collection (GtJinjaParser *parser, GtJinjaType type, const char *closer)
{
  GtJinjaNode *first = NULL, **link = &first;

  while (has_next_item (parser, link == &first, closer))
    {
      *link = gt_jinja_parse_expression (parser);
      link = &(*link)->next;
      if (type == GT_JINJA_DICT)
        {
          gt_jinja_expect (parser, ":");
          *link = gt_jinja_parse_expression (parser);
          link = &(*link)->next;
        }
    }
  return new_collection (parser, type, first);
}

void
gt_jinja_parse_arguments (GtJinjaParser *parser, GtJinjaNode *call)
{
  GtJinjaNode **link = &call->b;
  gboolean has_keyword = FALSE;

  for (int count = 0; has_next_item (parser, count == 0, ")"); count++)
    {
      if (call->c != NULL)
        gt_jinja_reject_token (parser);
      if (gt_jinja_sees (parser, "*"))
        gt_jinja_refuse_unsupported (parser->jinja, parser->token->value);
      if (gt_jinja_accept (parser, "**"))
        {
          call->c = gt_jinja_parse_expression (parser);
          continue;
        }

      GtJinjaNode *node = *link = gt_jinja_parse_expression (parser);
      if (node->kind == GT_JINJA_NODE_VARIABLE && gt_jinja_accept (parser, "="))
        {
          node->kind = GT_JINJA_NODE_KEYWORD;
          node->a = gt_jinja_parse_expression (parser);
          has_keyword = TRUE;
        }
      else if (has_keyword)
        gt_jinja_reject_token (parser);
      link = &node->next;
    }
}

static gboolean
sees_string (const GtJinjaParser *parser)
{
  return parser->token->kind == GT_JINJA_TOKEN_LITERAL
         && parser->token->value.type == GT_JINJA_STRING;
}

static GtJinjaNode *
parse_primary (GtJinjaParser *parser)
{
  if (gt_jinja_accept (parser, "["))
    return parse_collection (parser, GT_JINJA_LIST, "]");
  if (gt_jinja_accept (parser, "{"))
    return parse_collection (parser, GT_JINJA_DICT, "}");
  if (gt_jinja_accept (parser, "("))
    {
      GtJinjaNode *node = gt_jinja_sees (parser, ")")
                              ? new_constant (parser, GT_JINJA_EMPTY (TUPLE))
                              : gt_jinja_parse_tuple (parser, gt_jinja_parse_expression);

      gt_jinja_expect (parser, ")");
      return node;
    }

  GtJinjaNode *node = new_constant (parser, GT_JINJA_EMPTY (STRING));
  if (sees_string (parser))
    while (sees_string (parser))
      gt_jinja_append (parser->jinja, &node->value, parser->token++->value);
  else if (parser->token->kind == GT_JINJA_TOKEN_LITERAL)
    node->value = parser->token++->value;
  else if (gt_jinja_accept (parser, "true") || gt_jinja_accept (parser, "True"))
    node->value = gt_jinja_boolean (TRUE);
  else if (gt_jinja_accept (parser, "false") || gt_jinja_accept (parser, "False"))
    node->value = gt_jinja_boolean (FALSE);
  else if (gt_jinja_accept (parser, "none") || gt_jinja_accept (parser, "None"))
    node->value = GT_JINJA_EMPTY (NONE);
  else
    {
      node->kind = GT_JINJA_NODE_VARIABLE;
      node->value = gt_jinja_expect_name (parser);
    }
  return node;
}

static GtJinjaNode *
parse_bound (GtJinjaParser *parser, gboolean may_be_there)
{
  return may_be_there && !gt_jinja_sees (parser, ":") && !gt_jinja_sees (parser, "]")
             ? gt_jinja_parse_expression (parser)
             : new_constant (parser, GT_JINJA_EMPTY (NONE));
}

static GtJinjaNode *
parse_subscript (GtJinjaParser *parser, GtJinjaNode *value)
{
  GtJinjaNode *node = gt_jinja_new_node (parser, GT_JINJA_NODE_ITEM, value);
  GtJinjaNode *start = node->b = parse_bound (parser, TRUE);

  if (gt_jinja_accept (parser, ":"))
    {
      GtJinjaNode *stop = start->next = parse_bound (parser, TRUE);

      stop->next = parse_bound (parser, gt_jinja_accept (parser, ":"));
      node->kind = GT_JINJA_NODE_SLICE;
    }
  gt_jinja_expect (parser, "]");
  return node;
}

static GtJinjaNode *
parse_postfix (GtJinjaParser *parser, GtJinjaNode *node)
{
  while (TRUE)
    if (gt_jinja_accept (parser, "["))
      node = parse_subscript (parser, node);
    else if (gt_jinja_accept (parser, "("))
      {
        node = gt_jinja_new_node (parser, GT_JINJA_NODE_CALL, node);
        gt_jinja_parse_arguments (parser, node);
      }
    else if (!gt_jinja_accept (parser, "."))
      return node;
    else if (parser->token->value.type == GT_JINJA_INTEGER)
      {
        node = gt_jinja_new_node (parser, GT_JINJA_NODE_ITEM, node);
        node->b = parse_primary (parser);
      }
    else
      {
        node = gt_jinja_new_node (parser, GT_JINJA_NODE_ATTRIBUTE, node);
        node->value = gt_jinja_expect_name (parser);
      }
}

/* An unknown filter or test fails only if it is reached, as in a branch for another runtime. */
GtJinjaNode *
gt_jinja_parse_filter (GtJinjaParser *parser, GtJinjaNode *input)
{
  GtJinjaNode *node = gt_jinja_new_node (parser, GT_JINJA_NODE_FILTER, input);

  node->value = gt_jinja_expect_name (parser);
  node->builtin = gt_jinja_find_filter (node->value);
  if (gt_jinja_accept (parser, "("))
    gt_jinja_parse_arguments (parser, node);
  return node;
}

/* As in “is divisibleby 3”. */
static gboolean
sees_bare_argument (const GtJinjaParser *parser)
{
  if (parser->token->kind == GT_JINJA_TOKEN_NAME)
    return !gt_jinja_sees (parser, "else") && !gt_jinja_sees (parser, "or")
           && !gt_jinja_sees (parser, "and");
  return parser->token->kind == GT_JINJA_TOKEN_LITERAL || gt_jinja_sees (parser, "[")
         || gt_jinja_sees (parser, "{");
}

static GtJinjaNode *
parse_test (GtJinjaParser *parser, GtJinjaNode *input)
{
  gboolean is_negated = gt_jinja_accept (parser, "not");
  GtJinjaNode *node = gt_jinja_new_node (parser, GT_JINJA_NODE_FILTER, input);

  node->value = gt_jinja_expect_name (parser);
  node->builtin = gt_jinja_find_builtin (gt_jinja_tests, node->value);
  if (gt_jinja_accept (parser, "("))
    gt_jinja_parse_arguments (parser, node);
  else if (sees_bare_argument (parser))
    node->b = parse_postfix (parser, parse_primary (parser));
  return is_negated ? gt_jinja_new_node (parser, GT_JINJA_NODE_NOT, node) : node;
}

static GtJinjaNode *
parse_unary (GtJinjaParser *parser)
{
  gboolean is_negative = gt_jinja_accept (parser, "-");

  if (!is_negative && !gt_jinja_accept (parser, "+"))
    return parse_postfix (parser, parse_primary (parser));

  GtJinjaNode *node = gt_jinja_new_node (parser, GT_JINJA_NODE_SIGN, NULL);
  node->op = is_negative ? GT_JINJA_SUBTRACT : GT_JINJA_ADD;
  if (gt_jinja_descend (parser->jinja))
    {
      node->a = parse_unary (parser);
      parser->jinja->depth--;
    }
  return node;
}

static GtJinjaNode *
parse_filtered (GtJinjaParser *parser)
{
  GtJinjaNode *node = parse_unary (parser);

  while (TRUE)
    if (gt_jinja_accept (parser, "|"))
      node = gt_jinja_parse_filter (parser, node);
    else if (gt_jinja_accept (parser, "is"))
      node = parse_test (parser, node);
    else
      return node;
}

static gboolean
accept_operator (GtJinjaParser *parser, Level level, GtJinjaOperator *op)
{
  static const struct
  {
    int first, last;
  } operators[] = {
    [LEVEL_OR] = { GT_JINJA_OR, GT_JINJA_OR },
    [LEVEL_AND] = { GT_JINJA_AND, GT_JINJA_AND },
    [LEVEL_COMPARISON] = { GT_JINJA_EQUAL, GT_JINJA_NOT_IN },
    [LEVEL_SUM] = { GT_JINJA_ADD, GT_JINJA_SUBTRACT },
    [LEVEL_CONCATENATION] = { GT_JINJA_CONCATENATE, GT_JINJA_CONCATENATE },
    [LEVEL_PRODUCT] = { GT_JINJA_MULTIPLY, GT_JINJA_MODULO },
    [LEVEL_POWER] = { GT_JINJA_POWER, GT_JINJA_POWER },
  };

  for (int i = operators[level].first; i <= operators[level].last; i++)
    if (gt_jinja_accept (parser, gt_jinja_operator_names[i]))
      {
        if ((*op = i) == GT_JINJA_NOT_IN)
          gt_jinja_expect (parser, "in");
        return TRUE;
      }
  return FALSE;
}

static GtJinjaNode *parse_level (GtJinjaParser *parser, Level level);

/* Operands and operators of one level are a flat list, so that a long sum is not a deep tree. */
static GtJinjaNode *
parse_chain (GtJinjaParser *parser, Level level)
{
  GtJinjaNode *node = parse_level (parser, level + 1), **link = NULL;
  GtJinjaOperator op;

  while (accept_operator (parser, level, &op))
    {
      if (link == NULL)
        {
          node = gt_jinja_new_node (parser, GT_JINJA_NODE_CHAIN, node);
          link = &node->b;
        }

      GtJinjaNode *operand = *link = gt_jinja_new_node (parser, GT_JINJA_NODE_OPERAND, NULL);
      operand->op = op;
      operand->a = parse_level (parser, level + 1);
      link = &operand->next;
    }
  return node;
}

static GtJinjaNode *
parse_level (GtJinjaParser *parser, Level level)
{
  GtJinjaNode *node;

  if (!gt_jinja_descend (parser->jinja))
    return parser->spare;
  if (level == LEVEL_FILTER)
    node = parse_filtered (parser);
  else if (level != LEVEL_NOT)
    node = parse_chain (parser, level);
  else if (gt_jinja_accept (parser, "not"))
    node = gt_jinja_new_node (parser, GT_JINJA_NODE_NOT, parse_level (parser, level));
  else
    node = parse_level (parser, level + 1);
  parser->jinja->depth--;
  return node;
}

GtJinjaNode *
gt_jinja_parse_or (GtJinjaParser *parser)
{
  return parse_level (parser, LEVEL_OR);
}

GtJinjaNode *
gt_jinja_parse_expression (GtJinjaParser *parser)
{
  if (!gt_jinja_descend (parser->jinja))
    return parser->spare;

  GtJinjaNode *node = gt_jinja_parse_or (parser);
  while (gt_jinja_accept (parser, "if"))
    {
      GtJinjaNode *chosen = node;

      node = gt_jinja_new_node (parser, GT_JINJA_NODE_CONDITIONAL, gt_jinja_parse_or (parser));
      node->b = chosen;
      node->c = gt_jinja_accept (parser, "else")
                    ? gt_jinja_parse_expression (parser)
                    : new_constant (parser, GT_JINJA_EMPTY (UNDEFINED));
    }
  parser->jinja->depth--;
  return node;
}
