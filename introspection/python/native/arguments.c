/* Turns Python's objects into the arguments of an operator. A converter that fails with no
 * exception has met an object of the wrong type. */
#include "operator.h"

static gpointer
own (GtpCall *call, gpointer data, GDestroyNotify destroy)
{
  if (data != NULL)
    {
      call->owned[call->n_owned].data = data;
      call->owned[call->n_owned++].destroy = destroy;
    }
  return data;
}

void
gtp_call_clear (GtpCall *call)
{
  for (int i = 0; i < call->n_owned; i++)
    call->owned[i].destroy (call->owned[i].data);
}

/* The dtype that the call names, or else that of its first tensor. */
static GTensorDType
find_partner (const GtpCall *call)
{
  GTensorDType partner = G_TENSOR_DTYPE_DEFAULT;

  for (int i = 0; i < call->op->n_params; i++)
    {
      PyObject *object = call->given[i];

      if (call->op->params[i].type == GTP_ARG_DTYPE && call->args[i].integer != 0)
        return (GTensorDType) call->args[i].integer;
      if (partner == G_TENSOR_DTYPE_DEFAULT && object != NULL && gtp_is_tensor (object)
          && pygobject_get (object) != NULL)
        partner = g_tensor_get_dtype ((GTensor *) pygobject_get (object));
    }
  return partner;
}

static gboolean
convert_tensor (GtpCall *call, PyObject *object, GtpArg *arg)
{
  if (gtp_is_tensor (object))
    arg->object = gtp_peek (object);
  else
    arg->object = own (call, gtp_operand_new (object, find_partner (call)), g_object_unref);
  return arg->object != NULL;
}

/* A tuple of our own, which nobody can change under us. */
static PyObject *
list_items (PyObject *object)
{
  gboolean is_ordered = PySequence_Check (object) || PyIter_Check (object)
                        || (PyIndex_Check (object) && gtp_is_array (object));

  return is_ordered && !PyUnicode_Check (object) ? PySequence_Tuple (object) : NULL;
}

static void
unref_if_set (gpointer object)
{
  if (object != NULL)
    g_object_unref (object);
}

static gboolean
convert_tensors (GtpCall *call, PyObject *object, GtpArg *arg)
{
  g_autoptr (PyObject) items = list_items (object);
  if (items == NULL)
    return FALSE;

  GPtrArray *tensors =
      own (call, g_ptr_array_new_with_free_func (unref_if_set), (GDestroyNotify) g_ptr_array_unref);
  for (Py_ssize_t i = 0; i < PyTuple_Size (items); i++)
    {
      /* The operator reports None as a missing tensor. */
      PyObject *item = PyTuple_GetItem (items, i);
      GTensor *tensor = item != Py_None ? gtp_operand_new (item, G_TENSOR_DTYPE_DEFAULT) : NULL;

      if (tensor == NULL && item != Py_None)
        return FALSE;
      g_ptr_array_add (tensors, tensor);
    }
  arg->list.values = tensors->pdata;
  arg->list.length = tensors->len;
  return TRUE;
}

static gboolean
convert_integer (PyObject *object, gint64 *value)
{
  return (PyLong_CheckExact (object) || PyIndex_Check (object))
         && ((*value = PyLong_AsLongLong (object)) != -1 || !PyErr_Occurred ());
}

/* Arrays of any rank have both __index__ and __len__, and one of the two fails. */
static gboolean
is_one_integer (PyObject *object)
{
  if (!PyIndex_Check (object))
    return FALSE;
  if (!gtp_is_array (object))
    return TRUE;

  gboolean has_length = PyObject_Size (object) >= 0;
  PyErr_Clear ();
  return !has_length;
}

