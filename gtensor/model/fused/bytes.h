/* Nodes from int8 or uint8 to int8 or uint8, which stand for a node between DequantizeLinear and
 * QuantizeLinear. */
#pragma once

#include "gtensor/cpu/integer/byte-scale.h"
#include "gtensor/model/step.h"

/* The state of such a node. It copies the @scales of each input and then of the output. */
GtObject *gt_byte_scales_new (const GtByteScale *scales, int count);

extern const GtNodeOp gt_fused_byte_add, gt_fused_byte_mul;
/* It has the attributes of an AveragePool or a GlobalAveragePool. */
extern const GtNodeOp gt_fused_byte_mean;
/* Its second input is a constant table of 256 bytes. */
extern const GtNodeOp gt_fused_byte_table;
