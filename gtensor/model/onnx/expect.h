/* What a layer expects of its inputs. Errors name the input, and one that is left out passes. */
#pragma once

#include "gtensor/model/step.h"

/* @kinds has a word for each of the first inputs, as in "f3+ f1 i". Its letter asks for floats (f),
 * integers (i), integers of 8 bits (q), or anything but complex numbers (r). A digit is the rank,
 * and a "+" after it allows more. */
gboolean gt_step_expect (const GtStep *step, const char *kinds, GError **error);

gboolean gt_step_expect_sizes (const GtStep *step, int index, GtInts sizes, GError **error);

/* That input @index has the dtype of input @model, which is not left out. */
gboolean gt_step_expect_dtype_of (const GtStep *step, int index, int model, GError **error);

/* That the attribute @name, if the node has it, is not below @least. */
gboolean gt_node_expect_at_least (const GtNode *node, const char *name, gint64 least,
                                  GError **error);
