package dev.pybridge.function;

import dev.pybridge.environment.EmbeddedPackage;
import dev.pybridge.protocol.Json;
import dev.pybridge.protocol.Options;
import dev.pybridge.protocol.Source;
import java.util.Map;
import javax.annotation.Nullable;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.functions.FunctionKind;
import org.apache.flink.table.functions.python.PythonFunction;
import org.apache.flink.table.functions.python.PythonFunctionKind;

/**
 * What a function carries to the operator, in the bytes that Flink keeps for it.
 *
 * <p>From PyFlink those are a pickle. From us they are this, as JSON.
 */
public final class Payload {
    public final Source source;
    public final Options options;
    public final boolean isAsync;
    @Nullable public final EmbeddedPackage embedded;

    public Payload(Source source, Options options, boolean isAsync, EmbeddedPackage embedded) {
        this.source = source;
        this.options = options;
        this.isAsync = isAsync;
        this.embedded = embedded;
    }

    public static Payload of(PythonFunction function) {
        byte[] bytes = function.getSerializedPythonFunction();
        if (bytes[0] == '{') {
            return Json.decode(Payload.class, bytes);
        }
        boolean isPandas = function.getPythonFunctionKind() == PythonFunctionKind.PANDAS;
        return new Payload(
                Source.pickled(bytes),
                Options.of(isPandas ? Map.of("func_type", "pandas") : Map.of()),
                function instanceof FunctionDefinition
                        && ((FunctionDefinition) function).getKind() == FunctionKind.ASYNC_SCALAR,
                null);
    }
}
