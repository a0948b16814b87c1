package dev.pybridge.function;

import dev.pybridge.common.PythonException;
import org.apache.flink.table.functions.python.PythonEnv;
import org.apache.flink.table.functions.python.PythonFunctionKind;
import org.apache.flink.table.functions.python.PythonTableFunction;
import org.apache.flink.table.types.DataType;

/**
 * Flink's class for Python table functions, with an explanation for the one plan that it cannot
 * run.
 */
public final class BridgeTableFunction extends PythonTableFunction {
    private static final long serialVersionUID = 1L;

    BridgeTableFunction(
            String name,
            byte[] payload,
            DataType[] inputs,
            DataType result,
            boolean deterministic,
            PythonEnv environment) {
        super(
                name,
                payload,
                inputs,
                result,
                PythonFunctionKind.GENERAL,
                deterministic,
                false,
                environment);
    }

    @Override
    public void eval(Object... arguments) {
        throw new PythonException(
                "Flink's planner cannot call the Python function '"
                        + this
                        + "' without a table on its left. Write: FROM (VALUES 0) AS one_row, LATERAL TABLE(...)");
    }
}
