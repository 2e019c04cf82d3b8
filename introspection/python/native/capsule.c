/* DLPack's capsules. Whoever takes the tensor out of one renames it, and must then delete that. */
#include "gtensor/io/dlpack-abi.h"
#include "native.h"

#define VERSIONED_NAME "dltensor_versioned"
#define LEGACY_NAME "dltensor"
#define USED "used_"

static void
delete_legacy_export (GtDLLegacy *legacy)
{
  gt_dl_managed_free (legacy->context);
  g_free (legacy);
}

static void
delete_legacy_import (GtDLManaged *managed)
{
  GtDLLegacy *legacy = managed->context;

  if (legacy->deleter != NULL)
    legacy->deleter (legacy);
  g_free (managed);
}

static void
destroy_capsule (PyObject *capsule)
{
  if (PyCapsule_IsValid (capsule, VERSIONED_NAME))
    gt_dl_managed_free (PyCapsule_GetPointer (capsule, VERSIONED_NAME));
  else if (PyCapsule_IsValid (capsule, LEGACY_NAME))
    delete_legacy_export (PyCapsule_GetPointer (capsule, LEGACY_NAME));
}

PyObject *
gtp_to_capsule (PyObject *module, PyObject *args)
{
  GError *error = NULL;
  GTensor *tensor;
  int is_versioned, is_copy;

  if (!PyArg_ParseTuple (args, "O&pp", gtp_parse_tensor, &tensor, &is_versioned, &is_copy))
    return NULL;
  GtDLManaged *managed = g_tensor_export_dlpack (tensor, &error);
  if (managed == NULL)
    return gtp_raise (error);
  if (is_copy)
    managed->flags |= GT_DL_IS_COPIED;

  GtDLLegacy *legacy = is_versioned ? NULL : g_new (GtDLLegacy, 1);
  if (legacy != NULL)
    *legacy = (GtDLLegacy){ managed->tensor, managed, delete_legacy_export };

  PyObject *capsule = legacy != NULL ? PyCapsule_New (legacy, LEGACY_NAME, destroy_capsule)
                                     : PyCapsule_New (managed, VERSIONED_NAME, destroy_capsule);
  if (capsule == NULL)
    {
      gt_dl_managed_free (managed);
      g_free (legacy);
    }
  return capsule;
}

static GTensor *
import_legacy (GtDLLegacy *legacy, GError **error)
{
  GtDLManaged *managed = g_new (GtDLManaged, 1);

  *managed = (GtDLManaged){ GT_DL_MAJOR_VERSION, .context = legacy, .deleter = delete_legacy_import,
                            .tensor = legacy->tensor };
  GTensor *tensor = g_tensor_new_from_dlpack (managed, error);
  if (tensor == NULL)
    g_free (managed);
  return tensor;
}

PyObject *
gtp_from_capsule (PyObject *module, PyObject *capsule)
{
  gboolean is_versioned = PyCapsule_IsValid (capsule, VERSIONED_NAME);
  GError *error = NULL;

  if (!is_versioned && !PyCapsule_IsValid (capsule, LEGACY_NAME))
    return PyErr_Format (PyExc_ValueError, "%.80R is not a DLPack capsule, or was used already",
                         capsule);

  GTensor *tensor =
      is_versioned
          ? g_tensor_new_from_dlpack (PyCapsule_GetPointer (capsule, VERSIONED_NAME), &error)
          : import_legacy (PyCapsule_GetPointer (capsule, LEGACY_NAME), &error);
  if (tensor != NULL)
    PyCapsule_SetName (capsule, is_versioned ? USED VERSIONED_NAME : USED LEGACY_NAME);
  return gtp_wrap (tensor, error);
}
