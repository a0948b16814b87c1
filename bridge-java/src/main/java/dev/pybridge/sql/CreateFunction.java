package dev.pybridge.sql;

import static java.util.stream.Collectors.joining;

import dev.pybridge.function.InlineFunction;
import dev.pybridge.function.Resolver;
import java.util.List;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.functions.UserDefinedFunction;
import org.apache.flink.table.utils.EncodingUtils;

/** A {@code CREATE FUNCTION} statement with an inline body. */
final class CreateFunction {
    private final List<String> path;
    private final InlineFunction function;
    private final boolean system;
    private final boolean replace;
    private final boolean ifNotExists;

    CreateFunction(
            List<String> path,
            InlineFunction function,
            boolean system,
            boolean replace,
            boolean ifNotExists) {
        this.path = List.copyOf(path);
        this.function = function;
        this.system = system;
        this.replace = replace;
        this.ifNotExists = ifNotExists;
    }

    void register(TableEnvironment tables) {
        String escaped = path.stream().map(EncodingUtils::escapeIdentifier).collect(joining("."));
        if (!system && path.size() == 1) {
            FunctionNames.requireNotBuiltIn(function.name, tables);
        }
        // Before anything is dropped, so that a mistake leaves the old function in place.
        UserDefinedFunction resolved = Resolver.inline(function, tables.getConfig()).toFlink();
        if (replace) {
            boolean unused =
                    system
                            ? tables.dropTemporarySystemFunction(function.name)
                            : tables.dropTemporaryFunction(escaped);
        }
        try {
            if (system) {
                tables.createTemporarySystemFunction(function.name, resolved);
            } else {
                tables.createTemporaryFunction(escaped, resolved);
            }
        } catch (ValidationException e) {
            if (!ifNotExists || !String.valueOf(e.getMessage()).contains("already exist")) {
                throw e;
            }
        }
    }
}
