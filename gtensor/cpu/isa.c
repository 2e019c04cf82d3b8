#include "gtensor/cpu/isa.h"

#include <stdatomic.h>

#if defined(GT_HAVE_X86_KERNELS)
#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>
#elif defined(GT_HAVE_ARM_KERNELS)
#include <sys/auxv.h>
#endif

/* From the least to the best. A base set extends itself. */
static const struct
{
  const char *name;
  GtIsa isa, extends;
} sets[] = {
  { "baseline", GT_ISA_BASELINE, .extends = GT_ISA_BASELINE },
  { "dotprod", GT_ISA_DOTPROD, .extends = GT_ISA_BASELINE },
  { "bf16", GT_ISA_BF16, .extends = GT_ISA_DOTPROD },
  { "avx2", GT_ISA_AVX2, .extends = GT_ISA_AVX2 },
  { "avx_vnni", GT_ISA_AVX_VNNI, .extends = GT_ISA_AVX2 },
  { "avx512", GT_ISA_AVX512, .extends = GT_ISA_AVX512 },
  { "avx512_vnni", GT_ISA_AVX512_VNNI, .extends = GT_ISA_AVX512 },
  { "avx512_bf16", GT_ISA_AVX512_BF16, .extends = GT_ISA_AVX512_VNNI },
  { "amx", GT_ISA_AMX, .extends = GT_ISA_AVX512_VNNI },
};

G_STATIC_ASSERT (G_N_ELEMENTS (sets) == GT_N_ISAS);

static int
rank_of (GtIsa isa)
{
  int rank = 0;

  while (sets[rank].isa != isa)
    rank++;
  return rank;
}

static GtIsa
parent_of (GtIsa isa)
{
  return sets[rank_of (isa)].extends;
}

const char *
gt_isa_name (GtIsa isa)
{
  return sets[rank_of (isa)].name;
}

#if defined(GT_HAVE_X86_KERNELS)
/* Compilers spell these differently, and the headers of old systems lack those of Linux. */
#define AMX_BF16_AND_TILE (1 << 22 | 1 << 24)
#define REQUEST_STATE 0x1023
#define TILE_STATE 18

typedef struct
{
  guint eax, ebx, ecx, edx;
} Cpuid;

/* For the features that Clang's __builtin_cpu_supports() has no name for. */
static Cpuid
read_cpuid (guint leaf, guint subleaf)
{
  Cpuid bits = { 0 };

  __get_cpuid_count (leaf, subleaf, &bits.eax, &bits.ebx, &bits.ecx, &bits.edx);
  return bits;
}
#endif

static gboolean
has_own_instructions (GtIsa isa)
{
  switch (isa)
    {
#if defined(GT_HAVE_X86_KERNELS)
    case GT_ISA_AVX2:
      return __builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("fma")
             && (read_cpuid (1, 0).ecx & bit_F16C) != 0;
    case GT_ISA_AVX_VNNI:
      return (read_cpuid (7, 1).eax & bit_AVXVNNI) != 0;
    case GT_ISA_AVX512:
      return __builtin_cpu_supports ("avx512f") && __builtin_cpu_supports ("avx512bw")
             && __builtin_cpu_supports ("avx512dq") && __builtin_cpu_supports ("avx512vl");
    case GT_ISA_AVX512_VNNI:
      return __builtin_cpu_supports ("avx512vnni") != 0;
    case GT_ISA_AVX512_BF16:
      return __builtin_cpu_supports ("avx512bf16") != 0;
    case GT_ISA_AMX:
      return __builtin_cpu_supports ("avx512bf16")
             && (read_cpuid (7, 0).edx & AMX_BF16_AND_TILE) == AMX_BF16_AND_TILE;
#elif defined(GT_HAVE_ARM_KERNELS)
    case GT_ISA_DOTPROD:
      return (getauxval (AT_HWCAP) & HWCAP_ASIMDDP) != 0;
    case GT_ISA_BF16:
      return (getauxval (AT_HWCAP2) & HWCAP2_BF16) != 0;
#endif
    default:
      return isa == GT_ISA_BASELINE;
    }
}

static gboolean
is_supported (GtIsa isa)
{
  return has_own_instructions (isa) && (isa < GT_N_BASE_ISAS || is_supported (parent_of (isa)));
}

/* Only AMD's bfloat16 dot product is known to be faster than widening and multiplying. */
static gboolean
is_chosen_unasked (GtIsa isa)
{
  GT_IF_X86 (if (isa == GT_ISA_AVX512_BF16) return __builtin_cpu_is ("amd") != 0;)
  return TRUE;
}

static GtIsa
choose (void)
{
  const char *cap = g_getenv ("GTENSOR_ISA");
  int asked = -1;

  for (int i = 0; cap != NULL && i < GT_N_ISAS; i++)
    if (g_ascii_strcasecmp (cap, sets[i].name) == 0)
      asked = i;

  int rank = asked >= 0 ? asked : GT_N_ISAS - 1;
  while (!is_supported (sets[rank].isa) || (rank != asked && !is_chosen_unasked (sets[rank].isa)))
    rank--;
  return sets[rank].isa;
}

/* Threads that race in these three all store the same answer. */

GtIsa
gt_isa_current (void)
{
  static _Atomic GtIsa chosen = GT_N_ISAS;

  if (chosen == GT_N_ISAS)
    chosen = choose ();
  return chosen;
}

GtIsa
gt_isa_base (void)
{
  static _Atomic GtIsa base = GT_N_ISAS;

  if (base == GT_N_ISAS)
    {
      GtIsa isa = gt_isa_current ();

      while (isa >= GT_N_BASE_ISAS)
        isa = parent_of (isa);
      base = isa;
    }
  return base;
}

gboolean
gt_isa_request_tiles (void)
{
#if defined(GT_HAVE_X86_KERNELS)
  static _Atomic int answer = -1;

  if (answer < 0)
    answer =
        gt_isa_current () == GT_ISA_AMX && syscall (SYS_arch_prctl, REQUEST_STATE, TILE_STATE) == 0;
  return answer;
#else
  return FALSE;
#endif
}

gconstpointer
gt_isa_find_build (const gconstpointer builds[GT_N_ISAS])
{
  GtIsa isa = gt_isa_current ();

  while (builds[isa] == NULL && isa >= GT_N_BASE_ISAS)
    isa = parent_of (isa);
  return builds[isa];
}
