/* Prints the float32 operations per second that OpenMP's threads reach on registers alone. */
#include <glib.h>
#include <omp.h>

/* Enough independent sums to hide a multiply-add's latency, and few enough for 16 registers. */
#define CHAINS 12
#define STEPS (1 << 22)
#define TRIALS 30

static volatile float factor = 0.5F;

/* The function returns how many operations it did. */
#define DEFINE_LOOP(name, lanes)                                                                   \
  static double name (void)                                                                        \
  {                                                                                                \
    typedef float Vector __attribute__ ((vector_size (sizeof (float) * (lanes))));                 \
    Vector sums[CHAINS];                                                                           \
    Vector half = (Vector){ 0 } + factor;                                                          \
    for (int c = 0; c < CHAINS; c++)                                                               \
      sums[c] = (Vector){ 0 } + factor;                                                            \
    for (int i = 0; i < STEPS; i++)                                                                \
      _Pragma ("GCC unroll 12") for (int c = 0; c < CHAINS; c++) sums[c] = sums[c] * half + half;  \
    G_GNUC_UNUSED volatile Vector kept;                                                            \
    for (int c = 0; c < CHAINS; c++)                                                               \
      kept = sums[c];                                                                              \
    return 2.0 * (lanes) *CHAINS * STEPS;                                                          \
  }

/* clang-format off */
DEFINE_LOOP (run_baseline, 4)
#ifdef __x86_64__
__attribute__ ((target ("avx2,fma"))) DEFINE_LOOP (run_avx2, 8)
__attribute__ ((target ("avx512f"))) DEFINE_LOOP (run_avx512, 16)
#endif

static double
run_widest (void)
/* clang-format on */
{
#ifdef __x86_64__
  if (__builtin_cpu_supports ("avx512f"))
    return run_avx512 ();
  if (__builtin_cpu_supports ("avx2") && __builtin_cpu_supports ("fma"))
    return run_avx2 ();
#endif
  return run_baseline ();
}

int
main (void)
{
  double best = 0;

  for (int trial = 0; trial < TRIALS; trial++)
    {
      double start = omp_get_wtime ();
      double operations = 0;

#pragma omp parallel reduction(+ : operations)
      operations += run_widest ();
      double rate = operations / (omp_get_wtime () - start);
      best = MAX (best, rate);
    }
  g_print ("%g\n", best);
  return 0;
}
