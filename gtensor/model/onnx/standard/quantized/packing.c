/* Small codes in a stream of bits, the lowest first. A group of codes is stored as the number that
 * has them as its digits. Words are little-endian, so the stream is read bytewise at either width.
 */
#include "gtensor/base/allocator.h"
#include "gtensor/cpu/lanes.h"
#include "gtensor/model/onnx/apply.h"

#include <string.h>

#define MAX_RADIX 256
#define ONNX_UINT8 2

typedef struct
{
  guint64 radix;
  gint64 group_size;
  /* Of the number that a group makes. */
  int n_bits;
  gint64 word_size;
  GError **first_error;
} Format;

static gboolean
read_format (const GtNode *node, Format *format, GError **error)
{
  gint64 bits = gt_node_get_int (node, "bits", 0);
  gint64 radix = gt_node_get_int (node, "radix", 0);
  gint64 group_size = gt_node_get_int (node, "group_size", 0), n_numbers = 1;

  if (bits >= 1 && bits <= 8 && radix == 0 && group_size == 0)
    {
      radix = 1 << bits;
      group_size = 1;
    }
  else if (bits != 0 || radix < 2 || radix > MAX_RADIX || group_size < 1)
    return gt_fail (
        error, GT_ERROR_ARGUMENT,
        _ ("it needs either “bits” from 1 to 8, or a “radix” from 2 to 256 and a “group_size”"));
  for (gint64 i = 0; i < group_size; i++)
    if (__builtin_mul_overflow (n_numbers, radix, &n_numbers))
      return gt_fail (error, GT_ERROR_ARGUMENT,
                      _ ("%" PRId64 " digits of radix %" PRId64 " do not fit 63 bits"), group_size,
                      radix);
  *format = (Format){ .radix = radix,
                      .group_size = group_size,
                      .n_bits = 64 - __builtin_clzll (n_numbers - 1) };
  return TRUE;
}

static gint64
count_words (const Format *format, gint64 n_codes)
{
  return gt_ceil_div (gt_ceil_div (n_codes, format->group_size) * format->n_bits,
                      8 * format->word_size);
}

static void
refuse_code (const Format *format)
{
  gt_keep_first_error (format->first_error, g_error_new (gt_error_quark (), GT_ERROR_ARGUMENT,
                                                         _ ("a code is not below the radix of %d"),
                                                         (int) format->radix));
}

static void
pack_lane (char *const *lanes, const gint64 *lengths, gpointer scratch, gconstpointer data)
{
  const Format *format = data;
  const guint8 *codes = (const guint8 *) lanes[1];
  guint8 *bytes = memset (lanes[0], 0, lengths[0] * format->word_size);

  for (gint64 first = 0, bit = 0; first < lengths[1];
       first += format->group_size, bit += format->n_bits)
    {
      guint64 number = 0;

      for (gint64 i = MIN (first + format->group_size, lengths[1]); i-- > first;)
        {
          if (codes[i] >= format->radix)
            return refuse_code (format);
          number = number * format->radix + codes[i];
        }
      for (gint64 at = bit; number != 0; number >>= 8 - at % 8, at += 8 - at % 8)
        bytes[at / 8] |= (guint8) (number << at % 8);
    }
}

static void
unpack_lane (char *const *lanes, const gint64 *lengths, gpointer scratch, gconstpointer data)
{
  const Format *format = data;
  const guint8 *bytes = (const guint8 *) lanes[1];
  guint8 *codes = (guint8 *) lanes[0];

  for (gint64 first = 0, bit = 0; first < lengths[0];
       first += format->group_size, bit += format->n_bits)
    {
      guint64 number = 0;

      for (gint64 at = bit; at < bit + format->n_bits; at += 8 - at % 8)
        number |= (guint64) (bytes[at / 8] >> at % 8) << (at - bit);
      number &= G_MAXUINT64 >> (64 - format->n_bits);
      for (gint64 i = first; i < first + format->group_size; i++, number /= format->radix)
        if (i < lengths[0])
          codes[i] = (guint8) (number % format->radix);
      if (number != 0)
        return refuse_code (format);
    }
}

