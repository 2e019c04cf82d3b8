#include "gtensor/cpu/isa.h"

#include <stdatomic.h>

const char *
gt_isa_name (GtIsa isa)
{
  static const char *const names[GT_N_ISAS] = { "baseline", "avx2", "avx512" };

  return names[isa];
}

static GtIsa
best_supported (void)
{
#ifdef GT_HAVE_X86_KERNELS
  if (__builtin_cpu_supports ("avx512f") && __builtin_cpu_supports ("avx512bw")
      && __builtin_cpu_supports ("avx512dq") && __builtin_cpu_supports ("avx512vl"))
    return GT_ISA_AVX512;
  if (__builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("fma"))
    return GT_ISA_AVX2;
#endif
  return GT_ISA_BASELINE;
}

static GtIsa
choose (void)
{
  const char *cap = g_getenv ("GTENSOR_ISA");
  GtIsa best = best_supported ();

  for (GtIsa isa = GT_ISA_BASELINE; cap != NULL && isa < best; isa++)
    if (g_ascii_strcasecmp (cap, gt_isa_name (isa)) == 0)
      return isa;
  return best;
}

GtIsa
gt_isa_current (void)
{
  /* Threads that race here all store the same answer. */
  static _Atomic GtIsa chosen = GT_N_ISAS;

  if (chosen == GT_N_ISAS)
    chosen = choose ();
  return chosen;
}

gboolean
gt_isa_has_vnni (void)
{
#ifdef GT_HAVE_X86_KERNELS
  return gt_isa_current () == GT_ISA_AVX512 && __builtin_cpu_supports ("avx512vnni");
#else
  return FALSE;
#endif
}
