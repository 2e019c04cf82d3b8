/* RNN, GRU and LSTM. One product gives the inputs' part of the gates for all steps at once. */
#include "gtensor/model/onnx/standard/recurrent.h"

#include "gtensor/cpu/convolution/layer.h"
#include "gtensor/cpu/copy.h"
#include "gtensor/cpu/recurrent/recurrent.h"
#include "gtensor/model/onnx/expect.h"
#include "gtensor/model/passes/edit.h"
#include "gtensor/model/passes/layers.h"
#include "gtensor/ops/operators.h"
#include "gtensor/ops/product/matrices.h"

#include <math.h>

/* With more sequences and more steps than this, a transposed copy of the weights saves time. */
#define FEW 4

enum
{
  INPUT,
  INPUT_WEIGHTS,
  HIDDEN_WEIGHTS,
  BIASES,
  LENGTHS,
  FIRST_HIDDEN,
  FIRST_CELLS,
  PEEPHOLES
};
enum
{
  FORWARD,
  REVERSE,
  BIDIRECTIONAL
};

typedef struct
{
  GtCellKind kind;
  int n_gates;
  int n_functions;
  GtGateKind functions[3];
} Cell;

static const Cell plain_cell = {
  .kind = GT_CELL_PLAIN, .n_gates = 1, .n_functions = 1, .functions = { GT_GATE_TANH }
};
static const Cell gru_cell = { .kind = GT_CELL_GRU,
                               .n_gates = 3,
                               .n_functions = 2,
                               .functions = { GT_GATE_SIGMOID, GT_GATE_TANH } };
static const Cell lstm_cell = { .kind = GT_CELL_LSTM,
                                .n_gates = 4,
                                .n_functions = 3,
                                .functions = { GT_GATE_SIGMOID, GT_GATE_TANH, GT_GATE_TANH } };

static const struct
{
  const char *name;
  int n_parameters;
  float alpha, beta;
} known_functions[GT_N_GATE_KINDS] = {
  [GT_GATE_SIGMOID] = { "Sigmoid" },
  [GT_GATE_TANH] = { "Tanh" },
  [GT_GATE_RELU] = { "Relu" },
  [GT_GATE_SOFTSIGN] = { "Softsign" },
  [GT_GATE_SOFTPLUS] = { "Softplus" },
  [GT_GATE_LEAKY_RELU] = { "LeakyRelu", 1, 0.01F },
  [GT_GATE_THRESHOLDED_RELU] = { "ThresholdedRelu", 1, 1 },
  [GT_GATE_ELU] = { "Elu", 1, 1 },
  [GT_GATE_AFFINE] = { "Affine", 2, 1, 0 },
  [GT_GATE_SCALED_TANH] = { "ScaledTanh", 2, 1, 1 },
  [GT_GATE_HARD_SIGMOID] = { "HardSigmoid", 2, 0.2F, 0.5F },
};

typedef struct
{
  const Cell *cell;
  /* NULL unless they are packed. */
  const GtRecurrentWeights *packed;
  int direction;
  int n_directions;
  gboolean is_batch_first;
  double clip;
  GtGateFunction functions[2][3];
  gint64 n_steps, n_sequences, n_units;
  GtDType dtype;
  /* With the steps or the directions first, whatever the layout. The last three may be NULL. */
  GtTensor *input, *hidden, *cells, *outputs, *lengths;
} Layer;

static void
layer_clear (Layer *layer)
{
  gt_unref (layer->input);
  gt_unref (layer->hidden);
  gt_unref (layer->cells);
  gt_unref (layer->outputs);
  gt_unref (layer->lengths);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Layer, layer_clear)

static double
take_parameter (const GtNode *node, const char *name, gsize *n_taken, float fallback)
{
  const GtAttribute *list = gt_node_find_attribute (node, name, GT_ATTRIBUTE_FLOATS);

  return list != NULL && *n_taken < list->length ? list->floats[(*n_taken)++] : fallback;
}

static GtGateKind
find_function (const char *name)
{
  GtGateKind kind = 0;

  while (kind < GT_N_GATE_KINDS && g_ascii_strcasecmp (name, known_functions[kind].name) != 0)
    kind++;
  return kind;
}

