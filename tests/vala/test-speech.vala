using GTensor;

File model (string name) {
    return File.new_build_filename (Environment.get_variable ("GTENSOR_SOURCE"), "tests/tasks/models", name);
}

/* The voice gives a buzz, and the transcriber says the same whatever it hears. */
async Transcript speak_and_listen (StringBuilder streamed) throws Error {
    var voice = yield new Synthesizer.from_gfile_async (model ("voice"));
    var transcriber = yield new Transcriber.from_gfile_async (model ("whisper"), INT8);
    var word = string.nfill (200, 'z');
    var n_sentences = 0;
    voice.sentence_added.connect ((samples, text) => n_sentences++);
    transcriber.segment_added.connect (segment => streamed.append (segment.text));
    transcriber.language = "en";

    var sound = yield voice.speak_async (@"Hi! $word! $word! So!");
    assert_cmpint (n_sentences, EQ, 4);
    return yield transcriber.transcribe_async (sound);
}

int main (string[] args) {
    Test.init (ref args);

    add_test ("/speech/async", () => {
        AsyncResult? ended = null;
        var streamed = new StringBuilder ();
        speak_and_listen.begin (streamed, (_, result) => ended = result);
        while (ended == null)
            MainContext.default ().iteration (true);

        var transcript = speak_and_listen.end (ended);
        assert_cmpstr (streamed.str, EQ, "Hello, café.");
        assert_cmpstr (@"$(transcript.language): $(transcript.text)", EQ, "en: Hello, café.");
        assert_true (transcript.size == 1 && transcript[0].end == transcript.duration);
    });

    add_test ("/speech/files", () => {
        var folder = DirUtils.make_tmp ("speech-XXXXXX");
        var path = @"$folder/a.wav";
        new Tensor.from_doubles ({ -0.5, -0.25, 0, 0.25, 0.5 }, { 5 }).save_audio_to_file (path, 8000);
        var reader = new AudioReader.from_file (path);
        assert_cmpint (reader.sample_rate, EQ, 8000);
        assert_elements (reader.read (), { -0.5, -0.25, 0, 0.25, 0.5 });
        reader.close ();
        assert_fails (() => reader.read (), TensorError.STATE, "closed");
        FileUtils.remove (path);
        DirUtils.remove (folder);
    });

    return Test.run ();
}
