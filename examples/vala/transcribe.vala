/* Writes down what is said in an audio or video file: transcribe-vala MODEL FILE
 *
 * MODEL is the folder of a Whisper model. */

int main (string[] args) {
    Intl.setlocale ();
    if (args.length != 3) {
        printerr ("Usage: %s MODEL FILE\n", args[0]);
        return 1;
    }
    try {
        var transcriber = new GTensor.Transcriber.from_file (args[1]);
        transcriber.segment_added.connect (segment => print ("%.0f s: %s\n", segment.start, segment.text));
        transcriber.transcribe_file (args[2]);
        return 0;
    } catch (Error error) {
        printerr ("%s\n", error.message);
        return 1;
    }
}
