/* Small ONNX models from text. Statements end with “;”, and spaces part their words:
 *
 *   opset 13;
 *   in x,y float32 [batch,3,?];      Also “optional” and “sequence”. Every part of a type may go.
 *   const w float32 [2] 0.5 1;       Without values, it has small random whole numbers.
 *   a,b = Split x _ axis=1;          “_” is left out. An operator may be “domain:Name”.
 *   c = If p then_branch={ out a; } else_branch={ out b; };
 *   function Scale x y alpha=2.0 { y = LeakyRelu x alpha=@alpha; };       Called as local:Scale.
 *   out c;
 *
 * An attribute is 1, 1.5, [1,2], [1.5,2], a word, @reference or a graph. Messages last until the
 * test ends. */
#pragma once

#include "gtensor/model/onnx/import/import.h"
#include "gtensor/model/run.h"
#include "tests/model/messages.h"
#include "tests/support/support.h"

static inline char **
split_words (const char *text, const char *separators)
{
  char **words = g_strsplit_set (text, separators, -1), **end = words;

  for (char **word = words; *word != NULL; word++)
    if (**word != '\0')
      *end++ = *word;
    else
      g_free (*word);
  *end = NULL;
  g_test_queue_destroy ((GDestroyNotify) g_strfreev, words);
  return words;
}

static inline char *
parse_name (char *word)
{
  return g_str_equal (word, "_") ? word + 1 : word;
}

static inline gint32
parse_data_type (const char *word)
{
  for (gint32 number = 1; number <= GT_N_DTYPES; number++)
    {
      GtDType dtype = gt_onnx_dtype (number, NULL);

      if (g_str_equal (word, dtype != GT_DTYPE_NONE ? gt_dtype_name (dtype) : "string"))
        return number;
    }
  g_error ("“%s” is not a dtype", word);
}

static inline gboolean
take_word (char ***words, const char *word)
{
  g_assert (**words != NULL);

  gboolean is_there = g_str_equal (**words, word);
  *words += is_there;
  return is_there;
}

static inline GtProto__Shape *
parse_shape (const char *word)
{
  GtProto__Shape *shape = NEW_MESSAGE (shape);

  for (char **size = split_words (word, "[,]"); *size != NULL; size++)
    {
      GtProto__Dimension *dimension = APPEND (shape, dims, NEW_MESSAGE (dimension));

      dimension->has_size =
          g_ascii_string_to_signed (*size, 10, -1, G_MAXINT64, &dimension->size, NULL);
      if (!dimension->has_size && **size != '?')
        dimension->symbol = *size;
    }
  return shape;
}

static inline GtProto__Type *
parse_type (char ***words)
{
  gboolean is_optional = take_word (words, "optional"), is_sequence = take_word (words, "sequence");
  GtProto__TensorType *tensor = NEW_MESSAGE (tensor_type);
  GtProto__ContentType *content = NEW_MESSAGE (content_type);
  GtProto__Type *type = NEW_MESSAGE (type);

  if (g_str_equal (**words, ";"))
    return NULL;
  tensor->has_data_type = TRUE;
  tensor->data_type = parse_data_type (*(*words)++);
  tensor->shape = ***words == '[' ? parse_shape (*(*words)++) : NULL;
  if (is_sequence)
    {
      content->sequence = NEW_MESSAGE (sequence_type);
      content->sequence->element = NEW_MESSAGE (element_type);
    }
  *(is_sequence ? &content->sequence->element->tensor : &content->tensor) = tensor;
  if (is_optional)
    {
      type->maybe = NEW_MESSAGE (optional_type);
      type->maybe->content = content;
      return type;
    }
  type->tensor = content->tensor;
  type->sequence = content->sequence;
  return type;
}

