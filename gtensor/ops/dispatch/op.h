/* The description of an operator, as the generator writes it from a table, and the one way in which
 * every operator is called. doc/architecture.md explains the tables. */
#pragma once

#include "gtensor/core/generator.h"
#include "gtensor/core/tensor.h"
#include "gtensor/cpu/isa.h"

#define GT_MAX_PARAMS 12
#define GT_MAX_RESULTS 4
#define GT_MAX_KEPT 4

typedef enum
{
  GT_ARG_TENSOR,
  GT_ARG_TENSORS,
  GT_ARG_INT,
  GT_ARG_INTS,
  GT_ARG_FLOAT,
  GT_ARG_BOOL,
  GT_ARG_DTYPE,
  GT_ARG_CHOICE,
  GT_ARG_STRING,
  GT_ARG_GENERATOR,
} GtArgType;

/* A borrowed list. */
typedef struct
{
  GtTensor *const *values;
  gsize length;
} GtTensors;

typedef union
{
  GtTensor *tensor;
  GtTensors tensors;
  gint64 integer;
  GtInts ints;
  double real;
  gboolean boolean;
  GtDType dtype;
  int choice;
  const char *string;
  GtGenerator *generator; /* NULL for the default one */
  /* A result that is a list of tensors, which the array frees. */
  GPtrArray *list;
  /* Public objects, until gt_call_operator() replaces them with their cores. */
  gpointer wrapper;
  struct
  {
    gconstpointer values;
    gsize length;
  } wrappers;
} GtArg;

typedef struct
{
  const char *name;
  GtArgType type;
  /* A tensor with a default may be NULL, and a list of tensors empty. An empty list of integers
   * stands for its default. */
  gboolean has_default;
  GtArg fallback;
  /* The names of a choice's values, then NULL. */
  const char *const *choices;
  /* For indices and masks: the tensor plays no part in the dtype rule. */
  gboolean keeps_dtype;
  /* For weights: the implementation gets a quantized tensor as it is. */
  gboolean takes_quantized;
} GtParam;

/* The tensors in an argument, of which most types have none. */
static inline GtTensors
gt_arg_tensors (const GtParam *param, const GtArg *arg)
{
  if (param->type == GT_ARG_TENSORS)
    return arg->tensors;
  return (GtTensors){ &arg->tensor, param->type == GT_ARG_TENSOR && arg->tensor != NULL };
}

/* How the dtype that an operator works in follows from its tensors', unless a dtype argument names
 * it. With no tensors it is float32, or int64 for GT_RULE_ACCUMULATE. */
typedef enum
{
  GT_RULE_FIRST,
  GT_RULE_PROMOTE,
  GT_RULE_INEXACT,
  GT_RULE_ACCUMULATE,
} GtDTypeRule;

/* How the result's dtype follows from that. */
typedef enum
{
  GT_RESULT_SAME,
  GT_RESULT_BOOL,
  GT_RESULT_INDEX,
  GT_RESULT_REAL,
  GT_RESULT_COMPLEX,
} GtResultRule;

/* Which opaque operands the implementation gets as they are. It gets the others as dense copies. */
typedef enum
{
  GT_OPAQUE_CONVERT,
  GT_OPAQUE_DNNL,
  GT_OPAQUE_ANY,
  /* For views, which need a storage. */
  GT_OPAQUE_REFUSE,
} GtOpaquePolicy;

typedef struct GtOp GtOp;
typedef struct GtGradient GtGradient;

/* What is settled before an implementation runs. */
typedef struct
{
  const GtOp *op;
  GtDType operand_dtype;
  GtDType dtype; /* the result's */
  /* Where the caller wants the result, or NULL. It can be written, and can hold the dtype. An
   * implementation may write there and return it; any other result is copied there for it. */
  GtTensor *out;
  gboolean has_dnnl_operand;
  /* NULL unless the call is being recorded. Then the implementation may store here up to
   * GT_MAX_KEPT intermediate tensors for its gradient, as with PyTorch's save_for_backward. The
   * call takes their references. */
  GtTensor **kept;
} GtCall;

typedef gboolean GtOpFunc (const GtCall *call, const GtArg *args, GtArg *results, GError **error);

struct GtOp
{
  const char *name;
  const GtParam *params;
  int n_params;
  int n_results;
  GtDTypeRule dtype_rule;
  GtResultRule result_rule;
  /* Bit c is set if the operand dtype may be of category c. */
  guint categories;
  GtOpaquePolicy opaque;
  /* With a oneDNN operand the result is a oneDNN tensor, and otherwise a strided one. */
  gboolean keeps_dnnl;
  /* It checks and writes its first operand, and returns that. */
  gboolean is_in_place;
  gboolean returns_list;
  GtOpFunc *run;
  /* Runs instead if an operand is sparse. NULL refuses those. */
  GtOpFunc *run_sparse;
  /* An operator has a gradient, or is composed of others that record theirs, or neither. */
  const GtGradient *gradient;
  gboolean is_composed;
  /* For an operator that a family's driver runs: its kernel, by instruction set. */
  gconstpointer kernels[GT_N_BASE_ISAS];
};

/* Every operator, then NULL. */
extern const GtOp *const gt_ops[];

/* Checks and converts @args, which it borrows and may change, then runs @op. The caller owns the
 * results, of which the first is @out if that is given. Errors name the operator. */
gboolean gt_op_invoke (const GtOp *op, GtArg *args, GtTensor *out, GtArg *results, GError **error);

static inline gconstpointer
gt_op_kernel (const GtOp *op)
{
  return op->kernels[gt_isa_base ()];
}

/* The error for a call whose dtype the operator has no kernel for. */
gboolean gt_call_refuse_dtype (const GtCall *call, GError **error);
