package dev.pybridge.common;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.net.URI;
import java.util.List;
import org.slf4j.LoggerFactory;

/**
 * The classes of Flink's that this jar has its own versions of. docs/design.md says why.
 *
 * <p>Whichever jar comes first on the class path supplies a class, and neither PyFlink's launcher
 * nor YARN lets a user choose that order. So where Flink's would win, ours is defined before
 * anything has asked for it.
 */
public final class ShadowedClasses {
    private static final String OPERATORS = "org.apache.flink.table.runtime.operators.python.";
    private static final String PLANNER_SOURCE =
            "org.apache.flink.table.factories.PlannerFactoryUtil";
    private static final List<String> NAMES =
            List.of(
                    PLANNER_SOURCE,
                    "org.apache.flink.client.python.PythonFunctionFactory",
                    OPERATORS + "scalar.PythonScalarFunctionOperator",
                    OPERATORS + "scalar.EmbeddedPythonScalarFunctionOperator",
                    OPERATORS + "scalar.arrow.ArrowPythonScalarFunctionOperator",
                    OPERATORS + "scalar.async.PythonAsyncScalarFunctionOperator",
                    OPERATORS + "table.PythonTableFunctionOperator",
                    OPERATORS + "aggregate.PythonStreamGroupAggregateOperator",
                    OPERATORS + "aggregate.PythonStreamGroupTableAggregateOperator",
                    OPERATORS + "aggregate.PythonStreamGroupWindowAggregateOperator",
                    OPERATORS
                            + "aggregate.arrow.stream.StreamArrowPythonGroupWindowAggregateFunctionOperator",
                    OPERATORS
                            + "aggregate.arrow.stream.StreamArrowPythonRowTimeBoundedRowsOperator",
                    OPERATORS
                            + "aggregate.arrow.stream.StreamArrowPythonRowTimeBoundedRangeOperator",
                    OPERATORS
                            + "aggregate.arrow.stream.StreamArrowPythonProcTimeBoundedRowsOperator",
                    OPERATORS
                            + "aggregate.arrow.stream.StreamArrowPythonProcTimeBoundedRangeOperator",
                    OPERATORS + "table.EmbeddedPythonTableFunctionOperator");
    private static final ClassLoader LOADER = ShadowedClasses.class.getClassLoader();
    private static final String OWN_FILE = fileOf(ShadowedClasses.class.getName());

    private ShadowedClasses() {}

    /** Does nothing for a class that is loaded already. {@link Installation} tells whose it is. */
    public static void takePrecedence() {
        try {
            if (inParent(OWN_FILE)) {
                // A job's jar holds a second copy of us. The one in lib/ serves the planner.
                Class.forName(ShadowedClasses.class.getName(), true, LOADER.getParent())
                        .getMethod("takePrecedence")
                        .invoke(null);
                return;
            }
            for (String name : NAMES) {
                define(name);
            }
        } catch (IOException | ReflectiveOperationException e) {
            LoggerFactory.getLogger(ShadowedClasses.class)
                    .warn("Cannot put PyBridge's classes before Flink's.", e);
        }
    }

    private static void define(String name) throws IOException, ReflectiveOperationException {
        String ownJar = LOADER.getResource(OWN_FILE).toString().replace(OWN_FILE, "");
        String file = fileOf(name);
        if (LOADER.getResource(file).toString().startsWith(ownJar) && !inParent(file)) {
            return;
        }
        // A class can be defined beside another of its package. Operators are loaded by name in the
        // job's class loader, but the planner's source is linked from Flink's own.
        String beside = name.equals(PLANNER_SOURCE) ? ".TableFactoryUtil" : ".package-info";
        Class<?> neighbour =
                Class.forName(name.substring(0, name.lastIndexOf('.')) + beside, false, LOADER);
        try (InputStream ours = URI.create(ownJar + file).toURL().openStream()) {
            MethodHandles.privateLookupIn(neighbour, MethodHandles.lookup())
                    .defineClass(ours.readAllBytes());
        } catch (LinkageError loadedAlready) {
            LoggerFactory.getLogger(ShadowedClasses.class)
                    .debug("{} was loaded already.", name, loadedAlready);
        }
    }

    private static boolean inParent(String file) {
        return LOADER.getParent() != null && LOADER.getParent().getResource(file) != null;
    }

    private static String fileOf(String name) {
        return name.replace('.', '/') + ".class";
    }
}
