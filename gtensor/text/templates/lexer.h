/* A template as tokens, with trim_blocks and lstrip_blocks applied, and without its comments. */
#pragma once

#include "gtensor/text/templates/value.h"

typedef enum
{
  GT_JINJA_TOKEN_END,
  /* What is outside the tags. */
  GT_JINJA_TOKEN_TEXT,
  GT_JINJA_TOKEN_NAME,
  /* An operator, a bracket, or one of {{ }} {% %}. */
  GT_JINJA_TOKEN_SYMBOL,
  GT_JINJA_TOKEN_LITERAL,
} GtJinjaTokenKind;

typedef struct
{
  GtJinjaTokenKind kind;
  int line;
  /* Its spelling, unless it is a literal. */
  GtJinjaValue value;
} GtJinjaToken;

/* @source is valid UTF-8. The last token is an END. Free them with gt_free(). NULL on failure. */
GtJinjaToken *gt_jinja_lex (GtJinja *jinja, const char *source);

void gt_jinja_fail_unexpected (GtJinja *jinja, GtJinjaValue spelling);
void gt_jinja_fail_missing (GtJinja *jinja, const char *spelling);
