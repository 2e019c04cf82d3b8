#include "gtensor/io/outline.h"

#include "gtensor/base/error.h"

/* A smaller field, or a deeper one, is copied whatever it holds. */
#define MIN_LARGE_BYTES 1024
#define MAX_DEPTH 128

#define WINDOW_BYTES 4096
#define MAX_VARINT_BYTES 10
/* Lengths are padded to this, so that one can be filled in after its contents. */
#define PADDED_VARINT_BYTES 5

/* A GtOmission travels as an unknown field, under the highest number that there is. */
#define OMISSION_NUMBER ((1u << 29) - 1)

typedef struct
{
  GtSource *source;
  const GtSchema *schema;
  GtProgress progress;
  GtStorage *outline;
  gsize length;
  /* The part of the file that was read last. */
  GtExtent window;
  guint8 buffer[WINDOW_BYTES];
} Outliner;

typedef struct
{
  guint64 number;
  ProtobufCWireType type;
  GtExtent contents;
} Field;

static inline gsize
end_of (GtExtent extent)
{
  return extent.offset + extent.n_bytes;
}

static gboolean
refuse (const Outliner *outliner, GError **error)
{
  return gt_fail (error, GT_ERROR_INVALID_FILE, "%s", outliner->schema->refusal);
}

static gboolean
read_varint (Outliner *outliner, gsize *at, gsize end, guint64 *value, GError **error)
{
  GtExtent *window = &outliner->window;

  *value = 0;
  for (int i = 0; i < MAX_VARINT_BYTES && *at < end; i++)
    {
      if (*at >= end_of (*window))
        {
          *window = (GtExtent){ *at, MIN (outliner->source->n_bytes - *at, WINDOW_BYTES) };
          if (!gt_source_read (outliner->source, *window, outliner->buffer, &outliner->progress,
                               error))
            return FALSE;
        }

      guint8 byte = outliner->buffer[(*at)++ - window->offset];
      *value |= (guint64) (byte & 0x7f) << 7 * i;
      if (byte < 0x80)
        return TRUE;
    }
  return refuse (outliner, error);
}

static gboolean
read_field (Outliner *outliner, gsize at, gsize end, Field *field, GError **error)
{
  guint64 key, value, n_bytes = 0;

  if (!read_varint (outliner, &at, end, &key, error))
    return FALSE;
  field->number = key >> 3;
  field->type = key & 7;
  switch (field->type)
    {
    case PROTOBUF_C_WIRE_TYPE_VARINT:
    case PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED:
      if (!read_varint (outliner, &at, end, &value, error))
        return FALSE;
      n_bytes = field->type == PROTOBUF_C_WIRE_TYPE_VARINT ? 0 : value;
      break;
    case PROTOBUF_C_WIRE_TYPE_32BIT:
      n_bytes = 4;
      break;
    case PROTOBUF_C_WIRE_TYPE_64BIT:
      n_bytes = 8;
      break;
    default:
      return refuse (outliner, error);
    }
  field->contents = (GtExtent){ at, n_bytes };
  return (field->number > 0 && field->number <= OMISSION_NUMBER && n_bytes <= end - at)
         || refuse (outliner, error);
}

/* Makes the outline longer, and returns its new part. */
static char *
extend (Outliner *outliner, gsize n_bytes, GError **error)
{
  GtStorage *outline = outliner->outline;
  gsize start = outliner->length;

  outliner->length += n_bytes;
  return outliner->length <= outline->n_bytes
                 || gt_storage_reserve (outline, MAX (outliner->length, 2 * start), error)
             ? outline->data + start
             : NULL;
}

static gboolean
copy (Outliner *outliner, gsize start, gsize end, GError **error)
{
  char *to = extend (outliner, end - start, error);

  if (to == NULL)
    return FALSE;
  if (start < outliner->window.offset || end > end_of (outliner->window))
    return start == end
           || gt_source_read (outliner->source, (GtExtent){ start, end - start }, to,
                              &outliner->progress, error);
  memcpy (to, outliner->buffer + (start - outliner->window.offset), end - start);
  return TRUE;
}

static void
put_varint (char *to, guint64 value)
{
  for (int i = 0; i < PADDED_VARINT_BYTES; i++)
    to[i] = (char) ((value >> 7 * i & 0x7f) | (i + 1 < PADDED_VARINT_BYTES) << 7);
}

