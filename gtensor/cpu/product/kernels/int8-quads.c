/* Int8 weights times bytes, in the instruction sets that have a dot product of four. */
#define TERM_CHANNELS 4
#define SATURATES INT8_DOT_SATURATES
/* The form that saturates takes one more register, for a constant. */
#define MAX_ROWS (STRIP_ROWS - SATURATES)
#define LOAD_WEIGHTS(data) (*(const Ints *) (data))
#define ADD_DOTS add_int8_dots
#include "gtensor/cpu/product/kernels/int8.h"

const GtPanelKernel GT_ISA_NAME (gt_kernel_panel_int8_quads) = {
  .activations = INT8_DOT_DTYPE,
  .saturates = SATURATES,
  .multiply = multiply,
  .requantize = requantize,
};
