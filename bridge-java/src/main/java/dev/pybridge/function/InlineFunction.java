package dev.pybridge.function;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.pybridge.common.Json;
import java.util.List;

/** A function whose source stands in a SQL statement. */
public final class InlineFunction {
    private final ObjectNode question = Json.object();
    private final ObjectNode signature = Json.object();

    public InlineFunction(
            String name,
            List<String> parameterTypes,
            String resultType,
            boolean table,
            boolean deterministic) {
        question.put("name", name)
                .put("arity", parameterTypes.size())
                .put("table", table)
                .putObject("options");
        signature
                .put("name", name)
                .put("resultType", resultType)
                .set("inputTypes", Json.tree(parameterTypes));
        if (!deterministic) {
            signature.put("deterministic", false);
        }
    }

    /** The line is that of the file on which the source starts. */
    public InlineFunction body(String handler, String source, String file, int line) {
        ObjectNode inline =
                Json.object()
                        .put("handler", handler)
                        .put("source", source)
                        .put("file", file)
                        .put("line", line);
        question.set("inline", inline);
        signature.set("inline", inline);
        return this;
    }

    /** One of the decorator's options, by its Python name. */
    public InlineFunction option(String name, Object value) {
        question.withObject("/options").set(name, Json.tree(value));
        return this;
    }

    ObjectNode question() {
        return question;
    }

    /** What the statement says, which overrules what the worker has found. */
    ObjectNode signature() {
        return signature;
    }
}