static inline GtProto__Tensor *
parse_constant (char ***words)
{
  GtProto__Tensor *proto = NEW_MESSAGE (tensor);
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (double));

  proto->name = parse_name (*(*words)++);
  proto->has_data_type = proto->has_raw_data = TRUE;
  proto->data_type = parse_data_type (*(*words)++);
  for (char **size = split_words (*(*words)++, "[,]"); *size != NULL; size++)
    APPEND (proto, dims, g_ascii_strtoll (*size, NULL, 10));
  while (***words != ';')
    g_array_append_vals (values, &(double){ g_ascii_strtod (*(*words)++, NULL) }, 1);

  GtDType dtype = gt_onnx_dtype (proto->data_type, NULL);
  GtInts sizes = { proto->dims, proto->n_dims };
  g_autoptr (GtTensor) tensor =
      values->len > 0 ? tensor_of (dtype, sizes, (const double *) values->data, values->len)
                      : tensor_random (dtype, sizes);
  proto->raw_data = (ProtobufCBinaryData){ gt_tensor_n_bytes (tensor),
                                           keep_memory (g_memdup2 (gt_tensor_data (tensor),
                                                                   gt_tensor_n_bytes (tensor))) };
  return proto;
}

static inline GtProto__Graph *parse_graph (char ***words, GtProto__Model *model);

static inline GtProto__Attribute *
parse_attribute (char ***words, GtProto__Model *model)
{
  GtProto__Attribute *attribute = NEW_MESSAGE (attribute);
  char **parts = split_words (*(*words)++, "="), *text = parts[1];
  gboolean is_real = strchr (text, '.') != NULL;

  attribute->name = parts[0];
  attribute->has_type = attribute->has_integer = attribute->has_real = TRUE;
  attribute->type = *text == '{'              ? GT_ATTRIBUTE_GRAPH
                    : *text == '['            ? (is_real ? GT_ATTRIBUTE_FLOATS : GT_ATTRIBUTE_INTS)
                    : g_ascii_isalpha (*text) ? GT_ATTRIBUTE_STRING
                    : is_real                 ? GT_ATTRIBUTE_FLOAT
                                              : GT_ATTRIBUTE_INT;
  attribute->integer = g_ascii_strtoll (text, NULL, 10);
  attribute->real = (float) g_ascii_strtod (text, NULL);
  attribute->text = text;
  if (*text == '@')
    attribute->reference = text + 1;
  for (char **item = split_words (text, "[,]"); *text == '[' && *item != NULL; item++)
    {
      APPEND (attribute, ints, g_ascii_strtoll (*item, NULL, 10));
      APPEND (attribute, floats, (float) g_ascii_strtod (*item, NULL));
    }
  attribute->has_graph = *text == '{';
  if (attribute->has_graph)
    attribute->graph = pack_message (parse_graph (words, model));
  return attribute;
}

static inline GtProto__Node *
parse_node (char ***words, GtProto__Model *model)
{
  GtProto__Node *node = NEW_MESSAGE (node);

  for (char **name = split_words (*(*words)++, ","); *name != NULL; name++)
    APPEND (node, outputs, parse_name (*name));
  g_assert_true (take_word (words, "="));

  char **op = split_words (*(*words)++, ":");
  node->op = op[op[1] != NULL];
  if (op[1] != NULL)
    node->domain = op[0];
  while (***words != ';')
    if (strchr (**words, '=') != NULL)
      APPEND (node, attributes, parse_attribute (words, model));
    else
      APPEND (node, inputs, parse_name (*(*words)++));
  return node;
}

static inline GtProto__Function *
parse_function (char ***words, GtProto__Model *model)
{
  GtProto__Function *function = NEW_MESSAGE (function);

  function->domain = (char *) "local";
  function->name = *(*words)++;
  for (char **name = split_words (*(*words)++, ","); *name != NULL; name++)
    APPEND (function, inputs, *name);
  for (char **name = split_words (*(*words)++, ","); *name != NULL; name++)
    APPEND (function, outputs, *name);
  while (!take_word (words, "{"))
    APPEND (function, defaults, parse_attribute (words, model));

  const GtProto__Graph *body = parse_graph (words, model);
  function->nodes = body->nodes;
  function->n_nodes = body->n_nodes;
  return function;
}

