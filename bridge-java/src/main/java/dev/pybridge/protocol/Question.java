package dev.pybridge.protocol;

import javax.annotation.Nullable;

/**
 * Asks about the functions of a package, which is a folder of the job's, or else about the one of a
 * source.
 */
public final class Question {
    public final String name;
    @Nullable public final String folder;
    @Nullable public final Source source;

    /** What a statement says of an inline function. */
    @Nullable public final String kind;

    @Nullable public final Integer arity;
    @Nullable public final Options options;

    public Question(
            String name,
            String folder,
            Source source,
            String kind,
            Integer arity,
            Options options) {
        this.name = name;
        this.folder = folder;
        this.source = source;
        this.kind = kind;
        this.arity = arity;
        this.options = options;
    }
}
