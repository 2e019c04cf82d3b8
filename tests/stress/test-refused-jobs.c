/* Training, files, values, models and tasks, with each allocation refused in turn. */
#include "tests/stress/refusal.h"
#include "tests/stress/subjects.h"

#define PATTERN(dtype, ...) new_pattern (LIST (__VA_ARGS__), G_TENSOR_DTYPE_##dtype, 1)
#define HELD(index) (trial->objects->pdata[index])

static void
assert_survives (const Scenario *scenario, gconstpointer data)
{
  g_assert_cmpint (ok (refuse_each (g_test_get_path (), scenario, data, MUST)), >, 0);
}

/* Training. The module is held first, then the optimiser, a checkpoint and a batch. */

static gboolean
run_backward (Trial *trial, GError **error)
{
  g_autoptr (GTensor) output = g_tensor_module_forward (HELD (0), HELD (3), error);
  g_autoptr (GTensor) squares = output != NULL ? g_tensor_square (output, error) : NULL;
  g_autoptr (GTensor) loss = squares != NULL ? g_tensor_sum (squares, NULL, 0, FALSE, error) : NULL;

  return loss != NULL && g_tensor_backward (loss, NULL, FALSE, error);
}

static gboolean
step (Trial *trial, GError **error)
{
  return g_tensor_optimizer_step (HELD (1), error);
}

static void
watch_members (Trial *trial, GTensorModule *module)
{
  g_auto (GStrv) names = ok (g_tensor_module_get_parameter_names (module, MUST));

  for (char **name = names; *name != NULL; name++)
    watch (trial, g_tensor_module_get_parameter (module, *name));
}

static void
prepare_training (Trial *trial)
{
  g_tensor_generator_reseed (g_tensor_generator_get_default (), 1);

  g_autoptr (GTensorConv) conv =
      ok (g_tensor_conv_new (2, 3, LIST (3, 3), NULL, 0, NULL, 0, NULL, 0, 1, TRUE, MUST));
  g_autoptr (GTensorLinear) linear = ok (g_tensor_linear_new (4, 2, TRUE, MUST));
  g_autoptr (GTensor) rows = PATTERN (FLOAT32, 4, 2);
  g_autoptr (GTensor) strided = ok (g_tensor_transpose (rows, 0, 1, MUST));

  /* An update works on a copy of this one. */
  ok (g_tensor_module_set_parameter (G_TENSOR_MODULE (linear), "weight", strided, MUST));
  hold (trial,
        ok (g_tensor_sequential_new (
            (GTensorModule *[]){ G_TENSOR_MODULE (conv), G_TENSOR_MODULE (linear) }, 2, MUST)));
  hold (trial, ok (g_tensor_optimizer_new_adamw (HELD (0), 0.1, 0.01, 0.9, 0.999, 1e-8, MUST)));
  hold (trial, g_tensor_archive_new ());
  hold (trial, PATTERN (FLOAT32, 2, 2, 6, 6));
  watch_members (trial, HELD (0));
}

static void
prepare_gradients (Trial *trial)
{
  prepare_training (trial);
  ok (run_backward (trial, MUST));
}

static gboolean
save_state (Trial *trial, GError **error)
{
  return g_tensor_module_save_state (HELD (0), HELD (2), error)
         && g_tensor_optimizer_save_state (HELD (1), HELD (2), error);
}

/* The checkpoint is a step behind. */
static void
prepare_checkpoint (Trial *trial)
{
  prepare_gradients (trial);
  ok (step (trial, MUST) && save_state (trial, MUST));

  g_autoptr (GBytes) bytes = ok (g_tensor_archive_to_bytes (HELD (2), FORMAT (SAFETENSORS), MUST));
  g_object_unref (HELD (2));
  HELD (2) = ok (g_tensor_archive_new_from_bytes (bytes, MUST));
  g_tensor_optimizer_zero_grad (HELD (1));
  ok (run_backward (trial, MUST) && step (trial, MUST));
}

