/* Values on their way into a model and out of it. */
#pragma once

#include "gtensor/model/model.h"

void gt_port_clear (gpointer port);

/* Checks @given against @port, and sets @value to the same in the form that operators take. */
gboolean gt_port_admit (const GtPort *port, const GtValue *given, GtValue *value, GError **error);

/* Makes the tensors in @value contiguous, with memory that nothing else can reach. */
gboolean gt_value_make_own (GtValue *value, GError **error);

/* If two of the @values give one symbolic size different numbers, has the @error of their run
 * start with that. */
void gt_ports_explain_failure (const GArray *ports, const GtValue *values, GError **error);
