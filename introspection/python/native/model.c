/* Runs a model. Through introspection, that would take as long as a small model does. */
#include "native.h"

G_DEFINE_QUARK (gtp - output - names, output_names)

/* They are kept with the model. */
static const GPtrArray *
get_output_names (GTensorModel *model)
{
  GPtrArray *names = g_object_get_qdata (G_OBJECT (model), output_names_quark ());
  if (names != NULL)
    return names;

  g_autoptr (GPtrArray) ports = g_tensor_model_get_outputs (model);
  names = g_ptr_array_new_full (ports->len, g_free);
  for (guint i = 0; i < ports->len; i++)
    g_ptr_array_add (names, g_strdup (g_tensor_port_get_name (ports->pdata[i])));
  g_object_set_qdata_full (G_OBJECT (model), output_names_quark (), names,
                           (GDestroyNotify) g_ptr_array_unref);
  return names;
}

/* Borrowed. */
static gpointer
peek_object (PyObject *object)
{
  GObject *inner = PyObject_TypeCheck (object, &PyGObject_Type) ? pygobject_get (object) : NULL;

  if (inner == NULL)
    PyErr_Format (PyExc_TypeError, "%R is not an initialised object", Py_TYPE (object));
  return inner;
}

static PyObject *
to_native (GIValue *value)
{
  GError *error = NULL;

  if (g_ivalue_get_tag (value) == G_TENSOR_TAG_TENSOR)
    {
      GTensor *tensor = g_ivalue_get_tensor (value, &error);

      return gtp_wrap (tensor, error);
    }

  g_autoptr (PyObject) wrapper = pygobject_new (G_OBJECT (value));
  return wrapper != NULL ? PyObject_CallMethod (wrapper, "to_native", NULL) : NULL;
}

PyObject *
gtp_run_model (PyObject *module, PyObject *args)
{
  g_autoptr (GHashTable) inputs = g_hash_table_new (NULL, NULL);
  PyObject *wrapper, *given, *key, *object;
  GTensorModel *model;
  GError *error = NULL;

  if (!PyArg_ParseTuple (args, "OO!", &wrapper, &PyDict_Type, &given)
      || (model = peek_object (wrapper)) == NULL)
    return NULL;
  if (!G_IS_TENSOR_MODEL (model))
    return PyErr_Format (PyExc_TypeError, "a model is needed, not %R", Py_TYPE (wrapper));
  for (Py_ssize_t position = 0; PyDict_Next (given, &position, &key, &object);)
    {
      char *name;

      if (!PyArg_Parse (key, "s", &name) || peek_object (object) == NULL)
        return NULL;
      g_hash_table_insert (inputs, name, pygobject_get (object));
    }

  PyThreadState *suspended = PyEval_SaveThread ();
  g_autoptr (GPtrArray) values = g_tensor_model_run_values (model, inputs, NULL, &error);
  PyEval_RestoreThread (suspended);
  if (values == NULL)
    return gtp_raise (error);

  const GPtrArray *names = get_output_names (model);
  g_autoptr (PyObject) outputs = PyDict_New ();
  for (guint i = 0; outputs != NULL && i < values->len; i++)
    {
      g_autoptr (PyObject) output = to_native (values->pdata[i]);

      if (output == NULL || PyDict_SetItemString (outputs, names->pdata[i], output) < 0)
        return NULL;
    }
  return g_steal_pointer (&outputs);
}
