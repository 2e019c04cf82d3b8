"""Makes sound and video files with GStreamer's own command."""

import subprocess

PICTURES = "videotestsrc num-buffers={frames} ! video/x-raw,width=32,height=32,framerate=2/1"
# From a WAV file's sound to each kind of file.
RECIPES = {
    "8k.wav": "audio/x-raw,rate=8000,channels=1,format=S16LE ! wavenc",
    "24-bit.wav": "audio/x-raw,format=S24LE ! wavenc",
    "float.wav": "audio/x-raw,format=F32LE ! wavenc",
    "44k-stereo.flac": "audio/x-raw,rate=44100,channels=2,format=S16LE ! flacenc",
    "speech.opus": "opusenc ! oggmux",
    "speech.ogg": "vorbisenc ! oggmux",
    "speech.mp3": "lamemp3enc ! xingmux ! id3v2mux",
    "video.webm": f"vorbisenc ! queue ! mux. {PICTURES} ! vp8enc ! queue ! webmmux name=mux",
    "video.mov": f"audio/x-raw,format=S16BE ! queue ! mux. {PICTURES} ! jpegenc ! qtmux name=mux",
}


def launch(description, output):
    command = ["gst-launch-1.0", "-q", *description.split(), "!", "filesink", f"location={output}"]
    subprocess.run(command, check=True, timeout=120)
    return output


def convert(wav, name, seconds, recipe=None):
    """The file of that name beside the WAV file, whose path has no spaces."""
    recipe = (recipe or RECIPES[name]).format(frames=round(2 * seconds))
    start = f"filesrc location={wav} ! wavparse ! audioconvert ! audioresample ! audioconvert"
    return launch(f"{start} ! {recipe}", wav.with_name(name))
