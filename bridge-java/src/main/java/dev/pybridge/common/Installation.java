package dev.pybridge.common;

import java.nio.Buffer;
import java.util.Optional;

/** Checks how the jar has been installed, and says how to mend it. */
public final class Installation {
    private static final String OPERATOR =
            "org.apache.flink.table.runtime.operators.python.table.PythonTableFunctionOperator";

    private Installation() {}

    public static Optional<String> flinkPythonProblem() {
        if (Installation.class
                        .getClassLoader()
                        .getResource("org/apache/flink/python/PythonOptions.class")
                != null) {
            return Optional.empty();
        }
        return Optional.of(
                "PyBridge needs flink-python beside it. Copy opt/flink-python-*.jar to lib/: classes in lib/ cannot see it in opt/.");
    }

    /** Flink's planner loads operators by name, so whichever class is there runs the functions. */
    public static Optional<String> classPathProblem(ClassLoader loader) {
        Class<?> operator;
        try {
            operator = Class.forName(OPERATOR, false, loader);
        } catch (ClassNotFoundException | LinkageError e) {
            return Optional.of("Flink cannot load a Python operator: " + e);
        }
        if (operator.getSuperclass().getName().startsWith("dev.pybridge.")) {
            return Optional.empty();
        }
        return Optional.of(
                "PyBridge is not in use: Python functions run on stock PyFlink, because "
                        + operator.getProtectionDomain().getCodeSource().getLocation()
                        + " supplies its operators. On a cluster, put flink-pybridge.jar in lib/ under that name."
                        + " In a build, declare flink-pybridge before flink-python.");
    }

    /** Arrow reads the address of direct buffers. */
    public static Optional<String> jvmProblem() {
        try {
            Buffer.class.getDeclaredField("address").setAccessible(true);
            return Optional.empty();
        } catch (NoSuchFieldException | RuntimeException e) {
            return Optional.of(
                    "PyBridge needs the JVM option --add-opens=java.base/java.nio=ALL-UNNAMED. Flink's own config.yaml has it under env.java.opts.all.");
        }
    }

    public static void require(Optional<String> problem) {
        if (problem.isPresent()) {
            throw new IllegalStateException(problem.get());
        }
    }
}
