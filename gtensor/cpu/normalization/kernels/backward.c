/* The gradients of softmax and the norms. A row is read from memory once, and again from the cache.
 * Sums over a row are in double precision. */
#include "gtensor/cpu/normalization/normalize.h"
#include "gtensor/cpu/normalization/softmax.h"
#include "gtensor/cpu/simd/loops.h"
#include "gtensor/cpu/simd/scalar-math.h"

#define SUMMING(...) GT_PRAGMA_TEXT (omp simd reduction (+ : __VA_ARGS__))
#define GT_PRAGMA_TEXT(...) _Pragma (#__VA_ARGS__)

/* clang-format off */
#define SOFTMAX_BACKWARD(dtype, T, name, term, expression) \
  static void \
  name##_##dtype (char *const *lanes, const gint64 *lengths, gpointer scratch, gconstpointer data) \
  { \
    T *out = (T *) lanes[0], *grad = (T *) lanes[1], *result = (T *) lanes[2]; \
    gint64 length = lengths[0]; \
    double sum = 0; \
    SUMMING (sum) for (gint64 i = 0; i < length; i++) \
      sum += (term); \
    GT_SIMD for (gint64 i = 0; i < length; i++) \
      out[i] = (expression); \
  }

#define SOFTMAX(dtype, T, name) \
  SOFTMAX_BACKWARD (dtype, T, name, grad[i] * result[i], (grad[i] - (T) sum) * result[i])
#define LOG_SOFTMAX(dtype, T, name) \
  SOFTMAX_BACKWARD (dtype, T, name, grad[i], grad[i] - (T) sum * gt_exp (result[i]))

/* With d = x − mean, s = 1 / √(mean d² + ε) and h = grad × weight, the input's gradient is
 * s (h − mean h − d s² mean (h d)). */
#define NORM_BACKWARD(dtype, T, name) \
  static void \
  name##_##dtype (const GtNormRow *row) \
  { \
    const T *grad = row->grad, *in = row->input, *weight = row->weight; \
    T *out = row->input_grad, *weight_grad = row->weight_grad, *bias_grad = row->bias_grad; \
    gint64 length = row->length, run = length / row->n_weights; \
    double count = (double) length, sum = 0, squares = 0, h_sum = 0, hx_sum = 0; \
    \
    SUMMING (sum) for (gint64 i = 0; i < length; i++) \
      sum += in[i]; \
    T mean = row->norm.centers ? (T) (sum / count) : 0; \
    SUMMING (squares) for (gint64 i = 0; i < length; i++) \
      squares += (double) (in[i] - mean) * (in[i] - mean); \
    T scale = (T) (1 / sqrt (squares / count + row->norm.epsilon)); \
    \
    if (run == 1) \
      { \
        SUMMING (h_sum, hx_sum) for (gint64 i = 0; i < length; i++) \
          { \
            T product = grad[i] * ((in[i] - mean) * scale); \
            weight_grad[i] += product; \
            bias_grad[i] += grad[i]; \
            hx_sum += product * weight[i]; \
            h_sum += out[i] = grad[i] * weight[i]; \
          } \
      } \
    else \
      for (gint64 w = 0; w < row->n_weights; w++) \
        { \
          double grads = 0, products = 0; \
          T factor = weight[w]; \
          SUMMING (grads, products) for (gint64 i = w * run; i < (w + 1) * run; i++) \
            { \
              products += grad[i] * ((in[i] - mean) * scale); \
              grads += grad[i]; \
              out[i] = grad[i] * factor; \
            } \
          weight_grad[w] += (T) products; \
          bias_grad[w] += (T) grads; \
          hx_sum += products * factor; \
          h_sum += grads * factor; \
        } \
    \
    T shift = row->norm.centers ? (T) (h_sum / count) : 0, slope = (T) (hx_sum / count * scale); \
    GT_SIMD for (gint64 i = 0; i < length; i++) \
      out[i] = (out[i] - shift - (in[i] - mean) * slope) * scale; \
  }
/* clang-format on */

GT_FLOATS (SOFTMAX, softmax_backward)
GT_FLOATS (LOG_SOFTMAX, log_softmax_backward)
GT_FLOATS (NORM_BACKWARD, norm_backward)
GT_KERNEL_TABLE (GtLaneKernel, softmax_backward, GT_FLOATS);
GT_KERNEL_TABLE (GtLaneKernel, log_softmax_backward, GT_FLOATS);
GT_KERNEL_TABLE (GtNormBackwardKernel, norm_backward, GT_FLOATS);
