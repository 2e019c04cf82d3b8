/* The members of JSON objects as lists, in the order of the text.
 *
 * A JsonObject hides a repeated name, which an archive must refuse. It also takes quadratic time
 * for names that repeat, or that a file has made collide under g_str_hash(). */
#pragma once

#include "gtensor/io/json.h"

/* gt_json_parse(), but only the functions below find the members of the objects. */
JsonNode *gt_json_parse_members (char *text, gsize length, GtJsonRole role, GError **error);

/* 0 for a node that is no object. */
guint gt_json_count_members (JsonNode *object);
const char *gt_json_get_name (JsonNode *object, guint index);
JsonNode *gt_json_get_value (JsonNode *object, guint index);

/* The value of the last member of that name, or NULL. It scans the list, so it is for the few fixed
 * fields of a format. */
JsonNode *gt_json_find (JsonNode *object, const char *name);
