/* Tensors as text for people. */
#pragma once

#include "gtensor/core/tensor.h"

/* Past this many elements, only the ends of each dimension are shown. */
#define GT_PRINT_MAX_ELEMENTS 1000

/* Takes any kind of tensor. Elements that cannot be read show as "...". */
char *gt_tensor_to_string (GtTensor *tensor);