/* Appends the key and the length of a field, and space for its contents, which it returns. */
static char *
add_field (Outliner *outliner, guint64 number, gsize n_bytes, GError **error)
{
  char *to = extend (outliner, 2 * PADDED_VARINT_BYTES + n_bytes, error);

  if (to == NULL)
    return NULL;
  put_varint (to, number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
  put_varint (to + PADDED_VARINT_BYTES, n_bytes);
  return to + 2 * PADDED_VARINT_BYTES;
}

static gboolean add_message (Outliner *outliner, const ProtobufCMessageDescriptor *type,
                             GtExtent extent, int depth, GError **error);

static gboolean
add_nested (Outliner *outliner, const ProtobufCMessageDescriptor *type, const Field *field,
            int depth, GError **error)
{
  if (add_field (outliner, field->number, 0, error) == NULL)
    return FALSE;

  gsize start = outliner->length;
  if (!add_message (outliner, type, field->contents, depth + 1, error))
    return FALSE;
  put_varint (outliner->outline->data + start - PADDED_VARINT_BYTES, outliner->length - start);
  return TRUE;
}

static gboolean
add_omission (Outliner *outliner, const GtOmission *omission, GError **error)
{
  char *to = add_field (outliner, OMISSION_NUMBER, sizeof *omission, error);

  if (to != NULL)
    memcpy (to, omission, sizeof *omission);
  return to != NULL;
}

/* The message that @field holds, or NULL. */
static const ProtobufCMessageDescriptor *
find_nested_type (const GtSchema *schema, const ProtobufCFieldDescriptor *field)
{
  if (field == schema->wrapper)
    return schema->wrapped;
  return field->type == PROTOBUF_C_TYPE_MESSAGE ? field->descriptor : NULL;
}

static gboolean
add_message (Outliner *outliner, const ProtobufCMessageDescriptor *type, GtExtent extent, int depth,
             GError **error)
{
  GtOmission omission = { extent };
  gsize copied = extent.offset;
  Field field;

  for (gsize at = extent.offset; at < end_of (extent) && depth < MAX_DEPTH;
       at = end_of (field.contents))
    {
      if (!read_field (outliner, at, end_of (extent), &field, error))
        return FALSE;

      const ProtobufCFieldDescriptor *known =
          field.contents.n_bytes >= MIN_LARGE_BYTES
              ? protobuf_c_message_descriptor_get_field (type, field.number)
              : NULL;
      if (known == NULL || known->type == PROTOBUF_C_TYPE_STRING)
        continue;

      const ProtobufCMessageDescriptor *nested = find_nested_type (outliner->schema, known);
      if (nested == NULL && type != outliner->schema->bulky)
        continue;
      if (!copy (outliner, copied, at, error)
          || (nested != NULL && !add_nested (outliner, nested, &field, depth, error)))
        return FALSE;
      if (nested == NULL)
        omission =
            (GtOmission){ extent, omission.field.n_bytes == 0 ? field.number : 0, field.contents };
      copied = end_of (field.contents);
    }
  return copy (outliner, copied, end_of (extent), error)
         && (omission.field.n_bytes == 0 || add_omission (outliner, &omission, error));
}

GBytes *
gt_outline_read (GtSource *source, const GtSchema *schema, GCancellable *cancellable,
                 GError **error)
{
  g_autoptr (GtStorage) outline = gt_storage_new (WINDOW_BYTES, error);
  Outliner outliner = { source, schema, { cancellable }, outline };

  if (outline == NULL
      || !add_message (&outliner, schema->root, (GtExtent){ 0, source->n_bytes }, 0, error))
    return NULL;
  return g_bytes_new_with_free_func (outline->data, outliner.length, gt_unref, gt_ref (outline));
}

gboolean
gt_outline_find_omission (const ProtobufCMessage *message, GtOmission *omission)
{
  const ProtobufCMessageUnknownField *last =
      message->n_unknown_fields > 0 ? &message->unknown_fields[message->n_unknown_fields - 1]
                                    : NULL;

  /* The data of an unknown field starts with its length. */
  if (last == NULL || last->tag != OMISSION_NUMBER
      || last->len != PADDED_VARINT_BYTES + sizeof *omission)
    return FALSE;
  memcpy (omission, last->data + PADDED_VARINT_BYTES, sizeof *omission);
  return TRUE;
}
