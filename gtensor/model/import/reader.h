/* Unpacks an ONNX file's messages, in memory that tensors can take over. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/core/tensor.h"
#include "gtensor/model/onnx.pb-c.h"

/* Protocol Buffers' own limit. Larger models keep their weights in external files. */
#define GT_MAX_MODEL_FILE_BYTES ((gsize) G_MAXINT32)
/* The memory of the unpacked messages, apart from tensors' data. */
#define GT_MAX_MODEL_STRUCTURE_BYTES ((gsize) 256 << 20)

typedef struct GtReader GtReader;

/* Borrows @bytes and @progress. Mapped bytes leave memory as soon as they are read. */
GtReader *gt_reader_new (GBytes *bytes, gboolean is_mapped, const GtProgress *progress);

/* Frees every message that it unpacked. */
void gt_reader_free (GtReader *reader);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtReader, gt_reader_free)

/* All of the bytes, as a model that has a graph. */
GtProto__Model *gt_reader_read_model (GtReader *reader, GError **error);

gpointer gt_reader_unpack (GtReader *reader, const ProtobufCMessageDescriptor *type,
                           ProtobufCBinaryData bytes, GError **error);

/* Unpacks the attribute's graph the first time that it is asked for. */
GtProto__Graph *gt_reader_get_subgraph (GtReader *reader, GtProto__Attribute *attribute,
                                        GError **error);

/* A tensor of the elements in a field of one of the messages. A large field is not copied. */
GtTensor *gt_reader_share (GtReader *reader, gconstpointer field, GtDType dtype, GtInts sizes,
                           GError **error);

/* Fails once the work is cancelled. */
gboolean gt_reader_check (GtReader *reader, GError **error);

/* Lets go of the pages under a part of a mapping that nobody wrote to. They load again if read. */
void gt_forget_pages (gconstpointer data, gsize n_bytes);

/* Whether gt_read_file() maps @file, which may be NULL. */
static inline gboolean
gt_file_is_mapped (GFile *file)
{
  return file != NULL && g_file_is_native (file) && g_file_peek_path (file) != NULL;
}
