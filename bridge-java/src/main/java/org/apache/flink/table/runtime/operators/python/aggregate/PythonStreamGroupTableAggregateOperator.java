package org.apache.flink.table.runtime.operators.python.aggregate;

import dev.pybridge.operator.KeyedCalls;
import dev.pybridge.operator.PlannedOperator;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.functions.python.PythonAggregateFunctionInfo;
import org.apache.flink.table.runtime.dataview.DataViewSpec;
import org.apache.flink.table.types.logical.RowType;

/**
 * Takes the place of flink-python's class of this name, which the planner loads for table
 * aggregates.
 */
public final class PythonStreamGroupTableAggregateOperator extends PlannedOperator {
    private static final long serialVersionUID = 1L;

    public PythonStreamGroupTableAggregateOperator(
            Configuration config,
            RowType inputType,
            RowType outputType,
            PythonAggregateFunctionInfo[] calls,
            DataViewSpec[][] views,
            int[] grouping,
            int countIndex,
            boolean emitsUpdateBefore,
            long leastIdleMillis,
            long mostIdleMillis) {
        super(
                KeyedCalls.groups(
                        new KeyedCalls.Planned(
                                config, inputType, outputType, calls, views, grouping, countIndex),
                        1,
                        emitsUpdateBefore,
                        leastIdleMillis,
                        mostIdleMillis));
    }
}
