/* The description of an operator, as the generator writes it, and the one way of calling it. */
#pragma once

#include "native.h"

#define GTP_MAX_PARAMS 12
#define GTP_MAX_RESULTS 4
#define GTP_MAX_INTEGERS 16

typedef enum
{
  GTP_ARG_TENSOR,
  GTP_ARG_TENSORS,
  GTP_ARG_INT,
  GTP_ARG_INTS,
  GTP_ARG_FLOAT,
  GTP_ARG_BOOL,
  GTP_ARG_DTYPE,
  GTP_ARG_CHOICE,
  GTP_ARG_STRING,
  GTP_ARG_GENERATOR,
} GtpArgType;

typedef union
{
  /* First, so that zeroing the union zeroes all of it. */
  struct
  {
    gpointer values;
    gsize length;
  } list;
  gpointer object;
  gint64 integer; /* also bools, dtypes and choices */
  double real;
  const char *string;
} GtpArg;

typedef struct
{
  const char *name;
  GtpArgType type;
  gboolean has_default;
  GtpArg fallback;
  GtpClass *klass; /* of a dtype, a choice or a generator */
} GtpParam;

typedef enum
{
  GTP_RETURNS_TENSORS,
  GTP_RETURNS_LIST,
  /* One of its arguments, with no new reference. */
  GTP_RETURNS_TARGET,
} GtpReturns;

typedef struct
{
  const char *name;
  const GtpParam *params;
  int n_params;
  GtpReturns returns;
  int n_results;
  /* Elementwise, a reduction or a view: the operands bound its work, and it takes no lock. */
  gboolean is_simple;
  /* Returns the first result. */
  gpointer (*run) (const GtpArg *args, GTensor **other_results, GError **error);
} GtpOperator;

/* The converted arguments of one call, and what must live until it ends. */
typedef struct
{
  const GtpOperator *op;
  PyObject *const *given; /* one per parameter, NULL where it was left out */
  GtpArg args[GTP_MAX_PARAMS];
  struct
  {
    gpointer data;
    GDestroyNotify destroy;
  } owned[GTP_MAX_PARAMS];
  int n_owned;
  /* Room for the usual lists. */
  gint64 integers[GTP_MAX_INTEGERS];
  Py_ssize_t n_integers;
  /* The parameter whose argument is of the wrong type, if that is why the conversion failed. No
   * exception is raised for it, since an operator such as + must answer NotImplemented. */
  int mismatch;
} GtpCall;

/* Call gtp_call_clear() whether this fails or not. */
gboolean gtp_call_init (GtpCall *call, const GtpOperator *op, PyObject *const *given);
void gtp_call_clear (GtpCall *call);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (GtpCall, gtp_call_clear)

/* For a method, or with a NULL @self for a static one. */
PyObject *gtp_call_method (const GtpOperator *op, PyObject *self, PyObject *const *args,
                           Py_ssize_t n_args, PyObject *keywords);

/* For a sign such as +: operands of the wrong type give NotImplemented. */
PyObject *gtp_call_sign (const GtpOperator *op, PyObject *const *operands);

extern PyMethodDef gtp_operator_methods[];
