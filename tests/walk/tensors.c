/* Samples of tensors: each kind in each rank that it can have. */
#include "tests/walk/walk.h"

#include <math.h>

#define VAST (1LL << 40)
#define MAX_RANK 16
#define DTYPE(name) G_TENSOR_DTYPE_##name

typedef enum
{
  SMALL,
  NOT_FINITE,
  EXTREME,
  NEGATIVE,
} Content;

/* Gives a new tensor, or changes @tensor and gives a reference to it. */
typedef GTensor *Twist (GTensor *tensor, GError **error);

typedef struct
{
  const char *label;
  GTensorDType dtype;
  Traits traits;
  Twist *twists[2];
  /* 0 stands for 3, and NONE for 0. */
  gint64 first_size, other_sizes, last_size;
  gboolean is_expanded;
  Content content;
  /* Bit r is set for rank r. 0 stands for ranks 0 to 5, or 1 to 5 if a size is given. */
  guint ranks;
  GType (*get_type) (void);
} Kind;

#define NONE -1

static GTensor *
require_grad (GTensor *tensor, GError **error)
{
  return g_tensor_set_requires_grad (tensor, TRUE, error) ? g_object_ref (tensor) : NULL;
}

static GTensor *
release (GTensor *tensor, GError **error)
{
  g_tensor_release (tensor);
  return g_object_ref (tensor);
}

static GTensor *
reverse (GTensor *tensor, GError **error)
{
  return g_tensor_index (tensor, "..., ::-1", NULL, 0, error);
}

static GTensor *
transpose (GTensor *tensor, GError **error)
{
  return g_tensor_transpose (tensor, 0, -1, error);
}

static const gint64 *
get_sizes (GTensor *tensor, gsize *rank)
{
  return keep (g_tensor_get_sizes (tensor, rank, NULL), g_free);
}

static GTensor *
make_read_only (GTensor *tensor, GError **error)
{
  g_autoptr (GBytes) bytes = g_tensor_to_bytes (tensor, NULL);
  gsize rank;
  const gint64 *sizes = get_sizes (tensor, &rank);

  return g_tensor_new_from_bytes (bytes, sizes, rank, g_tensor_get_dtype (tensor), error);
}

/* No element shows the stride of a dimension of size 1, so it may be anything. */
static GTensor *
stretch_strides (GTensor *tensor, GError **error)
{
  const gint64 strides[] = { 1LL << 57, -(1LL << 57), 1LL << 40, -1, 1LL << 57 };
  gsize rank;
  const gint64 *sizes = get_sizes (tensor, &rank);

  return g_tensor_as_strided (tensor, sizes, rank, strides, rank, 0, error);
}

static GTensor *
hide (GTensor *tensor, GObject *object, GError **error)
{
  gsize rank;
  const gint64 *sizes = get_sizes (tensor, &rank);

  return g_opaque_tensor_new (keep_object (object), sizes, rank, g_tensor_get_dtype (tensor),
                              error);
}

static GTensor *
hide_in_object (GTensor *tensor, GError **error)
{
  return hide (tensor, g_object_new (G_TYPE_OBJECT, NULL), error);
}

/* The buffer gives a 3 × 3 tensor, which is wrong in the other ranks. */
static GTensor *
hide_in_buffer (GTensor *tensor, GError **error)
{
  return hide (tensor, actor_new (G_TYPE_TENSOR_OPAQUE_BUFFER), error);
}

static GTensor *
quantize (GTensor *tensor, GError **error)
{
  return g_tensor_quantize (tensor, G_TENSOR_QUANTIZATION_Q5_0, error);
}

/* Two entries at the same place, in the sizes of @tensor. */
static GTensor *
repeat_an_entry (GTensor *tensor, GError **error)
{
  gsize rank;
  const gint64 *sizes = get_sizes (tensor, &rank);
  g_autoptr (GTensor) indices =
      g_tensor_ones ((gint64[]){ rank, 2 }, 2, DTYPE (INT64), G_TENSOR_LAYOUT_STRIDED, NULL);
  g_autoptr (GTensor) values =
      g_tensor_ones ((gint64[]){ 2 }, 1, DTYPE (FLOAT32), G_TENSOR_LAYOUT_STRIDED, NULL);

  return g_sparse_coo_tensor_new (indices, values, sizes, rank, error);
}

