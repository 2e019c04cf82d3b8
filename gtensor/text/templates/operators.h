/* Python's operators, and Jinja's way to look into a value. */
#pragma once

#include "gtensor/text/templates/value.h"

typedef enum
{
  GT_JINJA_EQUAL,
  GT_JINJA_NOT_EQUAL,
  GT_JINJA_LESS,
  GT_JINJA_LESS_OR_EQUAL,
  GT_JINJA_GREATER,
  GT_JINJA_GREATER_OR_EQUAL,
  GT_JINJA_IN,
  GT_JINJA_NOT_IN,
  GT_JINJA_ADD,
  GT_JINJA_SUBTRACT,
  GT_JINJA_CONCATENATE,
  GT_JINJA_MULTIPLY,
  GT_JINJA_DIVIDE,
  GT_JINJA_FLOOR_DIVIDE,
  GT_JINJA_MODULO,
  GT_JINJA_POWER,
  GT_JINJA_OR,
  GT_JINJA_AND,
} GtJinjaOperator;

extern const char *const gt_jinja_operator_names[];

/* Any but “and” and “or”. */
GtJinjaValue gt_jinja_operate (GtJinja *jinja, GtJinjaOperator op, GtJinjaValue a, GtJinjaValue b);

/* The byte at which @part first starts in @string, or -1. */
gssize gt_jinja_find (GtJinja *jinja, GtJinjaValue string, GtJinjaValue part);

/* A list of the items of an array, or a dict, in the stable order of their @keys. */
GtJinjaValue gt_jinja_sort (GtJinja *jinja, GtJinjaValue items, GtJinjaValue keys,
                            gboolean is_reversed);

/* “a.name” prefers a method to an item, and “a[key]” an item to a method. */
GtJinjaValue gt_jinja_get_attribute (GtJinja *jinja, GtJinjaValue value, GtJinjaValue name);
GtJinjaValue gt_jinja_get_item (GtJinja *jinja, GtJinjaValue value, GtJinjaValue key);

/* Each of the three may be None. */
GtJinjaValue gt_jinja_slice (GtJinja *jinja, GtJinjaValue value, GtJinjaValue start,
                             GtJinjaValue stop, GtJinjaValue step);
