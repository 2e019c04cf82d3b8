/* Prints the Vala example's logits: logits-vala WEIGHTS INPUT */

int main (string[] args) {
    try {
        var images = new GTensor.Archive.from_file (args[2])["images"];
        foreach (var logit in new ResNet (args[1]).run (images).to_floats ())
            print ("%.9g\n", logit);
        return 0;
    } catch (Error failure) {
        error ("%s", failure.message);
    }
}
