#include "gtensor/gobject/g-tensor-runtime.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/convolution/winograd.h"
#include "gtensor/cpu/isa.h"
#include "gtensor/cpu/signal/fft-plan.h"
#include "gtensor/dnnl/backend.h"

/**
 * SECTION:g-tensor-runtime
 * @title: Threads and memory
 * @short_description: Settings of the whole process
 *
 * The library needs no initialisation.
 */

/**
 * gtensor_get_num_threads:
 *
 * Gets how many threads one operation may use.
 *
 * Returns: the number of threads
 */
int
gtensor_get_num_threads (void)
{
  return gt_get_num_threads ();
}

/**
 * gtensor_set_num_threads:
 * @n_threads: from 1 to 1024, or 0 for the default
 * @error: return location for an error
 *
 * Sets how many threads one operation may use, whichever thread calls it. The default is
 * `OMP_NUM_THREADS`, or else one per processor, up to the CPU quota of the process's cgroup. Other
 * libraries are not affected.
 *
 * Returns: whether it worked
 */
gboolean
gtensor_set_num_threads (int n_threads, GError **error)
{
  if (n_threads < 0 || n_threads > GT_MAX_THREADS)
    return gt_fail (error, GT_ERROR_ARGUMENT,
                    _ ("the number of threads must be from 0 to %d, not %d"), GT_MAX_THREADS,
                    n_threads);
  gt_set_num_threads (n_threads);
  return TRUE;
}

/**
 * gtensor_get_instruction_set:
 *
 * Gets which build of the kernels runs. It is the best that the processor has, unless the
 * environment variable `GTENSOR_ISA` names a lesser one. Extensions such as VNNI count as their
 * base set, and NEON is the baseline of aarch64.
 *
 * Returns: `baseline`, `avx2` or `avx512`
 */
const char *
gtensor_get_instruction_set (void)
{
  return gt_isa_name (gt_isa_base ());
}

/**
 * gtensor_has_dnnl:
 *
 * Checks whether this build has oneDNN. Without it every operator still works, but making a
 * #GDnnlTensor fails.
 *
 * Returns: whether it has
 */
gboolean
gtensor_has_dnnl (void)
{
  return gt_dnnl_is_available ();
}

/**
 * gtensor_get_winograd_enabled:
 *
 * Gets what gtensor_set_winograd_enabled() set.
 *
 * Returns: whether Winograd convolution may be used
 */
gboolean
gtensor_get_winograd_enabled (void)
{
  return gt_winograd_enabled;
}

/**
 * gtensor_set_winograd_enabled:
 * @enabled: whether to allow it; the default is %TRUE
 *
 * Sets whether large 3×3 convolutions, in a #GTensorModel or of a #GDnnlTensor, may use Winograd's
 * algorithm. It is about twice as fast, and its errors reach 2e-5 of the largest output nearby.
 * Tiles with an outlier, a NaN or an infinity are always computed directly, as are filters of small
 * whole numbers. The choice holds from the next call on.
 */
void
gtensor_set_winograd_enabled (gboolean enabled)
{
  gt_winograd_enabled = enabled != FALSE;
}

/**
 * gtensor_get_used_memory:
 *
 * Gets the memory that live tensors and their packed weights take. Borrowed and mapped bytes are
 * not counted.
 *
 * Returns: the size in bytes
 */
gsize
gtensor_get_used_memory (void)
{
  return gt_allocator_get_used_bytes ();
}

/**
 * gtensor_trim_memory:
 *
 * Gives back the freed buffers that the library keeps for reuse, which are at most 256 MiB, and the
 * tables of Fourier transforms, which are at most 128 MiB. Call this when the application goes idle
 * or memory runs low.
 */
void
gtensor_trim_memory (void)
{
  gt_fft_plans_trim ();
  gt_allocator_trim ();
}
