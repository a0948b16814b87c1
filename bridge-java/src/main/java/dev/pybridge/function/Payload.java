package dev.pybridge.function;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pybridge.common.Json;
import java.util.Base64;
import java.util.Optional;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.functions.FunctionKind;
import org.apache.flink.table.functions.python.PythonFunction;
import org.apache.flink.table.functions.python.PythonFunctionKind;

/**
 * What travels with a function in the job graph.
 *
 * <p>From PyFlink that is a pickle. From us it is JSON that names a module and attribute, or holds
 * inline source.
 */
public final class Payload {
    private final PythonFunction function;
    private final ObjectNode spec;

    public Payload(PythonFunction function) {
        byte[] bytes = function.getSerializedPythonFunction();
        this.function = function;
        this.spec = bytes[0] == '{' ? (ObjectNode) Json.parse(bytes) : Json.object();
    }

    public boolean isPickle() {
        return spec.isEmpty();
    }

    /** What the worker loads the function from. */
    public byte[] forWorker() {
        return isPickle()
                ? function.getSerializedPythonFunction()
                : Json.bytes(spec.deepCopy().without("package"));
    }

    /** The zipped package that the function carries, if it cannot rely on {@code python.files}. */
    public Optional<byte[]> embeddedPackage() {
        return Optional.ofNullable(spec.get("package"))
                .map(node -> Base64.getDecoder().decode(node.asText()));
    }

    public String funcType() {
        return spec.path("funcType")
                .asText(
                        function.getPythonFunctionKind() == PythonFunctionKind.PANDAS
                                ? "pandas"
                                : "general");
    }

    public boolean isAsync() {
        return spec.path("async").asBoolean()
                || ((FunctionDefinition) function).getKind() == FunctionKind.ASYNC_SCALAR;
    }

    /** One of the decorator's options, by its Python name. */
    public JsonNode option(String name) {
        return spec.path("options").path(name);
    }
}