static inline void
parse_ports (char ***words, GtProto__Graph *graph, gboolean are_inputs)
{
  char **names = split_words (*(*words)++, ",");
  GtProto__Type *type = parse_type (words);

  for (; *names != NULL; names++)
    {
      GtProto__ValueInfo *port = are_inputs ? APPEND (graph, inputs, NEW_MESSAGE (value_info))
                                            : APPEND (graph, outputs, NEW_MESSAGE (value_info));

      port->name = parse_name (*names);
      port->type = type;
    }
}

static inline GtProto__Graph *
parse_graph (char ***words, GtProto__Model *model)
{
  GtProto__Graph *graph = NEW_MESSAGE (graph);

  while (**words != NULL && !take_word (words, "}"))
    {
      if (take_word (words, "opset"))
        model->opsets[0]->version = g_ascii_strtoll (*(*words)++, NULL, 10);
      else if (take_word (words, "in"))
        parse_ports (words, graph, TRUE);
      else if (take_word (words, "out"))
        parse_ports (words, graph, FALSE);
      else if (take_word (words, "const"))
        APPEND (graph, initializers, parse_constant (words));
      else if (take_word (words, "function"))
        APPEND (model, functions, parse_function (words, model));
      else
        APPEND (graph, nodes, parse_node (words, model));
      g_assert_true (take_word (words, ";"));
    }
  return graph;
}

/* For a test that changes the messages before it loads them. */
static inline GtProto__Model *
parse_model (const char *text)
{
  GtProto__Model *model = NEW_MESSAGE (model);
  GtProto__Opset *opset = APPEND (model, opsets, NEW_MESSAGE (opset));
  g_auto (GStrv) statements = g_strsplit (text, ";", -1);
  g_autofree char *spaced = g_strjoinv (" ; ", statements);
  char **words = split_words (spaced, " \n");

  opset->has_version = TRUE;
  opset->version = GT_NEWEST_OPSET;
  if (strstr (text, "com.microsoft:") != NULL)
    {
      opset = APPEND (model, opsets, NEW_MESSAGE (opset));
      opset->domain = (char *) "com.microsoft";
      opset->has_version = TRUE;
      opset->version = 1;
    }
  model->graph = parse_graph (&words, model);
  return model;
}

static inline GBytes *
pack_model (const GtProto__Model *proto)
{
  ProtobufCBinaryData packed = pack_message (proto);

  return g_bytes_new (packed.data, packed.len);
}

static inline GtModel *
load_proto (const GtProto__Model *proto, GError **error)
{
  g_autoptr (GBytes) bytes = pack_model (proto);

  return gt_model_new_from_bytes (bytes, NULL, error);
}

static inline GtModel *
load_model (const char *text, GError **error)
{
  return load_proto (parse_model (text), error);
}

/* Takes @tensor, and keeps it until the test ends. */
static inline GtValue
tensor_value (GtTensor *tensor)
{
  g_test_queue_destroy (gt_unref, tensor);
  return gt_value_take (GT_TAG_TENSOR, tensor);
}

#define VALUES(...) ((const GtValue[]){ __VA_ARGS__ })
#define VECTOR(dtype, ...)                                                                         \
  tensor_value (tensor_of (dtype, GT_INTS (sizeof ((double[]){ __VA_ARGS__ }) / sizeof (double)),  \
                           DOUBLES (__VA_ARGS__)))
#define SCALAR(dtype, number) tensor_value (tensor_of (dtype, GT_NO_INTS, DOUBLES (number)))

static inline GtValue *
values_keep_memory (gsize length)
{
  GtValues *values = keep_memory (g_new (GtValues, 1));

  ok (gt_values_init (values, length, MUST));
  g_test_queue_destroy ((GDestroyNotify) gt_values_clear, values);
  return values->items;
}

/* The outputs last until the test ends. */
static inline GtValue *
run_model (GtModel *model, const GtValue *inputs, GError **error)
{
  GtValue *outputs = values_keep_memory (model->outputs->len);

  gt_model_run (model, inputs, outputs, NULL, NULL, error);
  return outputs;
}

static inline GtValue *
run_text (const char *text, const GtValue *inputs, GError **error)
{
  g_autoptr (GtModel) model = load_model (text, error);

  return model != NULL ? run_model (model, inputs, error) : values_keep_memory (1);
}
