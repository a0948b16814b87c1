package org.apache.flink.table.runtime.operators.python.scalar.arrow;

import dev.pybridge.operator.PythonOperator;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.runtime.generated.GeneratedProjection;
import org.apache.flink.table.types.logical.RowType;

/** Takes the place of flink-python's operator for vectorized scalar functions. */
public final class ArrowPythonScalarFunctionOperator extends PythonOperator {
    private static final long serialVersionUID = 1L;

    public ArrowPythonScalarFunctionOperator(
            Configuration config,
            PythonFunctionInfo[] functions,
            RowType inputType,
            RowType argumentType,
            RowType resultType,
            GeneratedProjection arguments,
            GeneratedProjection forwarded) {
        super(config, functions, inputType, argumentType, forwarded);
    }
}
