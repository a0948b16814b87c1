package dev.pybridge.environment;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pybridge.common.BridgeOptions;
import dev.pybridge.common.Json;
import dev.pybridge.common.PythonException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.apache.flink.api.common.JobID;
import org.apache.flink.configuration.ConfigurationUtils;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.python.PythonOptions;
import org.apache.flink.util.function.ThrowingConsumer;

/**
 * A job's files laid out on this machine, and the way to start a worker for them.
 *
 * <p>The job's folder holds {@code files/N}, one for each entry of the import path, and {@code
 * work}, the working directory with the archives. What does not depend on the job is in folders of
 * its own, named by content, so that a warm worker can wait in them for the next job.
 */
public final class PythonEnvironment implements AutoCloseable {
    private final ReadableConfig config;
    private final Path temp;
    private final boolean remote;
    private final List<SharedFolder> held = new ArrayList<>();
    private final Map<String, SharedFolder> launchFolders = new HashMap<>();
    private final List<String> importPath = new ArrayList<>();
    private SharedFolder home;
    private Launch launch;
    private boolean hasArchives;

    private PythonEnvironment(ReadableConfig config) {
        this.config = config;
        this.temp =
                Path.of(ConfigurationUtils.splitPaths(config.get(CoreOptions.TMP_DIRS))[0])
                        .toAbsolutePath();
        this.remote = config.getOptional(BridgeOptions.POOL_ADDRESS).isPresent();
    }

    /** For the operators of one job, which share its folder. */
    public static PythonEnvironment forJob(
            ReadableConfig config, Dependencies dependencies, JobID job) throws IOException {
        return open(
                config,
                dependencies,
                job.toString(),
                config.getOptional(PythonOptions.PYTHON_EXECUTABLE));
    }

    /**
     * For looking at functions where the job is planned, which need not have the cluster's
     * interpreter.
     */
    public static PythonEnvironment forClient(ReadableConfig config, Dependencies dependencies)
            throws IOException {
        return open(
                config,
                dependencies,
                UUID.randomUUID().toString(),
                clientExecutable(config, dependencies));
    }

    public static Optional<String> clientExecutable(
            ReadableConfig config, Dependencies dependencies) {
        Optional<String> shared = config.getOptional(PythonOptions.PYTHON_EXECUTABLE);
        return config.getOptional(PythonOptions.PYTHON_CLIENT_EXECUTABLE)
                .or(() -> Optional.ofNullable(System.getenv("PYFLINK_CLIENT_EXECUTABLE")))
                .or(
                        () ->
                                shared.filter(
                                        executable ->
                                                archiveOf(executable, dependencies).isPresent()
                                                        || Interpreter.locate(executable)
                                                                .isPresent()
                                                        || isLocal(config)));
    }

    private static boolean isLocal(ReadableConfig config) {
        return config.getOptional(DeploymentOptions.TARGET).orElse("local").equals("local");
    }

    private static PythonEnvironment open(
            ReadableConfig config,
            Dependencies dependencies,
            String owner,
            Optional<String> executable)
            throws IOException {
        PythonEnvironment environment = new PythonEnvironment(config);
        try {
            environment.prepare(dependencies, owner, executable);
            return environment;
        } catch (IOException | RuntimeException e) {
            environment.close();
            throw e;
        }
    }

    public Launch launch() {
        return launch;
    }

    /** Where the job's folder has the first entry of the import path. */
    public String firstImportPath() {
        return importPath.get(0);
    }

    /** What a worker needs to take on this job. Relative paths are in the job's folder. */
    public ObjectNode plan(Map<String, String> variables) throws IOException {
        boolean loopback = !remote && DriverProgram.isLoopback(config);
        List<String> path = new ArrayList<>(importPath);
        if (loopback) {
            path.add(DriverProgram.scriptFolder().toString());
        }
        ObjectNode plan =
                Json.object()
                        .put("home", home.path().toString())
                        .put(
                                "directory",
                                loopback && !hasArchives
                                        ? Path.of("").toAbsolutePath().toString()
                                        : "work");
        plan.set("path", Json.tree(path));
        plan.set("uncached", Json.tree(pythonPath(true)));
        return plan.set("variables", Json.tree(variables));
    }

    @Override
    public void close() {
        held.forEach(SharedFolder::close);
    }

