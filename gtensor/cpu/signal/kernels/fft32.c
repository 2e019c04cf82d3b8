#include <glib.h>

typedef float Real;
typedef gint32 Index;

#define KERNEL GT_ISA_NAME (gt_kernel_fft32)

#include "gtensor/cpu/signal/kernels/fft-template.h"
