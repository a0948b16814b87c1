package dev.pybridge.worker;

import dev.pybridge.environment.Digests;
import dev.pybridge.protocol.Answer;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** An answer, with the state of the files that it was read from. */
public final class StampedAnswer {
    public final Answer answer;
    private final List<String> stamps;

    public StampedAnswer(Answer answer) throws IOException {
        this.answer = answer;
        this.stamps = stamps();
    }

    /** Whether the modules that came from outside the job's files are unchanged. */
    public boolean isCurrent() throws IOException {
        return stamps.equals(stamps());
    }

    private List<String> stamps() throws IOException {
        List<String> result = new ArrayList<>();
        for (String file : answer.files) {
            result.add(Digests.stamp(Path.of(file)));
        }
        return result;
    }
}
