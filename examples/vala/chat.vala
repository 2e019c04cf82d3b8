/* Replies to each line that you type: chat-vala MODEL
 *
 * MODEL is a language model's folder, or its GGUF file. */

int main (string[] args) {
    Intl.setlocale ();
    if (args.length != 2) {
        printerr ("Usage: %s MODEL\n", args[0]);
        return 1;
    }
    try {
        var chat = new GTensor.Chat (new GTensor.TextGenerator.from_file (args[1]));
        chat.text_added.connect (text => print ("%s", text));
        for (string? line; (line = stdin.read_line ()) != null;) {
            chat.send (line.strip ());
            print ("\n");
        }
        return 0;
    } catch (Error error) {
        printerr ("%s\n", error.message);
        return 1;
    }
}
