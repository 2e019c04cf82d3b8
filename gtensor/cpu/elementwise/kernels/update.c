/* The rules of PyTorch's SGD and AdamW. A running average whose gradient stays 0 would decay into
 * subnormal numbers and stay there, which many processors are slow at, so those are flushed to
 * 0. */
#include "gtensor/cpu/elementwise/update.h"

#include "gtensor/cpu/simd/loops.h"

#include <float.h>
#include <tgmath.h>

/* clang-format off */
#define FLUSH(value) (fabs (value) < _Generic (value, float: FLT_MIN, double: DBL_MIN) ? 0 : (value))

#define OPERANDS(T) \
  const GtUpdateSettings *settings = update->settings; \
  T *parameter = gt_tensor_data (update->parameter); \
  const T *gradient = gt_tensor_data (update->gradient)

#define SGD(dtype, T, ...) \
  static void sgd_##T (const GtUpdate *update, gint64 begin, gint64 end) \
  { \
    OPERANDS (T); \
    const T rate = (T) settings->learning_rate, decay = (T) settings->weight_decay; \
    GT_SIMD for (gint64 i = begin; i < end; i++) \
      parameter[i] -= rate * (gradient[i] + decay * parameter[i]); \
  }

#define MOMENTUM(dtype, T, ...) \
  static void momentum_##T (const GtUpdate *update, gint64 begin, gint64 end) \
  { \
    OPERANDS (T); \
    T *velocities = gt_tensor_data (update->averages[0]); \
    const T rate = (T) settings->learning_rate, decay = (T) settings->weight_decay; \
    const T momentum = (T) settings->keeps[0]; \
    GT_SIMD for (gint64 i = begin; i < end; i++) \
      { \
        T velocity = momentum * velocities[i] + (gradient[i] + decay * parameter[i]); \
        velocities[i] = FLUSH (velocity); \
        parameter[i] -= rate * velocity; \
      } \
  }

#define ADAMW(dtype, T, ...) \
  static void adamw_##T (const GtUpdate *update, gint64 begin, gint64 end) \
  { \
    OPERANDS (T); \
    T *means = gt_tensor_data (update->averages[0]); \
    T *squares = gt_tensor_data (update->averages[1]); \
    const double beta1 = settings->keeps[0], beta2 = settings->keeps[1]; \
    const T rate = (T) (settings->learning_rate / (1 - pow (beta1, (double) update->step))); \
    const T unbias = (T) (1 / sqrt (1 - pow (beta2, (double) update->step))); \
    const T shrink = (T) (1 - settings->learning_rate * settings->weight_decay); \
    const T gain1 = (T) (1 - beta1), gain2 = (T) (1 - beta2), keep2 = (T) beta2; \
    const T epsilon = (T) settings->epsilon; \
    GT_SIMD for (gint64 i = begin; i < end; i++) \
      { \
        T mean = means[i] + gain1 * (gradient[i] - means[i]); \
        T square = keep2 * squares[i] + gain2 * gradient[i] * gradient[i]; \
        means[i] = FLUSH (mean); \
        squares[i] = FLUSH (square); \
        parameter[i] = shrink * parameter[i] - rate * mean / (sqrt (square) * unbias + epsilon); \
      } \
  }

#define ENTRY(dtype, T, ...) [dtype] = { sgd_##T, momentum_##T, adamw_##T },

GT_FLOATS (SGD, )
GT_FLOATS (MOMENTUM, )
GT_FLOATS (ADAMW, )
const GtUpdateKernel GT_ISA_NAME (gt_kernel_update) = { { GT_FLOATS (ENTRY, ) } };
/* clang-format on */
