/* Every operator and its gradient, with each allocation refused in turn. */
#include "gtensor/ops/dispatch/op.h"
#include "tests/stress/refusal.h"

/* The arguments of the operators whose names match. “f2,3” is a tensor of the variant's kind, “c”
 * the same with no gradient, “d” the same with large diagonals, “z” a complex one, “i” one of
 * indices, “b” a mask, “q” a quantized one, “s” one whose changes do not count, “*” a list of two,
 * and “_” the default. Other operators get “f3,4”, 1 and [2] for what has no default. */
static const char *const recipes[][2] = {
  { "*_window", "8" },
  { "*fftfreq", "8" },
  { "adaptive_*", "f1,2,5,5 [2,3]" },
  { "arange", "1 9" },
  { "as_strided", "f12 [2,2] [1,2]" },
  { "attention", "f1,2,3,4 f1,2,5,4 f1,2,5,4 b3,5" },
  { "batch_norm", "f2,3,4,4 c3 c3 f3 f3" },
  { "batch_norm_training", "f2,3,4,4 f3 f3" },
  { "bincount", "i5 f5" },
  { "broadcast_tensors", "*f3,4" },
  { "cached_attention", "f3,2,8 f3,1,8 f3,1,8 s1,5,8 s1,5,8 1" },
  { "clip", "f3,4 f4 f3,1" },
  { "conv1d", "f2,4,6 f4,4,3 f4" },
  { "conv2d", "f2,4,6,6 f4,4,3,3 f4" },
  { "conv3d", "f1,2,3,4,4 f2,2,2,2,2 f2" },
  { "conv_transpose1d", "f2,4,6 f4,4,3 f4" },
  { "conv_transpose2d", "f2,4,3,3 f4,2,3,3 f4 [2] _ _ 2" },
  { "conv_transpose3d", "f1,2,2,2,2 f2,2,2,2,2 f2" },
  { "cholesky", "d2,3,3" },
  { "cross", "f2,3 f3" },
  { "cross_entropy", "f3,4 i3 c4" },
  { "*det", "d2,3,3" },
  { "dequantize", "q3,32" },
  { "diff", "f3,4 2 1 f3,1 f3,1" },
  { "eig*", "d2,3,3" },
  { "einsum", "ij,kj->ik *f3,4" },
  { "embedding", "i2,3 f3,4" },
  { "expand", "f3,1 [2,3,4]" },
  { "full", "[3,4] 0.5" },
  { "full_like", "f3,4 2" },
  { "gather", "f3,4 1 i3,2" },
  { "group_norm", "f2,4,3 2 f4 f4" },
  { "index", "f3,4 ?,? *i2" },
  { "index_add", "f3,4 0 i2 f2,4" },
  { "index_put", "f3,4 ?,? *i2 f2" },
  { "index_select", "f3,4 1 i5" },
  { "instance_norm", "f2,4,3 f4 f4" },
  { "interpolate", "f1,2,4,4 [3,7] cubic" },
  { "inv", "d2,3,3" },
  { "istft", "z2,5,4 8" },
  { "layer_norm", "f3,4 [4] f4 f4" },
  { "linear", "f3,4 f5,4 f5" },
  { "linspace", "0 1 5" },
  { "masked_fill", "f3,4 b3,4 2" },
  { "matmul", "f3,4 f4,5" },
  { "matrix_power", "d3,3 3" },
  { "mel_filters", "16 4 8000 0 4000" },
  { "meshgrid", "*f3" },
  { "movedim", "f3,4 [0] [1]" },
  { "multi_linear", "f3,32 *q5,32" },
  { "one_hot", "i3 4" },
  { "outer", "f3 f4" },
  { "pad", "f1,3,4 [1,2] reflect" },
  { "permute", "f3,4 [1,0]" },
  { "*_pool1d", "f1,2,6 [2]" },
  { "*_pool2d", "f1,2,6,6 [2]" },
  { "*_pool3d", "f1,2,4,4,4 [2]" },
  { "prelu", "f3,4 f4" },
  { "quantize", "f3,32" },
  { "randint", "0 9 [5]" },
  { "repeat_interleave", "f3,4 i3" },
  { "reshape", "f3,4 [2,6]" },
  { "rms_norm", "f3,4 [4] f4" },
  { "rotary_embedding", "f2,3,5 f3,2 f3,2" },
  { "rotary_tables", "i3 4" },
  { "scatter", "f3,4 1 i3,1 f3,1" },
  { "solve*", "d3,3 f2,3,2" },
  { "stft", "f2,40 17 5 9 f9" },
  { "fill", "f3,4 2" },
  { "tensordot", "f3,4 f4,3 [1] [0]" },
  { "to_channels_last", "f1,2,3,4" },
  { "transpose", "f3,4 0 1" },
  { "diagonal", "f3,4" },
  { "view_dtype", "f3,4 uint8" },
  { "where", "b3,4 f3,4 f4" },
};

