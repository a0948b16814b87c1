package dev.pybridge.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pybridge.common.Threads;
import dev.pybridge.environment.Launch;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** A worker process that is a child of this JVM. It dies when its standard input closes. */
final class LocalProcess {
    private static final int LONGEST_LINE = 64 << 10;

    private final Process process;
    private final CompletableFuture<Integer> exit;

    LocalProcess(Launch launch, JsonNode settings, Output output) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(launch.command());
        builder.environment().clear();
        builder.environment().putAll(launch.variables());
        process = builder.start();
        CompletableFuture<?> drained =
                CompletableFuture.allOf(
                        pump(process.getInputStream(), Output.STDOUT, output),
                        pump(process.getErrorStream(), Output.STDERR, output));
        // A child of the worker may keep the pipes open.
        exit =
                process.onExit()
                        .thenCompose(
                                ended -> {
                                    Future<?> timeout =
                                            Threads.after(
                                                    Duration.ofMillis(500),
                                                    () -> drained.complete(null));
                                    return drained.whenComplete(
                                            (done, error) -> timeout.cancel(false));
                                })
                        .thenApply(done -> process.exitValue());
        try {
            // Not on the command line or in the environment, where others could read the secret.
            process.getOutputStream().write((settings + "\n").getBytes(UTF_8));
            process.getOutputStream().flush();
        } catch (IOException alreadyDead) {
            kill();
        }
    }

    /** The exit status, after the last output. */
    CompletableFuture<Integer> exit() {
        return exit;
    }

    void kill() {
        if (process.isAlive()) {
            List<ProcessHandle> descendants = process.descendants().collect(toList());
            // Process.destroyForcibly would also close the pipes, and lose what is in them.
            process.toHandle().destroyForcibly();
            descendants.forEach(ProcessHandle::destroyForcibly);
        }
    }

    private static CompletableFuture<Void> pump(InputStream pipe, String location, Output output) {
        return CompletableFuture.runAsync(
                () -> {
                    StringBuilder line = new StringBuilder();
                    char[] buffer = new char[8192];
                    try (Reader reader = new InputStreamReader(pipe, UTF_8)) {
                        for (int count; (count = reader.read(buffer)) >= 0; ) {
                            for (int i = 0; i < count; i++) {
                                if (buffer[i] != '\n') {
                                    line.append(buffer[i]);
                                }
                                if (buffer[i] == '\n' || line.length() >= LONGEST_LINE) {
                                    output.write("INFO", location, line.toString());
                                    line.setLength(0);
                                }
                            }
                        }
                    } catch (IOException e) {
                        line.append("(the rest cannot be read: ")
                                .append(e.getMessage())
                                .append(')');
                    }
                    if (line.length() > 0) {
                        output.write("INFO", location, line.toString());
                    }
                },
                task -> Threads.named("output").newThread(task).start());
    }
}
