/* What Python code reads from a tensor all the time: its shape, its dtype and its one element. */
#include "native.h"

static PyObject *
get_shape (PyObject *self, gpointer closure)
{
  GError *error = NULL;
  gsize rank;

  if (gtp_peek (self) == NULL)
    return NULL;
  g_autofree gint64 *sizes = g_tensor_get_sizes (gtp_peek (self), &rank, &error);
  if (sizes == NULL)
    return gtp_raise (error);

  PyObject *shape = PyTuple_New ((Py_ssize_t) rank);
  for (gsize d = 0; d < rank && shape != NULL; d++)
    {
      PyObject *size = PyLong_FromLongLong (sizes[d]);

      if (size == NULL || PyTuple_SetItem (shape, (Py_ssize_t) d, size) < 0)
        Py_CLEAR (shape);
    }
  return shape;
}

static PyObject *
get_ndim (PyObject *self, gpointer closure)
{
  GError *error = NULL;

  if (gtp_peek (self) == NULL)
    return NULL;
  int rank = g_tensor_get_rank (gtp_peek (self), &error);
  return rank >= 0 ? PyLong_FromLong (rank) : gtp_raise (error);
}

static PyObject *
get_size (PyObject *self, gpointer closure)
{
  return gtp_peek (self) != NULL ? PyLong_FromLongLong (g_tensor_get_numel (gtp_peek (self)))
                                 : NULL;
}

static PyObject *
get_dtype (PyObject *self, gpointer closure)
{
  static PyObject *members[G_TENSOR_DTYPE_COMPLEX128 + 1];

  if (gtp_peek (self) == NULL || gtp_class_get (&gtp_class_DType) == NULL)
    return NULL;

  GTensorDType dtype = g_tensor_get_dtype (gtp_peek (self));
  if (members[dtype] == NULL)
    members[dtype] = PyObject_CallFunction (gtp_class_DType.type, "i", dtype);
  return Py_XNewRef (members[dtype]);
}

PyObject *
gtp_item (PyObject *module, PyObject *object)
{
  GError *error = NULL;
  GTensor *tensor;

  if (!gtp_parse_tensor (object, &tensor))
    return NULL;

  GTensorDTypeKind kind = gtensor_dtype_get_kind (g_tensor_get_dtype (tensor));
  if (kind == G_TENSOR_DTYPE_KIND_REAL_FLOATING || kind == G_TENSOR_DTYPE_KIND_COMPLEX_FLOATING)
    {
      double imag;
      double real = g_tensor_to_complex (tensor, &imag, &error);

      if (error != NULL)
        return gtp_raise (error);
      return kind == G_TENSOR_DTYPE_KIND_REAL_FLOATING ? PyFloat_FromDouble (real)
                                                       : PyComplex_FromDoubles (real, imag);
    }

  gint64 value = g_tensor_to_int (tensor, &error);
  if (error != NULL)
    return gtp_raise (error);
  if (kind == G_TENSOR_DTYPE_KIND_BOOL)
    return PyBool_FromLong (value != 0);
  return kind == G_TENSOR_DTYPE_KIND_UNSIGNED_INTEGER ? PyLong_FromUnsignedLongLong (value)
                                                      : PyLong_FromLongLong (value);
}

static PyGetSetDef attributes[] = {
  { "shape", get_shape, NULL, "The sizes, as a tuple." },
  { "ndim", get_ndim, NULL, "The number of dimensions." },
  { "size", get_size, NULL, "The number of elements." },
  { "dtype", get_dtype, NULL, "The type of the elements." },
  { NULL },
};

const PyType_Slot gtp_attribute_slots[] = {
  { Py_tp_getset, attributes },
  { 0 },
};
