package org.apache.flink.table.runtime.operators.python.table;

import dev.pybridge.operator.PlannedOperator;
import dev.pybridge.operator.StatelessCalls;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.runtime.operators.join.FlinkJoinType;
import org.apache.flink.table.types.logical.RowType;

/** Takes the place of flink-python's operator for table functions in thread mode. */
public final class EmbeddedPythonTableFunctionOperator extends PlannedOperator {
    private static final long serialVersionUID = 1L;

    public EmbeddedPythonTableFunctionOperator(
            Configuration config,
            PythonFunctionInfo function,
            RowType inputType,
            RowType argumentType,
            RowType resultType,
            FlinkJoinType joinType,
            int[] arguments) {
        super(
                StatelessCalls.table(
                        config, function, inputType, argumentType, resultType, joinType));
    }
}
