package dev.pybridge.sql;

import java.util.Arrays;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.module.CoreModule;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.util.ExceptionUtils;

/** Refuses names under which a query would call one of Flink's functions instead, or lose it. */
final class FunctionNames {
    private FunctionNames() {}

    static void requireNotBuiltIn(String name) {
        if (CoreModule.INSTANCE.getFunctionDefinition(name).isPresent()) {
            throw builtIn(name);
        }
    }

    /**
     * Also catches the functions that only the planner knows, by seeing what it makes of a call.
     */
    static void requireNotBuiltIn(String name, String[] functions, Parser parser) {
        requireNotBuiltIn(name);
        if (Arrays.stream(functions).anyMatch(name::equalsIgnoreCase)) {
            return;
        }
        try {
            parser.parse("SELECT " + EncodingUtils.escapeIdentifier(name) + "()");
        } catch (RuntimeException e) {
            if (!ExceptionUtils.findThrowableWithMessage(e, "Invalid number of arguments")
                    .isPresent()) {
                return;
            }
        }
        throw builtIn(name);
    }

    static void requireNotBuiltIn(String name, TableEnvironment tables) {
        requireNotBuiltIn(
                name, tables.listFunctions(), ((TableEnvironmentInternal) tables).getParser());
    }

    private static ValidationException builtIn(String name) {
        return new ValidationException(
                "'"
                        + name
                        + "' is the name of a built-in function. Choose another, such as my_"
                        + name
                        + ".");
    }
}
