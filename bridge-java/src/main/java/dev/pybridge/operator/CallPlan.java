package dev.pybridge.operator;

import static java.util.stream.Collectors.toList;

import dev.pybridge.arrow.Codec;
import dev.pybridge.environment.DriverProgram;
import dev.pybridge.environment.EmbeddedPackage;
import dev.pybridge.environment.Requirement;
import dev.pybridge.function.ErrorPolicyTypes;
import dev.pybridge.function.Payload;
import dev.pybridge.function.Types;
import dev.pybridge.protocol.Call;
import dev.pybridge.protocol.Calls;
import dev.pybridge.protocol.Options;
import dev.pybridge.worker.BridgeServices;
import java.io.Serializable;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.python.PythonOptions;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.functions.FunctionKind;
import org.apache.flink.table.functions.python.PythonFunction;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** The planner's tree of calls, flattened into the order in which a worker evaluates it. */
public final class CallPlan implements Serializable {
    private static final long serialVersionUID = 1L;

    /** The planner's settings for async scalar functions. */
    public static final class AsyncSettings {
        public static final AsyncSettings DEFAULT = new AsyncSettings(100, 180_000, 0, 0);

        private final int capacity;
        private final long timeoutMillis;
        private final int retries;
        private final long retryDelayMillis;

        public AsyncSettings(int capacity, long timeoutMillis, int retries, long retryDelayMillis) {
            this.capacity = capacity;
            this.timeoutMillis = timeoutMillis;
            this.retries = retries;
            this.retryDelayMillis = retryDelayMillis;
        }
    }

    final Calls calls;
    final RowType argumentType;

    /** The columns that a worker sends back. */
    final List<LogicalType> resultTypes = new ArrayList<>();

    final List<EmbeddedPackage> packages = new ArrayList<>();

    /** How many calls a batch should hold for them to overlap. */
    int overlap = 1;

    /**
     * Refuses a type that Python cannot take while the query is still being planned.
     *
     * @param planned the result columns as the rest of the plan reads them
     */
    public CallPlan(
            PythonFunctionInfo[] outermost,
            RowType argumentType,
            RowType planned,
            ReadableConfig config,
            AsyncSettings async) {
        this.argumentType = argumentType;
        List<Call> flat = new ArrayList<>();
        List<Integer> outputs = new ArrayList<>();
        for (int i = 0; i < outermost.length; i++) {
            PythonFunction function = outermost[i].getPythonFunction();
            LogicalType result =
                    Types.checkedAs(function, isTable(function) ? planned : planned.getTypeAt(i));
            outputs.add(add(outermost[i], result, async, flat));
            resultTypes.addAll(isTable(function) ? result.getChildren() : List.of(result));
        }
        Requirement.requireCompatible(flat);
        String zone =
                ZoneId.of(config.get(PythonOptions.PYTHON_JOB_OPTIONS).get("TABLE_LOCAL_TIME_ZONE"))
                        .normalized()
                        .getId();
        boolean hasPickles = flat.stream().anyMatch(call -> call.source.pickle != null);
        calls =
                new Calls(
                        Codec.of(argumentType).sql(),
                        flat,
                        outputs,
                        zone,
                        async.retries,
                        async.retryDelayMillis / 1000.0,
                        config.get(PythonOptions.PYTHON_PROFILE_ENABLED),
                        hasPickles
                                ? DriverProgram.pythonVersion(BridgeServices.get().interpreters)
                                        .orElse(null)
                                : null);
    }

    List<String> names() {
        return calls.calls.stream().map(call -> call.name).distinct().collect(toList());
    }

    boolean isVectorized() {
        return calls.calls.stream().anyMatch(call -> call.options.isVectorized());
    }

    /** Returns the column that holds the call's result. */
    private int add(
            PythonFunctionInfo call, LogicalType result, AsyncSettings async, List<Call> flat) {
        List<Call.Argument> arguments = new ArrayList<>();
        for (Object input : call.getInputs()) {
            if (input instanceof PythonFunctionInfo) {
                PythonFunctionInfo inner = (PythonFunctionInfo) input;
                arguments.add(
                        new Call.Argument(
                                add(
                                        inner,
                                        Types.checkedAs(inner.getPythonFunction(), null),
                                        async,
                                        flat),
                                null));
            } else if (input instanceof byte[]) {
                arguments.add(
                        new Call.Argument(
                                null, Base64.getEncoder().encodeToString((byte[]) input)));
            } else {
                arguments.add(new Call.Argument((Integer) input, null));
            }
        }
        PythonFunction function = call.getPythonFunction();
        Payload payload = Payload.of(function);
        Options options =
                payload.options.withAsyncDefaults(async.capacity, async.timeoutMillis / 1000.0);
        if (payload.isAsync || payload.options.capacity != null) {
            overlap = Math.max(overlap, options.capacity.intValue());
        }
        if (payload.embedded != null
                && packages.stream()
                        .noneMatch(known -> Arrays.equals(known.zip, payload.embedded.zip))) {
            packages.add(payload.embedded);
        }
        flat.add(
                new Call(
                        function.toString(),
                        payload.source,
                        options,
                        isTable(function),
                        function.takesRowAsInput(),
                        Codec.of(ErrorPolicyTypes.resultOf(function, result)).sql(),
                        arguments));
        return argumentType.getFieldCount() + flat.size() - 1;
    }

    private static boolean isTable(PythonFunction function) {
        return ((FunctionDefinition) function).getKind() == FunctionKind.TABLE;
    }
}