/* Each function that has parameters takes the next of the listed ones. */
static gboolean
read_functions (Layer *layer, const GtNode *node, GError **error)
{
  const GtAttribute *names = gt_node_find_attribute (node, "activations", GT_ATTRIBUTE_STRINGS);
  gsize n_names = names != NULL ? names->length : 0;
  gsize each = layer->cell->n_functions;
  gsize n_alphas = 0;
  gsize n_betas = 0;

  /* RNN's own default names the functions of both directions. */
  if (n_names != 0 && n_names != each * layer->n_directions && n_names != 2 * each)
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“%s” needs %zu values, not %zu"), "activations",
                    each * layer->n_directions, n_names);
  for (gsize i = 0; i < each * layer->n_directions; i++)
    {
      const char *name =
          n_names > 0 ? names->strings[i] : known_functions[layer->cell->functions[i % each]].name;
      GtGateKind kind = find_function (name);
      GtGateFunction *function = &layer->functions[i / each][i % each];

      if (kind == GT_N_GATE_KINDS)
        return gt_fail (error, GT_ERROR_NOT_SUPPORTED, _ ("the activation “%s” is not supported"),
                        name);
      function->kind = kind;
      if (known_functions[kind].n_parameters > 0)
        function->alpha =
            take_parameter (node, "activation_alpha", &n_alphas, known_functions[kind].alpha);
      if (known_functions[kind].n_parameters > 1)
        function->beta =
            take_parameter (node, "activation_beta", &n_betas, known_functions[kind].beta);
    }
  return TRUE;
}

static gboolean
read_attributes (Layer *layer, const GtNode *node, GError **error)
{
  layer->direction = gt_node_get_choice (
      node, "direction", (const char *const[]){ "forward", "reverse", "bidirectional", NULL },
      error);
  layer->n_directions = layer->direction == BIDIRECTIONAL ? 2 : 1;
  layer->is_batch_first = gt_node_get_int (node, "layout", 0) != 0;
  layer->clip = gt_node_get_float (node, "clip", INFINITY);
  if (layer->direction < 0)
    return FALSE;
  if (!(layer->clip > 0))
    return gt_fail (error, GT_ERROR_ARGUMENT, _ ("“clip” must be above 0, not %g"), layer->clip);
  return read_functions (layer, node, error);
}

static gboolean
prepare_layer (GtNode *node, GError **error)
{
  Layer layer = { node->op->data };

  return read_attributes (&layer, node, error);
}

/* Whether the weights of input @index take @n_inputs. */
static gboolean
check_weights (const Layer *layer, const GtStep *step, int index, gint64 n_inputs, GError **error)
{
  gint64 width = layer->cell->n_gates * layer->n_units;

  if (layer->packed == NULL)
    return gt_step_expect_sizes (step, index, GT_INTS (layer->n_directions, width, n_inputs),
                                 error);

  const GtPackedWeights *packed = layer->packed->of[index - INPUT_WEIGHTS][0];
  return (packed->n_channels == n_inputs && packed->n_outputs == width)
         || gt_fail (error, GT_ERROR_SHAPE, _ ("the weights have sizes %s, not %s"),
                     GT_TEXT (GT_INTS (packed->n_channels, packed->n_outputs)),
                     GT_TEXT (GT_INTS (n_inputs, width)));
}

