/* The step of attention between the first product and the softmax. */
#include "gtensor/cpu/attention/attention.h"

#include "gtensor/cpu/simd/loops.h"

/* clang-format off */
#define EACH_SCORE(expression) \
  GT_SIMD for (gint64 i = 0; i < count; i++) \
    scores[i] = expression;

#define MASK_SCORES(dtype, T, name) \
  static gboolean name##_##dtype (gpointer data, gint64 count, double scale, gconstpointer mask, \
                                  gboolean is_additive) \
  { \
    T *scores = data, factor = (T) scale; \
    gint64 n_hidden = 0; \
    while (mask != NULL && n_hidden < count \
           && (is_additive ? ((const T *) mask)[n_hidden] == -INFINITY : !((const guint8 *) mask)[n_hidden])) \
      n_hidden++; \
    if (n_hidden == count) \
      { EACH_SCORE (-INFINITY) } \
    else if (mask == NULL) \
      { EACH_SCORE (scores[i] * factor) } \
    else if (is_additive) \
      { EACH_SCORE (scores[i] * factor + ((const T *) mask)[i]) } \
    else \
      { EACH_SCORE (scores[i] * factor + (((const guint8 *) mask)[i] ? (T) 0 : (T) -INFINITY)) } \
    for (gint64 i = 0; i < count; i++) \
      if (scores[i] != -INFINITY) \
        return TRUE; \
    return FALSE; \
  }
/* clang-format on */

GT_FLOATS (MASK_SCORES, mask_scores)
GT_KERNEL_TABLE (GtMaskKernel, mask_scores, GT_FLOATS);
