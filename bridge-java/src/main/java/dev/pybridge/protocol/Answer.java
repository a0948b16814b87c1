package dev.pybridge.protocol;

import java.util.List;

/** The reply to a {@link Question}. */
public final class Answer {
    public final List<Description> functions;

    /** It holds until one of these files changes, or one that the job ships. */
    public final List<String> files;

    public Answer(List<Description> functions, List<String> files) {
        this.functions = List.copyOf(functions);
        this.files = List.copyOf(files);
    }
}
