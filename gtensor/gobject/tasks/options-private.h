/* Properties that are fields of a struct.
 *
 * A property's id is 1 plus the offset of its field. A list of strings is kept as a GPtrArray, and
 * a variant as a number for each colour. */
#pragma once

#include <glib-object.h>

#define GT_OPTION_FLAGS (G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS)
#define GT_RESULT_FLAGS (G_PARAM_READABLE | G_PARAM_STATIC_STRINGS)

void gt_option_get (gconstpointer options, guint id, GValue *value);
void gt_option_set (gpointer options, guint id, const GValue *value);

/* The property "precision", which models and tasks have. */
GParamSpec *gt_precision_spec_new (GParamFlags flags);
