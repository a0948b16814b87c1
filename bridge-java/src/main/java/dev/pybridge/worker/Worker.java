package dev.pybridge.worker;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pybridge.common.BridgeOptions;
import dev.pybridge.common.PythonException;
import dev.pybridge.common.Threads;
import dev.pybridge.environment.Archives;
import dev.pybridge.environment.Launch;
import dev.pybridge.environment.SharedFolder;
import dev.pybridge.transport.Endpoint;
import dev.pybridge.transport.ExternalPool;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import org.apache.flink.configuration.ReadableConfig;

/**
 * A Python process with its endpoint. It serves one lease, so that no job can see what another left
 * behind.
 */
final class Worker {
    private static final Map<Integer, String> SIGNALS =
            Map.ofEntries(
                    Map.entry(1, "SIGHUP"),
                    Map.entry(2, "SIGINT"),
                    Map.entry(3, "SIGQUIT"),
                    Map.entry(4, "SIGILL"),
                    Map.entry(5, "SIGTRAP"),
                    Map.entry(6, "SIGABRT"),
                    Map.entry(7, "SIGBUS"),
                    Map.entry(8, "SIGFPE"),
                    Map.entry(9, "SIGKILL"),
                    Map.entry(10, "SIGUSR1"),
                    Map.entry(11, "SIGSEGV"),
                    Map.entry(12, "SIGUSR2"),
                    Map.entry(13, "SIGPIPE"),
                    Map.entry(14, "SIGALRM"),
                    Map.entry(15, "SIGTERM"),
                    Map.entry(24, "SIGXCPU"),
                    Map.entry(25, "SIGXFSZ"),
                    Map.entry(29, "SIGIO"));

    /** The status with which {@code boot.py} says that it has explained itself. */
    private static final int UNUSABLE = 78;

    /** Stands for the exit status of a worker that only lost its connection. */
    private static final int UNKNOWN = -1;

    private final Output output = new Output();
    private final CompletableFuture<Integer> exit = new CompletableFuture<>();
    private final List<SharedFolder> folders = new ArrayList<>();
    private Endpoint endpoint;
    private LocalProcess process;

    private Worker() {}

    /** Returns before the worker has connected. */
    static Worker start(Launch launch, ReadableConfig config)
            throws IOException, InterruptedException {
        Worker worker = new Worker();
        try {
            launch.folders().values().forEach(folder -> worker.folders.add(folder.retain()));
            worker.launch(launch, config);
            return worker;
        } catch (IOException | InterruptedException | RuntimeException e) {
            worker.destroy();
            throw e;
        }
    }

    Endpoint endpoint() {
        return endpoint;
    }

    Output output() {
        return output;
    }

    CompletableFuture<Integer> exit() {
        return exit;
    }

    /** Explains an exit that was not asked for. */
    PythonException obituary(String functions, int status, long lastMemory) {
        if (status == UNUSABLE && !endpoint.connected().isDone()) {
            return new PythonException(
                    "Cannot start Python for " + functions + ": " + output.tail());
        }
        String signal = SIGNALS.get(status - 128);
        String message =
                "The Python worker for "
                        + functions
                        + (status == UNKNOWN
                                ? " lost its connection. If it runs in a container, look there for the cause."
                                : signal == null
                                        ? " exited with code "
                                                + status
                                                + " before its work was done."
                                        : " was killed by "
                                                + signal
                                                + " (exit code "
                                                + status
                                                + ").");
        if ("SIGKILL".equals(signal)) {
            message +=
                    " This is often the out-of-memory killer"
                            + (lastMemory > 0
                                    ? "; the worker last used " + (lastMemory >> 20) + " MB"
                                    : "")
                            + ". Check the kernel's log or the container's events, and leave more memory outside the JVM.";
        }
        return new PythonException(
                message,
                output.tail().isEmpty() ? "" : "The last of its standard error:\n" + output.tail());
    }

    void destroy() {
        if (process != null) {
            process.kill();
        }
        if (endpoint != null) {
            endpoint.close();
        }
        folders.forEach(SharedFolder::close);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The callbacks only complete another future.
    private void launch(Launch launch, ReadableConfig config)
            throws IOException, InterruptedException {
        Optional<String> pool = config.getOptional(BridgeOptions.POOL_ADDRESS);
        endpoint =
                new Endpoint(
                        this::log, pool.isPresent() ? Optional.of(pack(launch)) : Optional.empty());
        // The exit status says more, so it gets a moment to arrive.
        endpoint.broken()
                .thenRun(() -> Threads.after(Duration.ofSeconds(2), () -> exit.complete(UNKNOWN)));
        JsonNode settings =
                launch.settings()
                        .put("endpoint", endpoint.address())
                        .put("secret", endpoint.secret());
        if (pool.isPresent()) {
            String secret =
                    config.getOptional(BridgeOptions.POOL_SECRET)
                            .or(() -> Optional.ofNullable(System.getenv("PYBRIDGE_POOL_SECRET")))
                            .orElseThrow(
                                    () ->
                                            new PythonException(
                                                    "python.bridge.pool.address needs the pool's secret, in python.bridge.pool.secret or PYBRIDGE_POOL_SECRET."));
            ExternalPool.startWorker(pool.get(), secret.strip(), settings);
        } else {
            process = new LocalProcess(launch, settings, output);
            process.exit().thenAccept(exit::complete);
        }
    }

    private Path pack(Launch launch) throws IOException {
        Map<String, Path> sources = new TreeMap<>();
        launch.folders().forEach((place, folder) -> sources.put(place, folder.path()));
        SharedFolder packed =
                SharedFolder.acquire(
                        sources.get("worker").getParent(),
                        "packed" + sources,
                        folder ->
                                Archives.pack(
                                        sources,
                                        new BufferedOutputStream(
                                                Files.newOutputStream(folder.resolve("job.zip")))));
        folders.add(packed);
        return packed.path().resolve("job.zip");
    }

    private void log(String severity, String location, String text) {
        if (location.equals("<exit>")) {
            exit.complete(Integer.valueOf(text));
        } else {
            output.write(severity, location, text);
        }
    }
}
