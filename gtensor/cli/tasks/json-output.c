#include "gtensor/cli/tasks/json-output.h"

#include <math.h>
#include <stdio.h>

gboolean json_option;

static JsonBuilder *
named (JsonBuilder *json, const char *name)
{
  return name != NULL ? json_builder_set_member_name (json, name) : json;
}

void
add_text (JsonBuilder *json, const char *name, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  json_builder_add_string_value (named (json, name), valid);
}

void
add_real (JsonBuilder *json, const char *name, double value)
{
  if (isfinite (value))
    json_builder_add_double_value (named (json, name), value);
  else
    json_builder_add_null_value (named (json, name));
}

void
add_int (JsonBuilder *json, const char *name, gint64 value)
{
  json_builder_add_int_value (named (json, name), value);
}

void
print_json (JsonBuilder *json)
{
  g_autoptr (JsonNode) root = json_builder_get_root (json);
  g_autofree char *text = json_to_string (root, FALSE);

  /* json-glib leaves some control characters bare, which a terminal could obey. */
  for (const char *at = text; *at != '\0'; at = g_utf8_next_char (at))
    if (g_unichar_iscntrl (g_utf8_get_char (at)))
      printf ("\\u%04x", g_utf8_get_char (at));
    else
      fwrite (at, 1, g_utf8_next_char (at) - at, stdout);
  putchar ('\n');
}
