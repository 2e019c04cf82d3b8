/* The buffer protocol in both directions, by way of DLPack's description of the memory. */
#include "gtensor/io/dlpack-abi.h"
#include "native.h"

/* NumPy's int64 is C's long wherever that is wide enough. */
#define INT64_FORMAT (sizeof (long) == 8 ? "l" : "q")
#define UINT64_FORMAT (sizeof (long) == 8 ? "L" : "Q")

/* There is none for bfloat16. */
static const char *const formats[] = {
  [G_TENSOR_DTYPE_BOOL] = "?",
  [G_TENSOR_DTYPE_INT8] = "b",
  [G_TENSOR_DTYPE_INT16] = "h",
  [G_TENSOR_DTYPE_INT32] = "i",
  [G_TENSOR_DTYPE_INT64] = INT64_FORMAT,
  [G_TENSOR_DTYPE_UINT8] = "B",
  [G_TENSOR_DTYPE_UINT16] = "H",
  [G_TENSOR_DTYPE_UINT32] = "I",
  [G_TENSOR_DTYPE_UINT64] = UINT64_FORMAT,
  [G_TENSOR_DTYPE_FLOAT16] = "e",
  [G_TENSOR_DTYPE_FLOAT32] = "f",
  [G_TENSOR_DTYPE_FLOAT64] = "d",
  [G_TENSOR_DTYPE_COMPLEX64] = "Zf",
  [G_TENSOR_DTYPE_COMPLEX128] = "Zd",
};

typedef struct
{
  GtDLManaged *managed;
  Py_ssize_t dimensions[]; /* the sizes, then the strides in bytes */
} Export;

typedef struct
{
  GtDLManaged managed;
  Py_buffer view;
  gint64 sizes[PyBUF_MAX_NDIM];
  gint64 strides[PyBUF_MAX_NDIM];
} Import;

static void
release_buffer (PyObject *self, Py_buffer *view)
{
  Export *export = view->internal;

  gt_dl_managed_free (export->managed);
  g_free (export);
}

/* Takes @managed. */
static void
describe (Py_buffer *view, GtDLManaged *managed, const char *format)
{
  const GtDLTensor *source = &managed->tensor;
  Export *export = g_malloc (sizeof *export + sizeof (Py_ssize_t) * 2 * source->rank);

  export->managed = managed;
  *view = (Py_buffer){
    .buf = source->data,
    .len = source->n_bits / CHAR_BIT,
    .itemsize = source->n_bits / CHAR_BIT,
    .readonly = (managed->flags & GT_DL_READ_ONLY) != 0,
    .ndim = source->rank,
    .format = (char *) format,
    .shape = source->rank > 0 ? export->dimensions : NULL,
    .strides = source->rank > 0 ? export->dimensions + source->rank : NULL,
    .internal = export,
  };
  for (int d = 0; d < source->rank; d++)
    {
      view->shape[d] = source->sizes[d];
      view->strides[d] = source->strides[d] * view->itemsize;
      view->len *= source->sizes[d];
    }
}

static gboolean
asks_for (int flags, int request)
{
  return (flags & request) == request;
}

static const char *
find_objection (const Py_buffer *view, int flags)
{
  if (view->format == NULL && asks_for (flags, PyBUF_FORMAT))
    return "a buffer cannot hold bfloat16; cast the tensor, or use DLPack";
  if (view->readonly && asks_for (flags, PyBUF_WRITABLE))
    return "the tensor is read-only; use a clone";
  if (((!asks_for (flags, PyBUF_STRIDES) || asks_for (flags, PyBUF_C_CONTIGUOUS))
       && !PyBuffer_IsContiguous (view, 'C'))
      || (asks_for (flags, PyBUF_F_CONTIGUOUS) && !PyBuffer_IsContiguous (view, 'F'))
      || (asks_for (flags, PyBUF_ANY_CONTIGUOUS) && !PyBuffer_IsContiguous (view, 'A')))
    return "the tensor is not contiguous in the order asked for";
  return NULL;
}

static int
get_buffer (PyObject *self, Py_buffer *view, int flags)
{
  g_autoptr (GError) error = NULL;
  GTensor *tensor = gtp_peek (self);

  view->obj = NULL;
  if (tensor == NULL)
    return -1;

  GtDLManaged *managed = g_tensor_export_dlpack (tensor, &error);
  if (managed == NULL)
    {
      PyErr_SetString (PyExc_BufferError, error->message);
      return -1;
    }

  describe (view, managed, formats[g_tensor_get_dtype (tensor)]);
  const char *objection = find_objection (view, flags);
  if (objection != NULL)
    {
      release_buffer (self, view);
      PyErr_SetString (PyExc_BufferError, objection);
      return -1;
    }

  if (!asks_for (flags, PyBUF_FORMAT))
    view->format = NULL;
  if (!asks_for (flags, PyBUF_STRIDES))
    view->strides = NULL;
  if (!asks_for (flags, PyBUF_ND))
    {
      view->shape = NULL;
      view->ndim = 1;
    }
  view->obj = Py_NewRef (self);
  return 0;
}

const PyType_Slot gtp_buffer_slots[] = {
  { Py_bf_getbuffer, get_buffer },
  { Py_bf_releasebuffer, release_buffer },
  { 0 },
};

/* Runs on whichever thread drops the last view, perhaps after Python has shut down. */
static void
delete_import (GtDLManaged *managed)
{
  Import *import = (Import *) managed;

  if (Py_IsInitialized ())
    {
      PyGILState_STATE state = PyGILState_Ensure ();

      PyBuffer_Release (&import->view);
      PyGILState_Release (state);
    }
  g_free (import);
}

PyObject *
gtp_from_buffer (PyObject *module, PyObject *args)
{
  g_autofree Import *import = g_new (Import, 1);
  const Py_buffer *view = &import->view;
  GError *error = NULL;
  PyObject *source;
  guint8 type_code;

  /* A memoryview always has strides, and no more dimensions than there is room for. */
  if (!PyArg_ParseTuple (args, "O!b", &PyMemoryView_Type, &source, &type_code)
      || PyObject_GetBuffer (source, &import->view, PyBUF_RECORDS_RO) < 0)
    return NULL;

  import->managed = (GtDLManaged){
    .major_version = GT_DL_MAJOR_VERSION,
    .deleter = delete_import,
    .flags = view->readonly ? GT_DL_READ_ONLY : 0,
    .tensor = { view->buf, GT_DL_DEVICE_CPU, .rank = view->ndim, .type_code = type_code,
                .n_bits = view->itemsize * CHAR_BIT, .n_lanes = 1, .sizes = import->sizes,
                .strides = import->strides },
  };
  gboolean is_aligned =
      (guintptr) view->buf % (view->itemsize / (type_code == GT_DL_COMPLEX ? 2 : 1)) == 0;
  for (int d = 0; d < view->ndim; d++)
    {
      import->sizes[d] = view->shape[d];
      import->strides[d] = view->strides[d] / view->itemsize;
      is_aligned &= view->shape[d] == 1 || view->strides[d] % view->itemsize == 0;
    }

  gboolean can_share = is_aligned || view->len == 0;
  g_autoptr (GtDLManaged) managed = (GtDLManaged *) g_steal_pointer (&import);
  if (!can_share)
    Py_RETURN_NONE;

  GTensor *tensor = g_tensor_new_from_dlpack (managed, &error);
  if (tensor != NULL)
    managed = NULL;
  return gtp_wrap (tensor, error);
}
