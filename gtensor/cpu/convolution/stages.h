/* The elementwise steps that end a layer. They run in place, on results that are still in the
 * cache. */
#pragma once

#include "gtensor/cpu/kernel.h"

typedef enum
{
  GT_STAGE_END,
  /* These four have an operand. */
  GT_STAGE_ADD,
  GT_STAGE_MULTIPLY,
  GT_STAGE_DIVIDE,
  GT_STAGE_LEAKY_RELU,
  /* From alpha to beta. */
  GT_STAGE_CLAMP,
  /* alpha x + beta, from 0 to 1. */
  GT_STAGE_HARD_SIGMOID,
  GT_STAGE_HARD_SWISH,
  GT_STAGE_SIGMOID,
  /* x × sigmoid (alpha x) */
  GT_STAGE_SWISH,
  /* Within 3e-7 × |x|. What is above alpha overflows. */
  GT_STAGE_GELU,
  /* The loop gets alpha as its second input. */
  GT_STAGE_LOOP,
} GtStageKind;

typedef struct
{
  GtStageKind kind;
  float alpha, beta;
  /* An operand for each column. If NULL, alpha is that of all. */
  const float *operands;
  GtLoop loop;
} GtStage;

/* Some rows and columns of a layer's result. The strides count elements. */
typedef struct
{
  float *values;
  gint64 n_rows, n_columns, stride;
  gint64 first_column;
  /* NULL, or what is added after the last stage. */
  const float *addends;
  gint64 addend_stride;
} GtStageBlock;

typedef struct
{
  /* @stages may be NULL. */
  void (*run) (const GtStage *stages, const GtStageBlock *block);
} GtStageKernel;

GT_ISA_DECLARE (GtStageKernel, gt_kernel_stages);