static gboolean
read_sizes (Layer *layer, const GtStep *step, GError **error)
{
  const GtTensor *input = gt_step_tensor (step, INPUT);
  gint64 n = layer->n_directions;
  GtDTypeSet weights = layer->packed != NULL ? GT_ANY_8_BIT : GT_ANY_FLOAT;
  GtInputSpecs specs = GT_INPUTS (
      [INPUT] = { GT_ANY_FLOAT, .rank = 3 }, [INPUT_WEIGHTS] = { weights, .rank = 3 },
      [HIDDEN_WEIGHTS] = { weights, .rank = 3 }, [BIASES] = { GT_ANY_FLOAT, .rank = 2 },
      [LENGTHS] = { GT_ANY_INTEGER, .rank = 1 }, [FIRST_HIDDEN] = { GT_ANY_FLOAT, .rank = 3 },
      [FIRST_CELLS] = { GT_ANY_FLOAT, .rank = 3 }, [PEEPHOLES] = { GT_ANY_FLOAT, .rank = 2 });

  if (!gt_step_expect (step, specs, error)
      || (layer->packed != NULL && !gt_step_expect_dtype (step, INPUT, GT_FLOAT32, error)))
    return FALSE;
  if (input->sizes[2] == 0)
    return gt_fail (error, GT_ERROR_SHAPE, _ ("an input of sizes %s has no features"),
                    GT_SIZES_TEXT (input));
  layer->dtype = gt_dtype_for_compute (input->dtype);
  layer->n_steps = input->sizes[layer->is_batch_first];
  layer->n_sequences = input->sizes[!layer->is_batch_first];
  layer->n_units =
      gt_node_get_int (step->node, "hidden_size",
                       layer->packed != NULL ? layer->packed->of[1][0]->n_channels
                                             : gt_step_tensor (step, HIDDEN_WEIGHTS)->sizes[2]);
  if (!gt_sizes_check (GT_INTS (layer->n_units), error))
    return FALSE;

  gint64 width = layer->cell->n_gates * layer->n_units;
  GtInts state = layer->is_batch_first ? GT_INTS (layer->n_sequences, n, layer->n_units)
                                       : GT_INTS (n, layer->n_sequences, layer->n_units);
  return check_weights (layer, step, INPUT_WEIGHTS, input->sizes[2], error)
         && check_weights (layer, step, HIDDEN_WEIGHTS, layer->n_units, error)
         && gt_step_expect_sizes (step, BIASES, GT_INTS (n, 2 * width), error)
         && gt_step_expect_sizes (step, LENGTHS, GT_INTS (layer->n_sequences), error)
         && gt_step_expect_sizes (step, FIRST_HIDDEN, state, error)
         && gt_step_expect_sizes (step, FIRST_CELLS, state, error)
         && gt_step_expect_sizes (step, PEEPHOLES, GT_INTS (n, 3 * layer->n_units), error);
}

static gboolean
read_lengths (Layer *layer, const GtStep *step, GError **error)
{
  if (gt_step_tensor (step, LENGTHS) == NULL)
    return TRUE;
  if (!gt_replace (&layer->lengths,
                   gt_cpu_contiguous (gt_step_tensor (step, LENGTHS), GT_INT64, error)))
    return FALSE;

  const gint64 *lengths = gt_tensor_data (layer->lengths);
  for (gint64 i = 0; i < layer->n_sequences; i++)
    if (lengths[i] < 0 || lengths[i] > layer->n_steps)
      return gt_fail (error, GT_ERROR_INDEX,
                      _ ("a sequence's length must be from 0 to %" PRId64 ", not %" PRId64),
                      layer->n_steps, lengths[i]);
  return TRUE;
}

/* A view in which the batch has moved from dimension @from to @to, if the layout has it first. */
static GtTensor *
move_batch (const Layer *layer, GtTensor *tensor, gint64 from, gint64 to, GError **error)
{
  return layer->is_batch_first ? gt_movedim (tensor, GT_INTS (from), GT_INTS (to), error)
                               : gt_ref (tensor);
}

static GtTensor *
new_state (const Layer *layer, GtTensor *given, GError **error)
{
  if (given == NULL)
    return gt_zeros (GT_INTS (layer->n_directions, layer->n_sequences, layer->n_units),
                     layer->dtype, GT_LAYOUT_STRIDED, error);

  g_autoptr (GtTensor) moved = move_batch (layer, given, 0, 1, error);
  return moved != NULL ? gt_cpu_clone (moved, layer->dtype, error) : NULL;
}

