/* Each stage against its formula in double precision. */
#include "gtensor/cpu/convolution/stages.h"
#include "tests/cpu/convolution/problem.h"

#define MAX_SIDE 70

static double
logistic (double x)
{
  return 1 / (1 + exp (-x));
}

static double
apply_formula (const GtStage *stage, double x, double operand)
{
  switch (stage->kind)
    {
    case GT_STAGE_ADD:
      return x + operand;
    case GT_STAGE_MULTIPLY:
      return x * operand;
    case GT_STAGE_DIVIDE:
      return x / operand;
    case GT_STAGE_LEAKY_RELU:
      return x < 0 ? x * operand : x;
    case GT_STAGE_CLAMP:
      return CLAMP (x, stage->alpha, stage->beta);
    case GT_STAGE_HARD_SIGMOID:
      return CLAMP (x * stage->alpha + stage->beta, 0, 1);
    case GT_STAGE_HARD_SWISH:
      return x * CLAMP (x / 6 + 0.5, 0, 1);
    case GT_STAGE_SIGMOID:
      return logistic (x);
    case GT_STAGE_SWISH:
      return x * logistic (x * stage->alpha);
    default:
      return x * erfc (-x * M_SQRT1_2) / 2;
    }
}

static float
random_value (void)
{
  static const float extremes[] = { 0,     1e-30F, 87,       -87,       200, -200,
                                    1e30F, -1e30F, INFINITY, -INFINITY, NAN };

  return between (0, 9) == 0 ? extremes[between (0, (int) G_N_ELEMENTS (extremes) - 1)]
                             : (float) g_test_rand_double_range (-12, 12);
}

static void
check_block (GtStageKind kind)
{
  static float before[MAX_SIDE * 2 * MAX_SIDE], values[G_N_ELEMENTS (before)],
      addends[G_N_ELEMENTS (before)];
  float operands[2 * MAX_SIDE];
  gint64 n_columns = between (1, between (0, 1) ? 9 : MAX_SIDE);
  GtStageBlock block = { values,
                         between (1, MAX_SIDE),
                         n_columns,
                         n_columns + (gint64) between (0, 1) * between (1, 9),
                         between (0, 9),
                         between (0, 2) == 0 ? addends : NULL,
                         n_columns + between (0, 1) };
  GtStage stages[2] = { { kind, kind == GT_STAGE_GELU ? INFINITY : 0.7F, 2 } };

  for (gsize i = 0; i < G_N_ELEMENTS (before); i++)
    {
      values[i] = before[i] = random_value ();
      addends[i] = (float) between (-1, 1);
      operands[i % G_N_ELEMENTS (operands)] = (float) between (1, 9) - 4.5F;
    }
  if (kind <= GT_STAGE_LEAKY_RELU && between (0, 1))
    stages[0].operands = operands;
  GT_ISA_SELECT (gt_kernel_stages)->run (stages, &block);

  for (gint64 i = 0; i < (block.n_rows + 1) * block.stride; i++)
    {
      gint64 row = i / block.stride, column = i % block.stride;
      double exact = before[i];

      if (row < block.n_rows && column < n_columns)
        exact = apply_formula (stages, exact,
                               stages[0].operands != NULL ? operands[block.first_column + column]
                                                          : stages[0].alpha)
                + (block.addends != NULL ? addends[row * block.addend_stride + column] : 0);

      /* GELU's bound follows its input, up to where the gate is shut. */
      double bound = 1e-6 * (1 + fabs (exact))
                     + (kind == GT_STAGE_GELU ? 3e-7 * fmin (fabsf (before[i]), 5.3) : 0);
      g_assert_true (isnan (exact) ? isnan (values[i])
                                   : values[i] == exact || fabs (values[i] - exact) <= bound);
    }
}

static void
test_formulas (void)
{
  for (GtStageKind kind = GT_STAGE_ADD; kind <= GT_STAGE_GELU; kind++)
    for (int round = 0; round < 20; round++)
      check_block (kind);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/stages/formulas", test_formulas);
  return g_test_run ();
}
