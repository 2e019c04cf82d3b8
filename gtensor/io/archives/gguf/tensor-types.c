#include "gtensor/io/archives/gguf/tensor-types.h"

#define BLOCKS(type) .dtype = GT_FLOAT32, .is_quantized = TRUE, .block_type = (type)

static const GtGgufType types[] = {
  [0] = { "F32", 1, 4, GT_FLOAT32 },
  [1] = { "F16", 1, 2, GT_FLOAT16 },
  [2] = { "Q4_0", 32, 18, BLOCKS (GT_Q4_0) },
  [3] = { "Q4_1", 32, 20, BLOCKS (GT_Q4_1) },
  [6] = { "Q5_0", 32, 22, BLOCKS (GT_Q5_0) },
  [7] = { "Q5_1", 32, 24, BLOCKS (GT_Q5_1) },
  [8] = { "Q8_0", 32, 34, BLOCKS (GT_Q8_0) },
  [9] = { "Q8_1" },
  [10] = { "Q2_K", 256, 84 },
  [11] = { "Q3_K", 256, 110 },
  [12] = { "Q4_K", 256, 144, BLOCKS (GT_Q4_K) },
  [13] = { "Q5_K", 256, 176, BLOCKS (GT_Q5_K) },
  [14] = { "Q6_K", 256, 210, BLOCKS (GT_Q6_K) },
  [15] = { "Q8_K", 256, 292 },
  [16] = { "IQ2_XXS", 256, 66 },
  [17] = { "IQ2_XS", 256, 74 },
  [18] = { "IQ3_XXS", 256, 98 },
  [19] = { "IQ1_S", 256, 50 },
  [20] = { "IQ4_NL", 32, 18 },
  [21] = { "IQ3_S", 256, 110 },
  [22] = { "IQ2_S", 256, 82 },
  [23] = { "IQ4_XS", 256, 136 },
  [24] = { "I8", 1, 1, GT_INT8 },
  [25] = { "I16", 1, 2, GT_INT16 },
  [26] = { "I32", 1, 4, GT_INT32 },
  [27] = { "I64", 1, 8, GT_INT64 },
  [28] = { "F64", 1, 8, GT_FLOAT64 },
  [29] = { "IQ1_M", 256, 56 },
  [30] = { "BF16", 1, 2, GT_BFLOAT16 },
  [34] = { "TQ1_0", 256, 54 },
  [35] = { "TQ2_0", 256, 66 },
  [39] = { "MXFP4", 32, 17 },
  [40] = { "NVFP4", 64, 36 },
  [41] = { "Q1_0", 128, 18 },
};

const GtGgufType *
gt_gguf_type_get (guint32 number)
{
  return number < G_N_ELEMENTS (types) && types[number].name != NULL ? &types[number] : NULL;
}

int
gt_gguf_type_find (const GtFileLayout *layout)
{
  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    if (types[i].dtype == layout->dtype && types[i].is_quantized == layout->is_quantized
        && (!layout->is_quantized || types[i].block_type == layout->block_type))
      return (int) i;
  return -1;
}
