/* Top-k keeps the k best so far in a heap with the worst at its root, so that most values cost one
 * comparison. Values become unsigned keys of the same order, and one heap serves every dtype. */
#include "gtensor/cpu/select.h"

#include "gtensor/cpu/kernels/loops.h"

#include <string.h>

#define SIGN_BIT ((guint64) 1 << 63)

/* NaN sorts above everything, and the two zeros together. */
static inline guint64
key_of_real (double value)
{
  guint64 bits;

  value += 0.0;
  memcpy (&bits, &value, sizeof bits);
  if (isnan (value))
    return G_MAXUINT64;
  return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static inline guint64
key_of_signed (gint64 value)
{
  return (guint64) value ^ SIGN_BIT;
}

static inline guint64
key_of_unsigned (guint64 value)
{
  return value;
}

#define KEY_OF(value)                                                                              \
  _Generic((value), float                                                                          \
           : key_of_real, double                                                                   \
           : key_of_real, guint64                                                                  \
           : key_of_unsigned, default                                                              \
           : key_of_signed) (value)

/* Among equal values the earlier one wins. */
static inline gboolean
is_worse (GtCandidate a, GtCandidate b)
{
  return a.key < b.key || (a.key == b.key && a.index > b.index);
}

static void
sift_down (GtCandidate *heap, gint64 size, gint64 place, GtCandidate candidate)
{
  for (gint64 child = 2 * place + 1; child < size; place = child, child = 2 * place + 1)
    {
      child += child + 1 < size && is_worse (heap[child + 1], heap[child]);
      if (!is_worse (heap[child], candidate))
        break;
      heap[place] = heap[child];
    }
  heap[place] = candidate;
}

static void
make_heap (GtCandidate *heap, gint64 size)
{
  for (gint64 place = size / 2 - 1; place >= 0; place--)
    sift_down (heap, size, place, heap[place]);
}

static void
drain_best_first (GtCandidate *heap, gint64 size, gint64 *indices)
{
  while (size-- > 0)
    {
      indices[size] = heap[0].index;
      sift_down (heap, size, 0, heap[size]);
    }
}

#define TOPK(dtype, T, name)                                                                       \
  static void name##_##dtype (char *const *lanes, const gint64 *lengths, gpointer scratch,         \
                              gconstpointer data)                                                  \
  {                                                                                                \
    guint64 flip = *(const gboolean *) data ? 0 : G_MAXUINT64;                                     \
    T *values = (T *) lanes[0];                                                                    \
    gint64 *indices = (gint64 *) lanes[1];                                                         \
    const T *in = (T *) lanes[2];                                                                  \
    gint64 k = lengths[0];                                                                         \
    GtCandidate *heap = scratch;                                                                   \
                                                                                                   \
    for (gint64 i = 0; i < k; i++)                                                                 \
      heap[i] = (GtCandidate){ KEY_OF (in[i]) ^ flip, i };                                         \
    make_heap (heap, k);                                                                           \
    for (gint64 i = k; i < lengths[2]; i++)                                                        \
      if ((KEY_OF (in[i]) ^ flip) > heap[0].key)                                                   \
        sift_down (heap, k, 0, (GtCandidate){ KEY_OF (in[i]) ^ flip, i });                         \
                                                                                                   \
    drain_best_first (heap, k, indices);                                                           \
    for (gint64 i = 0; i < k; i++)                                                                 \
      values[i] = in[indices[i]];                                                                  \
  }

GT_ORDERED (TOPK, topk)
GT_KERNEL_TABLE (GtLaneKernel, topk, GT_ORDERED);
