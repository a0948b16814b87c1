package org.apache.flink.table.runtime.operators.python.scalar;

import dev.pybridge.operator.CallPlan;
import dev.pybridge.operator.PlannedOperator;
import dev.pybridge.operator.StatelessCalls;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.runtime.generated.GeneratedProjection;
import org.apache.flink.table.types.logical.RowType;

/**
 * Takes the place of flink-python's class of this name, which the planner loads for scalar
 * functions.
 */
public final class PythonScalarFunctionOperator extends PlannedOperator {
    private static final long serialVersionUID = 1L;

    public PythonScalarFunctionOperator(
            Configuration config,
            PythonFunctionInfo[] functions,
            RowType inputType,
            RowType argumentType,
            RowType resultType,
            GeneratedProjection arguments,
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
