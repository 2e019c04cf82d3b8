#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/monitor.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/product/panel.h"
#include "gtensor/cpu/quantized/panels.h"
#include "gtensor/cpu/tile.h"

#include <math.h>
#include <string.h>

/* What a thread reads at once. It stays in L2 until it is packed. */
#define PIECE_BYTES (128 << 10)

GT_ISA_DECLARE (GtBlockKernels, gt_kernel_blocks);
extern const GtBlockKernels gt_kernel_blocks_avx_vnni, gt_kernel_blocks_avx512_vnni,
    gt_kernel_blocks_dotprod;

/* clang-format off */
static const gconstpointer builds[GT_N_ISAS] = {
  [GT_ISA_BASELINE] = &gt_kernel_blocks_baseline,
  GT_IF_X86 ([GT_ISA_AVX2] = &gt_kernel_blocks_avx2,
             [GT_ISA_AVX_VNNI] = &gt_kernel_blocks_avx_vnni,
             [GT_ISA_AVX512] = &gt_kernel_blocks_avx512,
             [GT_ISA_AVX512_VNNI] = &gt_kernel_blocks_avx512_vnni)
  GT_IF_ARM ([GT_ISA_DOTPROD] = &gt_kernel_blocks_dotprod)
};
/* clang-format on */

static const GtOpaqueClass quantized_class;

const char *
gt_block_type_name (GtBlockType type)
{
  return gt_block_formats[type].name;
}

int
gt_block_length (GtBlockType type)
{
  return gt_block_formats[type].length;
}

int
gt_block_bytes (GtBlockType type)
{
  return gt_block_formats[type].n_bytes;
}

gboolean
gt_blocks_count_bytes (GtBlockType type, GtInts sizes, gsize *n_bytes, GError **error)
{
  const GtBlockFormat *format = &gt_block_formats[type];

  if (!gt_sizes_check (sizes, error))
    return FALSE;
  if (sizes.length == 0 || sizes.values[sizes.length - 1] % format->length != 0)
    return gt_fail (error, GT_ERROR_SHAPE,
                    _ ("%s needs a last dimension that %d divides, but the sizes are %s"),
                    format->name, format->length, GT_TEXT (sizes));
  *n_bytes = gt_ints_product (sizes) / format->length * format->n_bytes;
  return TRUE;
}

gboolean
gt_tensor_is_quantized (const GtTensor *tensor)
{
  return tensor->kind == GT_TENSOR_OPAQUE && gt_opaque_class (tensor) == &quantized_class;
}

GtBlockType
gt_quantized_get_type (const GtTensor *tensor)
{
  return gt_quantized_get_panels (tensor)->type;
}

/* Its panels are not written yet. */
static GtTensor *
allocate (GtBlockType type, GtInts sizes, GError **error)
{
  gsize n_bytes;
  if (!gt_blocks_count_bytes (type, sizes, &n_bytes, error))
    return NULL;

  g_autoptr (GtObject) object = gt_object_new0 (&quantized_class.parent, sizeof (GtBlockPanels));
  GtBlockPanels *panels = (GtBlockPanels *) object;
  panels->opaque.identity = panels;
  panels->type = type;
  panels->kernel = &((const GtBlockKernels *) gt_isa_find_build (builds))->of[type];
  panels->width = gt_panel_width ();
  if (n_bytes > 0)
    {
      panels->n_rows = gt_ints_product ((GtInts){ sizes.values, sizes.length - 1 });
      panels->n_blocks = sizes.values[sizes.length - 1] / gt_block_length (type);
      panels->n_panels = gt_ceil_div (panels->n_rows, panels->width);
    }

  gsize row_bytes = panels->n_blocks * gt_block_bytes (type);
  if ((panels->data = gt_alloc_n (panels->n_panels * panels->width, row_bytes, error)) == NULL)
    return NULL;
  panels->panel_bytes = panels->width * (gint64) row_bytes;
  gt_prefault (panels->data, panels->n_panels * panels->panel_bytes);
  return gt_tensor_new_opaque (&panels->opaque, GT_FLOAT32, sizes, error);
}

/* Between the two orders of GtBlockFormat.has_word_of_bits, a nibble at a time. */
static guint32
transpose_bits (guint32 word, gboolean is_packing)
{
  const guint32 low_bits = 0x01010101;
  guint32 moved = 0;

  for (int i = 0; i < 8; i++)
    moved |= is_packing ? ((word >> 4 * i & 15) * 0x00204081 & low_bits) << i
                        : ((word >> i & low_bits) * 0x01020408 >> 24) << 4 * i;
  return moved;
}

static inline void
move (gpointer packed, gpointer plain, gsize size, gboolean is_packing)
{
  memcpy (is_packing ? packed : plain, is_packing ? plain : packed, size);
}

