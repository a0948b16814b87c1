package dev.pybridge.planner;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.flink.table.functions.FunctionKind;

/**
 * Keeps Flink from calling a Python function while it plans, to choose the partitions that it
 * reads. It leaves a condition with a parameter alone, so each call gets one for that step.
 */
final class Partitions {
    private Partitions() {}

    static RelNode unpruned(RelNode root, UnaryOperator<RelNode> step) {
        RexBuilder rex = root.getCluster().getRexBuilder();
        RexNode parameter = rex.makeDynamicParam(rex.makeLiteral(true).getType(), 0);
        RelNode done = step.apply(withArguments(root, arguments -> arguments.add(parameter)));
        return withArguments(done, arguments -> arguments.remove(parameter));
    }

    private static RelNode withArguments(RelNode root, Consumer<List<RexNode>> change) {
        RexShuttle calls =
                new RexShuttle() {
                    @Override
                    public RexNode visitCall(RexCall given) {
                        RexCall call = (RexCall) super.visitCall(given);
                        if (!PythonCalls.is(call)
                                || PythonCalls.function(call).getKind() == FunctionKind.TABLE) {
                            return call;
                        }
                        List<RexNode> arguments = new ArrayList<>(call.getOperands());
                        change.accept(arguments);
                        return call.clone(call.getType(), arguments);
                    }
                };
        return Trees.rewrite(root, node -> node.accept(calls));
    }
}
