/* The module, and the crossings between Python's objects and the library's. */
#define GTP_DEFINES_PYGOBJECT_API
#include "operator.h"

#define MAX_SLOTS 48

PyTypeObject *gtp_tensor_base;
GtpClass gtp_class_DType = { "DType" };
/* GTensor.Tensor, once a result has needed it. */
static PyTypeObject *tensor_class;

PyObject *
gtp_import (const char *module_name, const char *name)
{
  g_autoptr (PyObject) module = PyImport_ImportModule (module_name);

  return module != NULL ? PyObject_GetAttrString (module, name) : NULL;
}

PyObject *
gtp_class_get (GtpClass *klass)
{
  if (klass->type == NULL)
    klass->type = gtp_import ("gi.repository.GTensor", klass->name);
  return klass->type;
}

PyObject *
gtp_raise (GError *error)
{
  g_autoptr (GError) taken = error;
  g_autofree char *message = g_utf8_make_valid (taken->message, -1);
  g_autoptr (PyObject) make = gtp_import ("_gtensor.errors", "make_error");
  if (make == NULL)
    return NULL;

  g_autoptr (PyObject) exception =
      PyObject_CallFunction (make, "ssi", message, g_quark_to_string (taken->domain), taken->code);
  if (exception != NULL)
    PyErr_SetObject ((PyObject *) Py_TYPE (exception), exception);
  return NULL;
}

PyObject *
gtp_wrap (GTensor *tensor, GError *error)
{
  if (tensor == NULL)
    return gtp_raise (error);

  if (G_OBJECT_TYPE (tensor) != G_TYPE_TENSOR
      || g_atomic_int_get (&((GObject *) tensor)->ref_count) > 1)
    return pygobject_new_full ((GObject *) tensor, TRUE, NULL);

  /* It has no wrapper yet. PyGObject's search for the class would be a third of a small call. */
  if (tensor_class == NULL)
    tensor_class = pygobject_lookup_class (G_TYPE_TENSOR);

  PyObject *wrapper = PyType_GenericAlloc (tensor_class, 0);
  if (wrapper == NULL)
    {
      g_object_unref (tensor);
      return NULL;
    }
  pygobject_get (wrapper) = (GObject *) tensor;
  pygobject_register_wrapper (wrapper);
  return wrapper;
}

int
gtp_parse_tensor (PyObject *object, gpointer tensor)
{
  if (!gtp_is_tensor (object))
    {
      PyErr_Format (PyExc_TypeError, "a tensor is needed, not %R", Py_TYPE (object));
      return FALSE;
    }
  return (*(GTensor **) tensor = gtp_peek (object)) != NULL;
}

static GTensor *
convert_in_python (PyObject *object, GTensorDType partner)
{
  g_autoptr (PyObject) convert = gtp_import ("_gtensor.construction", "to_operand");
  g_autoptr (PyObject) result =
      convert != NULL ? PyObject_CallFunction (convert, "Oi", object, partner) : NULL;
  GTensor *tensor;

  return result != NULL && result != Py_None && gtp_parse_tensor (result, &tensor)
             ? g_object_ref (tensor)
             : NULL;
}

GTensor *
gtp_operand_new (PyObject *object, GTensorDType partner)
{
  if (PyFloat_CheckExact (object))
    return g_tensor_new_scalar (PyFloat_AsDouble (object));
  if (PyLong_CheckExact (object))
    {
      int overflow;
      gint64 value = PyLong_AsLongLongAndOverflow (object, &overflow);

      if (overflow == 0)
        return g_tensor_new_int_scalar (value);
    }
  if (!gtp_is_tensor (object))
    return convert_in_python (object, partner);
  return gtp_peek (object) != NULL ? g_object_ref (gtp_peek (object)) : NULL;
}

/* PyGObject notes a dying wrapper's class on its object, in case that lives on. Where it does not,
 * clearing the wrapper first, as the garbage collector would, saves a tenth of a small call. */
static void
finalize_tensor (PyObject *self)
{
  const PyGObject *wrapper = (PyGObject *) self;

  /* In a cycle it has more references, and other finalizers may still use it. */
  if (Py_REFCNT (self) > 1 || Py_TYPE (self) != tensor_class || wrapper->obj == NULL
      || wrapper->inst_dict != NULL || wrapper->weakreflist != NULL
      || g_atomic_int_get (&wrapper->obj->ref_count) > 1)
    return;
  /* Clearing gives up the GIL, so no other thread may find it. */
  PyObject_GC_UnTrack (self);
  ((inquiry) PyType_GetSlot (&PyGObject_Type, Py_tp_clear)) (self);
  PyObject_GC_Track (self);
}

static PyObject *
make_tensor_base (void)
{
  const PyType_Slot *lists[] = { gtp_number_slots, gtp_subscript_slots, gtp_attribute_slots,
                                 gtp_buffer_slots };
  PyType_Slot slots[MAX_SLOTS] = { { Py_tp_methods, gtp_operator_methods } };
  int n_slots = 1;

  /* It must not hide the finalizer of a newer PyGObject. */
  if (PyType_GetSlot (&PyGObject_Type, Py_tp_finalize) == NULL)
    slots[n_slots++] = (PyType_Slot){ Py_tp_finalize, finalize_tensor };
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    for (const PyType_Slot *slot = lists[i]; slot->slot != 0; slot++)
      {
        g_assert (n_slots + 1 < MAX_SLOTS);
        slots[n_slots++] = *slot;
      }

  /* It has no fields and no constructor: its instances get both from GObject.Object. */
  return PyType_FromSpec (&(PyType_Spec){
      .name = "_gtensor_native.TensorBase",
      .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
      .slots = slots,
  });
}

static PyMethodDef functions[] = {
  { "item", gtp_item, METH_O, "The one element of a tensor, as a number." },
  { "from_buffer", gtp_from_buffer, METH_VARARGS,
    "A tensor on a memoryview, or None if it is unaligned." },
  { "from_capsule", gtp_from_capsule, METH_O, "The tensor in a DLPack capsule, which is used up." },
  { "to_capsule", gtp_to_capsule, METH_VARARGS,
    "A DLPack capsule, given is_versioned and is_copy." },
  { "run_model", gtp_run_model, METH_VARARGS,
    "A model's outputs by name, from a dict that nothing else holds." },
  { NULL },
};

static PyModuleDef definition = {
  PyModuleDef_HEAD_INIT,
  .m_name = "_gtensor_native",
  .m_doc = "GTensor's hot calls, buffer protocol and DLPack capsules.",
  .m_size = -1,
  .m_methods = functions,
};

PyMODINIT_FUNC
PyInit__gtensor_native (void)
{
  g_autoptr (PyObject) gobject = pygobject_init (-1, -1, -1);
  g_autoptr (PyObject) module = gobject != NULL ? PyModule_Create (&definition) : NULL;
  if (module == NULL)
    return NULL;

  gtp_tensor_base = (PyTypeObject *) make_tensor_base ();
  if (gtp_tensor_base == NULL || PyModule_AddType (module, gtp_tensor_base) < 0)
    return NULL;
  return g_steal_pointer (&module);
}
