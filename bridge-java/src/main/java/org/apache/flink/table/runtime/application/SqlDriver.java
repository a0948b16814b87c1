package org.apache.flink.table.runtime.application;

import dev.pybridge.common.FlinkOriginal;
import dev.pybridge.sql.Bodies;
import java.lang.reflect.InvocationTargetException;
import org.apache.flink.util.ExceptionUtils;

/**
 * Takes the place of Flink's class of this name, which runs a script in application mode. Its
 * splitter would lose its place at an apostrophe in Python, so it gets the bodies escaped.
 */
public final class SqlDriver {
    private SqlDriver() {}

    public static void main(String[] args) throws Exception {
        Class<?> flinks = FlinkOriginal.of(SqlDriver.class);
        try {
            String script =
                    (String)
                            flinks.getMethod("parseOptions", String[].class)
                                    .invoke(null, (Object) args);
            String[] arguments =
                    Bodies.hasBody(script)
                            ? new String[] {"--script=" + Bodies.escaped(script)}
                            : args;
            flinks.getMethod("main", String[].class).invoke(null, (Object) arguments);
        } catch (InvocationTargetException e) {
            ExceptionUtils.rethrowException(e.getCause());
        }
    }
}
