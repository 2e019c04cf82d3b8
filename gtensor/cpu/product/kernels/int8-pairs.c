/* Int8 weights widened to int16, which every instruction set multiplies without saturating. */
#define TERM_CHANNELS 2
#define SATURATES FALSE
#define MAX_ROWS STRIP_ROWS
#define LOAD_WEIGHTS load_int8_pairs
#define ADD_DOTS add_int16_dots
#include "gtensor/cpu/product/kernels/int8.h"

const GtPanelKernel GT_ISA_NAME (gt_kernel_panel_int8_pairs) = {
  .activations = GT_INT16,
  .multiply = multiply,
  .requantize = requantize,
};
