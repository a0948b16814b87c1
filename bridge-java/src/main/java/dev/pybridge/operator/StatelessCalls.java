package dev.pybridge.operator;

import dev.pybridge.common.Installation;
import dev.pybridge.common.PlannerStage;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.functions.python.PythonFunctionInfo;
import org.apache.flink.table.runtime.generated.GeneratedProjection;
import org.apache.flink.table.runtime.operators.join.FlinkJoinType;
import org.apache.flink.table.types.logical.RowType;

/** Scalar or table functions of any kind, and the way to join their results to the inputs. */
public final class StatelessCalls implements OperatorDefinition {
    private static final long serialVersionUID = 1L;

    final Configuration config;
    final CallPlan plan;
    final int[] argumentPositions;
    final ForwardedColumns forwarded;
    final Join join;

    public StatelessCalls(
            Configuration config,
            CallPlan plan,
            RowType inputType,
            ForwardedColumns forwarded,
            Join join) {
        Installation.require(Installation.flinkPythonProblem());
        this.config = config;
        this.plan = plan;
        this.argumentPositions =
                plan.argumentType.getFieldNames().stream()
                        .mapToInt(inputType::getFieldIndex)
                        .toArray();
        this.forwarded = forwarded;
        this.join = join;
    }

    /** From what the planner gives an operator for scalar functions. */
    public static StatelessCalls scalar(
            Configuration config,
            PythonFunctionInfo[] calls,
            RowType inputType,
            RowType argumentType,
            RowType resultType,
            GeneratedProjection forwarded,
            CallPlan.AsyncSettings async) {
        PlannerStage.require();
        return new StatelessCalls(
                config,
                new CallPlan(calls, argumentType, resultType, config, async),
                inputType,
                ForwardedColumns.of(forwarded),
                Join.SCALAR);
    }

    /** From what the planner gives an operator for a table function. */
    public static StatelessCalls table(
            Configuration config,
            PythonFunctionInfo call,
            RowType inputType,
            RowType argumentType,
            RowType resultType,
            FlinkJoinType joinType) {
        PlannerStage.require();
        CallPlan plan =
                new CallPlan(
                        new PythonFunctionInfo[] {call},
                        argumentType,
                        resultType,
                        config,
                        CallPlan.AsyncSettings.DEFAULT);
        return new StatelessCalls(
                config, plan, inputType, ForwardedColumns.all(inputType), Join.of(joinType));
    }

    @Override
    public OneInputStreamOperator<RowData, RowData> create() {
        return new StatelessOperator(this, this);
    }
}
