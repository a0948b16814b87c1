package org.apache.flink.table.runtime.operators.python.table;

import dev.pybridge.operator.PlannedOperator;
import dev.pybridge.operator.StatelessCalls;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.runtime.generated.GeneratedProjection;
import org.apache.flink.table.runtime.operators.join.FlinkJoinType;
import org.apache.flink.table.types.logical.RowType;

/**
 * Takes the place of flink-python's class of this name, which the planner loads for table
 * functions.
 */
public final class PythonTableFunctionOperator extends PlannedOperator {
    private static final long serialVersionUID = 1L;

    public PythonTableFunctionOperator(
            Configuration config,
            PythonFunctionInfo function,
            RowType inputType,
            RowType argumentType,
            RowType resultType,
            FlinkJoinType joinType,
            GeneratedProjection arguments) {
        super(
                StatelessCalls.table(
                        config, function, inputType, argumentType, resultType, joinType));
    }
}
