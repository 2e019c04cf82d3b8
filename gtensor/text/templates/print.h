/* Values as text. What is made of a quoted character is quoted. */
#pragma once

#include "gtensor/text/templates/value.h"

/* Python's str(). */
GtJinjaValue gt_jinja_to_string (GtJinja *jinja, GtJinjaValue value);

typedef struct
{
  /* Strings. An indent of None puts all on one line. */
  GtJinjaValue indent, item_separator, key_separator;
  gboolean is_ascii, sorts_keys;
} GtJinjaJsonStyle;

/* Python's json.dumps(). */
GtJinjaValue gt_jinja_to_json (GtJinja *jinja, GtJinjaValue value, const GtJinjaJsonStyle *style);

/* For HTML, unless it is markup already. */
GtJinjaValue gt_jinja_escape (GtJinja *jinja, GtJinjaValue string);