static gboolean
clip (Trial *trial, GError **error)
{
  g_autoptr (GError) cause = NULL;

  g_tensor_optimizer_clip_grad_norm (HELD (1), 0.01, &cause);
  if (cause == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

static gboolean
resume (Trial *trial, GError **error)
{
  return g_tensor_optimizer_load_state (HELD (1), HELD (2), error) && step (trial, error);
}

static void
test_training (void)
{
  assert_survives (&(Scenario){ prepare_training, run_backward }, NULL);
  assert_survives (&(Scenario){ prepare_gradients, run_backward }, NULL);
  assert_survives (&(Scenario){ prepare_gradients, clip }, NULL);
  assert_survives (&(Scenario){ prepare_gradients, step }, NULL);
  assert_survives (&(Scenario){ prepare_checkpoint, step }, NULL);
  assert_survives (&(Scenario){ prepare_checkpoint, resume }, NULL);
}

static void
prepare_batch_norm (Trial *trial)
{
  GTensorModule *norm = hold (trial, ok (g_tensor_batch_norm_new (3, 1e-5, 0.1, MUST)));
  g_auto (GStrv) names = ok (g_tensor_module_get_buffer_names (norm, MUST));

  hold (trial, PATTERN (FLOAT32, 2, 3, 4));
  for (char **name = names; *name != NULL; name++)
    watch (trial, g_tensor_module_get_buffer (norm, *name));
}

static gboolean
normalize (Trial *trial, GError **error)
{
  return watch (trial, g_tensor_module_forward (HELD (0), HELD (1), error)) != NULL;
}

static void
test_running_statistics (void)
{
  assert_survives (&(Scenario){ prepare_batch_norm, normalize }, NULL);
}

/* Files. */

typedef struct
{
  const char *path;
  GTensorArchiveFormat format;
} Place;

static void
prepare_archive (Trial *trial)
{
  g_autoptr (GTensor) plain = PATTERN (FLOAT32, 3, 4);
  GTensor *strided = watch (trial, ok (g_tensor_transpose (plain, 0, 1, MUST)));

  ok (g_tensor_archive_set_tensor (hold (trial, g_tensor_archive_new ()), "arr_0", strided, MUST));
}

static gboolean
read_tensor (Trial *trial, GTensorArchive *taken, GError **error)
{
  g_autoptr (GTensorArchive) archive = taken;

  return archive != NULL
         && watch (trial, g_tensor_archive_get_tensor (archive, "arr_0", error)) != NULL;
}

static gboolean
through_a_file (Trial *trial, GError **error)
{
  const Place *place = trial->data;

  return g_tensor_archive_save_to_file (HELD (0), place->path, place->format, error)
         && read_tensor (trial, g_tensor_archive_new_from_file (place->path, error), error);
}

static gboolean
through_bytes (Trial *trial, GError **error)
{
  g_autoptr (GBytes) bytes =
      g_tensor_archive_to_bytes (HELD (0), ((const Place *) trial->data)->format, error);

  return bytes != NULL
         && read_tensor (trial, g_tensor_archive_new_from_bytes (bytes, error), error);
}

static void
test_archives (void)
{
  for (GTensorArchiveFormat format = FORMAT (SAFETENSORS); format <= FORMAT (GGUF); format++)
    {
      const char *folder = new_folder ();
      Place place = { path_in (folder, "file"), format };

      assert_survives (&(Scenario){ prepare_archive, through_a_file }, &place);
      g_assert_null (strstr (list_folder (folder), ".gtensor"));
      if (format != FORMAT (SHARDED))
        assert_survives (&(Scenario){ prepare_archive, through_bytes }, &place);
    }
}

#ifdef GT_HAVE_PIXBUF
static void
prepare_image (Trial *trial)
{
  watch (trial, new_pattern (LIST (5, 4, 3), G_TENSOR_DTYPE_UINT8, 255));
}

static gboolean
through_an_image (Trial *trial, GError **error)
{
  return g_tensor_save_image_to_file (trial->tensors->pdata[0], trial->data,
                                      G_TENSOR_IMAGE_FORMAT_AUTO, 0, error)
         && watch (trial,
                   g_tensor_new_from_image_file (trial->data, G_TENSOR_IMAGE_MODE_GRAY, error))
                != NULL;
}

static void
test_images (void)
{
  assert_survives (&(Scenario){ prepare_image, through_an_image },
                   path_in (new_folder (), "image.png"));
}
#endif

/* Values. */

static void
prepare_dict (Trial *trial)
{
  g_autoptr (GIValue) key = g_ivalue_new_int (1);
  g_autoptr (GIValue) item = g_ivalue_new_tensor (watch (trial, PATTERN (FLOAT32, 3)));
  g_autoptr (GIValue) tuple = ok (g_ivalue_new_tuple ((GIValue *[]){ key, item }, 2, MUST));

  hold (trial, ok (g_ivalue_new_dict (G_TENSOR_TAG_ANY, G_TENSOR_TAG_ANY, MUST)));
  ok (g_ivalue_put (HELD (0), key, tuple, MUST));
}

static gboolean
copy_deeply (Trial *trial, GError **error)
{
  g_autoptr (GIValue) copy = g_ivalue_deepcopy (HELD (0), error);
  if (copy == NULL)
    return FALSE;

  g_autoptr (GPtrArray) tuples = ok (g_ivalue_get_elements (copy, MUST));
  g_autoptr (GIValue) item = ok (g_ivalue_get_item (tuples->pdata[0], 1, MUST));
  return watch (trial, g_ivalue_get_tensor (item, error)) != NULL;
}

static void
test_values (void)
{
  assert_survives (&(Scenario){ prepare_dict, copy_deeply }, NULL);
}

/* Models. The image is held first, and then the model if it is loaded beforehand. */

static void
prepare_input (Trial *trial)
{
  hold (trial, g_object_ref (watch (trial, PATTERN (FLOAT32, 1, CHANNELS, 10, 10))));
}

static void
prepare_model (Trial *trial)
{
  prepare_input (trial);
  hold (trial, ok (g_tensor_model_new_from_bytes ((GBytes *) trial->data, MUST)));
}

static gboolean
run_on_image (Trial *trial, GTensorModel *model, GError **error)
{
  g_autoptr (GHashTable) inputs = new_inputs (g_object_ref (HELD (0)));
  g_autoptr (GPtrArray) outputs = g_tensor_model_run (model, inputs, NULL, error);

  return outputs != NULL && watch (trial, g_object_ref (outputs->pdata[0])) != NULL;
}

static gboolean
run_loaded (Trial *trial, GError **error)
{
  return run_on_image (trial, HELD (1), error);
}

static gboolean
load_and_run (Trial *trial, GError **error)
{
  g_autoptr (GTensorModel) model = g_tensor_model_new_from_bytes ((GBytes *) trial->data, error);

  return model != NULL && run_on_image (trial, model, error);
}

static void
test_models (void)
{
  static const char *const texts[] = {
    MODEL_TEXT,
    /* Batch norm and a residual that fuse, around a depthwise block. */
    "in x float32 [1,16,?,?]; const p float32 [16,16,1,1]; const d float32 [16,1,3,3];"
    "const b float32 [16]; const v float32 [16] 1 1 1 1 1 1 1 1 4 4 4 4 4 4 4 4;"
    "e = Conv x p b; n = BatchNormalization e b b b v; r = Relu n;"
    "s = Conv r d group=16 pads=[1,1,1,1]; t = Conv s p; y = Add t x; out y;",
    "in x float32 [1,16,?,?]; const w float32 [16,4,2,2]; const z float32 [4] 1 1 2 2;"
    "m = MaxPool x kernel_shape=[2,2] strides=[2,2]; u = ConvTranspose m w strides=[2,2];"
    "r = Resize m _ z mode=linear; c = Concat u r axis=1; y = GlobalAveragePool c; out y;",
    /* Attention. */
    "in x float32 [1,16,10,10]; const w float32 [10,10]; const g float32 [10];"
    "n = LayerNormalization x g g; q = MatMul n w; k = Transpose x perm=[0,1,3,2];"
    "a = MatMul q k; s = Softmax a; y = MatMul s x; out y;",
    "in x float32 [1,16,10,10]; const w int8 [10,4];"
    "q,s,z = DynamicQuantizeLinear x; y = MatMulInteger q w z; out y;",
    "in x float32 [1,16,10,10]; const n int64 [] 2; const w float32 [1,8,10];"
    "const r float32 [1,8,2]; const a int64 [1] 0; s = Squeeze x a; h = LSTM s w r hidden_size=2;"
    "l,y = Loop n _ h body={ in i,c,v; d = Add v v; e = Identity c; f = Neg d; out e,d,f; }; out y;",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_autoptr (GBytes) bytes = pack_model (parse_model (texts[i]));

      g_test_message ("model %zu", i);
      assert_survives (&(Scenario){ prepare_model, run_loaded }, bytes);
      assert_survives (&(Scenario){ prepare_input, load_and_run }, bytes);
    }
}

/* Language models. The data is a path. */

static void
prepare_nothing (Trial *trial)
{
}

static gboolean
load_and_score (Trial *trial, GError **error)
{
  g_autoptr (GTensorTextGenerator) generator =
      g_tensor_text_generator_new_from_file (trial->data, error);

  return generator != NULL
         && watch (trial, g_tensor_text_generator_score (generator, "a dog", NULL, error)) != NULL;
}

static void
prepare_chat (Trial *trial)
{
  g_autoptr (GTensorTextGenerator) generator =
      ok (g_tensor_text_generator_new_from_file (trial->data, MUST));

  g_object_set (hold (trial, g_tensor_chat_new (generator)), "max-tokens", 2, "json-schema",
                "{\"type\": \"integer\"}", NULL);
}

static gboolean
send_message (Trial *trial, GError **error)
{
  g_autofree char *reply = g_tensor_chat_send (HELD (0), "a dog", NULL, error);

  g_assert_cmpuint (g_list_model_get_n_items (HELD (0)), ==, reply != NULL ? 2 : 0);
  /* What follows is the test's own work. */
  n_refused = 0;
  return reply != NULL && watch (trial, g_tensor_new_scalar (g_ascii_strtod (reply, NULL))) != NULL;
}

static void
test_language_models (void)
{
  const char *folder = path_in (g_getenv ("GTENSOR_SOURCE"), "tests/tasks/models/llama");
  const char *path = path_in (new_folder (), "model.gguf");
  g_autoptr (GFile) source = g_file_new_for_path (folder);
  g_autoptr (GFile) target = g_file_new_for_path (path);

  ok (gtensor_quantize_model (source, target, G_TENSOR_WEIGHT_TYPE_Q4_0, NULL, MUST));
  assert_survives (&(Scenario){ prepare_nothing, load_and_score }, folder);
  assert_survives (&(Scenario){ prepare_nothing, load_and_score }, path);
  assert_survives (&(Scenario){ prepare_chat, send_message }, path);
}

/* The voice gives a buzz for the transcriber to hear. */
static gboolean
speak_and_transcribe (Trial *trial, GError **error)
{
  g_autofree char *whisper = g_build_filename (trial->data, "whisper", NULL);
  g_autofree char *path = g_build_filename (trial->data, "voice", NULL);
  g_autoptr (GTensorSynthesizer) voice = g_tensor_synthesizer_new_from_file (path, error);
  g_autofree char *sentence = g_strnfill (200, 'z');
  g_autofree char *text = g_strjoin (". ", "A", sentence, "Z", sentence, "Z", NULL);
  g_autoptr (GTensor) sound =
      voice != NULL ? g_tensor_synthesizer_speak (voice, text, NULL, error) : NULL;
  g_autoptr (GTensorTranscriber) transcriber =
      sound != NULL ? g_tensor_transcriber_new_from_file (whisper, G_TENSOR_PRECISION_INT8, error)
                    : NULL;
  g_autoptr (GTensorTranscript) transcript =
      transcriber != NULL ? g_tensor_transcriber_transcribe (transcriber, sound, 0, NULL, error)
                          : NULL;

  if (transcript == NULL)
    return FALSE;
  g_assert_cmpstr (g_tensor_transcript_get_text (transcript), ==, "Hello, café.");
  return watch (trial, g_steal_pointer (&sound)) != NULL;
}

static void
test_speech (void)
{
  assert_survives (&(Scenario){ prepare_nothing, speak_and_transcribe },
                   path_in (g_getenv ("GTENSOR_SOURCE"), "tests/tasks/models"));
}

/* The data is the subject. An object whose use failed is used again. */
static gboolean
load_and_use (Trial *trial, GError **error)
{
  const Subject *subject = trial->data;

  return (trial->objects->len > 0 || hold (trial, subject->load (given.model, NULL, error)) != NULL)
         && subject->use (HELD (0), NULL, error);
}

static void
test_refusals (const Subject *subject)
{
  assert_survives (&(Scenario){ prepare_nothing, load_and_use, choose_step (subject) - 1 },
                   subject);
}

int
main (int argc, char **argv)
{
  test_init (&argc, &argv);
  g_test_add_func ("/refused/training", test_training);
  g_test_add_func ("/refused/running-statistics", test_running_statistics);
  g_test_add_func ("/refused/archives", test_archives);
#ifdef GT_HAVE_PIXBUF
  g_test_add_func ("/refused/images", test_images);
#endif
  g_test_add_func ("/refused/values", test_values);
  g_test_add_func ("/refused/models", test_models);
  g_test_add_func ("/refused/language-models", test_language_models);
  g_test_add_func ("/refused/speech", test_speech);
  add_subject_tests ("/refused/", test_refusals);
  return g_test_run ();
}
