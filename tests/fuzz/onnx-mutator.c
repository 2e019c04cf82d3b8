/* libFuzzer's mutations for ONNX: each unpacks a model, edits its messages and packs it again. */
#include "gtensor/cpu/tile.h"
#include "gtensor/model/step.h"
#include "tests/fuzz/fuzz.h"
#include "tests/model/messages.h"

#include <math.h>

#define MAX_ELEMENTS (1 << 14)
#define MAX_EDITS 4
#define MAX_SPLICED_NODES 6

size_t LLVMFuzzerMutate (uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator (uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerCustomCrossOver (const uint8_t *data, size_t size, const uint8_t *other,
                                  size_t other_size, uint8_t *out, size_t max_size, unsigned seed);

static GRand *dice;
/* All memory of one mutation. */
static GPtrArray *arena;

/* This replaces that of the test support, which the target does not link. */
gpointer
keep_memory (gpointer memory)
{
  g_ptr_array_add (arena, memory);
  return memory;
}

/* The spare room is what APPEND() counts on. */
static gpointer
allocate (gpointer data, gsize size)
{
  return keep_memory (g_malloc0 (2 * size + 1));
}

static void
release (gpointer data, gpointer block)
{
}

static gpointer
unpack (const ProtobufCMessageDescriptor *type, const guint8 *data, gsize size)
{
  return protobuf_c_message_unpack (type, &(ProtobufCAllocator){ allocate, release }, size, data);
}

static int
below (gsize limit)
{
  return g_rand_int_range (dice, 0, (gint32) limit);
}

#define ONE_IN(n) (below (n) == 0)
#define PICK(array) ((array)[below (G_N_ELEMENTS (array))])
#define PICK_OF(message, field)                                                                    \
  ((message)->n_##field > 0 ? (message)->field[below ((message)->n_##field)] : NULL)

static gint64
draw_integer (gint64 old)
{
  static const gint64 edges[] = {
    8,         16,         17,         32,        33,        65,
    255,       G_MAXINT16, G_MAXINT32, 1LL << 31, 1LL << 32, (1LL << 32) + 1,
    1LL << 40, 1LL << 50,  1LL << 56,  1LL << 58, 1LL << 62, G_MAXINT64 - 1,
    G_MAXINT64
  };

  if (ONE_IN (3))
    return ONE_IN (4) ? -PICK (edges) - below (2) : PICK (edges);
  return ONE_IN (3)   ? (gint64) ((guint64) old + below (5) - 2)
         : ONE_IN (4) ? -below (5)
                      : below (6);
}

static gint64
draw_size (gint64 old)
{
  gint64 size = draw_integer (old);

  return size < 0 ? below (2) : size;
}

static double
draw_real (void)
{
  static const double edges[] = { 0,      1e-45,  1e-30, 1e-8, 1e-3,     1e4,
                                  0x1p31, 0x1p63, 1e30,  3e38, INFINITY, NAN };

  return (ONE_IN (4) ? -1 : 1) * (ONE_IN (2) ? PICK (edges) : below (13) / 4.0);
}

static char *
draw_word (char *old)
{
  static const char words[] =
      "NOTSET SAME_UPPER SAME_LOWER VALID constant reflect edge wrap none add mul max min mean sum avg linear nearest cubic circular tanh zeros border reflection half_pixel output_half_pixel half_pixel_symmetric pytorch_half_pixel align_corners asymmetric tf_crop_and_resize tf_half_pixel_for_nn round_prefer_ceil floor ceil not_larger not_smaller reverse bidirectional Relu Softsign Softplus LeakyRelu ThresholdedRelu Elu Affine ScaledTanh HardSigmoid LEFT DCR TF ...ij,...j->...i ii ij,jk,kl i,i->";
  static char **split;

  if (split == NULL)
    split = g_strsplit (words, " ", -1);
  if (old[0] == '\0' || ONE_IN (2))
    return split[below (g_strv_length (split))];

  char *changed = keep_memory (g_strdup (old));
  changed[below (strlen (old))] = PICK ("ijkb.,->");
  return changed;
}

static char *
new_name (void)
{
  return keep_memory (g_strdup_printf ("v%x", below (1 << 16)));
}

static gint32
draw_data_type (void)
{
  return ONE_IN (3) ? PICK (((gint32[]){ 1, 7 })) : 1 + below (16);
}

static void
edit_list (gint64 **list, gsize *length, gint64 (*draw) (gint64 old))
{
  gsize new_length = *length > 0 && !ONE_IN (4) ? *length
                     : ONE_IN (8)               ? (gsize) below (19)
                     : ONE_IN (2)               ? (gsize) below (5)
                                                : *length + 1;
  gint64 *values = allocate (NULL, new_length * sizeof *values);

  for (gsize i = 0; i < new_length; i++)
    values[i] = i < *length ? (*list)[i] : 1;
  for (int n = new_length > 0 ? 1 + ONE_IN (3) : 0; n > 0; n--)
    {
      gint64 *value = &values[below (new_length)];

      *value = draw (*value);
    }
  *list = values;
  *length = new_length;
}

/* Gives @tensor as many elements as its sizes need. They repeat its old ones, which are of
 * @old_type. */
static void
refill (GtProto__Tensor *tensor, gint32 old_type)
{
  GtDType dtype = gt_onnx_dtype (tensor->data_type, NULL),
          old_dtype = gt_onnx_dtype (old_type, NULL);
  GtInts sizes = { tensor->dims, tensor->n_dims };

  if (dtype == GT_DTYPE_NONE || old_dtype == GT_DTYPE_NONE || !gt_sizes_check (sizes, NULL)
      || gt_ints_product (sizes) > MAX_ELEMENTS)
    return;

  gint64 numel = gt_ints_product (sizes), width = gt_dtype_size (dtype);
  gint64 n_old =
      old_dtype != GT_BOOL ? (gint64) tensor->raw_data.len / gt_dtype_size (old_dtype) : 0;
  guint8 *data = allocate (NULL, numel * width);
  for (gint64 i = 0; i < numel; i++)
    if (n_old > 0)
      gt_convert (data + i * width, dtype,
                  tensor->raw_data.data + i % n_old * gt_dtype_size (old_dtype), old_dtype, 1);
    else
      gt_convert (data + i * width, dtype, &(gint64){ below (4) }, GT_INT64, 1);
  tensor->has_data_type = tensor->has_raw_data = TRUE;
  tensor->raw_data = (ProtobufCBinaryData){ numel * width, data };
}

static void
edit_element (GtProto__Tensor *tensor)
{
  GtDType dtype = gt_onnx_dtype (tensor->data_type, NULL);
  gsize width = dtype != GT_DTYPE_NONE ? gt_dtype_size (dtype) : G_MAXSSIZE;

  if (tensor->raw_data.len < width)
    return;

  guint8 *element = tensor->raw_data.data + below (tensor->raw_data.len / width) * width;
  if (gt_dtype_category (dtype) >= GT_CATEGORY_FLOAT)
    gt_convert (element, dtype, &(double){ draw_real () }, GT_FLOAT64, 1);
  else
    gt_convert (element, dtype, &(gint64){ draw_integer ((gint8) element[0]) }, GT_INT64, 1);
}

static void
edit_tensor (GtProto__Tensor *tensor)
{
  gint32 old_type = tensor->data_type;

  if (ONE_IN (6))
    tensor->data_type = draw_data_type ();
  else if (ONE_IN (3))
    edit_list (&tensor->dims, &tensor->n_dims, draw_size);
  refill (tensor, old_type);
  edit_element (tensor);
}

static GtProto__Tensor *
new_tensor (void)
{
  GtProto__Tensor *tensor = NEW_MESSAGE (tensor);

  tensor->name = new_name ();
  tensor->data_type = draw_data_type ();
  if (ONE_IN (2))
    APPEND (tensor, dims, below (5));
  edit_tensor (tensor);
  return tensor;
}

/* NULL for a port of another kind, or without sizes. */
static GtProto__TensorType *
tensor_type_of (const GtProto__ValueInfo *port)
{
  GtProto__TensorType *type = port != NULL && port->type != NULL ? port->type->tensor : NULL;

  return type != NULL && type->shape != NULL ? type : NULL;
}

/* The port as a tensor without elements. */
static GtProto__Tensor *
outline_port (const GtProto__ValueInfo *port)
{
  GtProto__Tensor *tensor = NEW_MESSAGE (tensor);
  const GtProto__TensorType *type = tensor_type_of (port);

  tensor->name = port->name;
  tensor->data_type = type->data_type;
  for (gsize d = 0; d < type->shape->n_dims; d++)
    APPEND (tensor, dims, type->shape->dims[d]->size);
  return tensor;
}

static GtProto__ValueInfo *
port_like (const GtProto__Tensor *tensor)
{
  GtProto__ValueInfo *port = NEW_MESSAGE (value_info);

  port->name = tensor->name;
  port->type = NEW_MESSAGE (type);
  port->type->tensor = NEW_MESSAGE (tensor_type);
  port->type->tensor->has_data_type = TRUE;
  port->type->tensor->data_type = tensor->data_type;
  port->type->tensor->shape = NEW_MESSAGE (shape);
  for (gsize d = 0; d < tensor->n_dims; d++)
    {
      GtProto__Dimension *dimension =
          APPEND (port->type->tensor->shape, dims, NEW_MESSAGE (dimension));

      dimension->has_size = TRUE;
      dimension->size = tensor->dims[d];
    }
  return port;
}

static void
edit_input (GtProto__Graph *graph)
{
  gsize index = below (MAX (graph->n_inputs, 1));

  if (graph->n_inputs == 0 || tensor_type_of (graph->inputs[index]) == NULL)
    return;

  GtProto__Tensor *tensor = outline_port (graph->inputs[index]);
  if (!ONE_IN (5))
    {
      edit_tensor (tensor);
      graph->inputs[index] = port_like (tensor);
      return;
    }
  for (gsize d = 0; d < tensor->n_dims; d++)
    tensor->dims[d] = tensor->dims[d] < 0 ? 2 : tensor->dims[d];
  refill (tensor, tensor->data_type);
  APPEND (graph, initializers, tensor);
  graph->inputs[index] = graph->inputs[--graph->n_inputs];
}

static void
edit_constant (GtProto__Graph *graph)
{
  if (graph->n_initializers == 0)
    return;

  gsize index = below (graph->n_initializers);
  edit_tensor (graph->initializers[index]);
  if (ONE_IN (12))
    {
      APPEND (graph, inputs, port_like (graph->initializers[index]));
      graph->initializers[index] = graph->initializers[--graph->n_initializers];
    }
}

static void
substitute (GtProto__Tensor *tensor, gboolean is_type, gint64 old, gint64 new)
{
  gint32 old_type = tensor->data_type;

  if (is_type && tensor->data_type == old)
    tensor->data_type = (gint32) new;
  for (gsize d = 0; d < tensor->n_dims && !is_type; d++)
    tensor->dims[d] = tensor->dims[d] == old ? new : tensor->dims[d];
  refill (tensor, old_type);
}

static void
substitute_everywhere (GtProto__Graph *graph, gboolean is_type, gint64 old, gint64 new)
{
  for (gsize i = 0; i < graph->n_initializers; i++)
    substitute (graph->initializers[i], is_type, old, new);
  for (gsize i = 0; i < graph->n_inputs; i++)
    if (tensor_type_of (graph->inputs[i]) != NULL)
      {
        GtProto__Tensor *tensor = outline_port (graph->inputs[i]);

        substitute (tensor, is_type, old, new);
        graph->inputs[i] = port_like (tensor);
      }
}

/* Changes one size or dtype wherever it occurs, so that operands go on fitting each other. */
static void
edit_everywhere (GtProto__Graph *graph)
{
  const GtProto__ValueInfo *port = PICK_OF (graph, inputs);
  const GtProto__Tensor *sample = tensor_type_of (port) != NULL && !ONE_IN (4)
                                      ? outline_port (port)
                                      : PICK_OF (graph, initializers);

  if (sample == NULL)
    return;
  if (sample->n_dims == 0 || ONE_IN (4))
    {
      substitute_everywhere (graph, TRUE, sample->data_type, draw_data_type ());
      return;
    }

  gint64 old = sample->dims[below (sample->n_dims)];
  gint64 new = ONE_IN (6) ? 0 : draw_size (old);
  /* Only an empty tensor can have a huge size. */
  if (new > MAX_ELEMENTS)
    substitute_everywhere (graph, FALSE, sample->dims[below (sample->n_dims)], 0);
  substitute_everywhere (graph, FALSE, old, new);
}

static void edit_graph (GtProto__Graph *graph);

static void
edit_value (GtProto__Attribute *attribute)
{
  GtProto__Graph *graph =
      attribute->has_graph
          ? unpack (&gt_proto__graph__descriptor, attribute->graph.data, attribute->graph.len)
          : NULL;

  if (graph != NULL)
    {
      edit_graph (graph);
      attribute->graph = pack_message (graph);
    }
  attribute->has_integer = attribute->type == GT_ATTRIBUTE_INT;
  attribute->integer = draw_integer (attribute->integer);
  attribute->has_real = attribute->type == GT_ATTRIBUTE_FLOAT;
  attribute->real = (float) draw_real ();
  if (attribute->type == GT_ATTRIBUTE_STRING)
    attribute->text = draw_word (attribute->text);
  if (attribute->type == GT_ATTRIBUTE_INTS)
    edit_list (&attribute->ints, &attribute->n_ints, draw_integer);
  if (attribute->type == GT_ATTRIBUTE_TENSOR)
    attribute->tensor = new_tensor ();
  if (attribute->type == GT_ATTRIBUTE_FLOATS && attribute->n_floats > 0 && ONE_IN (2))
    attribute->floats[below (attribute->n_floats)] = attribute->real;
  else if (attribute->type == GT_ATTRIBUTE_FLOATS)
    APPEND (attribute, floats, attribute->real);
  for (int n = attribute->type == GT_ATTRIBUTE_STRINGS ? 1 + below (3) : 0; n > 0; n--)
    APPEND (attribute, strings, draw_word ((char *) ""));
}

/* One that the operator has, and that the node is given if it lacks it. May be NULL. */
static GtProto__Attribute *
pick_attribute (GtProto__Node *node)
{
  const GtNodeOp *op = gt_onnx_find_op (node->domain, node->op);

  if (op == NULL || op->n_attributes == 0 || (node->n_attributes > 0 && ONE_IN (2)))
    return PICK_OF (node, attributes);

  const GtAttributeSpec *spec = &op->attributes[below (op->n_attributes)];
  for (gsize i = 0; i < node->n_attributes; i++)
    if (g_str_equal (node->attributes[i]->name, spec->name))
      return node->attributes[i];

  GtProto__Attribute *attribute = APPEND (node, attributes, NEW_MESSAGE (attribute));
  attribute->name = (char *) spec->name;
  attribute->has_type = TRUE;
  attribute->type = (gint32) spec->type;
  return attribute;
}

static void
edit_attribute (GtProto__Graph *graph)
{
  GtProto__Node *node = PICK_OF (graph, nodes);
  GtProto__Attribute *attribute = node != NULL ? pick_attribute (node) : NULL;

  if (attribute != NULL && ONE_IN (12))
    node->n_attributes--;
  else if (attribute != NULL)
    edit_value (attribute);
}

/* The name of any value, or of a new constant. */
static char *
pick_value (GtProto__Graph *graph)
{
  const GtProto__Node *node = PICK_OF (graph, nodes);

  if (node != NULL && node->n_outputs > 0 && ONE_IN (3))
    return PICK_OF (node, outputs);
  if (graph->n_inputs > 0 && ONE_IN (2))
    return graph->inputs[below (graph->n_inputs)]->name;
  if (graph->n_initializers == 0 || ONE_IN (2))
    return APPEND (graph, initializers, new_tensor ())->name;
  return graph->initializers[below (graph->n_initializers)]->name;
}

static void
add_output (GtProto__Graph *graph, char *name)
{
  APPEND (graph, outputs, NEW_MESSAGE (value_info))->name = name;
}

static void
rewire (GtProto__Graph *graph)
{
  GtProto__Node *node = PICK_OF (graph, nodes);

  if (node == NULL || ONE_IN (8))
    add_output (graph, pick_value (graph));
  else if (ONE_IN (8))
    add_output (graph, APPEND (node, outputs, new_name ()));
  else if (node->n_outputs > 0 && ONE_IN (12))
    node->outputs[below (node->n_outputs)] = (char *) "";
  else if (node->n_inputs == 0 || ONE_IN (4))
    APPEND (node, inputs, pick_value (graph));
  else if (ONE_IN (6))
    node->n_inputs--;
  else
    node->inputs[below (node->n_inputs)] = ONE_IN (8) ? (char *) "" : pick_value (graph);
}

static void
give_operator (GtProto__Graph *graph, GtProto__Node *node, const GtNodeOp *op)
{
  node->op = (char *) op->name;
  node->domain = (char *) (op->domain != NULL ? op->domain : "");
  node->n_attributes = 0;
  node->n_inputs = MIN (node->n_inputs, (gsize) (op->n_inputs + op->n_optional_inputs));
  while (node->n_inputs < (gsize) op->n_inputs)
    APPEND (node, inputs, pick_value (graph));
}

static const GtNodeOp *
draw_operator (void)
{
  g_autoptr (GPtrArray) ops = g_ptr_array_new ();

  for (const GtNodeOp *const *family = gt_onnx_families; *family != NULL; family++)
    for (const GtNodeOp *op = *family; op->name != NULL; op++)
      g_ptr_array_add (ops, (gpointer) op);
  return ops->pdata[below (ops->len)];
}

static void
change_operator (GtProto__Graph *graph)
{
  if (graph->n_nodes > 0)
    give_operator (graph, graph->nodes[below (graph->n_nodes)], draw_operator ());
}

/* Puts a node before an input of another. Most make a view, or a tensor that may be overwritten. */
static void
insert_node (GtProto__Graph *graph)
{
  static const char *const usual[] = { "Expand",  "Transpose", "Neg",     "Tile",
                                       "Reshape", "Slice",     "Identity" };
  GtProto__Node *reader = PICK_OF (graph, nodes), *node = NEW_MESSAGE (node);

  if (reader == NULL || reader->n_inputs == 0)
    return;

  char **input = &reader->inputs[below (reader->n_inputs)];
  APPEND (node, inputs, *input);
  give_operator (graph, node, ONE_IN (3) ? draw_operator () : gt_onnx_find_op ("", PICK (usual)));
  *input = APPEND (node, outputs, new_name ());
  APPEND (graph, nodes, node);
}

static void
edit_graph (GtProto__Graph *graph)
{
  static void (*const edits[]) (GtProto__Graph * graph) = {
    edit_input,      edit_input,      edit_constant,   edit_constant,   edit_constant,
    edit_everywhere, edit_everywhere, edit_everywhere, edit_attribute,  edit_attribute,
    edit_attribute,  edit_attribute,  rewire,          change_operator, insert_node
  };

  PICK (edits) (graph);
}

static void
edit_model (GtProto__Model *model)
{
  GtProto__Function *function = ONE_IN (3) ? PICK_OF (model, functions) : NULL;

  if (function != NULL)
    {
      GtProto__Graph *body = NEW_MESSAGE (graph);

      body->nodes = function->nodes;
      body->n_nodes = function->n_nodes;
      edit_graph (body);
      function->nodes = body->nodes;
      function->n_nodes = body->n_nodes;
    }
  else if (ONE_IN (12))
    model->producer_name = new_name ();
  else if (model->n_opsets > 0 && ONE_IN (20))
    model->opsets[0]->version = 1 + below (26);
  else
    edit_graph (model->graph);
}

/* NULL unless the bytes are a model with a graph. */
static GtProto__Model *
begin (const guint8 *data, gsize size, guint seed)
{
  if (arena == NULL)
    {
      arena = g_ptr_array_new_with_free_func (g_free);
      dice = g_rand_new ();
    }
  g_ptr_array_set_size (arena, 0);
  g_rand_set_seed (dice, seed);

  GtProto__Model *model = unpack (&gt_proto__model__descriptor, data, size);
  return model != NULL && model->graph != NULL ? model : NULL;
}

/* 0 if it does not fit. */
static gsize
finish (const GtProto__Model *model, guint8 *out, gsize max_size)
{
  return protobuf_c_message_get_packed_size (&model->base) <= max_size
             ? protobuf_c_message_pack (&model->base, out)
             : 0;
}

size_t
LLVMFuzzerCustomMutator (uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
  GtProto__Model *model = begin (data, size, seed);

  if (model == NULL || ONE_IN (50))
    return LLVMFuzzerMutate (data, size, max_size);
  for (int n = ONE_IN (2) ? 0 : below (MAX_EDITS); n >= 0; n--)
    edit_model (model);
  return finish (model, data, max_size);
}

/* The first input becomes @first, and every other name gets @prefix. */
static void
rename_value (char **name, const GtProto__Graph *graph, char *first, const char *prefix)
{
  if (graph->n_inputs > 0 && g_str_equal (*name, graph->inputs[0]->name))
    *name = first;
  else if (**name != '\0')
    *name = keep_memory (g_strconcat (prefix, *name, NULL));
}

/* Feeds a value of one model to the graph of the other. */
size_t
LLVMFuzzerCustomCrossOver (const uint8_t *data, size_t size, const uint8_t *other,
                           size_t other_size, uint8_t *out, size_t max_size, unsigned seed)
{
  GtProto__Model *model = begin (data, size, seed);
  const GtProto__Model *donor = unpack (&gt_proto__model__descriptor, other, other_size);

  if (model == NULL || donor == NULL || donor->graph == NULL
      || model->graph->n_nodes + donor->graph->n_nodes > MAX_SPLICED_NODES || !ONE_IN (8))
    return 0;

  GtProto__Graph *graph = model->graph, *added = donor->graph;
  char *prefix = new_name (), *first = pick_value (graph);
  for (gsize i = 0; i < added->n_nodes; i++)
    {
      GtProto__Node *node = APPEND (graph, nodes, added->nodes[i]);

      for (gsize j = 0; j < node->n_inputs; j++)
        rename_value (&node->inputs[j], added, first, prefix);
      for (gsize j = 0; j < node->n_outputs; j++)
        rename_value (&node->outputs[j], added, first, prefix);
    }
  for (gsize i = 0; i < added->n_initializers; i++)
    rename_value (&APPEND (graph, initializers, added->initializers[i])->name, added, first,
                  prefix);
  for (gsize i = 1; i < added->n_inputs; i++)
    rename_value (&APPEND (graph, inputs, added->inputs[i])->name, added, first, prefix);
  for (gsize i = 0; i < added->n_outputs; i++)
    rename_value (&APPEND (graph, outputs, added->outputs[i])->name, added, first, prefix);
  return finish (model, out, max_size);
}
