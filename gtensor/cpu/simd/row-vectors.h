/* Explicit vectors, for loops over rows that may be short: their running results stay in registers,
 * and less than one vector is left for the scalar tail. */
#pragma once

#include "gtensor/cpu/simd/vector.h"

/* Wider ones would leave more of a short row to the scalar tail. */
#define GT_ROW_VECTOR_BYTES MIN (VECTOR_BYTES, 32)

/* Independent running results, to hide the latency of the vector units. */
#define GT_ROW_CHAINS 4

/* clang-format off */

/* Declares V, a vector of N elements of type T that may lie wherever a T may. */
#define GT_ROW_VECTOR(T) \
  typedef VECTOR_OF (T, GT_ROW_VECTOR_BYTES) V; \
  enum { N = sizeof (V) / sizeof (T) }

/* Ways to merge two values, each with a form for vectors. */
#define GT_MERGE_SUM(a, b) ((a) + (b))
#define GT_MERGE_SUM_VECTORS(a, b) ((a) + (b))
#define GT_MERGE_MAX(a, b) GT_MAXIMUM (a, b)
#define GT_MERGE_MAX_VECTORS(a, b) \
  ({ \
    V left_ = (a), right_ = (b); \
    __auto_type keeps_ = (left_ > right_) | (left_ != left_); \
    (V) ((keeps_ & (__typeof__ (keeps_)) left_) | (~keeps_ & (__typeof__ (keeps_)) right_)); \
  })

/* Merges TERM (Type, i) for i below @count, which is at least 1. TERM is a macro that reads its
 * arrays through GT_ROW_AT, and so serves for vectors and for single values. */
#define GT_ROW_AT(Type, array, i) (*(const Type *) ((array) + (i)))
#define GT_ROW_REDUCE(T, MERGE, TERM, count) \
  ({ \
    GT_ROW_VECTOR (T); \
    T total_ = TERM (T, 0); \
    gint64 done_ = 1; \
    if ((count) >= N) \
      { \
        V chains_[GT_ROW_CHAINS] = { TERM (V, 0) }; \
        done_ = N; \
        if ((count) >= GT_ROW_CHAINS * N) \
          { \
            UNROLLED for (int c_ = 1; c_ < GT_ROW_CHAINS; c_++, done_ += N) \
              chains_[c_] = TERM (V, done_); \
            for (; done_ + GT_ROW_CHAINS * N <= (count); done_ += GT_ROW_CHAINS * N) \
              UNROLLED for (int c_ = 0; c_ < GT_ROW_CHAINS; c_++) \
                chains_[c_] = MERGE##_VECTORS (chains_[c_], TERM (V, done_ + c_ * N)); \
            UNROLLED for (int c_ = 1; c_ < GT_ROW_CHAINS; c_++) \
              chains_[0] = MERGE##_VECTORS (chains_[0], chains_[c_]); \
          } \
        for (; done_ + N <= (count); done_ += N) \
          chains_[0] = MERGE##_VECTORS (chains_[0], TERM (V, done_)); \
        T parts_[N]; \
        UNROLLED for (int i_ = 0; i_ < N; i_++) \
          parts_[i_] = chains_[0][i_]; \
        UNROLLED for (int half_ = N / 2; half_ > 0; half_ /= 2) \
          UNROLLED for (int i_ = 0; i_ < half_; i_++) \
            parts_[i_] = MERGE (parts_[i_], parts_[half_ + i_]); \
        total_ = parts_[0]; \
      } \
    for (; done_ < (count); done_++) \
      total_ = MERGE (total_, TERM (T, done_)); \
    total_; \
  })
/* clang-format on */
