/* The binary interface of DLPack 1.x, under names of our own so that it can sit beside dlpack.h. */
#pragma once

#include <glib.h>

#define GT_DL_MAJOR_VERSION 1
#define GT_DL_MINOR_VERSION 0
#define GT_DL_DEVICE_CPU 1

typedef enum
{
  GT_DL_INT = 0,
  GT_DL_UINT = 1,
  GT_DL_FLOAT = 2,
  GT_DL_BFLOAT = 4,
  GT_DL_COMPLEX = 5,
  GT_DL_BOOL = 6,
} GtDLTypeCode;

typedef enum
{
  GT_DL_READ_ONLY = 1 << 0,
  GT_DL_IS_COPIED = 1 << 1,
} GtDLFlags;

/* DLTensor. The first element is @byte_offset bytes past @data. */
typedef struct
{
  gpointer data;
  gint32 device_type;
  gint32 device_id;
  gint32 rank;
  guint8 type_code;
  guint8 n_bits;
  guint16 n_lanes;
  gint64 *sizes;
  gint64 *strides; /* in elements; NULL for row-major */
  guint64 byte_offset;
} GtDLTensor;

/* DLManagedTensorVersioned. Only the fields up to @deleter are the same in every major version. */
typedef struct GtDLManaged GtDLManaged;
struct GtDLManaged
{
  guint32 major_version;
  guint32 minor_version;
  gpointer context;
  void (*deleter) (GtDLManaged *self); /* may be NULL */
  guint64 flags;
  GtDLTensor tensor;
};

/* DLManagedTensor, from before 1.0. */
typedef struct GtDLLegacy GtDLLegacy;
struct GtDLLegacy
{
  GtDLTensor tensor;
  gpointer context;
  void (*deleter) (GtDLLegacy *self); /* may be NULL */
};

static inline void
gt_dl_managed_free (gpointer data)
{
  GtDLManaged *managed = data;

  if (managed->deleter != NULL)
    managed->deleter (managed);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtDLManaged, gt_dl_managed_free)
