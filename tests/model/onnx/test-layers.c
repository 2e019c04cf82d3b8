/* ONNX's layers: answers worked out by hand, and the same models with absurd arguments. */
#include "gtensor/cpu/copy.h"
#include "gtensor/ops/operators.h"
#include "tests/model/builder.h"

#include <math.h>

#define N_MUTATIONS 100
#define HUGE_SIZE ((gint64) 1 << 45)

typedef struct
{
  const char *name;
  /* A model of constants, whose last node gives y. */
  const char *text;
  /* The elements of y, in quarters. */
  const char *quarters;
} Case;

#define SQUARE "const x float32 [1,1,2,2] 1 2 3 4;"
#define ROW "const x float32 [1,1,4] 1 3 2 6;"
#define PAIR "const x float32 [1,2,1] 1 5; const s float32 [2] 1 2; const b float32 [2] 0 1;"
#define BYTES                                                                                      \
  "const x uint8 [1,1,2] 3 5; const w int8 [1,1,1] -2; const u uint8 [] 1; const v int8 [] 1; const s float32 [] 0.5;"
#define STEPS "const x float32 [2,2,1] 1 2 3 4; const n int32 [2] 2 1; const h float32 [1,2,1] 1 1;"
#define HEADS                                                                                      \
  "const q float32 [1,2,2,1] 0 0 0 0; const k float32 [1,1,2,1] 1 2; const v float32 [1,1,2,1] 2 4;"
#define CLASSES                                                                                    \
  "const x float32 [2,2] -1000 0 0 -1000; const t int64 [2] 0 7; const w float32 [2] 2 3;"

