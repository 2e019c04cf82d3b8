#include "gtensor/model/onnx/import/reader.h"

#include "gtensor/base/allocator.h"
#include "gtensor/base/error.h"
#include "gtensor/base/text-hash.h"
#include "gtensor/io/files/bytes.h"

#include <string.h>

/* From this size on, protobuf-c's blocks are allocated as storages, for tensors to share. */
#define MIN_SHARED_BYTES 1024
/* About what malloc adds to a block. */
#define BLOCK_OVERHEAD 16
/* The headroom to check for, per byte of messages. The graph is built with GLib's allocator, which
 * aborts on failure. */
#define GRAPH_BYTES_PER_BYTE 3
#define BYTES_PER_HEADROOM_CHECK ((gsize) 256 << 10)

#define DAMAGED _ ("the file is truncated, damaged or not an ONNX model")

struct GtReader
{
  ProtobufCAllocator allocator;
  GBytes *outline;
  GtSource *source;
  const GtProgress *progress;
  double n_read;
  double n_expected;
  gsize structure_bytes;
  gsize bytes_since_check;
  GHashTable *storages;  /* by their data */
  GHashTable *extents;   /* storages, by their file and extent as text */
  GHashTable *subgraphs; /* by their attribute */
  GPtrArray *messages;
  /* Why the allocator failed. */
  GError *error;
};

static double
get_fraction (const GtReader *reader)
{
  return MIN (reader->n_read / MAX (reader->n_expected, 1), 1);
}

gboolean
gt_reader_check (GtReader *reader, GError **error)
{
  return gt_progress_step (reader->progress, get_fraction (reader), error);
}

static gpointer
allocate_storage (GtReader *reader, gsize size)
{
  g_autoptr (GtStorage) block = gt_storage_new (size, &reader->error);

  if (block == NULL)
    return NULL;
  g_hash_table_insert (reader->storages, block->data, gt_ref (block));
  return block->data;
}

static gpointer
allocate_structure (GtReader *reader, gsize size)
{
  reader->structure_bytes += size + BLOCK_OVERHEAD;
  if (reader->structure_bytes > GT_MAX_MODEL_STRUCTURE_BYTES)
    return gt_fail_null (&reader->error, GT_ERROR_INVALID_FILE,
                         _ ("the model's structure takes more than the limit of %zu bytes"),
                         GT_MAX_MODEL_STRUCTURE_BYTES);

  if (reader->structure_bytes % BYTES_PER_HEADROOM_CHECK < size + BLOCK_OVERHEAD
      && !gt_check_headroom (reader->structure_bytes, GRAPH_BYTES_PER_BYTE, &reader->error))
    return NULL;

  gpointer block = g_try_malloc (MAX (size, 1));
  return block != NULL ? block
                       : gt_fail_null (&reader->error, GT_ERROR_NO_MEMORY,
                                       _ ("cannot allocate %zu bytes"), size);
}

static gpointer
allocate (gpointer data, gsize size)
{
  GtReader *reader = data;

  if (reader->error != NULL)
    return NULL;
  if (reader->bytes_since_check >= GT_IO_STEP_BYTES)
    {
      reader->bytes_since_check = 0;
      if (!gt_reader_check (reader, &reader->error))
        return NULL;
    }
  reader->bytes_since_check += size + BLOCK_OVERHEAD;
  return size >= MIN_SHARED_BYTES ? allocate_storage (reader, size)
                                  : allocate_structure (reader, size);
}

static void
release (gpointer data, gpointer block)
{
  GtReader *reader = data;

  if (!g_hash_table_remove (reader->storages, block))
    g_free (block);
}

GtReader *
gt_reader_new (GBytes *outline, GtSource *source, const GtProgress *progress)
{
  GtReader *reader = g_new (GtReader, 1);

  *reader = (GtReader){
    .allocator = { allocate, release, reader },
    .outline = outline,
    .source = source,
    .progress = progress,
    .storages = g_hash_table_new_full (NULL, NULL, NULL, gt_unref),
    .extents = g_hash_table_new_full (gt_text_hash, g_str_equal, g_free, gt_unref),
    .subgraphs = g_hash_table_new (NULL, NULL),
    .messages = g_ptr_array_new (),
  };
  return reader;
}

void
gt_reader_free (GtReader *reader)
{
  for (guint i = 0; i < reader->messages->len; i++)
    protobuf_c_message_free_unpacked (reader->messages->pdata[i], &reader->allocator);
  g_ptr_array_unref (reader->messages);
  g_hash_table_unref (reader->subgraphs);
  g_hash_table_unref (reader->extents);
  g_hash_table_unref (reader->storages);
  g_free (reader);
}

gpointer
gt_reader_unpack (GtReader *reader, const ProtobufCMessageDescriptor *type,
                  ProtobufCBinaryData bytes, GError **error)
{
  ProtobufCMessage *message =
      protobuf_c_message_unpack (type, &reader->allocator, bytes.len, bytes.data);

  if (message != NULL)
    g_ptr_array_add (reader->messages, message);
  if (reader->error != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&reader->error));
      return NULL;
    }
  return message != NULL ? message : gt_fail_null (error, GT_ERROR_INVALID_FILE, "%s", DAMAGED);
}