typedef GTensor *LayOut (GTensor *tensor, GError **error);

static GTensor *
reverse (GTensor *tensor, GError **error)
{
  return g_tensor_flip (tensor, NULL, 0, error);
}

/* Conversions and gathers allocate too. A layout applies to the first operand, if that suits it. */
static const struct
{
  const char *name;
  GTensorDType dtype;
  LayOut *lay_out;
} variants[] = {
  { "float32", G_TENSOR_DTYPE_FLOAT32, g_tensor_clone },
  { "reversed float16", G_TENSOR_DTYPE_FLOAT16, reverse },
  { "reversed float64", G_TENSOR_DTYPE_FLOAT64, reverse },
  { "int32", G_TENSOR_DTYPE_INT32, g_tensor_clone },
  { "channels-last", G_TENSOR_DTYPE_FLOAT32, g_tensor_to_channels_last },
  { "oneDNN", G_TENSOR_DTYPE_FLOAT32, g_tensor_to_dnnl },
  { "COO", G_TENSOR_DTYPE_FLOAT32, g_tensor_to_sparse_coo },
  { "CSR", G_TENSOR_DTYPE_FLOAT32, g_tensor_to_sparse_csr },
};

typedef struct
{
  const GtOp *op;
  char **words;
  gsize variant;
  /* Of the derivatives that follow the call. */
  int order;
} Case;

static char **
find_words (const GtOp *op)
{
  static const char *const usual[] = { [GT_ARG_TENSOR] = " f3,4",
                                       [GT_ARG_TENSORS] = " *f3,4",
                                       [GT_ARG_INT] = " 1",
                                       [GT_ARG_INTS] = " [2]",
                                       [GT_ARG_DTYPE] = " float64" };
  g_autoptr (GString) text = g_string_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (recipes); i++)
    if (g_pattern_match_simple (recipes[i][0], op->name))
      return g_strsplit (recipes[i][1], " ", -1);
  for (int i = 0; i < op->n_params && !op->params[i].has_default; i++)
    g_string_append (text, usual[op->params[i].type]);
  return g_strsplit (g_strchug (text->str), " ", -1);
}

static gsize
parse_ints (const char *text, gint64 *values)
{
  gsize length = 0;

  for (char *end = (char *) text; *end != '\0' && *end != ']';)
    values[length++] = g_ascii_strtoll (end + 1, &end, 10);
  return length;
}

static GIValue *
parse_tensor (Trial *trial, const char *word)
{
  const Case *c = trial->data;
  gint64 sizes[GT_MAX_RANK];
  gsize rank = parse_ints (word, sizes);
  GTensorDType dtype = *word == 'i'   ? G_TENSOR_DTYPE_INT64
                       : *word == 'b' ? G_TENSOR_DTYPE_UINT8
                                      : variants[c->variant].dtype;
  double scale = *word == 'i' || *word == 'b' ? 2 : dtype == G_TENSOR_DTYPE_INT32 ? 16 : 1;
  g_autoptr (GTensor) tensor = new_pattern (sizes, rank, dtype, scale);

  if (*word == 'b')
    return g_ivalue_new_tensor (
        watch (trial, ok (g_tensor_cast (tensor, G_TENSOR_DTYPE_BOOL, MUST))));
  if (*word == 'z')
    return g_ivalue_new_tensor (
        watch (trial, ok (g_tensor_cast (tensor, G_TENSOR_DTYPE_COMPLEX64, MUST))));
  if (*word == 'd')
    {
      g_autoptr (GTensor) diagonals = ok (g_tensor_diagonal (tensor, 0, -2, -1, MUST));
      g_autoptr (GTensor) large = g_tensor_new_int_scalar (64);

      ok (g_tensor_add_out (diagonals, large, diagonals, MUST));
    }
  if (*word == 'q')
    return g_ivalue_new_tensor (
        watch (trial, g_tensor_quantize (tensor, G_TENSOR_QUANTIZATION_Q4_0, NULL)) ?: tensor);
  if (*word == 's')
    return g_ivalue_new_tensor (tensor);
  if ((*word == 'f' || *word == 'd') && c->order > 0)
    g_tensor_set_requires_grad (tensor, TRUE, NULL);
  watch (trial, g_object_ref (tensor));

  GTensor *laid_out =
      trial->tensors->len == 1 ? watch (trial, variants[c->variant].lay_out (tensor, NULL)) : NULL;
  return g_ivalue_new_tensor (laid_out != NULL ? laid_out : tensor);
}

