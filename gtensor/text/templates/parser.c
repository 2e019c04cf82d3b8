/* Parses statements. */
#include "gtensor/text/templates/parser.h"

#include "gtensor/text/templates/print.h"

GtJinjaNode *
gt_jinja_new_node (GtJinjaParser *parser, GtJinjaNodeKind kind, GtJinjaNode *a)
{
  gt_jinja_set_line (parser->jinja, parser->token->line);

  GtJinjaNode *node = gt_jinja_alloc (parser->jinja, sizeof *node);
  node = node != NULL ? node : parser->spare;
  *node = (GtJinjaNode){ kind, parser->token->line, .a = a };
  return node;
}

gboolean
gt_jinja_sees (const GtJinjaParser *parser, const char *spelling)
{
  const GtJinjaToken *token = parser->token;

  return (token->kind == GT_JINJA_TOKEN_NAME || token->kind == GT_JINJA_TOKEN_SYMBOL)
         && gt_jinja_spells (token->value, spelling) && gt_jinja_is_ok (parser->jinja);
}

gboolean
gt_jinja_accept (GtJinjaParser *parser, const char *spelling)
{
  gboolean is_there = gt_jinja_sees (parser, spelling);

  parser->token += is_there;
  return is_there;
}

void
gt_jinja_reject_token (GtJinjaParser *parser)
{
  gt_jinja_set_line (parser->jinja, parser->token->line);
  gt_jinja_fail_unexpected (parser->jinja,
                            gt_jinja_to_string (parser->jinja, parser->token->value));
}

void
gt_jinja_expect (GtJinjaParser *parser, const char *spelling)
{
  if (gt_jinja_accept (parser, spelling))
    return;
  gt_jinja_set_line (parser->jinja, parser->token->line);
  if (parser->token->kind == GT_JINJA_TOKEN_END)
    gt_jinja_fail_missing (parser->jinja, spelling);
  gt_jinja_reject_token (parser);
}

GtJinjaValue
gt_jinja_expect_name (GtJinjaParser *parser)
{
  if (parser->token->kind == GT_JINJA_TOKEN_NAME)
    return parser->token++->value;
  gt_jinja_reject_token (parser);
  return GT_JINJA_EMPTY (STRING);
}

static GtJinjaNode *parse_statements (GtJinjaParser *parser);

/* From the end of a tag to the name of the tag that ends its block. */
static GtJinjaNode *
parse_body (GtJinjaParser *parser, gboolean is_in_loop)
{
  gboolean was_in_loop = parser->is_in_loop;

  gt_jinja_accept (parser, ":");
  gt_jinja_expect (parser, "%}");
  parser->is_in_loop = is_in_loop;

  GtJinjaNode *body = parse_statements (parser);
  parser->is_in_loop = was_in_loop;
  return body;
}

/* A variable, or a tuple of targets. */
static GtJinjaNode *
parse_target (GtJinjaParser *parser)
{
  GtJinjaNode *node = gt_jinja_new_node (parser, GT_JINJA_NODE_VARIABLE, NULL);

  if (!gt_jinja_accept (parser, "("))
    node->value = gt_jinja_expect_name (parser);
  else if (gt_jinja_descend (parser->jinja))
    {
      node = gt_jinja_parse_tuple (parser, parse_target);
      gt_jinja_expect (parser, ")");
      parser->jinja->depth--;
    }
  return node;
}

/* A block whose output is a value, after any filters in its tag. */
static GtJinjaNode *
parse_capture (GtJinjaParser *parser, gboolean starts_with_filter, const char *end)
{
  GtJinjaNode *capture = gt_jinja_new_node (parser, GT_JINJA_NODE_CAPTURE, NULL);
  GtJinjaNode *node = starts_with_filter ? gt_jinja_parse_filter (parser, capture) : capture;

  while (gt_jinja_accept (parser, "|"))
    node = gt_jinja_parse_filter (parser, node);
  capture->body = parse_body (parser, FALSE);
  gt_jinja_expect (parser, end);
  return node;
}

static void
parse_if (GtJinjaParser *parser, GtJinjaNode *node)
{
  GtJinjaNode **link = &node->b;

  for (gboolean is_else = FALSE;;)
    {
      GtJinjaNode *test = is_else ? NULL : gt_jinja_parse_tuple (parser, gt_jinja_parse_or);
      GtJinjaNode *branch = *link = gt_jinja_new_node (parser, GT_JINJA_NODE_BRANCH, test);

      branch->body = parse_body (parser, parser->is_in_loop);
      link = &branch->next;
      if (is_else)
        break;
      is_else = gt_jinja_accept (parser, "else");
      if (!is_else && !gt_jinja_accept (parser, "elif"))
        break;
    }
  gt_jinja_expect (parser, "endif");
}

static void
parse_for (GtJinjaParser *parser, GtJinjaNode *node)
{
  node->a = gt_jinja_parse_tuple (parser, parse_target);
  gt_jinja_expect (parser, "in");
  node->b = gt_jinja_parse_tuple (parser, gt_jinja_parse_or);
  if (gt_jinja_accept (parser, "if"))
    node->c = gt_jinja_parse_expression (parser);
  if (gt_jinja_sees (parser, "recursive"))
    gt_jinja_refuse_unsupported (parser->jinja, parser->token->value);
  node->body = parse_body (parser, TRUE);
  if (gt_jinja_accept (parser, "else"))
    node->otherwise = parse_body (parser, parser->is_in_loop);
  gt_jinja_expect (parser, "endfor");
}

