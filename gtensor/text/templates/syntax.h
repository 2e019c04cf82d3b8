/* A template as a tree. */
#pragma once

#include "gtensor/text/templates/builtins.h"

/* Each comment gives the fields in use. “a…” is a list, linked by @next. */
typedef enum
{
  GT_JINJA_NODE_CONSTANT,    /* value */
  GT_JINJA_NODE_VARIABLE,    /* value */
  GT_JINJA_NODE_COLLECTION,  /* [a…], (a…) or {a…}, as the type of value says */
  GT_JINJA_NODE_ATTRIBUTE,   /* a.value */
  GT_JINJA_NODE_ITEM,        /* a[b] */
  GT_JINJA_NODE_SLICE,       /* a[b…], with three bounds */
  GT_JINJA_NODE_CALL,        /* a(b…, **c) */
  GT_JINJA_NODE_FILTER,      /* a | value(b…, **c), or the same with “is”; builtin or NULL */
  GT_JINJA_NODE_KEYWORD,     /* value=a, as an argument or a parameter */
  GT_JINJA_NODE_NOT,         /* not a */
  GT_JINJA_NODE_SIGN,        /* op a */
  GT_JINJA_NODE_CHAIN,       /* a b…, which are operands of one precedence */
  GT_JINJA_NODE_OPERAND,     /* op a */
  GT_JINJA_NODE_CONDITIONAL, /* b if a else c */
  GT_JINJA_NODE_CAPTURE,     /* the output of body…, as a string */

  GT_JINJA_NODE_OUTPUT, /* {{ a }} */
  GT_JINJA_NODE_IF,     /* b…, each of which is a branch */
  GT_JINJA_NODE_BRANCH, /* if a: body…, where an else has no a */
  GT_JINJA_NODE_FOR,    /* for a in b if c: body… else: otherwise… */
  GT_JINJA_NODE_SET,    /* set a = b */
  GT_JINJA_NODE_MACRO,  /* macro value(b…): body… */
  GT_JINJA_NODE_BREAK,
  GT_JINJA_NODE_CONTINUE,
} GtJinjaNodeKind;

typedef struct GtJinjaNode GtJinjaNode;

struct GtJinjaNode
{
  GtJinjaNodeKind kind;
  int line;
  GtJinjaValue value;
  GtJinjaNode *a, *b, *c, *body, *next;
  union
  {
    GtJinjaOperator op;
    const GtJinjaBuiltin *builtin;
    GtJinjaNode *otherwise;
  };
};

/* The statements of @source, which is valid UTF-8. They are in the memory of @jinja. */
const GtJinjaNode *gt_jinja_parse (GtJinja *jinja, const char *source);

/* Their output, given a dict of variables. */
GtJinjaValue gt_jinja_render (GtJinja *jinja, const GtJinjaNode *statements,
                              GtJinjaValue variables);
