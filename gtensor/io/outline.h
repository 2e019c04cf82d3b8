/* A Protocol Buffers file without its large arrays.
 *
 * protobuf-c unpacks only from memory, and copies every field, so it would hold a model's weights
 * twice. It gets an outline instead, and each array is read from the file to where it belongs. */
#pragma once

#include "gtensor/io/files/source.h"

#include <protobuf-c/protobuf-c.h>

typedef struct
{
  const ProtobufCMessageDescriptor *root;
  /* The messages whose large arrays are left out. */
  const ProtobufCMessageDescriptor *bulky;
  /* A field that is declared as bytes, and the message that it holds. */
  const ProtobufCFieldDescriptor *wrapper;
  const ProtobufCMessageDescriptor *wrapped;
  /* The message of the error for a file that is not well formed. */
  const char *refusal;
} GtSchema;

/* Where the fields that an outline leaves out lie in the file. A file can forge this, so check its
 * extents. */
typedef struct
{
  /* All of the message in the file. */
  GtExtent message;
  /* The number of the field that was left out, or 0 if several were, and its contents. */
  guint64 number;
  GtExtent field;
} GtOmission;

GBytes *gt_outline_read (GtSource *source, const GtSchema *schema, GCancellable *cancellable,
                         GError **error);

/* FALSE if nothing was left out of @message. */
gboolean gt_outline_find_omission (const ProtobufCMessage *message, GtOmission *omission);
