/* The tensor: sizes and a dtype over a storage, an opaque buffer or sparse parts. */
#pragma once

#include "config.h"

#include "gtensor/base/dtype.h"
#include "gtensor/core/shape.h"
#include "gtensor/core/storage.h"

typedef enum
{
  GT_TENSOR_UNDEFINED,
  GT_TENSOR_STRIDED,
  GT_TENSOR_OPAQUE,
  GT_TENSOR_COO,
  GT_TENSOR_CSR,
} GtTensorKind;

typedef enum
{
  GT_DEVICE_CPU,
} GtDevice;

typedef struct GtOpaque GtOpaque;
typedef struct GtTensor GtTensor;

/* The strided tensors that make a sparse one. */
enum
{
  GT_SPARSE_VALUES,
  GT_SPARSE_INDICES,      /* COO's indices, or CSR's columns */
  GT_SPARSE_ROW_POINTERS, /* NULL in COO */
  GT_N_SPARSE_PARTS
};

/* State shared by a base tensor and its views, so that an in-place write through one changes the
 * gradients of all. It holds no reference to them. */
typedef struct
{
  GtObject object;
  /* The node that produced the whole storage, seen as a flat tensor, or NULL if it is constant. */
  GtObject *contents;
  /* How many recorded writes there have been. */
  guint64 generation;
  gboolean is_of_leaf;
} GtViewGroup;

/* A tensor's place in the graph of gradients, which autograd/ keeps. A new tensor's is all zero. */
typedef struct
{
  /* The node that made the tensor, and which of its outputs this is. */
  GtObject *_Atomic node;
  guint output;
  gboolean is_view;
  /* A view made without recording, so no gradient can pass between it and its group. */
  gboolean is_unrecorded_view;
  GtViewGroup *_Atomic view_group;
  /* The group's generation when the node was set. If that has moved on, the node is stale. */
  guint64 generation;
  /* What backward passes have added up for a leaf. */
  GtTensor *grad;
} GtHistory;

struct GtTensor
{
  GtObject object;
  GtTensorKind kind; /* never changes */
  GtDType dtype;
  GtDevice device;
  /* A number from the caller's language (PyTorch's wrapped number): only its category counts in
   * promotion. */
  gboolean is_weak_scalar;

  /* Caches of the geometry below. Only tensor.c writes either. */
  gint64 numel;
  gboolean is_contiguous;
  gboolean is_channels_last;

  GtHistory history;

  int rank;
  union
  {
    GtStorage *storage;
    GtOpaque *opaque;
    GtTensor *parts[GT_N_SPARSE_PARTS];
  };
  /* Strides and the offset count elements, and mean something only in a strided tensor. */
  gint64 offset;
  gint64 sizes[GT_MAX_RANK];
  gint64 strides[GT_MAX_RANK];
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtTensor, gt_unref)

/* Drops the tensor in @variable for @replacement, which it takes. FALSE if that is NULL, so that
 * steps that may fail can be chained. */
static inline gboolean
gt_replace (GtTensor **variable, GtTensor *replacement)
{
  gt_unref (*variable);
  *variable = replacement;
  return replacement != NULL;
}

/* The geometry of a view that is being worked out. */
typedef struct
{
  int rank;
  gint64 offset;
  gint64 sizes[GT_MAX_RANK];
  gint64 strides[GT_MAX_RANK];
} GtGeometry;

/* The immortal tensor that stands for "none". */
extern GtTensor gt_undefined_tensor;

/* Contiguous, with elements that are not initialised. */
GtTensor *gt_tensor_new (GtDType dtype, GtInts sizes, GError **error);

/* The same with the dimensions in the memory order of @like, a strided tensor of that rank. */
GtTensor *gt_tensor_new_ordered_like (GtDType dtype, GtInts sizes, const GtTensor *like,
                                      GError **error);

/* The same with the channels innermost. The rank must be 4 or 5. */
GtTensor *gt_tensor_new_channels_last (GtDType dtype, GtInts sizes, GError **error);

/* Contiguous, from the start of @storage. */
GtTensor *gt_tensor_new_on_storage (GtStorage *storage, GtDType dtype, GtInts sizes,
                                    GError **error);

/* Fails if the geometry leaves the storage. */
GtTensor *gt_tensor_new_strided (GtStorage *storage, GtDType dtype, const GtGeometry *geometry,
                                 GError **error);

static inline GtTensor *
gt_tensor_new_view (const GtTensor *base, const GtGeometry *geometry, GError **error)
{
  return gt_tensor_new_strided (base->storage, base->dtype, geometry, error);
}

