/* What the parsers of statements and of expressions share. After an error no token matches, and the
 * tree is never used. */
#pragma once

#include "gtensor/text/templates/lexer.h"
#include "gtensor/text/templates/syntax.h"

typedef struct
{
  GtJinja *jinja;
  const GtJinjaToken *token;
  gboolean is_in_loop;
  /* Stands in for a node that could not be made. */
  GtJinjaNode *spare;
} GtJinjaParser;

/* On the line of the next token. */
GtJinjaNode *gt_jinja_new_node (GtJinjaParser *parser, GtJinjaNodeKind kind, GtJinjaNode *a);

/* These look for a name or a symbol. The last two move past it. */
gboolean gt_jinja_sees (const GtJinjaParser *parser, const char *spelling);
gboolean gt_jinja_accept (GtJinjaParser *parser, const char *spelling);
void gt_jinja_expect (GtJinjaParser *parser, const char *spelling);

GtJinjaValue gt_jinja_expect_name (GtJinjaParser *parser);

/* Fails at the next token. */
void gt_jinja_reject_token (GtJinjaParser *parser);

typedef GtJinjaNode *GtJinjaParseFunc (GtJinjaParser *parser);

GtJinjaParseFunc gt_jinja_parse_expression;
/* An expression that leaves an “if” after it alone. */
GtJinjaParseFunc gt_jinja_parse_or;

/* From after the opening bracket, into the b and c of @call. */
void gt_jinja_parse_arguments (GtJinjaParser *parser, GtJinjaNode *call);

/* One item, or with commas a tuple of them. */
GtJinjaNode *gt_jinja_parse_tuple (GtJinjaParser *parser, GtJinjaParseFunc *parse_item);

/* From after the bar. */
GtJinjaNode *gt_jinja_parse_filter (GtJinjaParser *parser, GtJinjaNode *input);