/* A sparse tensor shares its indices, so they can change after they were checked. */
static GTensor *
spoil_indices (GTensor *tensor, GError **error)
{
  g_autoptr (GTensor) indices =
      G_IS_SPARSE_COO_TENSOR (tensor)
          ? g_sparse_coo_tensor_get_indices (G_SPARSE_COO_TENSOR (tensor), NULL)
          : g_sparse_csr_tensor_get_row_pointers (G_SPARSE_CSR_TENSOR (tensor), NULL);
  g_autoptr (GTensor) vast = g_tensor_new_int_scalar (VAST);

  return g_tensor_fill (indices, vast, error) != NULL ? g_object_ref (tensor) : NULL;
}

#define ONES .first_size = 1, .other_sizes = 1, .last_size = 1
#define COO .get_type = g_sparse_coo_tensor_get_type
#define CSR .ranks = 1 << 2, .get_type = g_sparse_csr_tensor_get_type
#define OPAQUE .get_type = g_opaque_tensor_get_type
#define QUANTIZED .last_size = 32, .get_type = g_quantized_tensor_get_type
#define DNNL .ranks = 0x3e, .get_type = g_dnnl_tensor_get_type

/* clang-format off */
static const Kind kinds[] = {
  { "float32", DTYPE (FLOAT32), TAME },
  { "int64", DTYPE (INT64), TAME },
  { "bool", DTYPE (BOOL), TAME },
  { "uint8", DTYPE (UINT8), TAME },
  { "int8", DTYPE (INT8) },
  { "int32", DTYPE (INT32) },
  { "uint64", DTYPE (UINT64) },
  { "float16", DTYPE (FLOAT16) },
  { "bfloat16", DTYPE (BFLOAT16) },
  { "float64", DTYPE (FLOAT64) },
  { "complex64", DTYPE (COMPLEX64) },
  { "spectra of two bins", DTYPE (COMPLEX128), TAME, .first_size = 2, .ranks = 1 << 2 },
  { "not finite", DTYPE (FLOAT32), .content = NOT_FINITE },
  { "not finite complex", DTYPE (COMPLEX128), .content = NOT_FINITE },
  { "extreme float64", DTYPE (FLOAT64), .content = EXTREME },
  { "extreme int64", DTYPE (INT64), .content = EXTREME },
  { "extreme int32", DTYPE (INT32), .content = EXTREME },
  { "extreme uint64", DTYPE (UINT64), .content = EXTREME },
  { "negative int64", DTYPE (INT64), .content = NEGATIVE },
  { "single", DTYPE (FLOAT32), TAME, ONES },
  { "single int64", DTYPE (INT64), TAME, ONES },
  { "int64 row", DTYPE (INT64), TAME, .first_size = 1, .ranks = 1 << 2 },
  { "uneven", DTYPE (FLOAT32), .first_size = 2, .last_size = 4 },
  { "whole blocks", DTYPE (FLOAT32), TAME, .last_size = 32, .ranks = 1 << 2 },
  { "long", DTYPE (FLOAT32), .last_size = 67 },
  { "maximal rank", DTYPE (FLOAT32), ONES, .ranks = 1 << MAX_RANK },
  { "maximal rank int64", DTYPE (INT64), .other_sizes = 1, .ranks = 1 << MAX_RANK },
  { "maximal rank bool", DTYPE (BOOL), .other_sizes = 1, .ranks = 1 << MAX_RANK },
  { "empty batch", DTYPE (FLOAT32), .first_size = NONE },
  { "empty middle", DTYPE (FLOAT32), .other_sizes = NONE, .ranks = 0x38 },
  { "empty rows", DTYPE (FLOAT32), .last_size = NONE },
  { "empty int64", DTYPE (INT64), .last_size = NONE },
  { "empty, vast batch", DTYPE (FLOAT32), .first_size = VAST, .last_size = NONE, .ranks = 0x3c },
  { "empty, vast rows", DTYPE (FLOAT32), .first_size = NONE, .last_size = VAST, .ranks = 0x3c },
  { "empty, vast middle", DTYPE (FLOAT32), .first_size = NONE, .other_sizes = 1 << 18, .ranks = 0x38 },
  { "expanded", DTYPE (FLOAT32), .is_expanded = TRUE },
  { "vast batch", DTYPE (FLOAT32), HEAVY, .first_size = VAST, .is_expanded = TRUE },
  { "vast rows", DTYPE (FLOAT32), HEAVY, .last_size = 1LL << 52, .is_expanded = TRUE },
  { "vast int64", DTYPE (INT64), HEAVY, .first_size = VAST, .is_expanded = TRUE },
  { "vast bool", DTYPE (BOOL), HEAVY, .last_size = VAST, .is_expanded = TRUE },
  { "reversed", DTYPE (FLOAT32), 0, { reverse }, .ranks = 0x3e },
  { "transposed", DTYPE (FLOAT32), 0, { transpose }, .ranks = 0x3c },
  { "extreme strides", DTYPE (FLOAT32), 0, { stretch_strides }, ONES },
  { "channels last", DTYPE (FLOAT32), 0, { g_tensor_to_channels_last }, .ranks = 0x30 },
  { "read-only", DTYPE (FLOAT32), 0, { make_read_only } },
  { "leaf", DTYPE (FLOAT32), TAME, { require_grad } },
  { "recorded", DTYPE (FLOAT32), 0, { require_grad, g_tensor_exp } },
  { "view of a leaf", DTYPE (FLOAT64), 0, { require_grad, reverse }, .ranks = 0x3e },
  { "single leaf", DTYPE (FLOAT32), 0, { require_grad }, ONES },
  { "float16 leaf", DTYPE (FLOAT16), 0, { require_grad } },
  { "vast leaf without elements", DTYPE (FLOAT32), 0, { require_grad }, .first_size = NONE, .last_size = VAST, .ranks = 0x3c },
  { "maximal rank leaf", DTYPE (FLOAT32), 0, { require_grad }, .other_sizes = 1, .ranks = 1 << MAX_RANK },
  { "empty leaf", DTYPE (FLOAT32), 0, { require_grad }, .last_size = NONE },
  { "leaf without a batch", DTYPE (FLOAT32), 0, { require_grad }, .first_size = NONE },
  { "released", DTYPE (FLOAT32), 0, { release }, .ranks = 1 },
  { "COO", DTYPE (FLOAT32), TAME, { g_tensor_to_sparse_coo }, .ranks = 0x3e, COO },
  { "COO int64", DTYPE (INT64), 0, { g_tensor_to_sparse_coo }, .ranks = 0x06, COO },
  { "empty COO", DTYPE (FLOAT32), 0, { g_tensor_to_sparse_coo }, .last_size = NONE, COO },
  { "COO with a repeat", DTYPE (FLOAT32), 0, { repeat_an_entry }, .ranks = 0x06, COO },
  { "spoilt COO", DTYPE (FLOAT32), 0, { g_tensor_to_sparse_coo, spoil_indices }, .ranks = 0x06, COO },
  { "spoilt CSR", DTYPE (FLOAT32), 0, { g_tensor_to_sparse_csr, spoil_indices }, CSR },
  { "vast COO", DTYPE (FLOAT32), HEAVY, { repeat_an_entry }, .first_size = VAST, .is_expanded = TRUE, COO },
  { "released COO", DTYPE (FLOAT32), 0, { g_tensor_to_sparse_coo, release }, .ranks = 1 << 2, COO },
  { "CSR", DTYPE (FLOAT32), TAME, { g_tensor_to_sparse_csr }, CSR },
  { "CSR bool", DTYPE (BOOL), 0, { g_tensor_to_sparse_csr }, CSR },
  { "empty CSR", DTYPE (FLOAT32), 0, { g_tensor_to_sparse_csr }, .first_size = NONE, CSR },
  { "vast CSR", DTYPE (FLOAT32), HEAVY, { repeat_an_entry, g_tensor_to_sparse_csr }, .last_size = VAST, .is_expanded = TRUE, CSR },
  { "released CSR", DTYPE (FLOAT32), 0, { g_tensor_to_sparse_csr, release }, CSR },
  { "opaque", DTYPE (FLOAT32), TAME, { hide_in_object }, .ranks = 1 << 2, OPAQUE },
  { "opaque buffer", DTYPE (FLOAT32), 0, { hide_in_buffer }, OPAQUE },
  { "released opaque", DTYPE (FLOAT32), 0, { hide_in_buffer, release }, .ranks = 1, OPAQUE },
  { "quantized", DTYPE (FLOAT32), TAME, { quantize }, .ranks = 0xe, QUANTIZED },
  { "empty quantized", DTYPE (FLOAT32), 0, { quantize }, .first_size = NONE, .ranks = 1 << 2, QUANTIZED },
  { "released quantized", DTYPE (FLOAT32), 0, { quantize, release }, .ranks = 1 << 1, QUANTIZED },
#ifdef GT_HAVE_DNNL
  { "oneDNN", DTYPE (FLOAT32), 0, { g_tensor_to_dnnl }, DNNL },
  { "empty oneDNN", DTYPE (FLOAT32), 0, { g_tensor_to_dnnl }, .first_size = NONE, DNNL },
  { "released oneDNN", DTYPE (FLOAT32), 0, { g_tensor_to_dnnl, release }, .ranks = 1 << 1, .get_type = g_dnnl_tensor_get_type },
#endif
};
/* clang-format on */

