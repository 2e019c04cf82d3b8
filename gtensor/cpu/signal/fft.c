#include "gtensor/cpu/signal/fft.h"

#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/lanes.h"
#include "gtensor/cpu/signal/fft-plan.h"

gboolean
gt_cpu_fft (const GtFft *fft, GtTensor *output, GtTensor *input, GtTensor *window, int dim,
            GError **error)
{
  if (output->numel == 0 || input->numel == 0)
    {
      gt_cpu_fill_int (output, 0);
      return TRUE;
    }

  g_autoptr (GtFftPlan) plan = gt_fft_plan_get (fft, error);
  if (plan == NULL)
    return FALSE;

  GtDType spectrum = gt_dtype_promote (fft->precision, GT_COMPLEX64);
  GtDType signal = fft->is_real ? fft->precision : spectrum;
  GtLanes lanes = {
    .func = plan->kernel->transform_line,
    .batch_func = plan->is_short ? plan->kernel->transform_short_lines : NULL,
    .data = &(GtFftJob){ plan, fft, window != NULL },
    .dim = dim,
    .n_outputs = 1,
    .n_operands = 2 + (window != NULL),
    .operands = { output, input, window },
    .dtypes = { fft->is_inverse ? signal : spectrum, fft->is_inverse ? spectrum : signal, signal },
    .scratch_bytes = gt_fft_plan_scratch_bytes (plan),
  };
  return gt_lanes_run (&lanes, error);
}