/* Names what people most often take for an ONNX model. */
static const char *
describe_other_format (const char *data, gsize n_bytes)
{
  static const struct
  {
    gsize offset;
    const char *mark;
    gsize length;
    const char *refusal;
  } formats[] = {
#define MARK(text) text, sizeof text - 1
    { 0, MARK ("version https://git-lfs"),
      N_ ("this is not an ONNX model but a Git LFS pointer (fetch the file with “git lfs pull”)") },
    { 4, MARK ("\0\0\0\0{"),
      N_ ("this is not an ONNX model but a safetensors file, which holds weights but no graph") },
    { 0, MARK ("PK\3\4"),
      N_ ("this is not an ONNX model but a ZIP archive, such as a PyTorch checkpoint") },
    { 0, MARK ("\x1f\x8b"), N_ ("this is not an ONNX model but a gzip archive") },
    { 0, MARK ("\x93NUMPY"), N_ ("this is not an ONNX model but a NumPy array") },
    { 0, MARK ("GGUF"), N_ ("this is not an ONNX model but a GGUF file") },
    { 4, MARK ("ORTM"), N_ ("this is not an ONNX model but a file in ONNX Runtime's own format") },
    { 4, MARK ("TFL3"), N_ ("this is not an ONNX model but a TensorFlow Lite model") },
    { 0, MARK ("<"), N_ ("this is not an ONNX model but a web page or XML") },
#undef MARK
  };

  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    if (n_bytes >= formats[i].offset + formats[i].length
        && memcmp (data + formats[i].offset, formats[i].mark, formats[i].length) == 0)
      return _ (formats[i].refusal);
  return NULL;
}

GBytes *
gt_read_model_outline (GtSource *source, const GtProgress *progress, GError **error)
{
  const char *refusal = describe_other_format (g_bytes_get_data (source->head, NULL),
                                               g_bytes_get_size (source->head));
  GtSchema schema = {
    .root = &gt_proto__model__descriptor,
    .bulky = &gt_proto__tensor__descriptor,
    .wrapper =
        protobuf_c_message_descriptor_get_field_by_name (&gt_proto__attribute__descriptor, "graph"),
    .wrapped = &gt_proto__graph__descriptor,
    .refusal = DAMAGED,
  };

  if (source->n_bytes == 0)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("the file is empty"));
  if (refusal != NULL)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, "%s", refusal);
  if (source->n_bytes > GT_MAX_MODEL_FILE_BYTES)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the file has %zu bytes, and an ONNX model has at most %zu"),
                         source->n_bytes, GT_MAX_MODEL_FILE_BYTES);
  return gt_outline_read (source, &schema, gt_progress_get_cancellable (progress), error);
}

GtProto__Model *
gt_reader_read_model (GtReader *reader, GError **error)
{
  ProtobufCBinaryData bytes = { g_bytes_get_size (reader->outline),
                                (guint8 *) g_bytes_get_data (reader->outline, NULL) };
  GtProto__Model *model = gt_reader_unpack (reader, &gt_proto__model__descriptor, bytes, error);

  if (model != NULL && model->graph == NULL)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the file has no graph, so it is truncated or not an ONNX model"));
  return model;
}

GtProto__Graph *
gt_reader_get_subgraph (GtReader *reader, GtProto__Attribute *attribute, GError **error)
{
  GtProto__Graph *graph = g_hash_table_lookup (reader->subgraphs, attribute);

  if (graph == NULL
      && (graph = gt_reader_unpack (reader, &gt_proto__graph__descriptor, attribute->graph, error))
             != NULL)
    {
      g_hash_table_insert (reader->subgraphs, attribute, graph);
      /* Free the packed bytes, or each level of nesting would hold another copy of the innermost
       * graph. */
      release (reader, attribute->graph.data);
      attribute->graph = (ProtobufCBinaryData){ 0 };
    }
  return graph;
}

GtTensor *
gt_reader_share (GtReader *reader, gconstpointer field, GtDType dtype, GtInts sizes, GError **error)
{
  GtStorage *storage = g_hash_table_lookup (reader->storages, field);

  if (storage != NULL)
    return gt_tensor_new_on_storage (storage, dtype, sizes, error);

  GtTensor *tensor = gt_tensor_new (dtype, sizes, error);
  if (tensor != NULL && tensor->numel > 0)
    memcpy (gt_tensor_data (tensor), field, gt_tensor_n_bytes (tensor));
  return tensor;
}

void
gt_reader_expect (GtReader *reader, double n_bytes)
{
  reader->n_expected = n_bytes;
}

static GtStorage *
read_extent (GtReader *reader, GtSource *file, GtExtent extent, GError **error)
{
  double start = get_fraction (reader);
  GtProgressPart part;

  reader->n_read += (double) extent.n_bytes;
  gt_progress_part_init (&part, reader->progress, start, get_fraction (reader));
  return gt_source_read_storage (file != NULL ? file : reader->source, extent, &part.progress,
                                 error);
}

GtStorage *
gt_reader_read (GtReader *reader, GtSource *file, GtExtent extent, GError **error)
{
  g_autofree char *key = g_strdup_printf ("%p %zu %zu", file, extent.offset, extent.n_bytes);
  GtStorage *storage = g_hash_table_lookup (reader->extents, key);

  if (storage == NULL && (storage = read_extent (reader, file, extent, error)) != NULL)
    g_hash_table_insert (reader->extents, g_steal_pointer (&key), storage);
  return storage != NULL ? gt_ref (storage) : NULL;
}

GtProto__Tensor *
gt_reader_read_tensor (GtReader *reader, GtExtent extent, GError **error)
{
  g_autoptr (GtStorage) packed = read_extent (reader, NULL, extent, error);

  return packed != NULL
             ? gt_reader_unpack (reader, &gt_proto__tensor__descriptor,
                                 (ProtobufCBinaryData){ extent.n_bytes, (guint8 *) packed->data },
                                 error)
             : NULL;
}

void
gt_reader_drop (GtReader *reader, GtProto__Tensor *tensor)
{
  g_ptr_array_remove_fast (reader->messages, tensor);
  protobuf_c_message_free_unpacked (&tensor->base, &reader->allocator);
}