/* Between a row of the panels and its @blocks as GGUF has them. */
static inline void
move_row (const GtBlockPanels *panels, gint64 row, char *blocks, gboolean is_packing)
{
  const GtBlockFormat *format = &gt_block_formats[panels->type];
  gint64 width = panels->width, column = row % width;
  gint64 n_factors = gt_block_n_factors (format), n_words = (format->n_bytes - 2 * n_factors) / 4;
  char *packed = panels->data + row / width * panels->panel_bytes;

  for (gint64 block = 0; block < panels->n_blocks; block++)
    {
      char *factors = blocks + gt_block_factors_offset (format);
      char *words = blocks + gt_block_words_offset (format);
      guint32 *packed_words = (guint32 *) (packed + 2 * n_factors * width) + column;

      for (gint64 i = 0; i < n_factors; i++)
        move (packed + 2 * (i * width + column), factors + 2 * i, 2, is_packing);
      for (gint64 i = 0; i < n_words; i++)
        move (packed_words + i * width, words + 4 * i, 4, is_packing);
      if (format->has_word_of_bits)
        {
          guint32 bits = transpose_bits (*packed_words, is_packing);

          memcpy (is_packing ? (char *) packed_words : words, &bits, sizeof bits);
        }
      blocks += format->n_bytes;
      packed += format->n_bytes * width;
    }
}

typedef struct
{
  const GtBlockPanels *panels;
  GtReadBlocksFunc read;
  gpointer data;
  gint64 piece_panels;
  char *pieces;
  GError *_Atomic error;
} Packing;

static void
pack_piece (gint64 index, int thread, gpointer data)
{
  Packing *packing = data;
  const GtBlockPanels *panels = packing->panels;
  gint64 row_bytes = panels->panel_bytes / panels->width;
  gint64 piece_rows = packing->piece_panels * panels->width, first = index * piece_rows;
  gint64 n_rows = MIN (piece_rows, panels->n_rows - first);
  char *piece = packing->pieces + thread * piece_rows * row_bytes;
  GError *error = NULL, *none = NULL;

  if (packing->error != NULL)
    return;
  if (!packing->read (piece, first * row_bytes, n_rows * row_bytes, packing->data, &error))
    {
      if (!atomic_compare_exchange_strong (&packing->error, &none, error))
        g_error_free (error);
      return;
    }
  memset (piece + n_rows * row_bytes, 0, (-n_rows & (panels->width - 1)) * row_bytes);
  for (gint64 row = 0; row < gt_round_up (n_rows, panels->width); row++)
    move_row (panels, first + row, piece + row * row_bytes, TRUE);
}

GtTensor *
gt_quantized_new (GtBlockType type, GtInts sizes, GtReadBlocksFunc read, gpointer data,
                  GError **error)
{
  g_autoptr (GtTensor) tensor = allocate (type, sizes, error);
  if (tensor == NULL || tensor->numel == 0)
    return g_steal_pointer (&tensor);

  const GtBlockPanels *panels = gt_quantized_get_panels (tensor);
  Packing packing = { panels, read, data,
                      CLAMP (PIECE_BYTES / panels->panel_bytes, 1, panels->n_panels) };
  gint64 n_pieces = gt_ceil_div (panels->n_panels, packing.piece_panels);
  int n_threads = gt_threads_for (n_pieces, 1);
  gt_autofree char *pieces = packing.pieces =
      gt_alloc_n (n_threads, packing.piece_panels * panels->panel_bytes, error);
  gboolean has_run =
      pieces != NULL && gt_monitored_tasks (n_pieces, n_threads, pack_piece, &packing, error);
  g_autoptr (GError) failure = packing.error;

  if (!has_run || failure == NULL)
    return has_run ? g_steal_pointer (&tensor) : NULL;
  g_propagate_error (error, g_steal_pointer (&failure));
  return NULL;
}

static gboolean
are_all_below (const float *values, int count, float limit)
{
  gboolean are_below = TRUE;

  for (int i = 0; i < count; i++)
    are_below &= fabsf (values[i]) < limit;
  return are_below;
}

typedef struct
{
  const GtTensor *dense;
  const GtBlockFormat *format;
} Encoding;

static gboolean
encode_blocks (gpointer buffer, gsize offset, gsize n_bytes, gpointer data, GError **error)
{
  /* The first rounds to ∞ in float16. Past the second, so would the factors of any format. */
  const float too_large_factor = 65520, too_large_value = 1e9F;
  const GtTensor *dense = ((const Encoding *) data)->dense;
  const GtBlockFormat *format = ((const Encoding *) data)->format;
  gsize dense_bytes = format->length * gt_dtype_size (dense->dtype);
  const char *from = (char *) gt_tensor_data (dense) + offset / format->n_bytes * dense_bytes;

  memset (buffer, 0, n_bytes);
  for (guint8 *block = buffer; block < (guint8 *) buffer + n_bytes; block += format->n_bytes)
    {
      float values[GT_MAX_BLOCK_LENGTH], factors[2] = { INFINITY };

      gt_convert (values, GT_FLOAT32, from, dense->dtype, format->length);
      from += dense_bytes;
      if (are_all_below (values, format->length, too_large_value))
        format->encode (values, format->bits, factors, block + gt_block_words_offset (format));
      if (!are_all_below (factors, 2, too_large_factor))
        return gt_fail (error, GT_ERROR_ARGUMENT,
                        _ ("an element is not finite, or is too large for %s"), format->name);
      gt_convert (block + gt_block_factors_offset (format), GT_FLOAT16, factors, GT_FLOAT32,
                  gt_block_n_factors (format));
    }
  return TRUE;
}