static void
get_kind_sizes (const Kind *kind, int rank, gint64 *sizes)
{
  for (int d = 0; d < rank; d++)
    {
      gint64 size = d == rank - 1 && (d > 0 || kind->last_size != 0) ? kind->last_size
                    : d == 0                                         ? kind->first_size
                                                                     : kind->other_sizes;

      sizes[d] = size == 0 ? 3 : MAX (size, 0);
    }
}

/* @n_elements of a flat tensor that runs through three values. */
static GTensor *
new_elements (const Kind *kind, gint64 n_elements, GError **error)
{
  static const gint64 integers[][3] = {
    [SMALL] = { 1, 2, 0 },
    [EXTREME] = { G_MAXINT64, G_MININT64, G_MININT },
    [NEGATIVE] = { -1, -3, -4 },
  };
  static const double not_finite[] = { NAN, INFINITY, -INFINITY };
  gint64 *values = keep (g_new (gint64, n_elements + 1), g_free);
  gboolean is_real = kind->content == NOT_FINITE;

  for (gint64 i = 0; i < n_elements; i++)
    memcpy (&values[i],
            is_real ? (gconstpointer) &not_finite[i % 3] : &integers[kind->content][i % 3],
            sizeof *values);

  g_autoptr (GBytes) bytes = g_bytes_new (values, n_elements * sizeof *values);
  g_autoptr (GTensor) wide = g_tensor_new_from_bytes (
      bytes, &n_elements, 1, is_real ? DTYPE (FLOAT64) : DTYPE (INT64), NULL);
  g_autoptr (GTensor) cast = g_tensor_cast (wide, kind->dtype, NULL);
  return g_tensor_clone (cast, error);
}