static gboolean
make_tensors (Layer *layer, const GtStep *step, GError **error)
{
  GtInts outputs =
      GT_INTS (layer->n_steps, layer->n_directions, layer->n_sequences, layer->n_units);

  return gt_replace (&layer->input, move_batch (layer, gt_step_tensor (step, INPUT), 0, 1, error))
         && gt_replace (&layer->input, gt_cpu_contiguous (layer->input, layer->dtype, error))
         && gt_replace (&layer->hidden,
                        new_state (layer, gt_step_tensor (step, FIRST_HIDDEN), error))
         && (layer->cell->kind != GT_CELL_LSTM
             || gt_replace (&layer->cells,
                            new_state (layer, gt_step_tensor (step, FIRST_CELLS), error)))
         && (!gt_step_wants (step, 0)
             || gt_replace (&layer->outputs,
                            gt_zeros (outputs, layer->dtype, GT_LAYOUT_STRIDED, error)));
}

/* Sets @part to what @whole has for one direction along @dim. It stays NULL if @whole is. */
static gboolean
take_part (GtTensor **part, GtTensor *whole, int dim, int direction, GError **error)
{
  return whole == NULL || gt_replace (part, gt_select (whole, dim, direction, error));
}

/* Adds up the two biases, save for the part that a GRU applies before it resets. */
static GtTensor *
join_biases (const Layer *layer, const GtNode *node, GtTensor *biases, int direction,
             GtTensor **late_bias, GError **error)
{
  gint64 n_units = layer->n_units;
  gint64 width = layer->cell->n_gates * n_units;
  g_autoptr (GtTensor) both =
      gt_zeros (GT_INTS (2 * width), layer->dtype, GT_LAYOUT_STRIDED, error);
  g_autoptr (GtTensor) given = NULL;

  if (both == NULL || !take_part (&given, biases, 0, direction, error))
    return NULL;
  if (given != NULL)
    gt_cpu_copy (both, given);
  if (gt_node_get_int (node, "linear_before_reset", 0))
    {
      g_autoptr (GtTensor) last = gt_narrow (both, 0, 2 * width - n_units, n_units, error);

      if (last == NULL || !gt_replace (late_bias, gt_clone (last, error)))
        return NULL;
      gt_cpu_fill_int (last, 0);
    }
  return gt_replace (&both, gt_reshape (both, GT_INTS (2, width), error))
             ? gt_sum (both, GT_INTS (0), FALSE, error)
             : NULL;
}

/* One direction's matrix of input @index, with the gates as its columns. */
static GtTensor *
get_weights (const Layer *layer, const GtStep *step, int index, int direction, GError **error)
{
  g_autoptr (GtTensor) weights = gt_select (gt_step_tensor (step, index), 0, direction, error);

  if (weights == NULL || !gt_replace (&weights, gt_cpu_contiguous (weights, layer->dtype, error))
      || !gt_replace (&weights, gt_transpose (weights, 0, 1, error)))
    return NULL;
  if (index == HIDDEN_WEIGHTS && layer->n_sequences > FEW && layer->n_steps > FEW)
    return gt_contiguous (weights, error);
  return g_steal_pointer (&weights);
}

