package dev.pybridge.planner;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.apache.calcite.plan.RelOptUtil;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Correlate;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.logical.LogicalFilter;
import org.apache.calcite.rel.logical.LogicalJoin;
import org.apache.calcite.rel.logical.LogicalProject;
import org.apache.calcite.rel.logical.LogicalValues;
import org.apache.calcite.rex.RexNode;

/**
 * Places the calls of table functions whose arguments read no other table.
 *
 * <p>Flink runs one that stands alone as if it were Java. And in a stream it makes any join with
 * one a lateral join, without the condition and whatever the kind.
 */
final class ConstantTableCalls {
    private ConstantTableCalls() {}

    static RelNode apply(RelNode node) {
        if (node instanceof Join && isConstantCall(node.getInput(1))) {
            Join join = (Join) node;
            RelNode left = withLeftSide(join.getLeft());
            JoinRelType type = join.getJoinType();
            if (type == JoinRelType.LEFT && join.getCondition().isAlwaysTrue()) {
                return Trees.withInputs(join, List.of(left, join.getRight()));
            } else if (type == JoinRelType.INNER) {
                RelNode all =
                        join.copy(
                                join.getTraitSet(),
                                node.getCluster().getRexBuilder().makeLiteral(true),
                                left,
                                join.getRight(),
                                type,
                                join.isSemiJoinDone());
                return join.getCondition().isAlwaysTrue()
                        ? all
                        : LogicalFilter.create(all, join.getCondition());
            }
        }
        List<RelNode> inputs = new ArrayList<>(node.getInputs());
        for (int i = 0; i < (node instanceof Correlate ? 1 : inputs.size()); i++) {
            inputs.set(i, withLeftSide(inputs.get(i)));
        }
        return Trees.withInputs(node, inputs);
    }

    private static boolean isConstantCall(RelNode node) {
        return PythonCalls.isScan(node) && RelOptUtil.getVariablesUsed(node).isEmpty();
    }

    /** A table of one row. */
    private static RelNode withLeftSide(RelNode node) {
        if (!isConstantCall(node)) {
            return node;
        }
        RelNode joined =
                LogicalJoin.create(
                        LogicalValues.createOneRow(node.getCluster()),
                        node,
                        List.of(),
                        node.getCluster().getRexBuilder().makeLiteral(true),
                        Set.of(),
                        JoinRelType.INNER);
        List<RexNode> columns = Trees.columns(joined);
        return LogicalProject.create(
                joined, List.of(), columns.subList(1, columns.size()), node.getRowType());
    }
}