/* clang-format off */
static const Case cases[] = {
  { "conv", ROW "const w float32 [1,1,2] 1 1; const b float32 [1] 1; y = Conv x w b auto_pad=SAME_LOWER strides=[1] dilations=[1] group=1;", "8 20 24 36" },
  { "conv-transpose", ROW "const w float32 [1,1,1] 2; y = ConvTranspose x w strides=[2] output_shape=[8] output_padding=[0] group=1;", "8 0 24 0 16 0 48 0" },
  { "deform-conv", SQUARE "const w float32 [1,1,1,2] 1 1; const o float32 [1,4,2,1] 0.5 0.5 0 0 0 0 0 9; const m float32 [1,2,2,1] 1 1 2 2;"
    "y = DeformConv x w o _ m group=1 offset_group=1 strides=[1,1] pads=[0,0,0,0];", "24 6" },
  { "col2im", "const x float32 [1,2,2] 1 2 3 4; const i int64 [2] 1 3; const k int64 [2] 1 2; y = Col2Im x i k strides=[1,1] pads=[0,0,0,0] dilations=[1,1];", "4 20 16" },
  { "max-pool", ROW "m,y = MaxPool x kernel_shape=[2] dilations=[2] pads=[1,0] strides=[1] ceil_mode=0 storage_order=1;", "4 8 12" },
  { "max-unpool", "const x float32 [1,1,2] 1 2; const i int64 [1,1,2] 1 2; const o int64 [3] 1 1 3; y = MaxUnpool x i o kernel_shape=[2];", "0 4 8" },
  { "average-pool", ROW "y = AveragePool x kernel_shape=[4] pads=[1,3] strides=[2] count_include_pad=1 ceil_mode=1;", "6 11 6" },
  { "lp-pool", ROW "y = LpPool x kernel_shape=[3] strides=[3] ceil_mode=1 p=1;", "24 24" },
  { "global-average-pool", ROW "y = GlobalAveragePool x;", "12" },
  { "global-max-pool", ROW "y = GlobalMaxPool x;", "24" },
  { "global-lp-pool", ROW "y = GlobalLpPool x p=1;", "48" },
  { "batch-norm", "const x float32 [2,1] 1 5; const s float32 [1] 2; y,m,v = BatchNormalization x s s s s training_mode=1 epsilon=0.0 momentum=0.5;", "0 16" },
  { "batch-norm-per-element", "opset 7; const x float32 [1,1,2] 3 6; const s float32 [1,2] 1 4; y = BatchNormalization x s s s s spatial=0 epsilon=0.0;", "12 32" },
  { "instance-norm", "const x float32 [1,1,2] 1 5; const s float32 [1] 2; y = InstanceNormalization x s s epsilon=0.0;", "0 16" },
  { "group-norm", PAIR "y = GroupNormalization x s b num_groups=1 epsilon=0.0;", "-4 12" },
  { "group-norm-18", "opset 18; const x float32 [1,2,1] 1 5; const s float32 [1] 2; y = GroupNormalization x s s num_groups=1 epsilon=0.0;", "0 16" },
  { "layer-norm", PAIR "y,m,v = LayerNormalization x x x axis=1 epsilon=0.0 stash_type=1;", "0 40" },
  { "rms-norm", "const x float32 [1,2] -3 3; const s float32 [2] 1 2; y = RMSNormalization x s axis=-1 epsilon=0.0;", "-4 8" },
  { "lrn", "const x float32 [1,2,1] 1 1; y = LRN x size=2 alpha=2.0 beta=1.0 bias=0.0;", "2 4" },
  { "lp-norm", "const x float32 [2,2] 1 -3 0 0; y = LpNormalization x p=1 axis=1;", "1 -3 0 0" },
  { "mean-variance-norm", PAIR "y = MeanVarianceNormalization x axes=[1];", "-4 4" },
  { "rnn", STEPS "const w float32 [1,1,1] 0; const b float32 [1,2] 50 50; y,l = RNN x w w b n h direction=reverse hidden_size=1 layout=0;", "4 4 4 0" },
  { "gru", STEPS "const w float32 [1,3,1] 0 0 0; y,l = GRU x w w _ n h linear_before_reset=1 clip=9.0 hidden_size=1;", "2 2 1 0" },
  { "lstm", STEPS "const w float32 [1,4,1] 0 0 0 0; const p float32 [1,3] 0 1 0; o,l,y = LSTM x w w _ n h h p input_forget=1 layout=0;", "1 2" },
  { "resize", ROW "const s float32 [1] 0.5; y = Resize x _ s mode=linear axes=[-1] antialias=0 exclude_outside=0;", "8 16" },
  { "resize-antialias", "const x float32 [2] 1 3; const n int64 [1] 1; y = Resize x _ _ n mode=cubic antialias=1 exclude_outside=1 cubic_coeff_a=-0.5 keep_aspect_ratio_policy=not_larger;", "8" },
  { "resize-crop", "const x float32 [3] 1 2 3; const r float32 [2] 0.5 1.5; const n int64 [1] 3;"
    "y = Resize x r _ n coordinate_transformation_mode=tf_crop_and_resize extrapolation_value=9.0;", "8 12 36" },
  { "upsample", "opset 7; const x float32 [2] 1 3; y = Upsample x scales=[2.0] mode=linear;", "4 8 12 12" },
  { "grid-sample", SQUARE "const g float32 [1,1,3,2] 0 0 3 -1 1 -3; y = GridSample x g align_corners=1 padding_mode=reflection mode=cubic;", "10 4 16" },
  { "affine-grid", "const t float32 [1,2,3] 1 0 1 0 2 0; const n int64 [4] 1 1 1 2; y = AffineGrid t n align_corners=0;", "2 0 6 0" },
  { "roi-align", SQUARE "const r float32 [1,4] 0 0 2 2; const i int64 [1] 0; y = RoiAlign x r i output_height=1 output_width=2 sampling_ratio=0 spatial_scale=1.0;", "8 12" },
  { "max-roi-pool", SQUARE "const r float32 [1,5] 0 0 0 1 1; y = MaxRoiPool x r pooled_shape=[2,1] spatial_scale=1.0;", "8 16" },
  { "suppression", "const b float32 [1,3,4] 0 0 2 2 2 2 0 0 5 5 6 6; const s float32 [1,1,3] 2 3 1; const n int64 [] 9; const t float32 [] 0.5;"
    "y = NonMaxSuppression b s n t t center_point_box=0;", "0 0 4 0 0 8" },
  { "quantize", "const x float32 [1,3] 5 7 900; const s float32 [1,2] 2 4; const z int8 [1,2] 1 2; y = QuantizeLinear x s z axis=1 block_size=2 output_dtype=3 precision=10;", "12 20 508" },
  { "dequantize", "const x uint8 [2,1] 3 5; const s float32 [2] 2 4; const z uint8 [2] 4 1; y = DequantizeLinear x s z axis=0 block_size=0 output_dtype=1;", "-8 64" },
  { "dynamic-quantize", "const x float32 [3] -10 5 500; y,s,z = DynamicQuantizeLinear x;", "0 28 1020" },
  { "conv-integer", BYTES "y = ConvInteger x w u v pads=[1,0] group=1;", "0 -24 -48" },
  { "qlinear-conv", BYTES "const b int32 [1] 2; y = QLinearConv x s u w s v s v b strides=[1];", "-4 -16" },
  { "matmul-integer", "const a uint8 [2,1] 3 5; const b int8 [1,2] 1 2; const u uint8 [2] 1 2; const v int8 [2] 0 4; y = MatMulInteger a b u v;", "8 -16 12 -24" },
  { "qlinear-matmul", BYTES "y = QLinearMatMul w s v x s u s v;", "-8 -20" },
  { "attention", HEADS "const m bool [1] 1; const n int64 [1] 2; y = Attention q k v m _ _ n is_causal=0 scale=1.0;", "8 8 8 8" },
  { "attention-with-past", HEADS "o,a,b,y = Attention q k v _ k v is_causal=1 qk_matmul_output_mode=3 softcap=1.0;",
    "1.33333 1.33333 1.33333 0 1 1 1 1 1.33333 1.33333 1.33333 0 1 1 1 1" },
  { "rotary", "const x float32 [1,1,3] 1 2 3; const c float32 [2,1] 1 0; const s float32 [2,1] 0 1; const p int64 [1,1] 1;"
    "y = RotaryEmbedding x c s p num_heads=1 rotary_embedding_dim=2 interleaved=1;", "-8 4 12" },
  { "likelihood-loss", CLASSES "y = NegativeLogLikelihoodLoss x t w ignore_index=7 reduction=none;", "8000 0" },
  { "cross-entropy-loss", CLASSES "y,p = SoftmaxCrossEntropyLoss x t w ignore_index=7;", "4000" },
};
/* clang-format on */

