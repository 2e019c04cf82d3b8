#include "gtensor/cpu/integer/bytes.h"

#include "gtensor/cpu/integer/kernels/levels.h"

#include <string.h>

#define STEP (2 * LANES)

typedef enum
{
  QUANTIZE,
  DEQUANTIZE,
  ADD,
  MULTIPLY,
} Operation;

typedef struct
{
  GtByteScale a, b, to;
  /* From the levels of the operands to those of the result. */
  float a_factor, b_factor, offset;
} Constants;

INLINE Ints
compute (Operation operation, const guint8 *a, const guint8 *b, gint64 at, const Constants *c)
{
  if (operation == QUANTIZE)
    return round_to_any_level (*(const Vector *) ((const float *) a + at) / c->a.scale,
                               c->a.zero_point);
  if (operation == MULTIPLY)
    return round_to_any_level (
        load_centred (a + at, c->a) * load_centred (b + at, c->b) * c->a_factor, c->to.zero_point);

  Vector left = __builtin_convertvector(load_bytes (a + at) ^ c->a.flip, Vector);
  Vector right = __builtin_convertvector(load_bytes (b + at) ^ c->b.flip, Vector);
  Vector sum = add_product (splat (c->offset), right, splat (c->b_factor));
  return round_to_any_level (add_product (sum, left, splat (c->a_factor)), c->to.zero_point & 1);
}

INLINE void
run_step (Operation operation, guint8 *to, const guint8 *a, const guint8 *b, gint64 at,
          const Constants *c)
{
  if (operation == DEQUANTIZE)
    for (gint64 i = at; i < at + STEP; i += LANES)
      *(Vector *) ((float *) to + i) = load_centred (a + i, c->a) * c->a.scale;
  else
    store_byte_pair (to + at, compute (operation, a, b, at, c),
                     compute (operation, a, b, at + LANES, c),
                     operation == QUANTIZE ? c->a.flip : c->to.flip);
}

INLINE void
run (Operation operation, guint8 *to, const guint8 *a, const guint8 *b, gint64 count, Constants c)
{
  gsize from_size = operation == QUANTIZE ? sizeof (float) : 1;
  gsize to_size = operation == DEQUANTIZE ? sizeof (float) : 1;
  gint64 done = 0;

  for (; done + STEP <= count; done += STEP)
    run_step (operation, to, a, b, done, &c);
  if (done == count)
    return;

  float rest[3][STEP] = { 0 };
  memcpy (rest[1], a + done * from_size, (count - done) * from_size);
  if (operation >= ADD)
    memcpy (rest[2], b + done, count - done);
  run_step (operation, (guint8 *) rest[0], (guint8 *) rest[1], (guint8 *) rest[2], 0, &c);
  memcpy (to + done * to_size, rest[0], (count - done) * to_size);
}

static void
quantize (gpointer to, gconstpointer a, gconstpointer b, gint64 count, const GtByteScale *scales)
{
  run (QUANTIZE, to, a, b, count, (Constants){ scales[0] });
}

static void
dequantize (gpointer to, gconstpointer a, gconstpointer b, gint64 count, const GtByteScale *scales)
{
  run (DEQUANTIZE, to, a, b, count, (Constants){ scales[0] });
}

static void
add (gpointer to, gconstpointer a, gconstpointer b, gint64 count, const GtByteScale *scales)
{
  Constants c = { scales[0], scales[1], scales[2], scales[0].scale / scales[2].scale,
                  scales[1].scale / scales[2].scale };

  /* An odd offset would change which way ties round, so that part of the zero point comes later. */
  c.offset = (float) (c.to.zero_point & ~1)
             - (c.a_factor * (float) c.a.zero_point + c.b_factor * (float) c.b.zero_point);
  run (ADD, to, a, b, count, c);
}

static void
multiply (gpointer to, gconstpointer a, gconstpointer b, gint64 count, const GtByteScale *scales)
{
  run (MULTIPLY, to, a, b, count,
       (Constants){ scales[0], scales[1], scales[2],
                    scales[0].scale * scales[1].scale / scales[2].scale });
}

const GtBytesKernel GT_ISA_NAME (gt_kernel_bytes) = { quantize, dequantize, add, multiply };
