/* The GtKeyKernel of one width. keys32.c and keys64.c define Key and the related types and limits,
 * then include this. Values are read as the integers that have their bits. */
#pragma once

#include "gtensor/cpu/sort/kernels/keys-codec.h"
#include "gtensor/cpu/sort/kernels/keys-search.h"
#include "gtensor/cpu/sort/kernels/keys-sort.h"

const GtKeyKernel GT_ISA_NAME_OF (KERNEL_NAME) = {
  .key_size = sizeof (Key),
  .encode = encode,
  .decode = decode,
  .restore = restore,
  .bound = bound,
  .split = choose_split,
  .count = count_buckets,
  .distribute = distribute,
  .sort_short = sort_short,
  .lower = lower,
  .collect = collect,
  .search = search_sorted,
};
