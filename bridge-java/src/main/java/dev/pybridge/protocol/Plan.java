package dev.pybridge.protocol;

import java.util.Map;
import javax.annotation.Nullable;

/** A worker's one task: to answer a question, or to run calls in a context. */
public final class Plan {
    public final Environment environment;

    /** By logger. The root logger's name is empty. */
    public final Map<String, Integer> logLevels;

    public final double stallSeconds;

    /** Whether errors and logs may show the arguments of a call. */
    public final boolean showsArguments;

    @Nullable public final Question question;
    @Nullable public final Calls calls;
    @Nullable public final TaskContext context;

    public Plan(
            Environment environment,
            Map<String, Integer> logLevels,
            double stallSeconds,
            boolean showsArguments,
            Question question,
            Calls calls,
            TaskContext context) {
        this.environment = environment;
        this.logLevels = Map.copyOf(logLevels);
        this.stallSeconds = stallSeconds;
        this.showsArguments = showsArguments;
        this.question = question;
        this.calls = calls;
        this.context = context;
    }
}