static gpointer
make_tensor (const Sample *sample)
{
  const Kind *kind = sample->data;
  int rank = sample->constant.v_int;
  gint64 sizes[MAX_RANK], n_elements = 1;
  g_autoptr (GError) error = NULL;

  get_kind_sizes (kind, rank, sizes);
  for (int d = 0; d < rank && !kind->is_expanded; d++)
    n_elements *= sizes[d];

  g_autoptr (GTensor) flat = new_elements (kind, n_elements, NULL);
  GTensor *tensor =
      keep_object (g_tensor_reshape (flat, sizes, kind->is_expanded ? 0 : rank, &error));
  if (kind->is_expanded)
    tensor = keep_object (g_tensor_expand (tensor, sizes, rank, &error));
  for (guint i = 0; i < G_N_ELEMENTS (kind->twists) && kind->twists[i] != NULL && error == NULL;
       i++)
    tensor = keep_object (kind->twists[i](tensor, &error));
  if (error != NULL)
    g_error ("The sample “%s” cannot be made: %s", sample->label, error->message);
  return tensor;
}

static void
add_kind (const Kind *kind, int rank)
{
  GString *label = g_string_new (kind->label);
  gint64 sizes[MAX_RANK];

  get_kind_sizes (kind, rank, sizes);
  g_string_append (label, " [");
  for (int d = 0; d < rank; d++)
    g_string_append_printf (label, "%s%" G_GINT64_FORMAT, d > 0 ? "," : "", sizes[d]);
  g_string_append_c (label, ']');
  sample_add ((Sample){ g_string_free (label, FALSE),
                        kind->get_type != NULL ? kind->get_type () : G_TYPE_TENSOR, kind->traits,
                        make_tensor, .constant.v_int = rank, .data = kind,
                        .shape_class = kind->ranks == 1U << rank ? 0 : rank + 1 });
}

