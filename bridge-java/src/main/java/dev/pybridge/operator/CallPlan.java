package dev.pybridge.operator;

import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pybridge.arrow.Codec;
import dev.pybridge.common.BridgeOptions;
import dev.pybridge.common.Json;
import dev.pybridge.common.PythonException;
import dev.pybridge.function.Payload;
import dev.pybridge.function.Types;
import java.math.BigDecimal;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.flink.api.common.TaskInfo;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.python.PythonOptions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.functions.FunctionKind;
import org.apache.flink.table.functions.python.PythonFunction;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** The planner's tree of calls, flattened into the order in which a worker evaluates it. */
final class CallPlan {
    static final ConfigOption<Integer> ASYNC_CAPACITY =
            ConfigOptions.key("python.internal.async.capacity").intType().defaultValue(100);
    static final ConfigOption<Long> ASYNC_TIMEOUT_MILLIS =
            ConfigOptions.key("python.internal.async.timeout").longType().defaultValue(180_000L);
    static final ConfigOption<Integer> ASYNC_RETRIES =
            ConfigOptions.key("python.internal.async.retries").intType().defaultValue(0);
    static final ConfigOption<Long> ASYNC_RETRY_DELAY_MILLIS =
            ConfigOptions.key("python.internal.async.retry-delay").longType().defaultValue(0L);
    static final ConfigOption<String> PICKLED_BY =
            ConfigOptions.key("python.internal.pickled-by").stringType().noDefaultValue();

    private final ReadableConfig config;
    private final RowType argumentType;
    private final List<PythonFunction> functions = new ArrayList<>();
    private final List<Payload> payloads = new ArrayList<>();
    private final List<List<Object>> arguments = new ArrayList<>();
    private final List<Integer> outputs = new ArrayList<>();
    private final List<LogicalType> resultTypes = new ArrayList<>();

    CallPlan(PythonFunctionInfo[] calls, RowType argumentType, ReadableConfig config) {
        this.config = config;
        this.argumentType = argumentType;
        for (PythonFunctionInfo call : calls) {
            outputs.add(add(call));
            LogicalType result = Types.resultOf(call.getPythonFunction());
            resultTypes.addAll(
                    isTable(call.getPythonFunction()) ? result.getChildren() : List.of(result));
        }
    }

    List<String> names() {
        return functions.stream().map(Object::toString).distinct().collect(toList());
    }

    /** The columns that a worker sends back. */
    List<LogicalType> resultTypes() {
        return resultTypes;
    }

    List<Payload> payloads() {
        return payloads;
    }

    boolean isTable() {
        return isTable(functions.get(functions.size() - 1));
    }

    /** Only a vectorized function can see nanoseconds. */
    boolean isVectorized() {
        return payloads.stream().anyMatch(payload -> !payload.funcType().equals("general"));
    }

    /** How many calls a batch should hold for them to overlap. */
    int overlap() {
        return payloads.stream().filter(Payload::isAsync).mapToInt(this::capacity).max().orElse(1);
    }

    /** A subtask's share of the declared concurrency, and at least one. */
    int workers(TaskInfo task) {
        int total =
                payloads.stream()
                        .mapToInt(payload -> payload.option("concurrency").asInt())
                        .max()
                        .orElse(0);
        if (total == 0) {
            return BridgeOptions.positive(config, BridgeOptions.WORKERS).orElse(1);
        }
        int subtasks = task.getNumberOfParallelSubtasks();
        return Math.max(
                1, total / subtasks + (task.getIndexOfThisSubtask() < total % subtasks ? 1 : 0));
    }

    /** What one worker needs for all of its calls. */
    double gpus() {
        return payloads.stream()
                .map(payload -> payload.option("num_gpus").decimalValue())
                .reduce(BigDecimal.ZERO, BigDecimal::add)
                .doubleValue();
    }

    String gpuType() {
        Set<String> types =
                payloads.stream()
                        .filter(payload -> payload.option("num_gpus").isNumber())
                        .map(payload -> payload.option("gpu_type").asText())
                        .collect(
                                Collectors.toCollection(
                                        () -> new TreeSet<>(String.CASE_INSENSITIVE_ORDER)));
        if (types.size() > 1) {
            throw new PythonException(
                    "The functions "
                            + names()
                            + " run in one worker, but ask for different GPU types: "
                            + types
                            + ".");
        }
        return types.iterator().next();
    }

    /** Throws if a type has no Python value. */
    ObjectNode toJson() {
        boolean nanos = isVectorized();
        ObjectNode plan =
                Json.object()
                        .put("input", Codec.of(argumentType, nanos).sql())
                        .put("zone", zone())
                        .put("pickledBy", config.get(PICKLED_BY))
                        .put("profile", config.get(PythonOptions.PYTHON_PROFILE_ENABLED));
        plan.set("outputs", Json.tree(outputs));
        ArrayNode calls = plan.putArray("calls");
        for (int i = 0; i < functions.size(); i++) {
            PythonFunction function = functions.get(i);
            Payload payload = payloads.get(i);
            ObjectNode call =
                    calls.addObject()
                            .put("name", function.toString())
                            .put("function", payload.forWorker())
                            .put("table", isTable(function))
                            .put("takesRow", function.takesRowAsInput())
                            .put("result", Codec.of(Types.resultOf(function), nanos).sql());
            call.set("arguments", Json.tree(arguments.get(i)));
            call.putObject("options")
                    .put("func_type", payload.funcType())
                    .put("capacity", capacity(payload))
                    .put(
                            "timeout",
                            payload.option("timeout")
                                    .asDouble(config.get(ASYNC_TIMEOUT_MILLIS) / 1000.0))
                    .put("retries", config.get(ASYNC_RETRIES))
                    .put("retry_delay", config.get(ASYNC_RETRY_DELAY_MILLIS) / 1000.0);
        }
        return plan;
    }

    /**
     * Returns the column that holds the call's result. An argument is a column's number, or a
     * pickled literal.
     */
    private int add(PythonFunctionInfo call) {
        List<Object> inputs = new ArrayList<>();
        for (Object input : call.getInputs()) {
            inputs.add(
                    input instanceof PythonFunctionInfo ? add((PythonFunctionInfo) input) : input);
        }
        functions.add(call.getPythonFunction());
        payloads.add(new Payload(call.getPythonFunction()));
        arguments.add(inputs);
        return argumentType.getFieldCount() + functions.size() - 1;
    }

    private int capacity(Payload payload) {
        return payload.option("capacity").asInt(config.get(ASYNC_CAPACITY));
    }

    private String zone() {
        return ZoneId.of(config.get(PythonOptions.PYTHON_JOB_OPTIONS).get("TABLE_LOCAL_TIME_ZONE"))
                .normalized()
                .getId();
    }

    private static boolean isTable(PythonFunction function) {
        return ((FunctionDefinition) function).getKind() == FunctionKind.TABLE;
    }
}
