package dev.pybridge.protocol;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;

/** What a function learns about its job and its subtask. */
public final class TaskContext {
    public final Map<String, String> jobParameters;
    public final String taskName;
    public final String taskNameWithSubtasks;
    public final int parallelism;
    public final int maxParallelism;
    public final int subtask;
    public final int attempt;

    public TaskContext(
            Map<String, String> jobParameters,
            String taskName,
            String taskNameWithSubtasks,
            int parallelism,
            int maxParallelism,
            int subtask,
            int attempt) {
        this.jobParameters = Collections.unmodifiableMap(new HashMap<>(jobParameters));
        this.taskName = taskName;
        this.taskNameWithSubtasks = taskNameWithSubtasks;
        this.parallelism = parallelism;
        this.maxParallelism = maxParallelism;
        this.subtask = subtask;
        this.attempt = attempt;
    }
}
