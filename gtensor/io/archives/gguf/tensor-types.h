/* The types of GGUF's tensors. */
#pragma once

#include "gtensor/io/archives/layout.h"

typedef struct
{
  const char *name;
  /* The elements of a block, and its bytes. They are 0 where we do not know them. */
  int block_length, block_bytes;
  /* GT_DTYPE_NONE for a type that we cannot read. */
  GtDType dtype;
  gboolean is_quantized;
  GtBlockType block_type;
} GtGgufType;

/* NULL if no type has that number. */
const GtGgufType *gt_gguf_type_get (guint32 number);

/* The number of the type that holds such elements, or -1. */
int gt_gguf_type_find (const GtFileLayout *layout);
