package dev.pybridge.environment;

import dev.pybridge.environment.SharedFolders.Folder;
import dev.pybridge.protocol.Json;
import dev.pybridge.protocol.Launch;
import java.util.List;
import java.util.Map;

/** All that goes into starting a worker. Workers of equal commands can stand in for each other. */
public final class WorkerCommand {
    /** Where a worker pool unpacks the job's own folder. */
    static final String JOB_FOLDER = "";

    private final String executable;
    private final Map<String, String> variables;
    private final Launch launch;
    private final Map<String, Folder> folders;

    WorkerCommand(
            String executable,
            Map<String, String> variables,
            Launch launch,
            Map<String, Folder> folders) {
        this.executable = executable;
        this.variables = variables;
        this.launch = launch;
        this.folders = folders;
    }

    public List<String> words() {
        return List.of(
                executable,
                folders.get("worker").path().resolve("pybridge/worker/boot.py").toString());
    }

    public Map<String, String> variables() {
        return variables;
    }

    /** It does not yet say where to connect. */
    public Launch launch() {
        return launch;
    }

    /** The folders that a worker needs while it lives, by where a worker pool unpacks them. */
    public Map<String, Folder> folders() {
        return folders;
    }

    /** Whether it is free of any one job's files. */
    public boolean suitsOtherJobs() {
        return !folders.containsKey(JOB_FOLDER);
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof WorkerCommand
                && identity().equals(((WorkerCommand) other).identity());
    }

    @Override
    public int hashCode() {
        return identity().hashCode();
    }

    private List<Object> identity() {
        return List.of(words(), variables, Json.text(launch));
    }
}
