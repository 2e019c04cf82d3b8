#include "gtensor/ops/value/value-print.h"

#include "gtensor/core/quantizer.h"
#include "gtensor/core/value/dict.h"
#include "gtensor/core/value/future.h"
#include "gtensor/core/value/payloads.h"
#include "gtensor/ops/value/print.h"

#include <math.h>

/* A container that is being printed. It is held, since reading an application's opaque tensor runs
 * code that could drop it. */
typedef struct
{
  GtValue value;
  gsize position;
  gsize n_printed;
} Frame;

typedef struct
{
  GString *text;
  GArray *frames;
  /* The containers of the frames. */
  GHashTable *open;
} Printer;

void
gt_append_double (GString *text, double real)
{
  static const char *const formats[] = { "%.15g", "%.16g", "%.17g" };
  char digits[G_ASCII_DTOSTR_BUF_SIZE] = "nan";

  for (gsize i = 0; i < G_N_ELEMENTS (formats) && !isnan (real); i++)
    if (g_ascii_strtod (g_ascii_formatd (digits, sizeof digits, formats[i], real), NULL) == real)
      break;
  g_string_append (text, digits);
  if (digits[strspn (digits, "-0123456789")] == '\0')
    g_string_append (text, ".0");
}

static void
append_complex (GString *text, const GtComplex *number)
{
  gt_append_double (text, number->parts[0]);
  g_string_append_c (text, signbit (number->parts[1]) ? '-' : '+');
  gt_append_double (text, fabs (number->parts[1]));
  g_string_append_c (text, 'j');
}

static void
append_quoted (GString *text, const char *string)
{
  g_string_append_c (text, '"');
  for (; *string != '\0'; string++)
    if (*string == '"' || *string == '\\')
      g_string_append_printf (text, "\\%c", *string);
    else if (*string == '\n')
      g_string_append (text, "\\n");
    else if (g_ascii_iscntrl (*string))
      g_string_append_printf (text, "\\x%02x", *string);
    else
      g_string_append_c (text, *string);
  g_string_append_c (text, '"');
}

static void
append_quantizer_details (GString *text, const GtQuantizer *quantizer)
{
  g_string_append_printf (text, " to %s, ", gt_dtype_name (quantizer->dtype));
  if (quantizer->is_per_channel)
    {
      g_string_append_printf (text, "%zu channels on axis %" G_GINT64_FORMAT, quantizer->n_channels,
                              quantizer->axis);
      return;
    }
  g_string_append (text, "scale ");
  gt_append_double (text, quantizer->scales[0]);
  g_string_append_printf (text, ", zero point %" G_GINT64_FORMAT, quantizer->zero_points[0]);
}

static const char *
future_state (const GtFuture *future)
{
  return !gt_future_is_done (future) ? " pending" : future->error != NULL ? " failed" : " done";
}

/* For what has no literal: its tag and a few facts, in angle brackets. */
static void
append_summary (GString *text, const GtValue *value)
{
  g_string_append_printf (text, "<%s", gt_tag_name (value->tag));
  if (gt_value_is_null (value))
    g_string_append (text, " null");
  else if (value->tag == GT_TAG_STORAGE)
    g_string_append_printf (text, " of %zu bytes", value->storage->n_bytes);
  else if (value->tag == GT_TAG_BLOB)
    g_string_append_printf (text, " %s of %zu bytes", value->blob->type_name,
                            g_bytes_get_size (value->blob->bytes));
  else if (value->tag == GT_TAG_GENERATOR)
    g_string_append_printf (text, " with seed %" G_GUINT64_FORMAT,
                            gt_generator_get_state (value->generator).seed);
  else if (value->tag == GT_TAG_QUANTIZER)
    append_quantizer_details (text, value->quantizer);
  else if (value->tag == GT_TAG_FUTURE)
    g_string_append (text, future_state (value->future));
  else if (value->tag == GT_TAG_FOREIGN || value->tag == GT_TAG_RREF)
    g_string_append_printf (text, " %s", G_VALUE_TYPE_NAME (&value->foreign->held));
  g_string_append_c (text, '>');
}