static GtProto__Model *
parse_case (const Case *c)
{
  return parse_model (keep_memory (g_strconcat (c->text, "out y;", NULL)));
}

static GtValue *
run_proto (const GtProto__Model *proto, GError **error)
{
  g_autoptr (GtModel) model = load_proto (proto, error);
  GtValue *y = model != NULL ? run_model (model, NULL, error) : NULL;

  return *error == NULL ? y : NULL;
}

static void
test_answer (gconstpointer data)
{
  const Case *c = data;
  const GtValue *outputs = ok (run_proto (parse_case (c), MUST));
  char **quarters = split_words (c->quarters, " ");

  g_assert (outputs != NULL);
  const GtTensor *y = gt_value_peek_tensor (outputs);
  g_assert_cmpint (y->numel, ==, g_strv_length (quarters));
  for (gint64 i = 0; i < y->numel; i++)
    g_assert_cmpfloat_with_epsilon (4 * tensor_at (y, gt_tensor_sizes (y), i),
                                    g_ascii_strtod (quarters[i], NULL), 1e-4);
}

/* A model makes its outputs contiguous, so this runs the node alone. */
static void
check_layout_is_kept (const char *name, GtTensor *parameter, const char *ints)
{
  const GtNodeOp *op = gt_onnx_find_op ("", name);
  g_autoptr (GtGraph) graph = gt_graph_new ();
  g_autoptr (GtTensor) plain = tensor_random (GT_FLOAT32, GT_INTS (2, 9, 4, 5));
  int n_inputs = op->n_inputs + op->n_optional_inputs;
  GtNode *node = gt_graph_add_node (graph, op, name, GT_NEWEST_OPSET, n_inputs, 1);
  GtValue *inputs = values_keep_memory (n_inputs);
  GtValue *output = values_keep_memory (1);

  for (int i = 0; i < n_inputs; i++)
    {
      node->inputs[i] = gt_graph_add_edge (graph, "x");
      inputs[i] = gt_value_take (GT_TAG_TENSOR, i == 0 ? ok (gt_to_channels_last (plain, MUST))
                                                       : gt_ref (parameter));
    }
  gt_node_set_output (node, 0, gt_graph_add_edge (graph, "y"));
  if (ints != NULL)
    gt_node_add_attribute (
        node, ints,
        (GtAttribute){ .type = GT_ATTRIBUTE_INTS,
                       .length = 2,
                       .ints = g_memdup2 (GT_INTS (2, 2).values, 2 * sizeof (gint64)) });
  ok (gt_step_run (&(GtStep){ node, inputs, output }, MUST));
  g_assert_true (gt_value_peek_tensor (output)->is_channels_last);
}

