package dev.pybridge.protocol;

import javax.annotation.Nullable;

/** Why a worker could not do its task. */
public final class Failure {
    public final String summary;
    public final String traceback;
    @Nullable public final String function;

    /** Of the call that failed, shortened. */
    @Nullable public final String arguments;

    public Failure(String summary, String traceback, String function, String arguments) {
        this.summary = summary;
        this.traceback = traceback;
        this.function = function;
        this.arguments = arguments;
    }
}
