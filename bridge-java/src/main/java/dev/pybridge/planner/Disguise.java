package dev.pybridge.planner;

import static java.util.stream.Collectors.toSet;

import java.util.List;
import java.util.Set;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.SqlOperator;
import org.apache.flink.table.api.DataTypes;
import org.apache.flink.table.catalog.ContextResolvedFunction;
import org.apache.flink.table.catalog.DataTypeFactory;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.functions.FunctionIdentifier;
import org.apache.flink.table.functions.FunctionKind;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.functions.bridging.BridgingSqlFunction;
import org.apache.flink.table.planner.plan.nodes.calcite.WatermarkAssigner;
import org.apache.flink.table.types.inference.TypeInference;
import org.apache.flink.table.types.inference.TypeStrategies;

/**
 * Shows a Python function to Flink's rules as a Java one. The plan is then the one that Java would
 * get, and {@link Chains} takes the Python calls out of it.
 */
final class Disguise implements FunctionDefinition {
    private final RexCall original;

    private Disguise(RexCall original) {
        this.original = original;
    }

    static RelNode apply(RelNode root) {
        // A source would take over a watermark together with the Java expressions below it.
        Set<RelNode> exempt =
                Trees.nodes(List.of(root)).stream()
                        .filter(WatermarkAssigner.class::isInstance)
                        .map(assigner -> assigner.getInput(0))
                        .collect(toSet());
        RexShuttle disguising =
                new RexShuttle() {
                    @Override
                    public RexNode visitCall(RexCall given) {
                        RexCall call = (RexCall) super.visitCall(given);
                        return PythonCalls.is(call) ? of(root.getCluster(), call) : call;
                    }
                };
        return Trees.rewrite(
                        List.of(root),
                        (original, node) ->
                                exempt.contains(original) ? node : node.accept(disguising))
                .get(0);
    }

    /** Any other operator stays as it is. */
    static SqlOperator behind(SqlOperator operator) {
        FunctionDefinition function =
                operator instanceof BridgingSqlFunction
                        ? ((BridgingSqlFunction) operator).getDefinition()
                        : null;
        return function instanceof Disguise
                ? ((Disguise) function).original.getOperator()
                : operator;
    }

    private static RexNode of(RelOptCluster cluster, RexCall call) {
        return cluster.getRexBuilder()
                .makeCall(
                        call.getType(),
                        BridgingSqlFunction.of(
                                cluster,
                                ContextResolvedFunction.temporary(
                                        FunctionIdentifier.of(call.getOperator().getName()),
                                        new Disguise(call))),
                        call.getOperands());
    }

    @Override
    public FunctionKind getKind() {
        return PythonCalls.function(original).getKind() == FunctionKind.TABLE
                ? FunctionKind.TABLE
                : FunctionKind.SCALAR;
    }

    @Override
    public TypeInference getTypeInference(DataTypeFactory types) {
        return TypeInference.newBuilder()
                .outputTypeStrategy(
                        TypeStrategies.explicit(
                                DataTypes.of(FlinkTypeFactory.toLogicalType(original.getType()))))
                .build();
    }

    @Override
    public boolean isDeterministic() {
        return original.getOperator().isDeterministic();
    }

    @Override
    public boolean supportsConstantFolding() {
        return false;
    }
}