static void
test_channels_last_is_kept (void)
{
  g_autoptr (GtTensor) per_channel = tensor_range (GT_FLOAT32, GT_INTS (9));
  g_autoptr (GtTensor) scales = tensor_of (GT_FLOAT32, GT_INTS (4), DOUBLES (1, 1, 2, 2));

  check_layout_is_kept ("MaxPool", per_channel, "kernel_shape");
  check_layout_is_kept ("AveragePool", per_channel, "kernel_shape");
  check_layout_is_kept ("Upsample", scales, NULL);
  check_layout_is_kept ("BatchNormalization", per_channel, NULL);
  check_layout_is_kept ("InstanceNormalization", per_channel, NULL);
}

#define PICK(array) (array)[g_test_rand_int_range (0, G_N_ELEMENTS (array))]

/* Each is small, or so large that no memory could hold what it asks for. */
static const gint64 odd_ints[] = { G_MININT64, -3, -1, 0, 1, 2, 3, 5, HUGE_SIZE, G_MAXINT64 };
static const double odd_reals[] = { NAN,   INFINITY, -INFINITY, -1e30, -7, -1,   0,
                                    1e-30, 0.3,      1,         2,     3,  1e15, 1e30 };

static void
change_attribute (GtProto__Attribute *attribute)
{
  attribute->integer = PICK (odd_ints);
  attribute->real = (float) PICK (odd_reals);
  if (attribute->n_ints == 0)
    return;

  int index = g_test_rand_int_range (0, (int) attribute->n_ints);
  attribute->ints[index] = attribute->integer;
  attribute->floats[index] = attribute->real;
  if (g_test_rand_int_range (0, 4) == 0)
    attribute->n_floats = --attribute->n_ints;
}

/* An empty tensor is tiny in a file, however long its other dimensions are. */
static void
empty_and_stretch (GtProto__Tensor *proto)
{
  int rank = (int) proto->n_dims;
  int empty = g_test_rand_int_range (0, rank);

  proto->dims[empty] = 0;
  proto->dims[(empty + g_test_rand_int_range (1, rank)) % rank] = HUGE_SIZE;
}