static GIValue *
parse_word (Trial *trial, const char *word)
{
  gint64 values[GT_MAX_RANK];

  if (*word == '*' || *word == '[')
    {
      g_autoptr (GPtrArray) items = g_ptr_array_new_with_free_func (g_object_unref);
      gsize length = *word == '*' ? 2 : parse_ints (word, values);

      for (gsize i = 0; i < length; i++)
        g_ptr_array_add (items, *word == '*' ? parse_tensor (trial, word + 1)
                                             : g_ivalue_new_int (values[i]));
      return ok (g_ivalue_new_tuple ((GIValue **) items->pdata, length, MUST));
    }
  if (g_ascii_isdigit (*word))
    return strchr (word, '.') != NULL ? g_ivalue_new_double (g_ascii_strtod (word, NULL))
                                      : g_ivalue_new_int (g_ascii_strtoll (word, NULL, 10));
  if (g_ascii_isdigit (word[1]))
    return parse_tensor (trial, word);
  return *word == '_' ? g_ivalue_new_none () : g_ivalue_new_string (word);
}

static void
prepare_operands (Trial *trial)
{
  for (char **word = ((const Case *) trial->data)->words; *word != NULL; word++)
    hold (trial, parse_word (trial, *word));
}

static GTensor *
get_first_tensor (GIValue *result)
{
  if (g_ivalue_get_tag (result) == G_TENSOR_TAG_TENSOR)
    return ok (g_ivalue_get_tensor (result, MUST));

  g_autoptr (GIValue) first = ok (g_ivalue_get_item (result, 0, MUST));
  return ok (g_ivalue_get_tensor (first, MUST));
}

static GTensor *
sum_squares (GTensor *tensor, GError **error)
{
  g_autoptr (GTensor) square = g_tensor_square (tensor, error);

  return square != NULL ? g_tensor_sum (square, NULL, 0, FALSE, error) : NULL;
}

static gboolean
call_operator (Trial *trial, GError **error)
{
  const Case *c = trial->data;

  g_tensor_generator_reseed (g_tensor_generator_get_default (), 1);
  g_autoptr (GIValue) result = gtensor_call_operator (
      c->op->name, (GIValue **) trial->objects->pdata, trial->objects->len, error);
  if (result == NULL)
    return FALSE;

  g_autoptr (GTensor) tensor = get_first_tensor (result);
  if (c->order > 0)
    {
      g_autoptr (GTensor) loss = sum_squares (tensor, error);

      if (loss == NULL || c->order == 1)
        return loss != NULL && g_tensor_backward (loss, NULL, FALSE, error);

      g_autoptr (GPtrArray) gradients =
          g_tensor_record_gradients (loss, (GTensor **) trial->tensors->pdata, 1, NULL, error);

      g_autoptr (GTensor) penalty =
          gradients != NULL ? sum_squares (gradients->pdata[0], error) : NULL;
      return penalty != NULL && g_tensor_backward (penalty, NULL, FALSE, error);
    }
  if (!g_str_has_prefix (c->op->name, "empty"))
    watch (trial, g_steal_pointer (&tensor));
  return TRUE;
}

static void
test_operators (gconstpointer order)
{
  static const Scenario scenario = { prepare_operands, call_operator };
  gint64 n_tried = 0;

  for (const GtOp *const *op = gt_ops; *op != NULL; op++)
    {
      g_auto (GStrv) words = find_words (*op);
      Case c = { *op, words, 0, GPOINTER_TO_INT (order) };
      g_autoptr (GError) first_error = NULL;
      gboolean has_run = !gtensor_has_dnnl () && g_str_equal (c.op->name, "to_dnnl");

      /* A write that has worked is not undone when the pass after it fails. */
      if (c.order > 0 && (c.op->is_in_place || (c.op->gradient == NULL && !c.op->is_composed)))
        continue;
      /* The formulas of a recorded pass do not depend on the layout. */
      for (; c.variant < (c.order < 2 ? G_N_ELEMENTS (variants) : 1); c.variant++)
        {
          g_autofree char *name =
              g_strdup_printf ("%s of %s", c.op->name, variants[c.variant].name);
          gint64 n_allocated =
              refuse_each (name, &scenario, &c, c.variant == 0 ? &first_error : NULL);

          has_run |= n_allocated >= 0;
          n_tried += MAX (n_allocated, 0);
        }
      if (!has_run && c.order == 0
          && strstr (first_error->message, "module is not installed") == NULL)
        g_error ("%s needs a recipe: %s", c.op->name, first_error->message);
    }
  g_test_message ("%" PRId64 " allocations were refused", n_tried);
  g_assert_cmpint (n_tried, >, 1000);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_data_func ("/refused/operators", GINT_TO_POINTER (0), test_operators);
  g_test_add_data_func ("/refused/gradients", GINT_TO_POINTER (1), test_operators);
  g_test_add_data_func ("/refused/second-derivatives", GINT_TO_POINTER (2), test_operators);
  return g_test_run ();
}
