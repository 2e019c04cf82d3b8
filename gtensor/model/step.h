/* The operators of a graph. A step is one execution of a node, with its input and output values. */
#pragma once

#include "gtensor/base/error.h"
#include "gtensor/model/graph.h"

typedef struct GtRun GtRun;
typedef struct GtEmitter GtEmitter;

typedef struct
{
  const GtNode *node;
  /* One for each of the node's inputs. None if it is left out, or is an empty optional; a full
   * optional is its content, and a sequence is a list. Tensors are strided, with any strides.
   *
   * The executor hands over its own reference where this is a value's last use. So a tensor that
   * gt_tensor_is_private() may be overwritten, and no other may. */
  GtValue *inputs;
  /* One for each of the node's outputs, None at first. They may be views of the inputs. */
  GtValue *outputs;
  /* For running subgraphs. NULL while constants are folded. */
  GtRun *run;
} GtStep;

typedef enum
{
  /* Its inputs need not be tensors, so it checks them itself. */
  GT_NODE_TAKES_VALUES = 1 << 0,
  /* The same inputs may give other outputs, so these are never folded or kept. */
  GT_NODE_IS_RANDOM = 1 << 1,
  /* Its outputs follow from the sizes of its inputs alone. */
  GT_NODE_READS_SIZES = 1 << 2,
  /* Its time can grow with the square of its operands' sizes, so it is never run at load. */
  GT_NODE_IS_QUADRATIC = 1 << 3,
  /* Its inputs may be constants of int4 or uint4. */
  GT_NODE_TAKES_4_BITS = 1 << 4,
} GtNodeFlags;

typedef struct
{
  const char *name;
  GtAttributeType type;
  gboolean is_required;
} GtAttributeSpec;

/* clang-format off */
#define GT_OPTIONAL(name, type) { name, GT_ATTRIBUTE_##type }
#define GT_REQUIRED(name, type) { name, GT_ATTRIBUTE_##type, .is_required = TRUE }
/* clang-format on */

/* Sets the two fields of a GtNodeOp that list its attributes. */
#define GT_ATTRIBUTES(...)                                                                         \
  .attributes = (const GtAttributeSpec[]){ __VA_ARGS__ },                                          \
  .n_attributes = sizeof ((GtAttributeSpec[]){ __VA_ARGS__ }) / sizeof (GtAttributeSpec)

/* More than a file can list, and small enough to add to. */
#define GT_ANY_NUMBER (G_MAXINT / 2)

/* A row of a family's table, which leaves out the fields that are zero:
 *
 *   { "Trilu", .since = 14, .n_inputs = 1, .n_optional_inputs = 1, .run = run_trilu,
 *     GT_ATTRIBUTES (GT_OPTIONAL ("upper", INT)) },
 *
 * The counts and attributes cover all versions of the operator, and are checked at load. */
struct GtNodeOp
{
  const char *name;
  /* Such as "com.microsoft". NULL for the standard domain, and for the nodes that passes make. */
  const char *domain;
  /* The first opset of that domain that has it; 0 if all do. */
  int since;
  /* The required inputs, and how many more may follow them. */
  int n_inputs, n_optional_inputs;
  /* A bit for each of the latter that is required all the same. */
  guint32 also_required;
  /* How many outputs may follow the first. */
  int n_extra_outputs;
  GtNodeFlags flags;
  /* Any other attribute is refused. */
  int n_attributes;
  const GtAttributeSpec *attributes;
  gboolean (*run) (GtStep *step, GError **error);
  /* In place of run, for an operator that is made of others: it emits those at load. Beside run, it
   * may rewrite the node. */
  void (*expand) (GtEmitter *emitter);
  /* For a run function that serves several operators. */
  gconstpointer data;
  /* Refuses at load what the attributes alone rule out, and may set the node's state. Optional. */
  gboolean (*prepare) (GtNode *node, GError **error);
};

/* The tables of ONNX operators of all domains, then NULL. Each ends with a row of no name. */
extern const GtNodeOp *const gt_onnx_families[];

