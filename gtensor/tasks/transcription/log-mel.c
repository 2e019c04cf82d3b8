#include "gtensor/tasks/transcription/log-mel.h"

#include "gtensor/ops/dispatch/formula.h"
#include "gtensor/ops/operators.h"
#include "gtensor/tasks/transcription/voice-activity.h"

#define N_FFT 400
/* Below the loudest, in powers of ten. */
#define DYNAMIC_RANGE 8

GtTensor *
gt_log_mel (const float *samples, gint64 n_samples, gint64 n_frames, gint64 n_mels, GError **error)
{
  /* In float32, the rounding of the loudest bins would show in the quietest. */
  g_autoptr (GtTensor) signal =
      gt_zeros (GT_INTS (n_frames * GT_FRAME_SAMPLES), GT_FLOAT64, GT_LAYOUT_STRIDED, error);
  GtSteps *steps = &(GtSteps){ NULL };
  if (signal == NULL)
    return NULL;
  for (gint64 i = 0; i < n_samples; i++)
    ((double *) gt_tensor_data (signal))[i] = samples[i];

  GtTensor *x =
      DO (stft, signal, N_FFT, GT_FRAME_SAMPLES, -1, DO (hann_window, N_FFT, TRUE, GT_FLOAT64),
          TRUE, GT_PAD_MODE_REFLECT, FALSE, TRUE);
  x = DO (cast, DO (narrow, TRANSPOSED (x), 0, 0, n_frames), GT_COMPLEX64);
  x = DO (add, DO (square, DO (real, x)), DO (square, DO (imag, x)));
  x = DO (matmul, x,
          DO (mel_filters, N_FFT, n_mels, GT_SPEECH_RATE, 0, GT_SPEECH_RATE / 2.0,
              GT_MEL_VARIANT_SLANEY, GT_FLOAT32));
  x = DO (log10, DO (maximum, x, NUMBER (1e-10)));
  x = DO (maximum, x, DO (sub, DO (max, x, GT_NO_INTS, FALSE), NUMBER (DYNAMIC_RANGE)));
  return gt_steps_return (steps, DO (div, DO (add, x, NUMBER (4)), NUMBER (4)), error);
}
