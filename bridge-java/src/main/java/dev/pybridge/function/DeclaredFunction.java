package dev.pybridge.function;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pybridge.common.Json;
import dev.pybridge.common.PythonException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.dataview.ListView;
import org.apache.flink.table.api.dataview.MapView;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.functions.python.PythonAggregateFunction;
import org.apache.flink.table.functions.python.PythonEnv;
import org.apache.flink.table.functions.python.PythonFunction;
import org.apache.flink.table.functions.python.PythonFunctionKind;
import org.apache.flink.table.functions.python.PythonScalarFunction;
import org.apache.flink.table.functions.python.PythonTableAggregateFunction;
import org.apache.flink.table.types.DataType;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;

/** A Python function as a worker has described it. */
public final class DeclaredFunction {
    private static final PythonEnv PROCESS = new PythonEnv(PythonEnv.ExecType.PROCESS);
    private static final String ASYNC_SCALAR =
            "org.apache.flink.table.functions.python.PythonAsyncScalarFunction";

    private final ObjectNode description;

    DeclaredFunction(JsonNode description) {
        this.description = description.deepCopy();
    }

    /** Its declared name, or else its variable's. */
    public String sqlName() {
        return description.path("sqlName").asText();
    }

    /** What {@code CREATE FUNCTION ... AS} would call it. */
    public String reference() {
        return module() + "." + description.path("attribute").asText();
    }

    public String module() {
        return description.path("module").asText();
    }

    /** Such as "table" or "pandas scalar". */
    public String kind() {
        String funcType = description.path("funcType").asText();
        return (description.path("async").asBoolean()
                        ? "async "
                        : funcType.equals("general") ? "" : funcType + " ")
                + description.path("kind").asText();
    }

    public String signature() {
        List<String> parameters = Json.texts(description.path("parameters"));
        List<String> types = Json.texts(description.path("inputTypes"));
        for (int i = 0; i < Math.min(parameters.size(), types.size()); i++) {
            parameters.set(i, parameters.get(i) + " " + types.get(i));
        }
        LogicalType result = Types.resultOf((PythonFunction) toFlink());
        String returns = result.asSummaryString();
        if (description.path("kind").asText().equals("table")) {
            returns =
                    ((RowType) result)
                            .getFields().stream()
                                    .map(
                                            field ->
                                                    field.getName()
                                                            + " "
                                                            + field.getType().asSummaryString())
                                    .collect(joining(", ", "TABLE (", ")"));
        }
        return sqlName() + "(" + String.join(", ", parameters) + ") RETURNS " + returns;
    }

    /** The same function, carrying its package as a zip in Base64. */
    public DeclaredFunction embedding(String zip) {
        return new DeclaredFunction(description.deepCopy().put("package", zip));
    }

    /**
     * One of Flink's own Python function classes, so that its planner treats it as it does
     * PyFlink's.
     */
    public UserDefinedFunction toFlink() {
        String name = description.path("name").asText();
        try {
            return build(name);
        } catch (ValidationException e) {
            throw new PythonException(
                    "Python function '"
                            + name
                            + "' declares a type that cannot be used: "
                            + e.getMessage());
        }
    }

    private UserDefinedFunction build(String name) {
        String kind = description.path("kind").asText();
        boolean deterministic = description.path("deterministic").asBoolean();
        DataType result = type(description.get("resultType"));
        DataType[] inputs =
                description.hasNonNull("inputTypes")
                        ? Json.texts(description.get("inputTypes")).stream()
                                .map(Types.FACTORY::createDataType)
                                .toArray(DataType[]::new)
                        : null;
        PythonFunctionKind calling =
                description.path("funcType").asText().equals("general")
                        ? PythonFunctionKind.GENERAL
                        : PythonFunctionKind.PANDAS;
        if (description.has("pickle")) {
            byte[] pickle = Base64.getDecoder().decode(description.get("pickle").asText());
            DataType accumulator = type(description.get("accumulatorType"));
            return kind.equals("aggregate")
                    ? new PythonAggregateFunction(
                            name,
                            pickle,
                            inputs,
                            result,
                            accumulator,
                            calling,
                            deterministic,
                            false,
                            PROCESS)
                    : new PythonTableAggregateFunction(
                            name,
                            pickle,
                            inputs,
                            result,
                            accumulator,
                            calling,
                            deterministic,
                            false,
                            PROCESS);
        }
        byte[] payload =
                Json.bytes(
                        description
                                .deepCopy()
                                .retain(
                                        "module",
                                        "attribute",
                                        "moduleSource",
                                        "inline",
                                        "package",
                                        "funcType",
                                        "async",
                                        "options"));
        if (kind.equals("table")) {
            return new BridgeTableFunction(name, payload, inputs, result, deterministic, PROCESS);
        }
        if (description.path("async").asBoolean()) {
            try {
                return Class.forName(ASYNC_SCALAR)
                        .asSubclass(UserDefinedFunction.class)
                        .getConstructor(
                                String.class,
                                byte[].class,
                                DataType[].class,
                                DataType.class,
                                PythonFunctionKind.class,
                                boolean.class,
                                boolean.class,
                                PythonEnv.class)
                        .newInstance(
                                name,
                                payload,
                                inputs,
                                result,
                                calling,
                                deterministic,
                                false,
                                PROCESS);
            } catch (ClassNotFoundException beforeFlink23) {
                // The ordinary operator overlaps the calls just as well, with our own default
                // settings.
            } catch (ReflectiveOperationException e) {
                throw new IllegalStateException(e);
            }
        }
        return new PythonScalarFunction(
                name, payload, inputs, result, calling, deterministic, false, PROCESS);
    }

    /** SQL text, or a tree for the state views of an accumulator, which have none. */
    private static DataType type(JsonNode tree) {
        if (tree.isTextual()) {
            return Types.FACTORY.createDataType(tree.asText());
        } else if (tree.has("list")) {
            return ListView.newListViewDataType(type(tree.get("list")));
        } else if (tree.has("key")) {
            return MapView.newMapViewDataType(type(tree.get("key")), type(tree.get("value")));
        }
        List<DataTypes.Field> fields = new ArrayList<>();
        tree.get("fields")
                .properties()
                .forEach(
                        field ->
                                fields.add(
                                        DataTypes.FIELD(field.getKey(), type(field.getValue()))));
        return DataTypes.ROW(fields);
    }
}
