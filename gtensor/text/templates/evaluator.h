/* What the evaluators of statements and of expressions share. */
#pragma once

#include "gtensor/text/templates/syntax.h"

typedef struct GtJinjaScope GtJinjaScope;

/* Each pass of a loop, call of a macro and captured block has one, on the stack. */
struct GtJinjaScope
{
  /* The one around it in the source, and the one that was current before it. */
  GtJinjaScope *outer, *previous;
  /* How a macro refers to it, since the macro might outlive it. */
  guint32 id;
  /* Its part of the evaluator's variables. */
  gsize start, end;
};

typedef struct
{
  GtJinjaValue name, value;
} GtJinjaVariable;

typedef struct
{
  GtJinja *jinja;
  /* The caller's dict. */
  GtJinjaValue globals;
  GT_ARRAY (GtJinjaVariable) variables;
  GtJinjaScope *scope;
  guint32 n_scopes;
  GtJinjaValue output, loop_name;
} GtJinjaEvaluator;

GtJinjaValue gt_jinja_evaluate (GtJinjaEvaluator *self, const GtJinjaNode *node);

GtJinjaValue gt_jinja_get_variable (GtJinjaEvaluator *self, GtJinjaValue name);

/* Each runs statements in a new scope, and returns their output. */
GtJinjaValue gt_jinja_capture (GtJinjaEvaluator *self, const GtJinjaNode *statements);
GtJinjaValue gt_jinja_call_macro (GtJinjaEvaluator *self, GtJinjaValue macro,
                                  GtJinjaArguments arguments);