static void
recurrence_clear (GtRecurrence *r)
{
  GtTensor *tensors[] = { r->gates,  r->weights, r->peepholes, r->late_bias,
                          r->hidden, r->cells,   r->outputs };

  for (gsize i = 0; i < G_N_ELEMENTS (tensors); i++)
    gt_unref (tensors[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtRecurrence, recurrence_clear)

/* Sets the gates and the weights of @r. */
static gboolean
project_input (const Layer *layer, const GtStep *step, int direction, GtTensor *bias,
               GtRecurrence *r, GError **error)
{
  GtInts gates =
      GT_INTS (layer->n_steps, layer->n_sequences, layer->cell->n_gates * layer->n_units);

  if (layer->packed != NULL)
    {
      GtLayer product = { layer->packed->of[0][direction], gt_tensor_data (bias),
                          .activation = GT_NO_ACTIVATION, .may_lower = TRUE };

      r->packed_weights = layer->packed->of[1][direction];
      return gt_replace (&r->gates, gt_layer_multiply (&product, layer->input, error));
    }

  g_autoptr (GtTensor) weights = get_weights (layer, step, INPUT_WEIGHTS, direction, error);
  return weights != NULL
         && gt_replace (&r->gates, gt_multiply_matrices (layer->input, weights, bias, layer->dtype,
                                                         gates, error))
         && gt_replace (&r->weights, get_weights (layer, step, HIDDEN_WEIGHTS, direction, error));
}

static gboolean
run_direction (const Layer *layer, const GtStep *step, int direction, GError **error)
{
  g_auto (GtRecurrence) r = {
    .kind = layer->cell->kind,
    .clip = layer->clip,
    .is_reversed = direction == 1 || layer->direction == REVERSE,
    .couples_gates = gt_node_get_int (step->node, "input_forget", 0) != 0,
    .lengths = layer->lengths != NULL ? gt_tensor_data (layer->lengths) : NULL,
  };
  const GtRecurrentWeights *packed = layer->packed;
  gboolean are_joined = packed != NULL && packed->biases[direction] != NULL;
  g_autoptr (GtTensor) bias = are_joined
                                  ? gt_ref (packed->biases[direction])
                                  : join_biases (layer, step->node, gt_step_tensor (step, BIASES),
                                                 direction, &r.late_bias, error);

  if (are_joined && packed->late_biases[direction] != NULL)
    r.late_bias = gt_ref (packed->late_biases[direction]);
  memcpy (r.functions, layer->functions[direction], sizeof r.functions);
  return bias != NULL && project_input (layer, step, direction, bias, &r, error)
         && take_part (&r.peepholes, gt_step_tensor (step, PEEPHOLES), 0, direction, error)
         && (r.peepholes == NULL
             || gt_replace (&r.peepholes, gt_cpu_contiguous (r.peepholes, layer->dtype, error)))
         && take_part (&r.hidden, layer->hidden, 0, direction, error)
         && take_part (&r.cells, layer->cells, 0, direction, error)
         && take_part (&r.outputs, layer->outputs, 1, direction, error)
         && gt_recurrence_run (&r, error);
}

/* The batch is the last dimension but one of @result. */
static gboolean
give_result (const Layer *layer, GtStep *step, int output, GtTensor *result, GError **error)
{
  if (!gt_step_wants (step, output))
    return TRUE;

  g_autoptr (GtTensor) moved = move_batch (layer, result, -2, 0, error);
  return moved != NULL
         && gt_step_give (step, output,
                          gt_cast (moved, gt_step_tensor (step, INPUT)->dtype, error));
}

static gboolean
run_cell (GtStep *step, const Cell *cell, const GtRecurrentWeights *packed, GError **error)
{
  g_auto (Layer) layer = { cell, packed };

  if (!read_attributes (&layer, step->node, error) || !read_sizes (&layer, step, error)
      || !read_lengths (&layer, step, error) || !make_tensors (&layer, step, error))
    return FALSE;
  for (int direction = 0; direction < layer.n_directions; direction++)
    if (layer.n_steps > 0 && layer.hidden->numel > 0
        && !run_direction (&layer, step, direction, error))
      return FALSE;
  return give_result (&layer, step, 0, layer.outputs, error)
         && give_result (&layer, step, 1, layer.hidden, error)
         && give_result (&layer, step, 2, layer.cells, error);
}

static gboolean
run_layer (GtStep *step, GError **error)
{
  return run_cell (step, step->node->op->data, (const GtRecurrentWeights *) step->node->state,
                   error);
}

gboolean
gt_onnx_run_quantized_lstm (GtStep *step, const GtRecurrentWeights *weights, GError **error)
{
  return run_cell (step, &lstm_cell, weights, error);
}

static void
weights_dispose (GtObject *object)
{
  GtRecurrentWeights *weights = (GtRecurrentWeights *) object;

  for (int direction = 0; direction < 2; direction++)
    {
      gt_unref (weights->of[0][direction]);
      gt_unref (weights->of[1][direction]);
      gt_unref (weights->biases[direction]);
      gt_unref (weights->late_biases[direction]);
    }
}

GtRecurrentWeights *
gt_recurrent_weights_new (void)
{
  static const GtObjectClass klass = { .dispose = weights_dispose };

  return gt_object_new0 (&klass, sizeof (GtRecurrentWeights));
}

/* Sets the units of @layer, if the node's weights and biases are constants that fit one another. */
static gboolean
can_pack (Layer *layer, const GtNode *node)
{
  const GtTensor *biases = gt_edge_tensor (gt_node_input (node, BIASES));

  /* Without this a GRU's candidate has a product of its own. */
  if (layer->cell == &gru_cell && !gt_node_get_int (node, "linear_before_reset", 0))
    return FALSE;
  for (int index = HIDDEN_WEIGHTS; index >= INPUT_WEIGHTS; index--)
    {
      const GtTensor *weights = gt_edge_tensor (node->inputs[index]);

      if (!gt_tensor_is_stored_whole (weights) || weights->dtype != GT_FLOAT32 || weights->rank != 3
          || weights->numel == 0)
        return FALSE;
      if (index == HIDDEN_WEIGHTS)
        layer->n_units = weights->sizes[2];
      if (weights->sizes[0] != layer->n_directions
          || weights->sizes[1] != layer->cell->n_gates * layer->n_units)
        return FALSE;
    }
  return gt_node_input (node, BIASES) == NULL
         || (biases != NULL && biases->dtype == GT_FLOAT32
             && gt_ints_equal (
                 gt_tensor_sizes (biases),
                 GT_INTS (layer->n_directions, 2 * layer->n_units * layer->cell->n_gates)));
}

gboolean
gt_onnx_pack_recurrent (GtNode *node, GCancellable *cancellable, GError **error)
{
  Layer layer = { node->op->data, .dtype = GT_FLOAT32 };

  if (node->op->run != run_layer || !read_attributes (&layer, node, NULL)
      || !can_pack (&layer, node))
    return TRUE;

  g_autoptr (GtRecurrentWeights) packed = gt_recurrent_weights_new ();
  for (int direction = 0; direction < layer.n_directions; direction++)
    {
      for (int i = 0; i < 2; i++)
        {
          g_autoptr (GtTensor) weights =
              gt_select (gt_edge_tensor (node->inputs[INPUT_WEIGHTS + i]), 0, direction, error);

          if (weights == NULL
              || (packed->of[i][direction] = gt_packed_weights_new (weights, 1, cancellable, error))
                     == NULL)
            return FALSE;
        }
      packed->biases[direction] =
          join_biases (&layer, node, gt_edge_tensor (gt_node_input (node, BIASES)), direction,
                       &packed->late_biases[direction], error);
      if (packed->biases[direction] == NULL)
        return FALSE;
    }

  GtEdge *inputs[PEEPHOLES + 1] = { node->inputs[INPUT] };
  for (int i = LENGTHS; i < node->n_inputs; i++)
    inputs[i] = node->inputs[i];
  gt_node_take_over (node, node, node->op, inputs, node->n_inputs);
  node->state = (GtObject *) g_steal_pointer (&packed);
  return TRUE;
}

#define LAYER_ATTRIBUTES                                                                           \
  GT_ONNX_RECURRENT_ATTRIBUTES, GT_OPTIONAL ("layout", INT), GT_OPTIONAL ("output_sequence", INT)

const GtNodeOp gt_onnx_recurrent[] = {
  { "RNN", .n_inputs = 3, .n_optional_inputs = 3, .n_extra_outputs = 1, .run = run_layer,
    .data = &plain_cell, .prepare = prepare_layer, GT_ATTRIBUTES (LAYER_ATTRIBUTES) },
  { "GRU", .n_inputs = 3, .n_optional_inputs = 3, .n_extra_outputs = 1, .run = run_layer,
    .data = &gru_cell, .prepare = prepare_layer,
    GT_ATTRIBUTES (LAYER_ATTRIBUTES, GT_OPTIONAL ("linear_before_reset", INT)) },
  { "LSTM", .n_inputs = 3, .n_optional_inputs = 5, .n_extra_outputs = 2, .run = run_layer,
    .data = &lstm_cell, .prepare = prepare_layer,
    GT_ATTRIBUTES (LAYER_ATTRIBUTES, GT_OPTIONAL ("input_forget", INT)) },
  { NULL },
};
