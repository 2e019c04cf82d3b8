/* Matches arguments to parameters, runs the operator and wraps its results. */
#include "operator.h"

static gboolean
is_small (const GtpCall *call)
{
  double work = 1;

  if (!call->op->is_simple)
    return FALSE;
  for (int i = 0; i < call->op->n_params; i++)
    if (call->op->params[i].type == GTP_ARG_TENSOR && call->args[i].object != NULL)
      work *= (double) g_tensor_get_numel (call->args[i].object);
  return work <= GTP_SMALL_WORK;
}

/* Fills @sequence, if there is one, with wrappers of the borrowed @tensors. Takes @sequence. */
static PyObject *
wrap_all (PyObject *sequence, int (*set_item) (PyObject *, Py_ssize_t, PyObject *),
          GTensor *const *tensors, gsize n_tensors)
{
  for (gsize i = 0; i < n_tensors && sequence != NULL; i++)
    {
      PyObject *item = pygobject_new ((GObject *) tensors[i]);

      if (item == NULL || set_item (sequence, (Py_ssize_t) i, item) < 0)
        Py_CLEAR (sequence);
    }
  return sequence;
}

static PyObject *
run (const GtpCall *call)
{
  const GtpOperator *op = call->op;
  GTensor *results[GTP_MAX_RESULTS];
  GError *error = NULL;

  PyThreadState *suspended = is_small (call) ? NULL : PyEval_SaveThread ();
  gpointer first = op->run (call->args, results + 1, &error);
  if (suspended != NULL)
    PyEval_RestoreThread (suspended);

  if (first == NULL)
    return gtp_raise (error);
  if (op->returns == GTP_RETURNS_TARGET)
    return pygobject_new (first);
  if (op->returns == GTP_RETURNS_LIST)
    {
      g_autoptr (GPtrArray) list = first;

      return wrap_all (PyList_New (list->len), PyList_SetItem, (GTensor **) list->pdata, list->len);
    }
  if (op->n_results == 1)
    return gtp_wrap (first, NULL);

  results[0] = first;
  PyObject *tuple = wrap_all (PyTuple_New (op->n_results), PyTuple_SetItem, results, op->n_results);
  for (int i = 0; i < op->n_results; i++)
    g_object_unref (results[i]);
  return tuple;
}

PyObject *
gtp_call_sign (const GtpOperator *op, PyObject *const *operands)
{
  g_auto (GtpCall) call;

  if (gtp_call_init (&call, op, operands))
    return run (&call);
  return call.mismatch >= 0 ? Py_NewRef (Py_NotImplemented) : NULL;
}

static PyObject *
refuse_type (const GtpOperator *op, const GtpParam *param, PyObject *object)
{
  static const char *const needs[] = {
    [GTP_ARG_TENSOR] = "a tensor, an array or a number",
    [GTP_ARG_TENSORS] = "a sequence of tensors",
    [GTP_ARG_INT] = "an integer",
    [GTP_ARG_INTS] = "an integer or a sequence of integers",
    [GTP_ARG_FLOAT] = "a number",
    [GTP_ARG_BOOL] = "True or False",
    [GTP_ARG_DTYPE] = "a DType or its name",
    [GTP_ARG_CHOICE] = "a member of its enumeration or the name of one",
    [GTP_ARG_STRING] = "a string",
    [GTP_ARG_GENERATOR] = "a Generator",
  };

  return PyErr_Format (PyExc_TypeError, "%s(): '%s' must be %s, not %.80R", op->name, param->name,
                       needs[param->type], object);
}

static gboolean
place_keyword (const GtpOperator *op, PyObject *keyword, PyObject *value, PyObject **given)
{
  int i = 0;

  while (i < op->n_params && PyUnicode_CompareWithASCIIString (keyword, op->params[i].name) != 0)
    i++;
  if (i == op->n_params)
    return PyErr_Format (PyExc_TypeError, "%s() has no argument %R", op->name, keyword) != NULL;
  if (given[i] != NULL)
    return PyErr_Format (PyExc_TypeError, "%s() got %R twice", op->name, keyword) != NULL;
  given[i] = value;
  return TRUE;
}

static PyObject *
pack (PyObject *const *args, Py_ssize_t n_args)
{
  PyObject *tuple = PyTuple_New (n_args);

  for (Py_ssize_t i = 0; i < n_args && tuple != NULL; i++)
    PyTuple_SetItem (tuple, i, Py_NewRef (args[i]));
  return tuple;
}

PyObject *
gtp_call_method (const GtpOperator *op, PyObject *self, PyObject *const *args, Py_ssize_t n_args,
                 PyObject *keywords)
{
  PyObject *given[GTP_MAX_PARAMS] = { self };
  g_autoptr (PyObject) packed = NULL;
  int first = self != NULL;
  int n_places = op->n_params - first;

  if (n_args <= n_places)
    for (Py_ssize_t i = 0; i < n_args; i++)
      given[first + i] = args[i];
  else if (n_places != 1 || op->params[first].type != GTP_ARG_INTS)
    return PyErr_Format (PyExc_TypeError, "%s() takes at most %d arguments, not %zd", op->name,
                         n_places, n_args);
  /* A list that is the only parameter may be spread out, as in reshape(2, 3). */
  else if ((given[first] = packed = pack (args, n_args)) == NULL)
    return NULL;

  for (Py_ssize_t i = 0; keywords != NULL && i < PyTuple_Size (keywords); i++)
    if (!place_keyword (op, PyTuple_GetItem (keywords, i), args[n_args + i], given))
      return NULL;
  for (int i = 0; i < op->n_params; i++)
    if (given[i] == NULL && !op->params[i].has_default)
      return PyErr_Format (PyExc_TypeError, "%s() needs the argument '%s'", op->name,
                           op->params[i].name);

  g_auto (GtpCall) call;
  if (gtp_call_init (&call, op, given))
    return run (&call);
  return call.mismatch >= 0 ? refuse_type (op, &op->params[call.mismatch], given[call.mismatch])
                            : NULL;
}
