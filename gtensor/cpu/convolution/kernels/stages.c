/* In a layer the absolute error matters and not the relative one, so the gates here are cheaper
 * than the operators'. As in ONNX's formulas, −∞ times its gate is NaN. */
#include "gtensor/cpu/convolution/stages.h"

#include "gtensor/cpu/simd/power-of-two.h"

#include <math.h>

/* So many values stay in L1 from one stage to the next. */
#define PART_FLOATS 2048

/* The normal CDF is ½ + x P (x²) / Q (x²), a minimax fit that is accurate to 3e-7. Beyond the reach
 * it is within that of 0 or 1. */
#define REACH 5.3F
static const float numerator[] = { 0.398941826F, 0.0520709201F, 0.00569943457F, 0.000341628325F,
                                   6.26490891e-06F };
static const float denominator[] = {
  1, 0.297181782F, 0.0388300581F, 0.00286351178F, 0.000122535799F, 5.29833983e-07F
};

INLINE Vector
gelu (Vector value, Vector highest)
{
  Vector raised = at_least (value, splat (-REACH));
  Vector x = at_most (raised, splat (REACH));
  Vector edge =
      (Vector) ((value > highest) & (Ints) splat (INFINITY)) + at_most (value, splat (0)) * 0;

  return edge
         + raised
               * (0.5F
                  + x * VECTOR_POLYNOMIAL (x * x, numerator)
                        / VECTOR_POLYNOMIAL (x * x, denominator));
}

/* 1 / (1 + 2 to the @power), within 8e-7 of itself. Since it has to divide anyway, a ratio serves
 * for the power's fraction: a minimax fit (even + odd) / (even − odd). */
INLINE Vector
logistic (Vector power)
{
  SplitPower split = split_power (at_most (at_least (power, splat (-32)), splat (128)));
  Vector even = split.fraction * split.fraction + 25.0389862F;
  Vector above = even + split.fraction * 8.67779732F, below = even - split.fraction * 8.67779732F;

  return below / (below + above * split.whole);
}

INLINE Vector
hard_sigmoid (Vector x, Vector slope, Vector offset)
{
  return at_most (at_least (x * slope + offset, splat (0)), splat (1));
}

INLINE Vector
apply (GtStageKind kind, Vector x, Vector alpha, Vector beta)
{
  const float to_power = (float) -M_LOG2E;

  switch (kind)
    {
    case GT_STAGE_ADD:
      return x + alpha;
    case GT_STAGE_MULTIPLY:
      return x * alpha;
    case GT_STAGE_DIVIDE:
      return x / alpha;
    case GT_STAGE_LEAKY_RELU:
      return (Vector) blend (x < 0, (Ints) (x * alpha), (Ints) x);
    case GT_STAGE_CLAMP:
      return at_most (at_least (x, alpha), beta);
    case GT_STAGE_HARD_SIGMOID:
      return hard_sigmoid (x, alpha, beta);
    case GT_STAGE_HARD_SWISH:
      return x * hard_sigmoid (x, splat (1.0F / 6), splat (0.5F));
    case GT_STAGE_SIGMOID:
      return logistic (x * to_power);
    case GT_STAGE_SWISH:
      return x * logistic (x * (alpha * to_power));
    default:
      return gelu (x, alpha);
    }
}

/* Vectors that lie evenly apart, of which the first @n_lanes count. The operands may be NULL. */
typedef struct
{
  float *values;
  const float *operands;
  gint64 count, step, operand_step;
  int n_lanes;
} Run;

INLINE void
run_kind (GtStageKind kind, const GtStage *stage, Run run)
{
  Vector alpha = splat (stage->alpha), beta = splat (stage->beta);
  gboolean has_operands = kind <= GT_STAGE_LEAKY_RELU && run.operands != NULL;

  if (run.n_lanes < LANES)
    for (gint64 i = 0; i < run.count; i++, run.values += run.step)
      {
        if (has_operands)
          alpha = load_first (run.operands + i * run.operand_step, run.n_lanes);
        store_first (run.values, apply (kind, load_first (run.values, run.n_lanes), alpha, beta),
                     run.n_lanes);
      }
  else if (has_operands)
    {
#pragma GCC unroll 2
      for (; run.count > 0; run.count--, run.values += run.step, run.operands += run.operand_step)
        *(Vector *) run.values =
            apply (kind, *(Vector *) run.values, *(const Vector *) run.operands, beta);
    }
  else
    {
#pragma GCC unroll 2
      for (; run.count > 0; run.count--, run.values += run.step)
        *(Vector *) run.values = apply (kind, *(Vector *) run.values, alpha, beta);
    }
}

static void
run_vectors (const GtStage *stage, const Run *run)
{
#define KIND(kind)                                                                                 \
  case kind:                                                                                       \
    return run_kind (kind, stage, *run)
  switch (stage->kind)
    {
      KIND (GT_STAGE_ADD);
      KIND (GT_STAGE_MULTIPLY);
      KIND (GT_STAGE_DIVIDE);
      KIND (GT_STAGE_LEAKY_RELU);
      KIND (GT_STAGE_CLAMP);
      KIND (GT_STAGE_HARD_SIGMOID);
      KIND (GT_STAGE_HARD_SWISH);
      KIND (GT_STAGE_SIGMOID);
      KIND (GT_STAGE_SWISH);
    default:
      run_kind (GT_STAGE_GELU, stage, *run);
    }
}

static void
run_stage (const GtStage *stage, GtStageBlock block, const float *operands, gint64 operand_stride)
{
  if (block.stride == block.n_columns && (operands == NULL || operand_stride == block.stride))
    block = (GtStageBlock){ block.values, 1, block.n_rows * block.n_columns };

  gint64 n_vectors = block.n_columns / LANES, column = 0;
  if (stage->kind == GT_STAGE_LOOP)
    {
      for (gint64 row = 0; row < block.n_rows; row++, block.values += block.stride)
        stage->loop (
            (char *[]){ (char *) block.values, (char *) block.values, (char *) &stage->alpha },
            (gint64[]){ sizeof (float), sizeof (float), 0 }, block.n_columns);
      return;
    }

  /* Runs go the longer way. */
  for (gint64 row = 0; row < block.n_rows && n_vectors >= block.n_rows;
       row++, column = n_vectors * LANES)
    run_vectors (stage, &(Run){ block.values + row * block.stride,
                                operands != NULL ? operands + row * operand_stride : NULL,
                                n_vectors, LANES, LANES, LANES });
  for (; column < block.n_columns; column += LANES)
    run_vectors (stage, &(Run){ block.values + column, operands != NULL ? operands + column : NULL,
                                block.n_rows, block.stride, operand_stride,
                                (int) MIN (block.n_columns - column, LANES) });
}

static void
run (const GtStage *stages, const GtStageBlock *block)
{
  gint64 part_rows = MAX (PART_FLOATS / block->n_columns, 1);
  GtStageBlock part = *block;

  for (gint64 row = 0; row < block->n_rows; row += part_rows)
    {
      part.values = block->values + row * block->stride;
      part.n_rows = MIN (part_rows, block->n_rows - row);
      for (const GtStage *stage = stages; stage != NULL && stage->kind != GT_STAGE_END; stage++)
        run_stage (stage, part,
                   stage->operands != NULL ? stage->operands + block->first_column : NULL, 0);
      if (block->addends != NULL)
        run_stage (&(GtStage){ GT_STAGE_ADD }, part, block->addends + row * block->addend_stride,
                   block->addend_stride);
    }
}

const GtStageKernel GT_ISA_NAME (gt_kernel_stages) = { run };
