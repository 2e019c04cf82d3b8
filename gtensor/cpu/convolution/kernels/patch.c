/* Moves one tap of a convolution between an image and the grid of its window. The usual steps of 1
 * and 2 have loops of their own, in which they are constants that vectorise. */
#include "gtensor/cpu/convolution/patch.h"

#include "gtensor/cpu/simd/loops.h"

/* clang-format off */
#define LINE(T, side) \
  ((T *) (side).data + (side).offset + channel * (side).channel_stride + line * (side).line_stride)

#define EACH_COLUMN(step_value, statement) \
  { \
    const gint64 step = step_value; \
    GT_SIMD for (gint64 i = 0; i < at.columns; i++) \
      statement; \
  }

#define EACH_LINE(T, statement) \
  for (gint64 line = 0; line < at.lines; line++) \
    { \
      T *places = LINE (T, at.places), *pixels = LINE (T, at.pixels); \
      if (at.pixels.step == 1) \
        EACH_COLUMN (1, statement) \
      else if (at.pixels.step == 2) \
        EACH_COLUMN (2, statement) \
      else \
        EACH_COLUMN (at.pixels.step, statement) \
    }

#define PATCH_LOOPS(dtype, T, unused) \
  static void gather_##dtype (const GtPatch *patch) \
  { \
    GtPatch at = *patch; \
    for (gint64 channel = 0; channel < at.channels; channel++) \
      EACH_LINE (T, places[i] = pixels[i * step]) \
  } \
  static void add_##dtype (const GtPatch *patch, gboolean scatters, gconstpointer weights, \
                           gint64 weight_stride) \
  { \
    GtPatch at = *patch; \
    for (gint64 channel = 0; channel < at.channels; channel++) \
      { \
        T weight = weights != NULL ? ((const T *) weights)[channel * weight_stride] : 1; \
        if (scatters) \
          EACH_LINE (T, pixels[i * step] += weight * places[i]) \
        else \
          EACH_LINE (T, places[i] += weight * pixels[i * step]) \
      } \
  }

#define PATCH_ENTRY(dtype, T, unused) [dtype] = { gather_##dtype, add_##dtype },

GT_FLOATS (PATCH_LOOPS, )

const GtPatchKernel GT_ISA_NAME (gt_kernel_patch) = { { GT_FLOATS (PATCH_ENTRY, ) } };
/* clang-format on */
