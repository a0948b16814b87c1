package dev.pybridge.sql;

import java.util.Arrays;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.internal.TableEnvironmentInternal;
import org.apache.flink.table.module.CoreModule;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.util.ExceptionUtils;

/** Refuses names under which a query would call one of Flink's functions instead, or lose it. */
final class FunctionNames {
    private FunctionNames() {}

    static boolean isCore(String name) {
        return CoreModule.INSTANCE.getFunctionDefinition(name).isPresent();
    }

    static void requireNotBuiltIn(String name) {
        if (isCore(name)) {
            throw builtIn(name);
        }
    }

    /**
     * Also catches the functions that only the planner knows, by seeing what it makes of a call.
     */
    static void requireNotBuiltIn(String name, TableEnvironment tables) {
        requireNotBuiltIn(name);
        if (Arrays.stream(tables.listFunctions()).anyMatch(name::equalsIgnoreCase)) {
            return;
        }
        try {
            ((TableEnvironmentInternal) tables)
                    .getParser()
                    .parse("SELECT " + EncodingUtils.escapeIdentifier(name) + "()");
        } catch (RuntimeException e) {
            if (!ExceptionUtils.findThrowableWithMessage(e, "Invalid number of arguments")
                    .isPresent()) {
                return;
            }
        }
        throw builtIn(name);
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
