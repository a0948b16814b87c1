package org.apache.flink.table.runtime.operators.python.aggregate.arrow.stream;

import dev.pybridge.operator.GroupWindows;
import dev.pybridge.operator.KeptRowsCalls;
import dev.pybridge.operator.PlannedOperator;
import java.time.ZoneId;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.runtime.generated.GeneratedProjection;
import org.apache.flink.table.runtime.groupwindow.NamedWindowProperty;
import org.apache.flink.table.runtime.operators.window.groupwindow.assigners.GroupWindowAssigner;
import org.apache.flink.table.runtime.operators.window.groupwindow.triggers.Trigger;
import org.apache.flink.table.types.logical.RowType;

/**
 * Takes the place of flink-python's class of this name, which the planner loads for pandas
 * aggregates in group windows.
 */
public final class StreamArrowPythonGroupWindowAggregateFunctionOperator extends PlannedOperator {
    private static final long serialVersionUID = 1L;

    public StreamArrowPythonGroupWindowAggregateFunctionOperator(
            Configuration config,
            PythonFunctionInfo[] calls,
            RowType inputType,
            RowType argumentType,
            RowType resultType,
            int timeField,
            GroupWindowAssigner<?> assigner,
            Trigger<?> trigger,
            long lateness,
            NamedWindowProperty[] properties,
            ZoneId zone,
            GeneratedProjection arguments) {
        super(
                KeptRowsCalls.windows(
                        config,
                        calls,
                        inputType,
                        argumentType,
                        resultType,
                        new GroupWindows(assigner, timeField, properties, zone),
                        trigger));
    }
}
