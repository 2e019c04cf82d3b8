/* What the definitions of summary kernels share. */
#pragma once

#include "gtensor/cpu/reduce/summary.h"
#include "gtensor/cpu/simd/loops.h"

/* clang-format off */
#define GT_OF_RUN(dtype, name) \
  static void name##_of_run_##dtype (GtSummary *summary, gconstpointer data, gint64 count, \
                                     double parameter)
#define GT_OF_COLUMNS(dtype, name) \
  static void name##_of_columns_##dtype (GtSummary *summaries, gint64 width, \
                                         const char *const *rows, int n_rows, double parameter)
#define GT_MERGE(function) \
  static void function (GtSummary *left, const GtSummary *right, gint64 width, gint64 n_left, \
                        gint64 n_right)

/* Runs @statement for each value x of the rows, which is in column i. */
#define GT_EACH_IN_ROWS(T, first_row, statement) \
  for (int row = (first_row); row < n_rows; row++) \
    { \
      const T *values = (const T *) rows[row]; \
      GT_SIMD for (gint64 i = 0; i < width; i++) \
        { \
          T x = values[i]; \
          statement; \
        } \
    }

#define GT_SUMMARY_ENTRY(dtype, T, name, merge) \
  [dtype] = { name##_of_run_##dtype, name##_of_columns_##dtype, merge },
/* clang-format on */
