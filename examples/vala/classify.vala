/* Prints the likeliest classes of images: classify-vala MODEL IMAGE...
 *
 * MODEL is an image classifier's folder, or its ONNX file. */

int main (string[] args) {
    Intl.setlocale ();
    if (args.length < 3) {
        printerr ("Usage: %s MODEL IMAGE...\n", args[0]);
        return 1;
    }
    try {
        var classifier = new GTensor.ImageClassifier.from_file (args[1]);
        foreach (var path in args[2:]) {
            var timer = new Timer ();
            var best = classifier.classify_file (path);
            print ("%s (%.1f ms)\n", Filename.display_basename (path), timer.elapsed () * 1000);
            foreach (var prediction in best)
                print ("  %5.1f%%  %s\n", prediction.score * 100, prediction.label);
        }
        return 0;
    } catch (Error error) {
        printerr ("%s\n", error.message);
        return 1;
    }
}
