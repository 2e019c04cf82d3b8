/* The buffer of a quantized tensor, and the kernels that read it. */
#pragma once

#include "gtensor/cpu/isa.h"
#include "gtensor/cpu/quantized/formats.h"

/* Multiplies @n_rows of quantized activations by consecutive panels, and adds the bias. */
typedef struct
{
  const char *rows;
  gint64 n_rows, row_bytes;
  const char *panels;
  /* The blocks of a row, and the rows of the panels that count. */
  gint64 n_blocks, n_outputs;
  const float *bias; /* may be NULL */
  float *output;
  gint64 output_stride;
  /* For one decoded panel. Only multiply() needs it. */
  char *scratch;
} GtBlockProduct;

/* For each run of a row: the bytes of its activations, and those of a decoded panel. */
typedef struct
{
  gint64 run_bytes, decoded_run_bytes;
} GtBlockSizes;

typedef struct
{
  GtBlockSizes (*get_sizes) (GtBlockType type);
  /* Rounds @length floats to int8, with a scale for each run. */
  void (*quantize_row) (char *row, const float *values, gint64 length);
  /* For one row: bandwidth-bound, so it decodes in registers. */
  void (*multiply_row) (const GtBlockProduct *product);
  /* For several: decodes each panel once. */
  void (*multiply) (const GtBlockProduct *product);
  /* Writes the elements of one block of a panel, with the panel's rows innermost. */
  void (*dequantize) (float *values, const char *block);
} GtBlockKernel;

typedef struct
{
  GtBlockKernel of[GT_N_BLOCK_TYPES];
} GtBlockKernels;

/* It never changes. */
typedef struct
{
  GtOpaque opaque;
  GtBlockType type;
  const GtBlockKernel *kernel;
  gint64 n_rows, n_blocks;
  /* The rows of a panel. */
  gint64 width;
  gint64 n_panels, panel_bytes;
  char *data;
} GtBlockPanels;

static inline const GtBlockPanels *
gt_quantized_get_panels (const GtTensor *tensor)
{
  return (const GtBlockPanels *) tensor->opaque;
}

/* Writes the rows of a matrix at @indices, which are in range. Negative ones count from the end. */
void gt_quantized_gather (const GtTensor *tensor, const gint64 *indices, gint64 n_indices,
                          float *values);
