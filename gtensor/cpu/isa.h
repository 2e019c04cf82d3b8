/* The run-time choice of instruction set. Each source in kernels/ is built once per set. */
#pragma once

#include "config.h"

#include <glib.h>

typedef enum
{
  GT_ISA_BASELINE,
  GT_ISA_AVX2,
  GT_ISA_AVX512,
  GT_N_ISAS
} GtIsa;

/* The best set that the processor has, capped by the environment variable GTENSOR_ISA. */
GtIsa gt_isa_current (void);

/* Whether the AVX-512 kernels are in use, and may use VNNI. */
gboolean gt_isa_has_vnni (void);

const char *gt_isa_name (GtIsa isa);

/* Declares the builds of a constant that a kernel source defines as GT_ISA_NAME (name). */
#define GT_ISA_DECLARE(Type, name) extern const Type name##_baseline, name##_avx2, name##_avx512

/* Their addresses, as the initialiser of an array that a GtIsa indexes. */
#ifdef GT_HAVE_X86_KERNELS
#define GT_ISA_VARIANTS(name)                                                                      \
  {                                                                                                \
    &name##_baseline, &name##_avx2, &name##_avx512                                                 \
  }
#else
#define GT_ISA_VARIANTS(name)                                                                      \
  {                                                                                                \
    &name##_baseline                                                                               \
  }
#endif

/* The address of the build to run. */
#define GT_ISA_SELECT(name)                                                                        \
  (((const __typeof__ (name##_baseline) *[GT_N_ISAS]) GT_ISA_VARIANTS (name))[gt_isa_current ()])
