#include "gtensor/cpu/product/precision.h"

#include "gtensor/base/error.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/product/quantize-rows.h"

#include <stdatomic.h>

/* With fewer channels or outputs, rounding the input costs what the product saves. */
#define MIN_BFLOAT16_WIDTH 16
#define MIN_INT8_WIDTH 64

static _Thread_local GtPrecision current;

GtPrecisionScope
gt_precision_enter (GtPrecision precision)
{
  GtPrecisionScope scope = { current };

  current = precision;
  return scope;
}

void
gt_precision_leave (GtPrecisionScope *scope)
{
  current = scope->outer;
}

GtPrecision
gt_precision_get (void)
{
  return current;
}

extern const GtPanelKernel gt_kernel_panel_bfloat16_dots_avx512_bf16,
    gt_kernel_panel_bfloat16_dots_bf16, gt_kernel_panel_bfloat16_tiles_amx;

const GtPanelKernel *
gt_get_bfloat16_kernel (void)
{
  /* clang-format off */
  static const gconstpointer builds[GT_N_ISAS] = {
    NULL,
    GT_IF_X86 ([GT_ISA_AVX512_BF16] = &gt_kernel_panel_bfloat16_dots_avx512_bf16)
    GT_IF_ARM ([GT_ISA_BF16] = &gt_kernel_panel_bfloat16_dots_bf16)
  };
  /* clang-format on */

  GT_IF_X86 (if (gt_isa_request_tiles ()) return &gt_kernel_panel_bfloat16_tiles_amx;)
  return gt_isa_find_build (builds);
}

const GtPanelKernel *
gt_precision_get_attention_kernel (gint64 n_features)
{
  return current == GT_PRECISION_BFLOAT16 && n_features >= MIN_BFLOAT16_WIDTH
             ? gt_get_bfloat16_kernel ()
             : NULL;
}

GtPrecision
gt_precision_for (const GtPackedWeights *weights)
{
  gint64 width = MIN (weights->n_channels, weights->n_outputs);

  /* Only floats can be unpacked. */
  if (current == GT_PRECISION_EXACT || weights->format == NULL || weights->format->unpack == NULL
      || weights->is_depthwise)
    return GT_PRECISION_EXACT;
  if (current == GT_PRECISION_INT8
          ? weights->shape.rank == 2 && width >= MIN_INT8_WIDTH
          : gt_get_bfloat16_kernel () != NULL && width >= MIN_BFLOAT16_WIDTH)
    return current;
  return GT_PRECISION_EXACT;
}

static GtPackedWeights *
round_weights (const GtPackedWeights *weights, GtPrecision precision, GError **error)
{
  g_autoptr (GtTensor) plain =
      gt_tensor_new (weights->format->dtype, gt_shape_sizes (&weights->shape), error);
  g_autoptr (GtTensor) scales = NULL;

  if (plain == NULL)
    return NULL;
  gt_packed_weights_unpack (weights, plain);
  if (precision == GT_PRECISION_BFLOAT16)
    return gt_replace (&plain, gt_cpu_clone (plain, GT_BFLOAT16, error))
               ? gt_packed_weights_new (plain, weights->groups, NULL, error)
               : NULL;
  return gt_replace (&plain, gt_quantize_weights (plain, &scales, error))
             ? gt_packed_weights_new_quantized (plain, 1, FALSE, scales, NULL, NULL, error)
             : NULL;
}

/* Threads that come here together each do the work, and one result is kept. */
GtPackedWeights *
gt_packed_weights_lower (GtPackedWeights *weights, GtPrecision precision, GError **error)
{
  GtPackedWeights *_Atomic *kept =
      precision == GT_PRECISION_INT8 ? &weights->as_int8 : &weights->as_bfloat16;

  if (precision == GT_PRECISION_INT8 ? weights->is_not_finite
                                     : weights->format->dtype == GT_BFLOAT16)
    return weights;
  if (*kept != NULL)
    return *kept;

  g_autoptr (GError) cause = NULL;
  g_autoptr (GtPackedWeights) lowered = round_weights (weights, precision, &cause);
  GtPackedWeights *none = NULL;

  /* A cancel cuts the copies short. */
  if (!gt_monitor_check (gt_monitor_get (), error))
    return NULL;
  if (g_error_matches (cause, gt_error_quark (), GT_ERROR_ARGUMENT))
    {
      weights->is_not_finite = TRUE;
      return weights;
    }
  if (lowered == NULL)
    g_propagate_error (error, g_steal_pointer (&cause));
  else if (atomic_compare_exchange_strong (kept, &none, lowered))
    return g_steal_pointer (&lowered);
  return none;
}
