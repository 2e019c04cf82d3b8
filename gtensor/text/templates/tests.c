/* What may follow “is”. */
#include "gtensor/text/templates/builtins.h"

#define TYPE(NAME) (1 << GT_JINJA_##NAME)

/* Undefined has a length and items too. */
#define SEQUENCES                                                                                  \
  (TYPE (UNDEFINED) | TYPE (STRING) | TYPE (LIST) | TYPE (TUPLE) | TYPE (RANGE) | TYPE (DICT))

static GtJinjaValue
has_type (const GtJinjaCall *call)
{
  return gt_jinja_boolean (call->builtin->variant & (1 << call->self.type));
}

static GtJinjaValue
is_boolean (const GtJinjaCall *call)
{
  return gt_jinja_boolean (call->self.type == GT_JINJA_BOOLEAN
                           && call->self.integer == call->builtin->variant);
}

static GtJinjaValue
compares (const GtJinjaCall *call)
{
  return gt_jinja_operate (call->jinja, call->builtin->variant, call->self, call->values[0]);
}

static GtJinjaValue
has_remainder (const GtJinjaCall *call)
{
  GtJinjaValue divisor = call->is_given[0] ? call->values[0] : gt_jinja_integer (2);
  GtJinjaValue rest = gt_jinja_operate (call->jinja, GT_JINJA_MODULO, call->self, divisor);

  return gt_jinja_boolean (
      gt_jinja_equal (call->jinja, rest, gt_jinja_integer (call->builtin->variant)));
}

static GtJinjaValue
is_same (const GtJinjaCall *call)
{
  GtJinjaValue a = call->self, b = call->values[0];

  return gt_jinja_boolean (a.type == b.type && a.type != GT_JINJA_UNDEFINED && a.length == b.length
                           && a.start == b.start && a.integer == b.integer);
}

const GtJinjaBuiltin gt_jinja_tests[] = {
  { "defined", has_type, .variant = ~TYPE (UNDEFINED) },
  { "undefined", has_type, .variant = TYPE (UNDEFINED) },
  { "none", has_type, .variant = TYPE (NONE) },
  { "boolean", has_type, .variant = TYPE (BOOLEAN) },
  { "integer", has_type, .variant = TYPE (INTEGER) },
  { "float", has_type, .variant = TYPE (FLOAT) },
  { "number", has_type, .variant = TYPE (BOOLEAN) | TYPE (INTEGER) | TYPE (FLOAT) },
  { "string", has_type, .variant = TYPE (STRING) },
  { "mapping", has_type, .variant = TYPE (DICT) },
  { "sequence", has_type, .variant = SEQUENCES },
  { "iterable", has_type, .variant = SEQUENCES | TYPE (GENERATOR) | TYPE (LOOP) },
  { "callable", has_type,
    .variant = TYPE (UNDEFINED) | TYPE (LOOP) | TYPE (MACRO) | TYPE (FUNCTION) },
  { "true", is_boolean, .variant = TRUE },
  { "false", is_boolean, .variant = FALSE },
  { "odd", has_remainder, .variant = 1 },
  { "even", has_remainder, .variant = 0 },
  { "divisibleby", has_remainder, "num", 0 },
  { "sameas", is_same, "other" },
  { "in", compares, "seq", GT_JINJA_IN },
  { "==", compares, "other", GT_JINJA_EQUAL },
  { "eq", compares, "other", GT_JINJA_EQUAL },
  { "equalto", compares, "other", GT_JINJA_EQUAL },
  { "!=", compares, "other", GT_JINJA_NOT_EQUAL },
  { "ne", compares, "other", GT_JINJA_NOT_EQUAL },
  { "<", compares, "other", GT_JINJA_LESS },
  { "lt", compares, "other", GT_JINJA_LESS },
  { "lessthan", compares, "other", GT_JINJA_LESS },
  { "<=", compares, "other", GT_JINJA_LESS_OR_EQUAL },
  { "le", compares, "other", GT_JINJA_LESS_OR_EQUAL },
  { ">", compares, "other", GT_JINJA_GREATER },
  { "gt", compares, "other", GT_JINJA_GREATER },
  { "greaterthan", compares, "other", GT_JINJA_GREATER },
  { ">=", compares, "other", GT_JINJA_GREATER_OR_EQUAL },
  { "ge", compares, "other", GT_JINJA_GREATER_OR_EQUAL },
  { NULL },
};
