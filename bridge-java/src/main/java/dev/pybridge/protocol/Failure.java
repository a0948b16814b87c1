package dev.pybridge.protocol;

import javax.annotation.Nullable;

/** Why a worker could not do its task. */
public final class Failure {
    public final String summary;
    public final String traceback;
    @Nullable public final String function;

    /** A sentence with the arguments of the call that failed, or with the way to see them. */
    @Nullable public final String call;

    public Failure(String summary, String traceback, String function, String call) {
        this.summary = summary;
        this.traceback = traceback;
        this.function = function;
        this.call = call;
    }
}