GtTensor *gt_tensor_new_opaque (GtOpaque *opaque, GtDType dtype, GtInts sizes, GError **error);

/* Of @kind COO or CSR, holding private views of @parts. It does not check the indices. */
GtTensor *gt_tensor_new_sparse (GtTensorKind kind, GtInts sizes, GtTensor *const *parts,
                                GError **error);

/* A rank-0 tensor that holds a copy of @item. */
GtTensor *gt_tensor_new_weak_scalar (GtDType dtype, gconstpointer item, GError **error);

/* A new tensor on the same data, with no history. The undefined tensor gives itself. */
GtTensor *gt_tensor_detach (GtTensor *tensor);

/* An undefined tensor that describes @like: it has its dtype, sizes, strides and offset. */
GtTensor *gt_tensor_new_placeholder (const GtTensor *like);

/* The same for the whole storage of a strided @like, as a tensor of rank 1. */
GtTensor *gt_tensor_new_storage_placeholder (const GtTensor *like);

static inline gboolean
gt_tensor_requires_grad (const GtTensor *tensor)
{
  const GtViewGroup *view_group = tensor->history.view_group;

  return tensor->history.node != NULL
         || (view_group != NULL && view_group->contents != NULL
             && !tensor->history.is_unrecorded_view);
}

/* Stops in-place writes to @tensor and to its views or base from affecting each other's
 * gradients. */
void gt_tensor_leave_view_group (GtTensor *tensor);

static inline GtInts
gt_tensor_sizes (const GtTensor *tensor)
{
  return (GtInts){ tensor->sizes, tensor->rank };
}

/* @place is 1 for the last dimension. */
static inline gint64
gt_size_from_end (const GtTensor *tensor, int place)
{
  return tensor->sizes[tensor->rank - place];
}

#define GT_SIZES_TEXT(tensor) GT_TEXT (gt_tensor_sizes (tensor))

static inline gboolean
gt_tensor_has_storage (const GtTensor *tensor)
{
  return tensor->kind == GT_TENSOR_STRIDED;
}

static inline gboolean
gt_tensor_is_sparse (const GtTensor *tensor)
{
  return tensor->kind == GT_TENSOR_COO || tensor->kind == GT_TENSOR_CSR;
}

/* The address of a strided tensor's first element. */
static inline gpointer
gt_tensor_data (const GtTensor *tensor)
{
  return tensor->storage->data
         + (tensor->numel > 0 ? tensor->offset : 0) * gt_dtype_size (tensor->dtype);
}

static inline gsize
gt_tensor_n_bytes (const GtTensor *tensor)
{
  return tensor->numel * gt_dtype_size (tensor->dtype);
}

void gt_tensor_get_geometry (const GtTensor *tensor, GtGeometry *geometry);

/* The storage elements from the lowest to the highest that a strided tensor reaches. */
typedef struct
{
  gint64 first;
  gint64 last;
} GtSpan;

GtSpan gt_tensor_get_span (const GtTensor *tensor);

/* Lists the dimensions from the smallest stride to the largest. */
void gt_tensor_get_memory_order (const GtTensor *tensor, int *order);

/* Gives a strided tensor new sizes with default strides, growing the storage if it must. */
gboolean gt_tensor_resize (GtTensor *tensor, GtInts sizes, GError **error);

/* Fails if the tensor is not strided, or would leave its storage. */
gboolean gt_tensor_set_geometry (GtTensor *tensor, const GtGeometry *geometry, GError **error);

/* Makes @tensor share the data of @source, which is of its kind, with that dtype and geometry. */
gboolean gt_tensor_set_data (GtTensor *tensor, GtTensor *source, GError **error);

/* Whether the caller has the only reference to a strided tensor and to its memory, and so may reuse
 * them. */
static inline gboolean
gt_tensor_is_private (const GtTensor *tensor)
{
  return gt_is_unique (tensor) && gt_is_unique (tensor->storage) && tensor->storage->flags == 0;
}

gboolean gt_tensor_check_defined (const GtTensor *tensor, GError **error);
gboolean gt_tensor_check_strided (const GtTensor *tensor, GError **error);

/* Whether the cached fields equal a recomputation. */
gboolean gt_tensor_cache_is_valid (const GtTensor *tensor);

#ifdef GT_DEBUG
#define gt_tensor_assert_cache(tensor) g_assert (gt_tensor_cache_is_valid (tensor))
#else
#define gt_tensor_assert_cache(tensor) ((void) 0)
#endif