static gboolean
convert_integers (GtpCall *call, PyObject *object, GtpArg *arg)
{
  g_autoptr (PyObject) items = PyTuple_CheckExact (object) ? Py_NewRef (object)
                               : is_one_integer (object)   ? PyTuple_Pack (1, object)
                                                           : list_items (object);
  if (items == NULL)
    return FALSE;

  Py_ssize_t length = PyTuple_Size (items);
  gint64 *values =
      length <= GTP_MAX_INTEGERS - call->n_integers ? call->integers + call->n_integers : NULL;
  if (values != NULL)
    call->n_integers += length;
  else
    values = own (call, PyMem_New (gint64, length), PyMem_Free);
  if (values == NULL)
    return PyErr_NoMemory () != NULL;
  for (Py_ssize_t i = 0; i < length; i++)
    if (!convert_integer (PyTuple_GetItem (items, i), &values[i]))
      return FALSE;
  arg->list.values = values;
  arg->list.length = length;
  return TRUE;
}

static PyObject *
find_member (const GtpParam *param, PyObject *type, PyObject *name)
{
  g_autoptr (PyObject) upper = PyObject_CallMethod (name, "upper", NULL);
  PyObject *member = upper != NULL ? PyObject_GetAttr (type, upper) : NULL;

  if (member == NULL)
    PyErr_Format (PyExc_ValueError, "%R is not a valid %s", name, param->klass->name);
  return member;
}

/* A plain integer is refused, or zeros(2, 3) would quietly take 3 for a dtype. */
static gboolean
convert_member (const GtpParam *param, PyObject *object, GtpArg *arg)
{
  PyObject *type = gtp_class_get (param->klass);
  if (type == NULL)
    return FALSE;

  g_autoptr (PyObject) member =
      PyUnicode_Check (object) ? find_member (param, type, object) : Py_NewRef (object);
  return member != NULL && PyObject_TypeCheck (member, (PyTypeObject *) type)
         && convert_integer (member, &arg->integer);
}

static gboolean
convert_string (PyObject *object, GtpArg *arg)
{
  return PyUnicode_Check (object) && PyArg_Parse (object, "s", &arg->string);
}

static gboolean
convert_generator (const GtpParam *param, PyObject *object, GtpArg *arg)
{
  PyObject *type = gtp_class_get (param->klass);

  return type != NULL && PyObject_TypeCheck (object, (PyTypeObject *) type)
         && (arg->object = pygobject_get (object)) != NULL;
}

static gboolean
convert (GtpCall *call, const GtpParam *param, PyObject *object, GtpArg *arg)
{
  if (object == NULL || (object == Py_None && param->has_default))
    {
      *arg = param->fallback;
      return TRUE;
    }

  switch (param->type)
    {
    case GTP_ARG_TENSOR:
      return convert_tensor (call, object, arg);
    case GTP_ARG_TENSORS:
      return convert_tensors (call, object, arg);
    case GTP_ARG_INT:
      return convert_integer (object, &arg->integer);
    case GTP_ARG_INTS:
      return convert_integers (call, object, arg);
    case GTP_ARG_FLOAT:
      return PyNumber_Check (object)
             && ((arg->real = PyFloat_AsDouble (object)) != -1 || !PyErr_Occurred ());
    case GTP_ARG_BOOL:
      /* An integer is refused, or sum(0, 1) would quietly take 1 for keepdim. */
      return PyNumber_Check (object) && !PyLong_CheckExact (object)
             && (arg->integer = PyObject_IsTrue (object)) >= 0;
    case GTP_ARG_STRING:
      return convert_string (object, arg);
    case GTP_ARG_GENERATOR:
      return convert_generator (param, object, arg);
    default:
      return convert_member (param, object, arg);
    }
}

gboolean
gtp_call_init (GtpCall *call, const GtpOperator *op, PyObject *const *given)
{
  call->op = op;
  call->given = given;
  call->n_owned = 0;
  call->n_integers = 0;
  call->mismatch = -1;

  for (int i = 0; i < op->n_params; i++)
    call->args[i].integer = 0;
  /* Backwards, since a dtype follows the tensors whose conversion depends on it. */
  for (int i = op->n_params - 1; i >= 0; i--)
    if (!convert (call, &op->params[i], given[i], &call->args[i]))
      {
        call->mismatch = PyErr_Occurred () ? -1 : i;
        return FALSE;
      }
  return TRUE;
}
