using GTensor;

/* What transformers gives, as in expected.json. */
const string COMPLETION = " dog dog dog dog dog dog";
const string[] QUESTIONS = { "the cat?", "and the dog" };
const string[] REPLIES = { "dog dog dog dog dog dog dog", "<g" };

string model () {
    return Path.build_filename (Environment.get_variable ("GTENSOR_SOURCE"), "tests/tasks/models/llama");
}

async Chat talk (StringBuilder streamed) throws Error {
    var chat = new Chat (yield new TextGenerator.from_gfile_async (File.new_for_path (model ())));
    chat.text_added.connect ((text, reply) => streamed.append (text));
    for (int i = 0; i < QUESTIONS.length; i++)
        assert_cmpstr (yield chat.send_async (QUESTIONS[i]), EQ, REPLIES[i]);
    return chat;
}

int main (string[] args) {
    Test.init (ref args);

    add_test ("/chat/completions", () => {
        var generator = new TextGenerator.from_file (model ());
        assert_cmpstr (generator.complete ("the cat"), EQ, COMPLETION);
        assert_cmpfloat_with_epsilon (generator.score ("a dog ran").to_doubles ()[0], -6.02275, 1e-4);
        assert_elements (generator.score (""), {});
        generator.stop_strings = { "g d" };
        var reply = generator.complete_full ("the cat");
        assert_cmpstr (reply.text, EQ, " do");
        assert_true (reply.stop_reason == STOP_STRING);
    });

    add_test ("/chat/async", () => {
        AsyncResult? ended = null;
        var streamed = new StringBuilder ();
        talk.begin (streamed, (_, result) => ended = result);
        while (ended == null)
            MainContext.default ().iteration (true);

        var chat = talk.end (ended);
        var last = chat[3];
        var roles = "";
        foreach (var message in chat)
            roles += message.role[0].to_string ();
        assert_cmpstr (roles, EQ, "uaua");
        assert_cmpstr (streamed.str, EQ, REPLIES[0] + REPLIES[1]);
        assert_cmpstr (@"$(last.role): $(last.text)", EQ, @"assistant: $(REPLIES[1])");
        assert_fails (() => chat.remove (4), TensorError.INDEX, "no message 4");
    });

    return Test.run ();
}
