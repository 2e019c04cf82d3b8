/* What the GTest programs share. */
#pragma once

#include "gtensor/base/error.h"
#include "gtensor/core/tensor.h"
#include "gtensor/gtensor.h"

/* Where a call that must work puts its error. */
#define MUST (&must_error)
extern GError *must_error;

/* g_test_init() with a fixed seed, unless --seed gives another. */
void test_init (int *argc, char ***argv);

/* Asserts that a call with MUST worked, and passes its result on. */
#define ok(call)                                                                                   \
  ({                                                                                               \
    __auto_type result_ = (call);                                                                  \
    g_assert_no_error (must_error);                                                                \
    result_;                                                                                       \
  })

/* Asserts that @call, which takes &error, fails with @code and a message that has @text. */
#define assert_fails(call, code, text)                                                             \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autoptr (GError) error = NULL;                                                               \
    (void) (call);                                                                                 \
    g_assert_error (error, G_TENSOR_ERROR, G_TENSOR_ERROR_##code);                                 \
    assert_contains (error->message, text);                                                        \
  }                                                                                                \
  G_STMT_END

/* Ends a test, as skipped, in a build without oneDNN. */
#define skip_without_dnnl()                                                                        \
  if (!gtensor_has_dnnl ())                                                                        \
    {                                                                                              \
      g_test_skip ("built without oneDNN");                                                        \
      return;                                                                                      \
    }

/* Meson runs the tests of a cross build through an emulator, as in .ci/aarch64. */
#define IS_EMULATED (g_getenv ("MESON_EXE_WRAPPER") != NULL)

/* Ends a test, as skipped, under an emulator. @reason goes after “an emulator”. */
#define skip_if_emulated(reason)                                                                   \
  if (IS_EMULATED)                                                                                 \
    {                                                                                              \
      g_test_skip ("an emulator " reason);                                                         \
      return;                                                                                      \
    }

/* Frees @memory when the test ends, and passes it on. */
gpointer keep_memory (gpointer memory);

void assert_contains (const char *text, const char *part);

/* A list of integers as the two arguments of a public function. */
#define LIST(...) GT_INTS (__VA_ARGS__).values, GT_INTS (__VA_ARGS__).length

#define DOUBLES(...)                                                                               \
  (const double[]){ __VA_ARGS__ }, sizeof ((double[]){ __VA_ARGS__ }) / sizeof (double)

/* Cores. */

GtTensor *tensor_of (GtDType dtype, GtInts sizes, const double *values, gsize n_values);

/* 0, 1, 2 and so on. */
GtTensor *tensor_range (GtDType dtype, GtInts sizes);

/* Small whole numbers, which every dtype holds and whose sums are exact. */
GtTensor *tensor_random (GtDType dtype, GtInts sizes);

/* The same in a random layout: permuted, stepped, reversed, at an offset. */
GtTensor *tensor_random_strided (GtDType dtype, GtInts sizes);

/* The element at a row-major position of @sizes, to which the strided @tensor broadcasts. This uses
 * none of the library's loops. */
double tensor_at (const GtTensor *tensor, GtInts sizes, gint64 position);

void assert_values (GtTensor *tensor, const double *values, gsize n_values);
void assert_sizes (const GtTensor *tensor, GtInts sizes);

/* Public objects. */

void assert_elements (GTensor *tensor, const double *values, gsize n_values);

/* The path of a new file. Both go when the test ends. */
const char *write_file (const char *name, gconstpointer data, gsize length);
