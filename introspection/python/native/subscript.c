/* x[key] and x[key] = value. The key is spelt as the text that g_tensor_index() reads. */
#include "native.h"

typedef struct
{
  GString *text;
  /* NULL until there is one. */
  GPtrArray *tensors;
} Subscript;

static void
subscript_clear (Subscript *subscript)
{
  g_string_free (subscript->text, TRUE);
  g_clear_pointer (&subscript->tensors, g_ptr_array_unref);
}

static GTensor **
get_tensors (const Subscript *subscript)
{
  return subscript->tensors != NULL ? (GTensor **) subscript->tensors->pdata : NULL;
}

static gsize
count_tensors (const Subscript *subscript)
{
  return subscript->tensors != NULL ? subscript->tensors->len : 0;
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Subscript, subscript_clear)

/* printf() is slow beside the rest of a small slice. */
static void
append_integer (GString *text, Py_ssize_t value, char separator)
{
  char digits[sizeof "-9223372036854775808,"];
  char *end = digits + sizeof digits;
  char *start = end;
  gsize rest = value < 0 ? -(gsize) value : (gsize) value;

  *--start = separator;
  do
    *--start = (char) ('0' + rest % 10);
  while ((rest /= 10) > 0);
  if (value < 0)
    *--start = '-';
  g_string_append_len (text, start, end - start);
}

static gboolean
append_slice (GString *text, PyObject *slice)
{
  Py_ssize_t start, stop, step;

  if (PySlice_Unpack (slice, &start, &stop, &step) < 0)
    return FALSE;
  append_integer (text, start, ':');
  append_integer (text, stop, ':');
  append_integer (text, step, ',');
  return TRUE;
}

static gboolean
append_tensor (Subscript *subscript, PyObject *item)
{
  GTensor *tensor;

  /* An empty list has no dtype of its own, and the usual one cannot index. */
  if ((PyList_Check (item) || PyTuple_Check (item)) && PySequence_Size (item) == 0)
    tensor = g_tensor_new_from_ints (NULL, 0, &(gint64){ 0 }, 1, G_TENSOR_DTYPE_INT64, NULL);
  else
    tensor = PyFloat_Check (item) ? NULL : gtp_operand_new (item, G_TENSOR_DTYPE_DEFAULT);
  if (tensor == NULL)
    {
      if (!PyErr_Occurred ())
        PyErr_Format (
            PyExc_IndexError,
            "an index is an integer, a slice, None, ... or an array of integers or bools, not %.80R",
            item);
      return FALSE;
    }
  if (subscript->tensors == NULL)
    subscript->tensors = g_ptr_array_new_with_free_func (g_object_unref);
  g_ptr_array_add (subscript->tensors, tensor);
  g_string_append (subscript->text, "?,");
  return TRUE;
}

static gboolean
append_item (Subscript *subscript, PyObject *item)
{
  if (PySlice_Check (item))
    return append_slice (subscript->text, item);
  if (item == Py_None || item == Py_Ellipsis)
    return g_string_append (subscript->text, item == Py_None ? "None," : "...,") != NULL;
  /* A bool is a mask, and arrays have an __index__ too. */
  if (!PyIndex_Check (item) || PyBool_Check (item) || gtp_is_array (item))
    return append_tensor (subscript, item);

  Py_ssize_t index = PyNumber_AsSsize_t (item, PyExc_IndexError);
  append_integer (subscript->text, index, ',');
  return index != -1 || !PyErr_Occurred ();
}

static gboolean
subscript_init (Subscript *subscript, PyObject *key)
{
  *subscript = (Subscript){ g_string_new (NULL) };
  if (!PyTuple_Check (key))
    return append_item (subscript, key);

  for (Py_ssize_t i = 0; i < PyTuple_Size (key); i++)
    if (!append_item (subscript, PyTuple_GetItem (key, i)))
      return FALSE;
  return TRUE;
}

static PyObject *
get_item (PyObject *self, PyObject *key)
{
  g_auto (Subscript) subscript;
  GError *error = NULL;

  if (!subscript_init (&subscript, key) || gtp_peek (self) == NULL)
    return NULL;

  GTensor *tensor = gtp_peek (self);
  gboolean is_small = subscript.tensors == NULL && g_tensor_get_numel (tensor) <= GTP_SMALL_WORK;
  PyThreadState *suspended = is_small ? NULL : PyEval_SaveThread ();
  GTensor *result = g_tensor_index (tensor, subscript.text->str, get_tensors (&subscript),
                                    count_tensors (&subscript), &error);
  if (suspended != NULL)
    PyEval_RestoreThread (suspended);
  return gtp_wrap (result, error);
}

/* This makes a tensor a sequence, which reversed() and NumPy 1 ask for. */
static PyObject *
get_row (PyObject *self, Py_ssize_t index)
{
  g_autoptr (PyObject) key = PyLong_FromSsize_t (index);

  return key != NULL ? get_item (self, key) : NULL;
}

static int
set_item (PyObject *self, PyObject *key, PyObject *value)
{
  g_auto (Subscript) subscript;
  GError *error = NULL;

  if (!subscript_init (&subscript, key) || gtp_peek (self) == NULL)
    return -1;
  if (value == NULL)
    {
      PyErr_SetString (PyExc_TypeError, "the elements of a tensor cannot be deleted");
      return -1;
    }

  GTensor *tensor = gtp_peek (self);
  g_autoptr (GTensor) values = gtp_operand_new (value, g_tensor_get_dtype (tensor));
  if (values == NULL)
    {
      if (!PyErr_Occurred ())
        PyErr_Format (PyExc_TypeError, "a tensor cannot hold %.80R", value);
      return -1;
    }

  PyThreadState *suspended = PyEval_SaveThread ();
  GTensor *result = g_tensor_index_put (tensor, subscript.text->str, get_tensors (&subscript),
                                        count_tensors (&subscript), values, FALSE, &error);
  PyEval_RestoreThread (suspended);
  if (result == NULL)
    gtp_raise (error);
  return result != NULL ? 0 : -1;
}

const PyType_Slot gtp_subscript_slots[] = {
  { Py_mp_subscript, get_item },
  { Py_sq_item, get_row },
  { Py_mp_ass_subscript, set_item },
  { 0 },
};
