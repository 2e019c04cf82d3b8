#include <glib.h>

typedef double Real;
typedef gint64 Index;

#define KERNEL GT_ISA_NAME (gt_kernel_fft64)

#include "gtensor/cpu/signal/kernels/fft-template.h"
