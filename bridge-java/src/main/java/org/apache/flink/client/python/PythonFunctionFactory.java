package org.apache.flink.client.python;

import dev.pybridge.common.Installation;
import dev.pybridge.function.Resolver;
import dev.pybridge.sql.StoredFunction;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.table.functions.python.PythonFunction;

/**
 * Takes the place of flink-python's interface of this name, which resolves {@code CREATE FUNCTION
 * ... LANGUAGE PYTHON}. PyFlink programs implement it over py4j.
 */
public interface PythonFunctionFactory {
    PythonFunction getPythonFunction(String moduleName, String objectName);

    static PythonFunction getPythonFunction(
            String name, ReadableConfig config, ClassLoader classLoader) {
        Installation.require(Installation.flinkPythonProblem());
        return StoredFunction.open(name, config)
                .map(stored -> (PythonFunction) stored.toFlink())
                .or(() -> DriverFunctions.resolve(name))
                .orElseGet(() -> (PythonFunction) Resolver.named(name, config).toFlink());
    }
}
