package dev.pybridge.function;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pybridge.common.BridgeOptions;
import dev.pybridge.common.Installation;
import dev.pybridge.common.Json;
import dev.pybridge.common.PythonException;
import dev.pybridge.environment.Dependencies;
import dev.pybridge.environment.Digests;
import dev.pybridge.environment.PythonEnvironment;
import dev.pybridge.worker.Lease;
import dev.pybridge.worker.Signal;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CancellationException;
import java.util.function.Function;
import java.util.stream.StreamSupport;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.python.PythonOptions;

/**
 * Asks a worker about functions, where the job is planned. The code is loaded there, so mistakes
 * show early.
 */
public final class Resolver {
    private static final int MOST_REMEMBERED = 64;

    /** Flink's planner resolves a function many times for one query. */
    private static final Map<List<Object>, Answer> MODULES =
            Collections.synchronizedMap(
                    new LinkedHashMap<>(16, 0.75f, true) {
                        @Override
                        protected boolean removeEldestEntry(
                                Map.Entry<List<Object>, Answer> eldest) {
                            return size() > MOST_REMEMBERED;
                        }
                    });

    private Resolver() {}

    /** The function that {@code module.attribute} names. */
    public static DeclaredFunction named(String reference, ReadableConfig config) {
        Installation.require(Installation.flinkPythonProblem());
        int dot = reference.lastIndexOf('.');
        if (dot <= 0 || dot == reference.length() - 1) {
            throw new PythonException(
                    "'"
                            + reference
                            + "' does not name a Python function. Write it as module.function.");
        }
        String module = reference.substring(0, dot);
        String attribute = reference.substring(dot + 1);
        Dependencies dependencies = Dependencies.named(config);
        try {
            List<Object> key =
                    Arrays.asList(
                            module,
                            dependencies.stamp(),
                            PythonEnvironment.clientExecutable(config, dependencies),
                            config.get(PythonOptions.PYTHON_PATH),
                            config.get(BridgeOptions.VERSION),
                            config.get(BridgeOptions.POOL_ADDRESS));
            Answer answer = MODULES.get(key);
            if (answer == null || answer.function(attribute).isEmpty() || !answer.isCurrent()) {
                answer =
                        new Answer(
                                ask(
                                        config,
                                        dependencies,
                                        environment ->
                                                Json.object()
                                                        .put("name", reference)
                                                        .put("module", module)
                                                        .put("attribute", attribute)));
                MODULES.put(key, answer);
            }
            return answer.function(attribute).orElseThrow();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Every function that a zip, folder or file declares. */
    public static List<DeclaredFunction> inPackage(String path, ReadableConfig config) {
        Installation.require(Installation.flinkPythonProblem());
        Dependencies dependencies = Dependencies.named(config);
        dependencies.prepend(path);
        JsonNode answer =
                ask(
                        config,
                        dependencies,
                        environment ->
                                Json.object()
                                        .put("name", path)
                                        .put("package", environment.firstImportPath()));
        List<DeclaredFunction> functions = new ArrayList<>();
        answer.get("functions").forEach(function -> functions.add(new DeclaredFunction(function)));
        return functions;
    }

    public static DeclaredFunction inline(InlineFunction function, ReadableConfig config) {
        Installation.require(Installation.flinkPythonProblem());
        ObjectNode found =
                (ObjectNode)
                        ask(config, Dependencies.named(config), environment -> function.question())
                                .get("functions")
                                .get(0);
        return new DeclaredFunction(found.setAll(function.signature()));
    }

    private static JsonNode ask(
            ReadableConfig config,
            Dependencies dependencies,
            Function<PythonEnvironment, ObjectNode> asker) {
        try (PythonEnvironment environment = PythonEnvironment.forClient(config, dependencies)) {
            ObjectNode question = asker.apply(environment);
            try (Lease lease =
                    new Lease(
                            environment.launch(),
                            config,
                            List.of(question.get("name").asText()),
                            new Signal(() -> {}))) {
                ObjectNode plan = Json.object().set("question", question);
                lease.start(plan.set("environment", environment.plan(Map.of())));
                return lease.take().answer();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException("Interrupted while loading a Python function.");
        }
    }

    private static final class Answer {
        private final JsonNode answer;
        private final List<String> stamps;

        Answer(JsonNode answer) throws IOException {
            this.answer = answer;
            this.stamps = stamps();
        }

        Optional<DeclaredFunction> function(String attribute) {
            return StreamSupport.stream(answer.get("functions").spliterator(), false)
                    .filter(function -> function.get("attribute").asText().equals(attribute))
                    .findFirst()
                    .map(DeclaredFunction::new);
        }

        /** Whether the modules that came from outside the job's files are unchanged. */
        boolean isCurrent() throws IOException {
            return stamps.equals(stamps());
        }

        private List<String> stamps() throws IOException {
            List<String> result = new ArrayList<>();
            for (String file : Json.texts(answer.get("files"))) {
                result.add(Digests.stamp(Path.of(file)));
            }
            return result;
        }
    }
}
