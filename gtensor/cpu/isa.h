/* The run-time choice of instruction set. */
#pragma once

#include "config.h"

#include <glib.h>

typedef enum
{
  /* Every source in a kernels/ folder is built for each base set that the architecture has. */
  GT_ISA_BASELINE,
  GT_ISA_AVX2,
  GT_ISA_AVX512,
  GT_N_BASE_ISAS,
  /* An extension has the vectors of its base, and builds only the product kernel that it helps. */
  GT_ISA_AVX_VNNI = GT_N_BASE_ISAS,
  GT_ISA_AVX512_VNNI,
  GT_ISA_AVX512_BF16,
  GT_ISA_AMX,
  GT_ISA_DOTPROD,
  GT_ISA_BF16,
  GT_N_ISAS
} GtIsa;

/* The best set that the processor has, capped by the environment variable GTENSOR_ISA. */
GtIsa gt_isa_current (void);

/* The base set of that. */
GtIsa gt_isa_base (void);

/* Whether the process may use the tiles of AMX. The first call asks Linux, which from then on
 * refuses alternate signal stacks that are too small for them. So only a lowered precision calls
 * it. */
gboolean gt_isa_request_tiles (void);

const char *gt_isa_name (GtIsa isa);

/* The entry of the current set, or else of the nearest that it extends. NULL if all those are. */
gconstpointer gt_isa_find_build (const gconstpointer builds[GT_N_ISAS]);

/* These keep their arguments only in a library that has such kernels. */
#ifdef GT_HAVE_X86_KERNELS
#define GT_IF_X86(...) __VA_ARGS__
#else
#define GT_IF_X86(...)
#endif
#ifdef GT_HAVE_ARM_KERNELS
#define GT_IF_ARM(...) __VA_ARGS__
#else
#define GT_IF_ARM(...)
#endif

/* Declares the base builds of a constant that a kernel source defines as GT_ISA_NAME (name). */
#define GT_ISA_DECLARE(Type, name) extern const Type name##_baseline, name##_avx2, name##_avx512

/* Their addresses, as the initialiser of an array that a GtIsa indexes. */
#define GT_ISA_BUILDS(name)                                                                        \
  {                                                                                                \
    &name##_baseline, GT_IF_X86 (&name##_avx2, &name##_avx512)                                     \
  }

/* The address of the build to run. */
#define GT_ISA_SELECT(name)                                                                        \
  (((const __typeof__ (name##_baseline) *[GT_N_BASE_ISAS]) GT_ISA_BUILDS (name))[gt_isa_base ()])
