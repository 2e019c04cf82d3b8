/* What a fused node shares with Reshape. */
#pragma once

#include "gtensor/model/step.h"

/* Turns @shape, that of a tensor, into what input @index asks for. Unless it @allows_zero, a size
 * of 0 stays what it was. */
gboolean gt_onnx_reshape_sizes (const GtStep *step, int index, gboolean allows_zero, GtShape *shape,
                                GError **error);