/* Gives a tensor of @dtype with the input's sizes, but @length along @axis. */
static gboolean
give_lanes (GtStep *step, GtLaneFunc func, Format format, int axis, gint64 length, GtDType dtype,
            GError **error)
{
  GtTensor *x = gt_step_tensor (step, 0);
  GError *first_error = NULL;
  GtShape shape;

  gt_shape_init (&shape, gt_tensor_sizes (x));
  shape.sizes[axis] = length;
  format.first_error = &first_error;

  g_autoptr (GtTensor) y = gt_tensor_new (dtype, gt_shape_sizes (&shape), error);
  GtLanes lanes = { .func = func,
                    .data = &format,
                    .dim = axis,
                    .n_outputs = 1,
                    .n_operands = 2,
                    .operands = { y, x },
                    .dtypes = { dtype, x->dtype } };
  return y != NULL && gt_lanes_run_fallible (&lanes, &first_error, error)
         && gt_step_give (step, 0, g_steal_pointer (&y));
}

static gboolean
check_word (GtDType dtype, GError **error)
{
  return dtype == GT_UINT8 || dtype == GT_UINT32
         || gt_fail (error, GT_ERROR_DTYPE, _ ("codes are packed in uint8 or uint32, not %s"),
                     gt_dtype_name (dtype));
}

static gboolean
prepare_packing (GtNode *node, GError **error)
{
  GtDType dtype = gt_onnx_dtype (gt_node_get_int (node, "output_type", ONNX_UINT8), error);

  return dtype != GT_DTYPE_NONE && check_word (dtype, error)
         && read_format (node, &(Format){ 0 }, error);
}

static gboolean
run_pack (GtStep *step, GError **error)
{
  GtDType dtype = gt_onnx_dtype (gt_node_get_int (step->node, "output_type", ONNX_UINT8), NULL);
  const GtTensor *codes = gt_step_tensor (step, 0);
  int axis = gt_step_expect (step, GT_INPUTS ({ GT_ANY_INTEGER, .min_rank = 1 }), error)
                 ? gt_step_get_axis (step, -1, error)
                 : -1;
  Format format;

  if (axis < 0 || !read_format (step->node, &format, error))
    return FALSE;
  if (codes->dtype != GT_UINT8)
    return gt_fail (error, GT_ERROR_DTYPE, _ ("the codes must be uint8, not %s"),
                    gt_dtype_name (codes->dtype));
  format.word_size = gt_dtype_size (dtype);
  return give_lanes (step, pack_lane, format, axis, count_words (&format, codes->sizes[axis]),
                     dtype, error);
}

static gboolean
run_unpack (GtStep *step, GError **error)
{
  const GtTensor *words = gt_step_tensor (step, 0);
  int axis = gt_step_expect (
                 step, GT_INPUTS ({ GT_ANY_INTEGER, .min_rank = 1 }, { GT_ANY_INTEGER }), error)
                 ? gt_step_get_axis (step, -1, error)
                 : -1;
  gint64 count = 0;
  Format format;

  if (axis < 0 || !check_word (words->dtype, error) || !read_format (step->node, &format, error)
      || !gt_step_read_int (step, 1, &count, error) || !gt_sizes_check (GT_INTS (count), error))
    return FALSE;
  format.word_size = gt_dtype_size (words->dtype);
  if (words->sizes[axis] != count_words (&format, count))
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("%" PRId64 " codes take %" PRId64 " words, not %" PRId64), count,
                    count_words (&format, count), words->sizes[axis]);
  return give_lanes (step, unpack_lane, format, axis, count, GT_UINT8, error);
}

const GtNodeOp gt_onnx_packing[] = {
  { "Pack", .since = 29, .n_inputs = 1, .run = run_pack, .prepare = prepare_packing,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("bits", INT),
                   GT_OPTIONAL ("group_size", INT), GT_OPTIONAL ("output_type", INT),
                   GT_OPTIONAL ("radix", INT)) },
  { "Unpack", .since = 29, .n_inputs = 2, .run = run_unpack, .prepare = prepare_packing,
    GT_ATTRIBUTES (GT_OPTIONAL ("axis", INT), GT_OPTIONAL ("bits", INT),
                   GT_OPTIONAL ("group_size", INT), GT_OPTIONAL ("radix", INT)) },
  { NULL },
};
