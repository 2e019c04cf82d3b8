/* Members of JSON objects, with their types checked. The object may be NULL, and a null counts as
 * absent. After a failure each gives what is harmless to go on with. */
#pragma once

#include "gtensor/io/json.h"
#include "gtensor/text/work.h"

/* Fails, unless the node is of that type. @name is for the message. */
gboolean gt_field_check (JsonNode *node, GType type, const char *name, GtWork *work);

gboolean gt_field_get_bool (JsonObject *object, const char *name, gboolean fallback, GtWork *work);
gint64 gt_field_get_int (JsonObject *object, const char *name, gint64 fallback, GtWork *work);
const char *gt_field_get_string (JsonObject *object, const char *name, const char *fallback,
                                 GtWork *work);
JsonObject *gt_field_get_object (JsonObject *object, const char *name, GtWork *work);

/* These two fail if it is absent. */
const char *gt_field_need_string (JsonObject *object, const char *name, GtWork *work);
gunichar gt_field_need_unichar (JsonObject *object, const char *name, GtWork *work);

/* The element of an array, or NULL past its end and after a failure. */
JsonNode *gt_field_get_element (JsonObject *object, const char *name, guint index, GtWork *work);

/* The same in an array of objects. */
JsonObject *gt_field_get_item (JsonObject *object, const char *name, guint index, GtWork *work);

/* Refuses a part or a setting by its name, as in “normalizer” and “Nmt”. */
void gt_field_refuse (const char *name, const char *value, GtWork *work);
