package org.apache.flink.table.runtime.operators.python.scalar.async;

import dev.pybridge.operator.CallPlan;
import dev.pybridge.operator.PlannedOperator;
import dev.pybridge.operator.StatelessCalls;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.runtime.generated.GeneratedProjection;
import org.apache.flink.table.types.logical.RowType;

/**
 * Takes the place of Flink 2.3's operator for async scalar functions, which extends one that we
 * replace.
 */
public final class PythonAsyncScalarFunctionOperator extends PlannedOperator {
    private static final long serialVersionUID = 1L;

    public PythonAsyncScalarFunctionOperator(
            Configuration config,
            PythonFunctionInfo[] functions,
            RowType inputType,
            RowType argumentType,
            RowType resultType,
            GeneratedProjection arguments,
            GeneratedProjection forwarded,
            int capacity,
            long timeoutMillis,
            boolean retry,
            int retries,
            long retryDelayMillis) {
        super(
                StatelessCalls.scalar(
                        config,
                        functions,
                        inputType,
                        argumentType,
                        resultType,
                        forwarded,
                        new CallPlan.AsyncSettings(
                                capacity, timeoutMillis, retry ? retries : 0, retryDelayMillis)));
    }
}
