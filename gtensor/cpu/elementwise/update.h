/* An optimiser's update of one parameter, in a single pass. */
#pragma once

#include "gtensor/core/tensor.h"
#include "gtensor/cpu/isa.h"

#define GT_MAX_AVERAGES 2

typedef enum
{
  GT_UPDATE_SGD,
  GT_UPDATE_MOMENTUM,
  GT_UPDATE_ADAMW,
  GT_N_UPDATE_RULES
} GtUpdateRule;

typedef struct
{
  double learning_rate;
  double weight_decay;
  /* The decay rate of each running average: SGD's momentum, or Adam's betas. */
  double keeps[GT_MAX_AVERAGES];
  double epsilon;
} GtUpdateSettings;

/* The tensors are contiguous, of the same sizes, and all float32 or all float64. */
typedef struct
{
  const GtUpdateSettings *settings;
  /* Counts from 1. */
  gint64 step;
  GtTensor *parameter;
  GtTensor *gradient;
  GtTensor *averages[GT_MAX_AVERAGES];
} GtUpdate;

void gt_update_run (GtUpdateRule rule, const GtUpdate *update);

typedef struct
{
  void (*loops[GT_N_DTYPES][GT_N_UPDATE_RULES]) (const GtUpdate *update, gint64 begin, gint64 end);
} GtUpdateKernel;

GT_ISA_DECLARE (GtUpdateKernel, gt_kernel_update);