static gpointer
make_integer (const Sample *sample)
{
  return keep_object (g_tensor_new_int_scalar (sample->constant.v_int64));
}

static gpointer
make_real (const Sample *sample)
{
  return keep_object (g_tensor_new_scalar (sample->constant.v_double));
}

static gpointer
make_overlapping (const Sample *sample)
{
  GTensor *view = passed_objects->len > 0 && G_IS_TENSOR (passed_objects->pdata[0])
                      ? reverse (passed_objects->pdata[0], NULL)
                      : NULL;

  return view != NULL ? keep_object (view)
                      : sample_make (sample_find_tame (G_TYPE_TENSOR)).v_pointer;
}

/* The row pointers of one row of three, which also serve as its columns and values. */
static gpointer
make_steps (const Sample *sample)
{
  return keep_object (
      g_tensor_new_from_ints ((gint64[]){ 0, 2 }, 2, (gint64[]){ 2 }, 1, DTYPE (INT64), NULL));
}

void
add_tensor_samples (void)
{
  static const int ranks[] = { 2, 1, 3, 4, 5, 0, MAX_RANK };
  static const gint64 integers[] = { 0, -1, G_MAXINT64, G_MININT64 };
  static const double reals[] = { 0.5, 1e-300, 1e300, -INFINITY, NAN };

  for (const Kind *kind = kinds; kind < kinds + G_N_ELEMENTS (kinds); kind++)
    {
      gboolean has_size = kind->first_size != 0 || kind->last_size != 0;
      guint mask = kind->ranks != 0 ? kind->ranks : has_size ? 0x3e : 0x3f;

      for (guint i = 0; i < G_N_ELEMENTS (ranks); i++)
        if (mask & 1U << ranks[i])
          add_kind (kind, ranks[i]);
    }
  for (guint i = 0; i < G_N_ELEMENTS (integers); i++)
    sample_add ((Sample){ g_strdup_printf ("scalar %" G_GINT64_FORMAT, integers[i]), G_TYPE_TENSOR,
                          0, make_integer, .constant.v_int64 = integers[i] });
  for (guint i = 0; i < G_N_ELEMENTS (reals); i++)
    sample_add ((Sample){ g_strdup_printf ("scalar %g", reals[i]), G_TYPE_TENSOR, i == 0 ? TAME : 0,
                          make_real, .constant.v_double = reals[i] });
  sample_add ((Sample){ "the first one reversed", G_TYPE_TENSOR, 0, make_overlapping });
  sample_add ((Sample){ "0, 2", G_TYPE_TENSOR, TAME, make_steps });
}
