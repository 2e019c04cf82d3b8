/* The steps of the elementwise driver, for operators that choose their kernel or their operands. */
#pragma once

#include "gtensor/cpu/map.h"
#include "gtensor/ops/dispatch/op.h"

/* Runs @kernel on @args, which match the operator's parameters. The loop's inputs are, in order and
 * at most three, the tensors that are not NULL and the float arguments. It sees a keeps_dtype
 * tensor as bools, and the others in the call's operand dtype. If all are keeps_dtype, the loop
 * for bools runs. */
GtTensor *gt_elementwise_run (const GtCall *call, const GtKernel *kernel, const GtArg *args,
                              GError **error);

/* Runs @map, which lacks only its output, into the call's. A NULL loop refuses the dtype. */
GtTensor *gt_elementwise_map (const GtCall *call, GtMap *map, GError **error);
