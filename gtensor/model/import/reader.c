#include "gtensor/model/import/reader.h"

#include "gtensor/base/error.h"
#include "gtensor/base/room.h"
#include "gtensor/io/bytes.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* From this size on, a block is a storage. */
#define MIN_SHARED_BYTES 1024
/* About what malloc adds to a block. */
#define BLOCK_OVERHEAD 16
/* The graph that is built from the messages comes from GLib's allocator, which cannot fail. */
#define GRAPH_BYTES_PER_BYTE 3
#define BYTES_PER_ROOM_CHECK ((gsize) 256 << 10)
/* No page is smaller. */
#define TOUCH_STRIDE 4096

struct GtReader
{
  ProtobufCAllocator allocator;
  const char *data;
  gsize n_bytes;
  gboolean is_mapped;
  const GtProgress *progress;
  /* The large blocks so far, which is about the place in the file. */
  gsize position;
  gsize structure_bytes;
  gsize bytes_since_check;
  GHashTable *storages;  /* by their data */
  GHashTable *subgraphs; /* by their attribute */
  GPtrArray *messages;
  /* Why the allocator failed. */
  GError *error;
};

void
gt_forget_pages (gconstpointer data, gsize n_bytes)
{
  gsize lead = (guintptr) data % sysconf (_SC_PAGESIZE);

  if (n_bytes > 0)
    madvise ((char *) data - lead, lead + n_bytes, MADV_DONTNEED);
}

gboolean
gt_reader_check (GtReader *reader, GError **error)
{
  return gt_progress_step (reader->progress,
                           (double) reader->position / (double) MAX (reader->n_bytes, 1), error);
}

/* protobuf-c fills a block with one memcpy(), which cannot be cancelled. Most of its time would go
 * to page faults on both sides, so those are taken here, in steps. */
static gboolean
fault_in (GtReader *reader, GtStorage *block)
{
  for (gsize offset = 0; offset < block->n_bytes; offset += TOUCH_STRIDE)
    {
      if (offset % GT_IO_STEP_BYTES == 0 && !gt_reader_check (reader, &reader->error))
        return FALSE;
      block->data[offset] = reader->position < reader->n_bytes ? reader->data[reader->position] : 0;
      reader->position = MIN (reader->position + TOUCH_STRIDE, reader->n_bytes);
    }
  return TRUE;
}

static gpointer
allocate_storage (GtReader *reader, gsize size)
{
  g_autoptr (GtStorage) block = gt_storage_new (size, &reader->error);

  if (block == NULL || (size > GT_IO_STEP_BYTES && !fault_in (reader, block)))
    return NULL;
  if (size <= GT_IO_STEP_BYTES)
    reader->position = MIN (reader->position + size, reader->n_bytes);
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

  if (reader->structure_bytes % BYTES_PER_ROOM_CHECK < size + BLOCK_OVERHEAD
      && !gt_check_room (reader->structure_bytes, GRAPH_BYTES_PER_BYTE, &reader->error))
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
      if (reader->is_mapped)
        gt_forget_pages (reader->data, reader->n_bytes);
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
gt_reader_new (GBytes *bytes, gboolean is_mapped, const GtProgress *progress)
{
  GtReader *reader = g_new (GtReader, 1);

  *reader = (GtReader){
    .allocator = { allocate, release, reader },
    .data = g_bytes_get_data (bytes, NULL),
    .n_bytes = g_bytes_get_size (bytes),
    .is_mapped = is_mapped,
    .progress = progress,
    .storages = g_hash_table_new_full (NULL, NULL, NULL, gt_unref),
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
  return message != NULL ? message
                         : gt_fail_null (error, GT_ERROR_INVALID_FILE,
                                         _ ("the file is truncated, damaged or not an ONNX model"));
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

GtProto__Model *
gt_reader_read_model (GtReader *reader, GError **error)
{
  const char *refusal = describe_other_format (reader->data, reader->n_bytes);

  if (reader->n_bytes == 0)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, _ ("the file is empty"));
  if (refusal != NULL)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE, "%s", refusal);
  if (reader->n_bytes > GT_MAX_MODEL_FILE_BYTES)
    return gt_fail_null (error, GT_ERROR_INVALID_FILE,
                         _ ("the file has %zu bytes, and an ONNX model has at most %zu"),
                         reader->n_bytes, GT_MAX_MODEL_FILE_BYTES);

  GtProto__Model *model =
      gt_reader_unpack (reader, &gt_proto__model__descriptor,
                        (ProtobufCBinaryData){ reader->n_bytes, (guint8 *) reader->data }, error);
  if (reader->is_mapped)
    gt_forget_pages (reader->data, reader->n_bytes);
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
      /* Or each level of nesting would hold another copy of the innermost. */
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
