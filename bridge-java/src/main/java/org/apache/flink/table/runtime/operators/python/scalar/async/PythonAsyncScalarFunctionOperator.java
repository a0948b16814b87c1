package org.apache.flink.table.runtime.operators.python.scalar.async;

import dev.pybridge.operator.PythonOperator;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.runtime.generated.GeneratedProjection;
import org.apache.flink.table.types.logical.RowType;

/**
 * Takes the place of Flink 2.3's operator for async scalar functions, which extends one that we
 * replace.
 */
public final class PythonAsyncScalarFunctionOperator extends PythonOperator {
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
                withAsync(config, capacity, timeoutMillis, retry ? retries : 0, retryDelayMillis),
                functions,
                inputType,
                argumentType,
                forwarded);
    }
}
