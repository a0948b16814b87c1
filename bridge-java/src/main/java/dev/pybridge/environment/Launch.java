package dev.pybridge.environment;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;

/** All that goes into starting a worker. Workers of equal launches can stand in for each other. */
public final class Launch {
    private final String executable;
    private final Map<String, String> variables;
    private final ObjectNode settings;
    private final Map<String, SharedFolder> folders;

    Launch(
            String executable,
            Map<String, String> variables,
            ObjectNode settings,
            Map<String, SharedFolder> folders) {
        this.executable = executable;
        this.variables = variables;
        this.settings = settings;
        this.folders = folders;
    }

    public List<String> command() {
        return List.of(
                executable,
                folders.get("worker").path().resolve("pybridge/worker/boot.py").toString());
    }

    public Map<String, String> variables() {
        return variables;
    }

    /** What {@code boot.py} reads, but for where to connect. */
    public ObjectNode settings() {
        return settings.deepCopy();
    }

    /** The folders that a worker needs while it lives, by where a worker pool unpacks them. */
    public Map<String, SharedFolder> folders() {
        return folders;
    }

    /** Whether it is free of any one job's files. */
    public boolean suitsOtherJobs() {
        return !folders.containsKey("");
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Launch && identity().equals(((Launch) other).identity());
    }

    @Override
    public int hashCode() {
        return identity().hashCode();
    }

    private List<Object> identity() {
        return List.of(command(), variables, settings);
    }
}
