/* Unpacks an ONNX file's messages, in memory that tensors can take over. */
#pragma once

#include "gtensor/base/progress.h"
#include "gtensor/core/tensor.h"
#include "gtensor/io/outline.h"
#include "gtensor/model/onnx.pb-c.h"

/* Protocol Buffers' own limit. Larger models keep their weights in external files. */
#define GT_MAX_MODEL_FILE_BYTES ((gsize) G_MAXINT32)
/* The memory of the unpacked messages, apart from tensors' data. */
#define GT_MAX_MODEL_STRUCTURE_BYTES ((gsize) 256 << 20)

typedef struct GtReader GtReader;

/* Reads the file without its large arrays (see io/outline.h). Fails for a file that is of another
 * format, or too large. */
GBytes *gt_read_model_outline (GtSource *source, const GtProgress *progress, GError **error);

/* Borrows all three. @source has what @outline leaves out, and may be NULL if that is nothing. */
GtReader *gt_reader_new (GBytes *outline, GtSource *source, const GtProgress *progress);

/* Frees every message that it unpacked. */
void gt_reader_free (GtReader *reader);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GtReader, gt_reader_free)

/* All of the outline, as a model that has a graph. */
GtProto__Model *gt_reader_read_model (GtReader *reader, GError **error);

gpointer gt_reader_unpack (GtReader *reader, const ProtobufCMessageDescriptor *type,
                           ProtobufCBinaryData bytes, GError **error);

/* Unpacks the attribute's graph the first time that it is asked for. */
GtProto__Graph *gt_reader_get_subgraph (GtReader *reader, GtProto__Attribute *attribute,
                                        GError **error);

/* A tensor of the elements in a field of one of the messages. A large field is not copied. */
GtTensor *gt_reader_share (GtReader *reader, gconstpointer field, GtDType dtype, GtInts sizes,
                           GError **error);

/* Sets how many bytes gt_reader_read() will be asked for, to report its progress. */
void gt_reader_expect (GtReader *reader, double n_bytes);

/* Reads an extent of @file, or of the model's own if that is NULL. One extent gives one storage. */
GtStorage *gt_reader_read (GtReader *reader, GtSource *file, GtExtent extent, GError **error);

/* Unpacks a tensor's message from the model's own file, to hold until gt_reader_drop(). */
GtProto__Tensor *gt_reader_read_tensor (GtReader *reader, GtExtent extent, GError **error);
void gt_reader_drop (GtReader *reader, GtProto__Tensor *tensor);

/* Fails once the work is cancelled. */
gboolean gt_reader_check (GtReader *reader, GError **error);