/* Gives it another rank, size or dtype, or only other values. */
static void
change_constant (GtProto__Tensor *proto)
{
  static const char *const dtypes[] = { "bool",   "uint8",   "int8",    "int64",
                                        "uint64", "float16", "float64", "complex64" };

  for (gsize dim = 0; dim < proto->n_dims; dim++)
    proto->dims[dim] = MIN (proto->dims[dim], 9);

  int change = g_test_rand_int_range (0, 9);

  if (change == 0)
    APPEND (proto, dims, g_test_rand_int_range (0, 3));
  else if (change == 1 && proto->n_dims > 0)
    proto->n_dims--;
  else if (change <= 4 && proto->n_dims > 0)
    proto->dims[g_test_rand_int_range (0, (int) proto->n_dims)] = g_test_rand_int_range (0, 4);
  else if (change == 5)
    proto->data_type = parse_data_type (PICK (dtypes));
  else if (change == 6 && proto->n_dims > 1)
    empty_and_stretch (proto);

  GtInts sizes = { proto->dims, proto->n_dims };
  g_autoptr (GtTensor) values = tensor_range (GT_FLOAT64, sizes);
  for (gint64 i = 0; i < values->numel; i++)
    ((double *) gt_tensor_data (values))[i] =
        change > 6 ? PICK (odd_reals) : g_test_rand_int_range (0, 3);

  g_autoptr (GtTensor) tensor =
      ok (gt_cpu_contiguous (values, gt_onnx_dtype (proto->data_type, NULL), MUST));
  proto->raw_data.len = gt_tensor_n_bytes (tensor);
  proto->raw_data.data = keep_memory (g_memdup2 (gt_tensor_data (tensor), proto->raw_data.len));
}

static void
change_model (GtProto__Graph *graph)
{
  GtProto__Node *node = graph->nodes[0];
  int index = g_test_rand_int_range (0, (int) (graph->n_initializers + node->n_attributes + 1));

  if (index < (int) graph->n_initializers)
    change_constant (graph->initializers[index]);
  else if (index - graph->n_initializers < node->n_attributes)
    change_attribute (node->attributes[index - graph->n_initializers]);
  else
    node->inputs[g_test_rand_int_range (0, (int) node->n_inputs)] =
        g_test_rand_bit () ? (char *) "" : graph->initializers[0]->name;
}

static void
test_absurd_arguments (gconstpointer data)
{
  for (int i = 0; i < (g_test_thorough () ? 50 : 1) * N_MUTATIONS; i++)
    {
      GtProto__Model *proto = parse_case (data);
      g_autoptr (GError) error = NULL;

      for (int n = 0; n <= i % 3; n++)
        change_model (proto->graph);

      const GtValue *y = run_proto (proto, &error);
      if (y != NULL)
        g_assert_cmpint (gt_value_peek_tensor (y)->kind, ==, GT_TENSOR_STRIDED);
      else
        assert_contains (error->message, proto->graph->nodes[0]->op);
    }
}

/* At an odd offset, the pairs of floats cannot be viewed as complex numbers. */
static void
test_dft_of_unaligned_pairs (void)
{
  const char *text = "in x; const a int64 [1] 1; const b int64 [1] 5; const s int64 [3] 1 2 2;"
                     "t = Slice x a b; u = Reshape t s; y = DFT u; out y;";

  assert_values (ok (run_text (text, VALUES (VECTOR (GT_FLOAT32, 9, 1, 2, 3, 5)), MUST))[0].tensor,
                 DOUBLES (4, 7, -2, -3));
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *answer = g_strconcat ("/layers/answer/", cases[i].name, NULL);
      g_autofree char *absurd = g_strconcat ("/layers/absurd/", cases[i].name, NULL);

      g_test_add_data_func (answer, &cases[i], test_answer);
      g_test_add_data_func (absurd, &cases[i], test_absurd_arguments);
    }
  g_test_add_func ("/layers/channels-last-is-kept", test_channels_last_is_kept);
  g_test_add_func ("/layers/dft-of-unaligned-pairs", test_dft_of_unaligned_pairs);
  return g_test_run ();
}
