package dev.pybridge.environment;

import dev.pybridge.common.BridgeOptions;
import dev.pybridge.protocol.Json;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;

/** A Python executable that has told its version and what it lacks. */
public final class Interpreter {
    /** What a worker imports, and the package that has it. */
    static final Map<String, String> WORKER_PACKAGES =
            new TreeMap<>(
                    Map.of(
                            "grpc",
                            "grpcio",
                            "google.protobuf",
                            "protobuf",
                            "numpy",
                            "numpy",
                            "pyarrow",
                            "pyarrow"));

    private static final Pattern PIN = Pattern.compile("3\\.\\d+(\\.\\d+)?");
    private static final String PROBE =
            String.join(
                    "\n",
                    "import json, platform, sys",
                    "from importlib.util import find_spec",
                    "def has(name):",
                    "    try: return find_spec(name) is not None",
                    "    except ImportError: return False",
                    "needed = " + Json.text(WORKER_PACKAGES),
                    "missing = [package for name, package in needed.items() if not has(name)]",
                    "print(json.dumps([sys.executable, platform.python_version(), *missing]))");

    private final String path;
    private final String version;
    private final List<String> missingPackages;

    private Interpreter(List<String> answer) {
        path = answer.get(0);
        version = answer.get(1);
        missingPackages = answer.subList(2, answer.size());
    }

    public String path() {
        return path;
    }

    public String version() {
        return version;
    }

    /** Those that a worker needs. */
    public List<String> missingPackages() {
        return missingPackages;
    }

    @Override
    public String toString() {
        return path + " (" + version + ")";
    }

    /** The option's value, checked. */
    public static Optional<String> pinned(ReadableConfig config) {
        Optional<String> pin = config.getOptional(BridgeOptions.VERSION).map(String::strip);
        // YAML reads an unquoted 3.10 as the number 3.1.
        if (pin.isPresent()
                && (!PIN.matcher(pin.get()).matches()
                        || Integer.parseInt(pin.get().split("\\.", -1)[1]) < 9)) {
            throw new IllegalConfigurationException(
                    "python.bridge.version must be 3.9 or later, written as 3.9 or 3.9.19 (in quotes, in YAML), but is '%s'.",
                    pin.get());
        }
        return pin;
    }

    /** Whether it has this version, given as 3.9 or 3.9.19. */
    public boolean is(String pin) {
        return (version + ".").startsWith(pin + ".");
    }

    /** Asks an executable about itself. Empty if it is not Python 3. */
    public static Optional<Interpreter> probe(String executable) {
        try {
            Process process =
                    new ProcessBuilder(executable, "-c", PROBE)
                            .directory(new File("/"))
                            .redirectError(ProcessBuilder.Redirect.DISCARD)
                            .start();
            try (InputStream out = process.getInputStream()) {
                if (!process.waitFor(20, TimeUnit.SECONDS) || process.exitValue() != 0) {
                    return Optional.empty();
                }
                return Optional.of(List.of(Json.decode(String[].class, out.readAllBytes())))
                        .filter(answer -> answer.size() >= 2)
                        .map(Interpreter::new);
            } finally {
                process.destroyForcibly();
            }
        } catch (IOException | UncheckedIOException e) {
            return Optional.empty();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("Interrupted while looking for Python.");
        }
    }
}
