/* Outlines of an ONNX file, against what protobuf-c makes of the whole file. */
#include "gtensor/io/outline.h"
#include "tests/model/builder.h"

#define TEXT                                                                                       \
  "in p; const a float32 [300]; const b uint8 [2]; out a,b,y;"                                     \
  "y = If p then_branch={ const c int64 [200]; out c; } else_branch={ out p; };"

static GBytes *
make_outline (GBytes *whole, GError **error)
{
  g_autoptr (GtSource) source = gt_source_new_from_bytes (whole);

  return gt_read_model_outline (source, NULL, error);
}

static GtProto__Model *
unpack (GBytes *bytes)
{
  return gt_proto__model__unpack (NULL, g_bytes_get_size (bytes), g_bytes_get_data (bytes, NULL));
}

static void
test_leaves_out_large_arrays (void)
{
  GtProto__Model *proto = parse_model (TEXT);
  ProtobufCBinaryData large = proto->graph->initializers[0]->raw_data;
  g_autoptr (GBytes) whole = pack_model (proto);
  g_autoptr (GBytes) outline = ok (make_outline (whole, MUST));
  GtProto__Model *unpacked = unpack (outline);
  GtOmission omission;

  g_assert_cmpuint (g_bytes_get_size (outline), <, 500);
  g_assert_false (gt_outline_find_omission (&unpacked->graph->initializers[1]->base, &omission));
  g_assert_true (gt_outline_find_omission (&unpacked->graph->initializers[0]->base, &omission));
  g_assert_cmpmem (g_bytes_get_region (whole, 1, omission.field.offset, omission.field.n_bytes),
                   omission.field.n_bytes, large.data, large.len);
  gt_proto__model__free_unpacked (unpacked, NULL);
}

/* To protobuf-c a subgraph is only bytes. */
static gboolean
is_well_formed (GBytes *bytes)
{
  GtProto__Model *model = unpack (bytes);
  gboolean is_ok = model != NULL;

  for (gsize n = 0; is_ok && model->graph != NULL && n < model->graph->n_nodes; n++)
    for (gsize a = 0; is_ok && a < model->graph->nodes[n]->n_attributes; a++)
      {
        ProtobufCBinaryData inner = model->graph->nodes[n]->attributes[a]->graph;
        GtProto__Graph *subgraph = gt_proto__graph__unpack (NULL, inner.len, inner.data);

        is_ok = subgraph != NULL;
        gt_proto__graph__free_unpacked (subgraph, NULL);
      }
  gt_proto__model__free_unpacked (model, NULL);
  return is_ok;
}

/* What protobuf-c takes has an outline, and what it refuses does not load. */
static void
check_damaged (gconstpointer data, gsize length)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, length);
  g_autoptr (GBytes) outline = make_outline (bytes, NULL);
  g_autoptr (GError) error = NULL;
  g_autoptr (GtModel) model = gt_model_new_from_bytes (bytes, NULL, &error);

  g_assert_true ((model == NULL) == (error != NULL));
  g_assert_true (is_well_formed (bytes) ? outline != NULL : model == NULL);
}

static void
test_damage (void)
{
  ProtobufCBinaryData file = pack_message (parse_model (TEXT));

  for (gsize i = 1; i < file.len; i++)
    {
      check_damaged (file.data, i);
      for (int bit = 1; bit <= 0x80; bit <<= 7)
        {
          file.data[i] ^= bit;
          check_damaged (file.data, file.len);
          file.data[i] ^= bit;
        }
    }
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/outline/leaves-out-large-arrays", test_leaves_out_large_arrays);
  g_test_add_func ("/outline/damage", test_damage);
  return g_test_run ();
}
