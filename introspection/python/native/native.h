/* What the files of the Python extension share. It uses the library's public functions and Python's
 * stable ABI only. A function that fails has raised a Python exception. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <gtensor/gtensor.h>
#ifndef GTP_DEFINES_PYGOBJECT_API
#define NO_IMPORT_PYGOBJECT
#endif
#include <pygobject.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PyObject, Py_DecRef)

/* Python's tables hold functions of several types under one. */
#define GTP_FUNCTION(function) ((PyCFunction) (void (*) (void)) (function))

/* Up to this product of the operands' element counts, a simple operator keeps the GIL: giving it up
 * would be a large part of the call. */
#define GTP_SMALL_WORK (1 << 16)

/* The class that gives GTensor.Tensor its operators and protocols. */
extern PyTypeObject *gtp_tensor_base;

static inline gboolean
gtp_is_tensor (PyObject *object)
{
  return PyObject_TypeCheck (object, gtp_tensor_base);
}

/* Borrowed from @object, for which gtp_is_tensor() holds. */
static inline GTensor *
gtp_peek (PyObject *object)
{
  GTensor *tensor = (GTensor *) pygobject_get (object);

  if (tensor == NULL)
    PyErr_SetString (PyExc_TypeError, "the tensor's __init__() was not called");
  return tensor;
}

/* Whether an object that has an __index__ is an array rather than a number. */
static inline gboolean
gtp_is_array (PyObject *object)
{
  return !PyLong_CheckExact (object) && PyObject_HasAttrString (object, "__len__");
}

/* Takes @error, and raises the exception that stands for it. Returns NULL. */
PyObject *gtp_raise (GError *error);

/* Takes @tensor or, if that is NULL, @error. */
PyObject *gtp_wrap (GTensor *tensor, GError *error);

/* An attribute of a module, which is imported if need be. */
PyObject *gtp_import (const char *module_name, const char *name);

/* A class of the GTensor namespace. Looking it up makes it, so that waits for the first use. */
typedef struct
{
  const char *name;
  PyObject *type;
} GtpClass;

extern GtpClass gtp_class_DType;

/* Borrowed. */
PyObject *gtp_class_get (GtpClass *klass);

/* A new reference to the tensor that a number, an array or a sequence stands for. @partner is the
 * dtype that it will meet, if that is known. NULL with no exception for an object of another kind.
 */
GTensor *gtp_operand_new (PyObject *object, GTensorDType partner);

/* The slots of the class, each list ending with a zero. */
extern const PyType_Slot gtp_number_slots[];
extern const PyType_Slot gtp_subscript_slots[];
extern const PyType_Slot gtp_attribute_slots[];
extern const PyType_Slot gtp_buffer_slots[];

/* The functions of the module. */
PyObject *gtp_item (PyObject *module, PyObject *object);
PyObject *gtp_from_buffer (PyObject *module, PyObject *args);
PyObject *gtp_run_model (PyObject *module, PyObject *args);
PyObject *gtp_from_capsule (PyObject *module, PyObject *capsule);
PyObject *gtp_to_capsule (PyObject *module, PyObject *args);

/* Parses an argument into a borrowed GTensor, for the format "O&". */
int gtp_parse_tensor (PyObject *object, gpointer tensor);
