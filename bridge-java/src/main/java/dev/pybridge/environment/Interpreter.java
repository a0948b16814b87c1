package dev.pybridge.environment;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pybridge.common.BridgeOptions;
import dev.pybridge.common.Json;
import dev.pybridge.common.PythonException;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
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
    private static final Pattern NAME = Pattern.compile("python(3(\\.\\d+)?)?");
    private static final Map<String, Optional<Interpreter>> KNOWN = new ConcurrentHashMap<>();
    private static final String PROBE =
            String.join(
                    "\n",
                    "import json, platform, sys",
                    "from importlib.util import find_spec",
                    "def has(name):",
                    "    try: return find_spec(name) is not None",
                    "    except ImportError: return False",
                    "needed = " + Json.tree(WORKER_PACKAGES),
                    "missing = [package for name, package in needed.items() if not has(name)]",
                    "print(json.dumps([sys.executable, platform.python_version(), missing]))");

    private final String path;
    private final String version;
    private final List<String> missingPackages;

    private Interpreter(JsonNode answer) {
        path = answer.get(0).asText();
        version = answer.get(1).asText();
        missingPackages = Json.texts(answer.get(2));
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

    /** The executable to start. Nothing is run to find it unless the version is pinned. */
    public static String choose(Optional<String> configured, Optional<String> pin) {
        if (configured.isPresent()) {
            // A worker checks its own version before it does anything else.
            return locate(configured.get())
                    .orElseThrow(
                            () ->
                                    new PythonException(
                                            "The Python interpreter '"
                                                    + configured.get()
                                                    + "' does not exist or cannot be run. Check python.executable."));
        }
        if (pin.isPresent()) {
            return find(pin.get()).path;
        }
        return locate("python")
                .or(() -> locate("python3"))
                .orElseThrow(
                        () ->
                                new PythonException(
                                        "There is no python or python3 on the PATH. Install Python 3.9 or later, or set python.executable."));
    }

    /** Whether it has this version, given as 3.9 or 3.9.19. */
    public boolean is(String pin) {
        return (version + ".").startsWith(pin + ".");
    }

    public static Interpreter find(String pin) {
        return find(found -> found.is(pin), "Python " + pin + " (python.bridge.version)");
    }

    /**
     * The first match on the PATH or from a version manager, preferring one that has the worker's
     * packages.
     */
    public static Interpreter find(Predicate<Interpreter> matches, String wanted) {
        Map<String, Interpreter> found = new LinkedHashMap<>();
        for (Path candidate : candidates()) {
            Optional<Interpreter> interpreter = remembered(candidate);
            if (interpreter.isPresent()) {
                if (matches.test(interpreter.get())
                        && interpreter.get().missingPackages.isEmpty()) {
                    return interpreter.get();
                }
                found.putIfAbsent(interpreter.get().path, interpreter.get());
            }
        }
        // The user may be about to install what is missing.
        KNOWN.clear();
        return found.values().stream()
                .filter(matches)
                .findFirst()
                .orElseThrow(
                        () ->
                                new PythonException(
                                        "Found no "
                                                + wanted
                                                + ". Install it, or set python.executable. Found: "
                                                + (found.isEmpty()
                                                        ? "none"
                                                        : found.values().stream()
                                                                .map(Interpreter::toString)
                                                                .collect(joining(", ")))
                                                + "."));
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
                return Optional.of(Json.parse(out.readAllBytes()))
                        .filter(answer -> answer.size() == 3)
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

    /** The absolute path of a command or file, if it can be run. */
    public static Optional<String> locate(String command) {
        Stream<Path> places =
                command.contains("/")
                        ? Stream.of(Path.of(command))
                        : pathFolders().map(folder -> folder.resolve(command));
        return places.filter(file -> Files.isExecutable(file) && !Files.isDirectory(file))
                .findFirst()
                .map(file -> file.toAbsolutePath().toString());
    }

    private static Optional<Interpreter> remembered(Path executable) {
        try {
            return KNOWN.computeIfAbsent(
                    Digests.stamp(executable), stamp -> probe(executable.toString()));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    private static List<Path> candidates() {
        Path home = Path.of(System.getProperty("user.home"));
        Stream<Path> managers =
                Stream.of(
                        variable("PYENV_ROOT", home.resolve(".pyenv")).resolve("versions"),
                        variable("UV_PYTHON_INSTALL_DIR", home.resolve(".local/share/uv/python")),
                        variable("ASDF_DATA_DIR", home.resolve(".asdf")).resolve("installs/python"),
                        variable("MISE_DATA_DIR", home.resolve(".local/share/mise"))
                                .resolve("installs/python"),
                        variable("MAMBA_ROOT_PREFIX", home.resolve("micromamba")).resolve("envs"),
                        home.resolve(".conda/envs"),
                        home.resolve("miniconda3/envs"),
                        home.resolve("miniforge3/envs"),
                        home.resolve("anaconda3/envs"),
                        Path.of("/opt/conda/envs"));
        // A shim only leads, slowly, to a version that its manager's folder has too.
        Stream<Path> onPath =
                pathFolders()
                        .filter(folder -> !folder.endsWith("shims"))
                        .flatMap(Interpreter::list)
                        .filter(file -> NAME.matcher(file.getFileName().toString()).matches());
        Stream<Path> managed =
                managers.flatMap(Interpreter::list).map(version -> version.resolve("bin/python3"));
        return Stream.concat(onPath, managed)
                .filter(Files::isExecutable)
                .distinct()
                .collect(toList());
    }

    private static Stream<Path> pathFolders() {
        return Arrays.stream(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1))
                .filter(folder -> !folder.isEmpty())
                .map(Path::of);
    }

    private static Path variable(String name, Path fallback) {
        return Optional.ofNullable(System.getenv(name)).map(Path::of).orElse(fallback);
    }

    private static Stream<Path> list(Path folder) {
        File[] files = folder.toFile().listFiles();
        return files == null ? Stream.empty() : Arrays.stream(files).map(File::toPath).sorted();
    }
}