static void
append_tensor (GString *text, GtTensor *tensor)
{
  g_autoptr (GtTensor) held = gt_ref (tensor);
  g_autofree char *elements = gt_tensor_to_string (held);

  g_string_append (text, elements);
}

static void
append_leaf (GString *text, const GtValue *value)
{
  switch (value->tag)
    {
    case GT_TAG_NONE:
      g_string_append (text, "None");
      break;
    case GT_TAG_BOOL:
      g_string_append (text, value->boolean ? "True" : "False");
      break;
    case GT_TAG_INT:
      g_string_append_printf (text, "%" G_GINT64_FORMAT, value->integer);
      break;
    case GT_TAG_DOUBLE:
      gt_append_double (text, value->real);
      break;
    case GT_TAG_DEVICE:
      g_string_append (text, "cpu");
      break;
    case GT_TAG_COMPLEX:
      append_complex (text, value->number);
      break;
    case GT_TAG_STRING:
      append_quoted (text, value->string->text);
      break;
    case GT_TAG_ENUM:
      g_string_append_printf (text, "%s.%s", value->member->type_name, value->member->name);
      break;
    case GT_TAG_TENSOR:
      append_tensor (text, value->tensor);
      break;
    default:
      append_summary (text, value);
    }
}

static const char *
brackets (GtTag tag)
{
  return tag == GT_TAG_LIST ? "[]" : tag == GT_TAG_DICT ? "{}" : "()";
}

/* Prints a leaf, or the start of a container, for which it then pushes a frame. */
static void
begin (Printer *printer, const GtValue *value)
{
  if (!gt_value_is_container (value))
    {
      append_leaf (printer->text, value);
      return;
    }

  if (value->tag == GT_TAG_OBJECT)
    g_string_append (printer->text, value->dict->class_name);
  g_string_append_c (printer->text, brackets (value->tag)[0]);
  if (g_hash_table_add (printer->open, value->object))
    g_array_append_vals (printer->frames, &(Frame){ gt_value_copy (value) }, 1);
  else
    g_string_append_printf (printer->text, "...%c", brackets (value->tag)[1]);
}

static void
end (Printer *printer, const Frame *frame)
{
  if (frame->value.tag == GT_TAG_TUPLE && frame->n_printed == 1)
    g_string_append_c (printer->text, ',');
  g_string_append_c (printer->text, brackets (frame->value.tag)[1]);
  g_hash_table_remove (printer->open, frame->value.object);
  g_array_set_size (printer->frames, printer->frames->len - 1);
}

static void
step (Printer *printer)
{
  Frame *frame = &g_array_index (printer->frames, Frame, printer->frames->len - 1);
  const GtValue *item = gt_container_next (frame->value.container, &frame->position);
  if (item == NULL)
    {
      end (printer, frame);
      return;
    }

  GtTag tag = frame->value.tag;
  gboolean is_key = frame->position % 2 == 1;
  if (!is_key && (tag == GT_TAG_DICT || tag == GT_TAG_OBJECT))
    g_string_append (printer->text, tag == GT_TAG_DICT ? ": " : "=");
  else if (frame->n_printed++ > 0)
    g_string_append (printer->text, ", ");

  if (is_key && tag == GT_TAG_OBJECT)
    g_string_append (printer->text, item->string->text);
  else
    begin (printer, item);
}

static void
frame_clear (gpointer frame)
{
  gt_value_clear (&((Frame *) frame)->value);
}

char *
gt_value_to_string (const GtValue *value)
{
  g_autoptr (GArray) frames = g_array_new (FALSE, FALSE, sizeof (Frame));
  g_autoptr (GHashTable) open = g_hash_table_new (NULL, NULL);
  Printer printer = { g_string_new (NULL), frames, open };

  g_array_set_clear_func (frames, frame_clear);
  begin (&printer, value);
  while (frames->len > 0 && printer.text->len < GT_PRINT_MAX_BYTES)
    step (&printer);
  if (frames->len > 0)
    g_string_append (printer.text, "...");
  return g_string_free (printer.text, FALSE);
}