    private void prepare(Dependencies dependencies, String owner, Optional<String> configured)
            throws IOException {
        Optional<String> pin = Interpreter.pinned(config);
        hasArchives = !dependencies.archives.isEmpty();
        launchFolders.put("worker", hold("worker", PythonEnvironment::unpackWorker));
        Optional<Dependencies.Item> packed =
                configured
                        .filter(executable -> !remote)
                        .flatMap(executable -> archiveOf(executable, dependencies));
        if (packed.isPresent()) {
            Dependencies.Item archive = packed.get();
            SharedFolder unpacked =
                    hold(
                            "interpreter" + archive.digest(),
                            folder ->
                                    Archives.unpack(
                                            archive.fetch(folder),
                                            archive.name,
                                            folder,
                                            Archives.DATA_LIMIT));
            launchFolders.put("interpreter", unpacked);
            configured =
                    Optional.of(
                            unpacked.path()
                                    .resolve(
                                            Path.of(packed.get().target)
                                                    .normalize()
                                                    .relativize(
                                                            Path.of(configured.get()).normalize()))
                                    .toString());
        }
        for (int i = 0; i < dependencies.embedded.size() + dependencies.files.size(); i++) {
            importPath.add("files/" + i);
        }
        pythonPath(false).forEach(entry -> importPath.add("work/" + entry));
        home = hold(owner + dependencies.stamp(), folder -> layOut(folder, dependencies, packed));

        ObjectNode settings =
                Json.object()
                        .put("version", pin.orElse(null))
                        .put("cache", config.get(BridgeOptions.CACHE_DIR));
        settings.set("packages", Json.tree(Interpreter.WORKER_PACKAGES));
        addRequirements(dependencies, settings);
        List<String> path = new ArrayList<>();
        if (remote
                || importPath.stream()
                        .map(home.path()::resolve)
                        .anyMatch(PythonEnvironment::hasWorkerPackage)) {
            launchFolders.put("", home);
            importPath.forEach(
                    entry -> path.add(remote ? entry : home.path().resolve(entry).toString()));
        }
        path.addAll(pythonPath(true));
        settings.set("path", Json.tree(path));
        boolean inherit = !remote && config.get(PythonOptions.PYTHON_SYSTEMENV_ENABLED);
        launch =
                new Launch(
                        remote ? "" : Interpreter.choose(configured, pin),
                        inherit ? System.getenv() : Map.of(),
                        settings,
                        launchFolders);
    }

    /** A warm worker has imported those already, so a job that ships its own needs a fresh one. */
    private static boolean hasWorkerPackage(Path folder) {
        return Interpreter.WORKER_PACKAGES.keySet().stream()
                .anyMatch(module -> Files.isDirectory(folder.resolve(module.replace('.', '/'))));
    }

    private void layOut(Path root, Dependencies dependencies, Optional<Dependencies.Item> packed)
            throws IOException {
        Files.createDirectories(root.resolve("work"));
        Files.createDirectories(root.resolve("files"));
        Iterator<String> places = importPath.iterator();
        for (byte[] zip : dependencies.embedded.values()) {
            Path file = Files.write(Files.createTempFile(root, "package", ".zip"), zip);
            Archives.unpack(file, "package.zip", root.resolve(places.next()), Archives.CODE_LIMIT);
            Files.delete(file);
        }
        for (Dependencies.Item file : dependencies.files) {
            addFile(file.fetch(root), file.name, root.resolve(places.next()));
        }
        for (Dependencies.Item archive : dependencies.archives) {
            Path target = root.resolve("work").resolve(archive.target).normalize();
            if (!target.startsWith(root.resolve("work"))) {
                throw new PythonException(
                        "python.archives would unpack "
                                + archive.name
                                + " outside the working directory.");
            }
            if (packed.isPresent() && packed.get().equals(archive)) {
                Files.createDirectories(target.getParent());
                Files.createSymbolicLink(target, launchFolders.get("interpreter").path());
            } else {
                Archives.unpack(archive.fetch(root), archive.name, target, Archives.DATA_LIMIT);
            }
        }
    }

    private static void addFile(Path source, String name, Path place) throws IOException {
        if (Files.isDirectory(source)) {
            Files.createSymbolicLink(place, source);
        } else if (Archives.isArchive(name)) {
            Archives.unpack(source, name, place, Archives.CODE_LIMIT);
        } else {
            Files.createSymbolicLink(Files.createDirectories(place).resolve(name), source);
        }
    }

    private void addRequirements(Dependencies dependencies, ObjectNode settings)
            throws IOException {
        StringBuilder key = new StringBuilder("requirements");
        for (Dependencies.Item item : dependencies.requirements) {
            key.append(item.digest());
        }
        if (dependencies.requirements.isEmpty()) {
            return;
        }
        SharedFolder folder =
                hold(
                        key.toString(),
                        copy -> {
                            for (Dependencies.Item item : dependencies.requirements) {
                                item.copyTo(copy.resolve(item.target));
                            }
                        });
        launchFolders.put("requirements", folder);
        Path base = remote ? Path.of("requirements") : folder.path();
        settings.put("requirements", base.resolve("requirements.txt").toString());
        settings.put(
                "wheels",
                dependencies.requirements.size() > 1 ? base.resolve("wheels").toString() : null);
    }

    /**
     * The absolute entries of python.pythonpath, or the relative ones, which point into archives.
     */
    private List<String> pythonPath(boolean absolute) {
        return config.getOptional(PythonOptions.PYTHON_PATH).stream()
                .flatMap(path -> Arrays.stream(path.split(File.pathSeparator, -1)))
                .filter(entry -> !entry.isEmpty())
                .filter(entry -> Path.of(entry).isAbsolute() == absolute)
                .collect(toList());
    }

    private SharedFolder hold(String key, ThrowingConsumer<Path, IOException> filler)
            throws IOException {
        SharedFolder folder = SharedFolder.acquire(temp, key, filler);
        held.add(folder);
        return folder;
    }

    private static Optional<Dependencies.Item> archiveOf(
            String executable, Dependencies dependencies) {
        return dependencies.archives.stream()
                .filter(
                        archive ->
                                Path.of(executable)
                                        .normalize()
                                        .startsWith(Path.of(archive.target).normalize()))
                .findFirst();
    }

    private static void unpackWorker(Path folder) throws IOException {
        Path zip = folder.resolve("worker.zip");
        try (InputStream source =
                PythonEnvironment.class.getResourceAsStream("/dev/pybridge/python/worker.zip")) {
            Files.copy(source, zip);
        }
        Archives.unpack(zip, "worker.zip", folder, Archives.CODE_LIMIT);
        Files.delete(zip);
    }
}
