/* Makes and extends the messages of an ONNX file. */
#pragma once

#include "gtensor/model/onnx.pb-c.h"
#include "tests/support/support.h"

#include <glib.h>

static inline gpointer
new_message (const ProtobufCMessageDescriptor *type)
{
  gpointer message = keep_memory (g_malloc (type->sizeof_message));

  protobuf_c_message_init (type, message);
  return message;
}

#define NEW_MESSAGE(type) new_message (&gt_proto__##type##__descriptor)

/* Doubles the room of an array whenever its length is a power of two. */
static inline gpointer
make_room (gpointer array, gsize length, gsize width)
{
  if (length & (length - 1))
    return array;

  gpointer larger = keep_memory (g_malloc_n (MAX (2 * length, 1), width));
  return length > 0 ? memcpy (larger, array, length * width) : larger;
}

#define APPEND(message, field, item)                                                               \
  ((message)->field =                                                                              \
       make_room ((message)->field, (message)->n_##field, sizeof *(message)->field),               \
   (message)->field[(message)->n_##field++] = (item))

static inline ProtobufCBinaryData
pack_message (gconstpointer message)
{
  guint8 *data = keep_memory (g_malloc (protobuf_c_message_get_packed_size (message) + 1));

  return (ProtobufCBinaryData){ protobuf_c_message_pack (message, data), data };
}