GtTensor *
gt_quantized_from_dense (GtTensor *tensor, GtBlockType type, GError **error)
{
  g_autoptr (GtTensor) dense = gt_cpu_contiguous (tensor, tensor->dtype, error);

  return dense != NULL ? gt_quantized_new (type, gt_tensor_sizes (dense), encode_blocks,
                                           &(Encoding){ dense, &gt_block_formats[type] }, error)
                       : NULL;
}

void
gt_quantized_export (const GtTensor *tensor, gint64 first_row, gint64 n_rows, gpointer blocks)
{
  const GtBlockPanels *panels = gt_quantized_get_panels (tensor);

  for (gint64 row = 0; row < n_rows && tensor->numel > 0; row++)
    move_row (panels, first_row + row, (char *) blocks + row * panels->panel_bytes / panels->width,
              FALSE);
}

/* The rows are in one panel. */
static void
dequantize_rows (const GtBlockPanels *panels, gint64 first, gint64 n_rows, float *values)
{
  gint64 length = gt_block_length (panels->type);
  const char *panel = panels->data + first / panels->width * panels->panel_bytes;
  float decoded[GT_MAX_BLOCK_LENGTH * GT_MAX_PANEL_WIDTH];
  GtTile columns = gt_tile_packed (decoded + first % panels->width, GT_FLOAT32, panels->width);
  GtTile from = gt_tile_transpose (&columns);

  for (gint64 block = 0; block < panels->n_blocks; block++)
    {
      GtTile to = gt_tile_packed (values + block * length, GT_FLOAT32, panels->n_blocks * length);

      panels->kernel->dequantize (decoded,
                                  panel + block * panels->width * gt_block_bytes (panels->type));
      gt_tile_copy (&to, &from, length, n_rows);
    }
}

void
gt_quantized_gather (const GtTensor *tensor, const gint64 *indices, gint64 n_indices, float *values)
{
  for (gint64 i = 0; i < n_indices && tensor->numel > 0; i++)
    dequantize_rows (gt_quantized_get_panels (tensor),
                     indices[i] + (indices[i] < 0 ? tensor->sizes[0] : 0), 1,
                     values + i * tensor->sizes[tensor->rank - 1]);
}

static void
dequantize_panel (gint64 index, int thread, gpointer data)
{
  const GtTensor *const *pair = data, *dense = pair[1];
  const GtBlockPanels *panels = gt_quantized_get_panels (pair[0]);
  gint64 first = index * panels->width;

  dequantize_rows (panels, first, MIN (panels->width, panels->n_rows - first),
                   (float *) gt_tensor_data (dense) + first * dense->sizes[dense->rank - 1]);
}

static GtTensor *
quantized_to_dense (const GtTensor *tensor, GError **error)
{
  g_autoptr (GtTensor) dense = gt_tensor_new (GT_FLOAT32, gt_tensor_sizes (tensor), error);

  return dense != NULL
                 && gt_monitored_tasks (gt_quantized_get_panels (tensor)->n_panels,
                                        gt_threads_for (tensor->numel, GT_GRAIN), dequantize_panel,
                                        (const GtTensor *[]){ tensor, dense }, error)
             ? g_steal_pointer (&dense)
             : NULL;
}

static GtTensor *
quantized_clone (const GtTensor *tensor, GError **error)
{
  const GtBlockPanels *panels = gt_quantized_get_panels (tensor);
  GtTensor *clone = allocate (panels->type, gt_tensor_sizes (tensor), error);

  if (clone != NULL)
    memcpy (gt_quantized_get_panels (clone)->data, panels->data,
            panels->n_panels * panels->panel_bytes);
  return clone;
}

static gboolean
quantized_assign (GtTensor *tensor, GtTensor *dense, GError **error)
{
  return gt_fail (error, GT_ERROR_NOT_WRITABLE,
                  _ ("a quantized tensor is read-only; change a dense copy, and quantize that"));
}

static void
quantized_dispose (GtObject *object)
{
  gt_free (((GtBlockPanels *) object)->data);
}

static const GtOpaqueClass quantized_class = {
  .parent.dispose = quantized_dispose,
  .to_dense = quantized_to_dense,
  .clone = quantized_clone,
  .assign = quantized_assign,
};
