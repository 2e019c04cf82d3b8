/* What --json prints. */
#pragma once

#include "gtensor/cli/command.h"

#include <json-glib/json-glib.h>

extern gboolean json_option;

#define JSON_OPTION                                                                                \
  {                                                                                                \
    "json", 0, 0, G_OPTION_ARG_NONE, &json_option, N_ ("Print the result as JSON")                 \
  }

/* Each adds a member, or an element if @name is NULL. A number that is not finite becomes null. */
void add_text (JsonBuilder *json, const char *name, const char *text);
void add_real (JsonBuilder *json, const char *name, double value);
void add_int (JsonBuilder *json, const char *name, gint64 value);

/* On one line, and in UTF-8 whatever the locale. */
void print_json (JsonBuilder *json);