static void
parse_set (GtJinjaParser *parser, GtJinjaNode *node)
{
  node->a = gt_jinja_parse_tuple (parser, parse_target);
  if (node->a->kind == GT_JINJA_NODE_VARIABLE && gt_jinja_accept (parser, "."))
    {
      node->a = gt_jinja_new_node (parser, GT_JINJA_NODE_ATTRIBUTE, node->a);
      node->a->value = gt_jinja_expect_name (parser);
    }
  node->b = gt_jinja_accept (parser, "=") ? gt_jinja_parse_tuple (parser, gt_jinja_parse_expression)
                                          : parse_capture (parser, FALSE, "endset");
}

static void
parse_macro (GtJinjaParser *parser, GtJinjaNode *node)
{
  node->value = gt_jinja_expect_name (parser);
  gt_jinja_expect (parser, "(");
  gt_jinja_parse_arguments (parser, node);
  if (node->c != NULL)
    gt_jinja_fail_arguments (parser->jinja, node->value);
  for (GtJinjaNode *at = node->b; at != NULL && gt_jinja_is_ok (parser->jinja); at = at->next)
    if (at->kind != GT_JINJA_NODE_VARIABLE && at->kind != GT_JINJA_NODE_KEYWORD)
      gt_jinja_fail_arguments (parser->jinja, node->value);
  node->body = parse_body (parser, FALSE);
  gt_jinja_expect (parser, "endmacro");
}

static void
parse_filter_block (GtJinjaParser *parser, GtJinjaNode *node)
{
  node->a = parse_capture (parser, TRUE, "endfilter");
}

/* transformers marks the assistant's text with it, for training. */
static void
parse_generation (GtJinjaParser *parser, GtJinjaNode *node)
{
  node->a = parse_capture (parser, FALSE, "endgeneration");
}

static void
parse_jump (GtJinjaParser *parser, GtJinjaNode *node)
{
  if (!parser->is_in_loop)
    gt_jinja_fail_unexpected (parser->jinja, parser->token[-1].value);
}

/* From after the “{%”. NULL at a tag that continues or ends a block. */
static GtJinjaNode *
parse_tag (GtJinjaParser *parser)
{
  static const struct
  {
    const char *name;
    GtJinjaNodeKind kind;
    void (*parse) (GtJinjaParser *parser, GtJinjaNode *node);
  } tags[] = {
    { "if", GT_JINJA_NODE_IF, parse_if },
    { "for", GT_JINJA_NODE_FOR, parse_for },
    { "set", GT_JINJA_NODE_SET, parse_set },
    { "macro", GT_JINJA_NODE_MACRO, parse_macro },
    { "filter", GT_JINJA_NODE_OUTPUT, parse_filter_block },
    { "generation", GT_JINJA_NODE_OUTPUT, parse_generation },
    { "break", GT_JINJA_NODE_BREAK, parse_jump },
    { "continue", GT_JINJA_NODE_CONTINUE, parse_jump },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (tags); i++)
    if (gt_jinja_accept (parser, tags[i].name))
      {
        GtJinjaNode *node = gt_jinja_new_node (parser, tags[i].kind, NULL);

        tags[i].parse (parser, node);
        gt_jinja_expect (parser, "%}");
        return node;
      }

  GtJinjaValue name = parser->token->value;
  gt_jinja_set_line (parser->jinja, parser->token->line);
  if (parser->token->kind != GT_JINJA_TOKEN_NAME)
    gt_jinja_reject_token (parser);
  else if (!gt_jinja_spells (name, "else") && !gt_jinja_spells (name, "elif")
           && !gt_jinja_spells (gt_jinja_cut (name, 0, MIN (name.length, 3)), "end"))
    gt_jinja_refuse_unsupported (parser->jinja, name);
  return NULL;
}

static GtJinjaNode *
parse_statement (GtJinjaParser *parser)
{
  if (gt_jinja_accept (parser, "{%"))
    return parse_tag (parser);

  GtJinjaNode *node = gt_jinja_new_node (parser, GT_JINJA_NODE_OUTPUT, NULL);
  if (parser->token->kind == GT_JINJA_TOKEN_TEXT)
    {
      node->a = gt_jinja_new_node (parser, GT_JINJA_NODE_CONSTANT, NULL);
      node->a->value = parser->token++->value;
      return node;
    }
  gt_jinja_expect (parser, "{{");
  node->a = gt_jinja_parse_tuple (parser, gt_jinja_parse_expression);
  gt_jinja_expect (parser, "}}");
  return node;
}

static GtJinjaNode *
parse_statements (GtJinjaParser *parser)
{
  GtJinjaNode *first = NULL, **link = &first;

  if (!gt_jinja_descend (parser->jinja))
    return NULL;
  while (parser->token->kind != GT_JINJA_TOKEN_END && gt_jinja_is_ok (parser->jinja)
         && (*link = parse_statement (parser)) != NULL)
    link = &(*link)->next;
  parser->jinja->depth--;
  return first;
}

const GtJinjaNode *
gt_jinja_parse (GtJinja *jinja, const char *source)
{
  gt_autofree GtJinjaToken *tokens = gt_jinja_lex (jinja, source);
  GtJinjaParser parser = { jinja, tokens, .spare = gt_jinja_alloc (jinja, sizeof (GtJinjaNode)) };

  if (!gt_jinja_is_ok (jinja))
    return NULL;

  GtJinjaNode *statements = parse_statements (&parser);
  if (parser.token->kind != GT_JINJA_TOKEN_END)
    gt_jinja_reject_token (&parser);
  return gt_jinja_is_ok (jinja) ? statements : NULL;
}
