package org.apache.flink.table.runtime.operators.python.scalar;

import dev.pybridge.operator.CallPlan;
import dev.pybridge.operator.PlannedOperator;
import dev.pybridge.operator.StatelessCalls;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.runtime.generated.GeneratedProjection;
import org.apache.flink.table.types.logical.RowType;

/** Takes the place of flink-python's operator for scalar functions in thread mode. */
public final class EmbeddedPythonScalarFunctionOperator extends PlannedOperator {
    private static final long serialVersionUID = 1L;

    public EmbeddedPythonScalarFunctionOperator(
            Configuration config,
            PythonFunctionInfo[] functions,
            RowType inputType,
            RowType argumentType,
            RowType resultType,
            int[] arguments,
            GeneratedProjection forwarded) {
        super(
                StatelessCalls.scalar(
                        config,
                        functions,
                        inputType,
                        argumentType,
                        resultType,
                        forwarded,
                        CallPlan.AsyncSettings.DEFAULT));
    }
}
