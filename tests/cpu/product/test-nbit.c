/* Layers whose weights have a few bits, against the sums of their values. */
#include "gtensor/base/allocator.h"
#include "gtensor/base/threads.h"
#include "gtensor/cpu/convolution/layer.h"
#include "gtensor/cpu/product/nbit.h"
#include "tests/support/support.h"

#define between(low, high) g_test_rand_int_range (low, (high) + 1)

static const float table[16] = { 0, 1, -2, 3, 5, -8, 13, 21, -1, 2, -3, -5, 8, -13, -21, 4 };

static GtTensor *
random_levels (GtInts sizes, int bits)
{
  GtTensor *levels = ok (gt_tensor_new (GT_UINT8, sizes, MUST));

  for (gint64 i = 0; i < levels->numel; i++)
    ((guint8 *) gt_tensor_data (levels))[i] = between (0, (1 << bits) - 1);
  return levels;
}

static void
fill_randomly (GtNbitMatrix *m)
{
  *m = (GtNbitMatrix){ between (1, 70),
                       between (1, 300),
                       2 << between (0, 2),
                       16 << between (0, 3),
                       .is_packed = between (0, 1),
                       .may_round_input = between (0, 1) };

  GtInts blocks = GT_INTS (m->n_outputs, gt_ceil_div (m->n_channels, m->block_length));
  gint64 n_bytes = blocks.values[1] * m->block_length * m->bits / 8;
  m->levels = m->is_packed ? random_levels (GT_INTS (m->n_outputs, n_bytes), 8)
                           : random_levels (GT_INTS (m->n_outputs, m->n_channels), m->bits);
  m->scales = tensor_random_strided (between (0, 1) ? GT_FLOAT32 : GT_FLOAT16, blocks);
  if (m->bits == 4 && between (0, 3) == 0)
    m->table = table;
  else if (between (0, 1))
    m->zero_points = random_levels (blocks, m->bits);
  else
    m->zero_point = 1 << (m->bits - 1);
}

static double
weight_at (const GtNbitMatrix *m, gint64 output, gint64 channel)
{
  const guint8 *row = (guint8 *) gt_tensor_data (m->levels) + output * m->levels->sizes[1];
  gint64 bit = channel * m->bits, block = output * m->scales->sizes[1] + channel / m->block_length;
  int level = m->is_packed ? row[bit / 8] >> bit % 8 & ((1 << m->bits) - 1) : row[channel];
  GtInts blocks = gt_tensor_sizes (m->scales);
  double zero = m->zero_points != NULL ? tensor_at (m->zero_points, blocks, block) : m->zero_point;

  return (m->table != NULL ? m->table[level] : level - zero) * tensor_at (m->scales, blocks, block);
}

/* Each block of input has whole numbers up to 127, so that rounding it to int8 loses nothing. */
static void
test_products (void)
{
  for (int round = 0; round < 300; round++)
    {
      g_auto (GtNbitMatrix) m = { 0 };

      fill_randomly (&m);
      gint64 n_rows = between (0, 1) ? between (1, 5) : between (1, 80);
      g_autoptr (GtTensor) input =
          ok (gt_tensor_new (GT_FLOAT32, GT_INTS (n_rows, m.n_channels), MUST));
      float *x = gt_tensor_data (input);

      for (gint64 i = 0; i < input->numel; i++)
        x[i] = (float) (i % m.n_channels % 16 == 0 ? 127 : between (-127, 127));
      gt_set_num_threads (between (1, 3));
      g_autoptr (GtPackedWeights) packed = ok (gt_packed_weights_new_nbit (&m, NULL, MUST));
      g_autoptr (GtTensor) output = ok (
          gt_layer_multiply (&(GtLayer){ packed, .activation = GT_NO_ACTIVATION }, input, MUST));

      for (gint64 i = output->numel - 1; i >= 0; i -= between (1, 1 + (int) output->numel / 40))
        {
          double sum = 0, magnitude = 0;

          for (gint64 k = 0; k < m.n_channels; k++)
            {
              double term =
                  x[i / m.n_outputs * m.n_channels + k] * weight_at (&m, i % m.n_outputs, k);

              sum += term;
              magnitude += fabs (term);
            }
          g_assert_cmpfloat (fabs (((float *) gt_tensor_data (output))[i] - sum), <=,
                             1e-6 * magnitude);
        }
    }
}

static void
test_weights_keep_their_size (void)
{
  for (int bits = 2; bits <= 8; bits *= 2)
    {
      g_auto (GtNbitMatrix) m = { 64,
                                  256,
                                  bits,
                                  32,
                                  random_levels (GT_INTS (64, 32 * bits), 8),
                                  TRUE,
                                  tensor_random (GT_FLOAT32, GT_INTS (64, 8)) };
      g_autoptr (GtPackedWeights) packed = ok (gt_packed_weights_new_nbit (&m, NULL, MUST));

      g_assert_cmpuint (packed->total_panels * packed->panel_bytes, <=,
                        gt_tensor_n_bytes (m.levels) + gt_tensor_n_bytes (m.scales));
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/nbit/products", test_products);
  g_test_add_func ("/nbit/weights-keep-their-size", test_weights_keep_their_size);
  return g_test_run ();
}
