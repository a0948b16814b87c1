package org.apache.flink.table.runtime.operators.python.aggregate.arrow.stream;

import dev.pybridge.operator.KeptRowsCalls;
import dev.pybridge.operator.OverRows;
import dev.pybridge.operator.PlannedOperator;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.runtime.generated.GeneratedProjection;
import org.apache.flink.table.types.logical.RowType;

/**
 * Takes the place of flink-python's class of this name, which the planner loads for pandas
 * aggregates over ROWS in event time.
 */
public final class StreamArrowPythonRowTimeBoundedRowsOperator extends PlannedOperator {
    private static final long serialVersionUID = 1L;

    public StreamArrowPythonRowTimeBoundedRowsOperator(
            Configuration config,
            long leastIdleMillis,
            long mostIdleMillis,
            PythonFunctionInfo[] calls,
            RowType inputType,
            RowType argumentType,
            RowType resultType,
            int timeField,
            long preceding,
            GeneratedProjection arguments) {
        super(
                KeptRowsCalls.over(
                        config,
                        calls,
                        inputType,
                        argumentType,
                        resultType,
                        OverRows.rows(
                                inputType, timeField, preceding, leastIdleMillis, mostIdleMillis)));
    }
}