/* Files call the standard domain "" or "ai.onnx". For those this gives "", and otherwise @domain.
 */
static inline const char *
gt_onnx_canonical_domain (const char *domain)
{
  return g_str_equal (domain, "ai.onnx") ? "" : domain;
}

/* @domain is as a file spells it. NULL for an operator that we lack. */
const GtNodeOp *gt_onnx_find_op (const char *domain, const char *name);

/* Whether @op is the operator @name of the standard domain. Another domain may reuse the name. */
static inline gboolean
gt_node_op_is_standard (const GtNodeOp *op, const char *name)
{
  return op->domain == NULL && g_str_equal (op->name, name);
}

/* Some values of TensorProto.DataType. */
enum
{
  GT_ONNX_FLOAT32 = 1,
  GT_ONNX_INT32 = 6,
  GT_ONNX_FLOAT16 = 10,
  GT_ONNX_UINT4 = 21,
  GT_ONNX_INT4,
};

/* GT_DTYPE_NONE, with an error that names the type, for a TensorProto.DataType that we lack. */
GtDType gt_onnx_dtype (gint64 data_type, GError **error);

/* That name, or NULL. */
const char *gt_onnx_lacking_dtype (gint64 data_type);

/* The dtype that holds int4 or uint4, or GT_DTYPE_NONE for any other type. */
static inline GtDType
gt_onnx_4_bit_dtype (gint64 data_type)
{
  return data_type == GT_ONNX_UINT4  ? GT_UINT8
         : data_type == GT_ONNX_INT4 ? GT_INT8
                                     : GT_DTYPE_NONE;
}

/* Runs the node, after checking that its inputs are tensors unless it takes any values. An error
 * names the node. */
gboolean gt_step_run (GtStep *step, GError **error);

/* Borrowed. NULL for an input that is left out. */
static inline GtTensor *
gt_step_tensor (const GtStep *step, int index)
{
  return index < step->node->n_inputs ? gt_value_peek_tensor (&step->inputs[index]) : NULL;
}

static inline gboolean
gt_step_wants (const GtStep *step, int output)
{
  return output < step->node->n_outputs && step->node->outputs[output] != NULL;
}

/* Takes @tensor, and drops it if the output is not wanted. FALSE for NULL, which is a failure. */
static inline gboolean
gt_step_give (GtStep *step, int output, GtTensor *tensor)
{
  if (tensor != NULL && gt_step_wants (step, output))
    gt_value_replace (&step->outputs[output], gt_value_take (GT_TAG_TENSOR, tensor));
  else
    gt_unref (tensor);
  return tensor != NULL;
}

/* Enough for two entries per dimension, as in a list of pads. */
#define GT_MAX_STEP_INTS (2 * GT_MAX_RANK)

typedef struct
{
  gboolean is_given;
  gsize length;
  gint64 values[GT_MAX_STEP_INTS];
} GtStepInts;

static inline GtInts
gt_step_ints (const GtStepInts *ints)
{
  return (GtInts){ ints->values, ints->length };
}

/* Reads input @index, a tensor of integers, or where that is left out the list @attribute, which
 * may be NULL. Many lists moved from an attribute to an input at some opset. */
gboolean gt_step_read_ints (const GtStep *step, int index, const char *attribute, GtStepInts *ints,
                            GError **error);

/* Each reads an input of one element, and leaves @value as it is if that is left out. */
gboolean gt_step_read_int (const GtStep *step, int index, gint64 *value, GError **error);
gboolean gt_step_read_real (const GtStep *step, int index, double *value, GError **error);

/* The index of a string attribute's value in @choices, which ends with NULL. A missing attribute
 * gives 0, and an unknown value -1 and an error. */
int gt_node_get_choice (const GtNode *node, const char *name, const char *const *choices,
                        GError **error);

/* Of rank 0. */
GtTensor *gt_number_new (GtDType dtype, double value, GError **error);

/* Weak scalars, which take the dtype of the tensor that they meet. */
GtTensor *gt_real_scalar (double value, GError **error);
GtTensor *gt_int_scalar (gint64 value, GError **error);
