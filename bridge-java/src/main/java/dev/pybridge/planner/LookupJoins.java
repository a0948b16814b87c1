package dev.pybridge.planner;

import java.util.ArrayList;
import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.Calc;
import org.apache.calcite.rel.core.Join;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.core.Snapshot;
import org.apache.calcite.rel.core.TableScan;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexUtil;
import org.apache.flink.table.connector.source.LookupTableSource;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;

/**
 * Moves the Python calls on a looked-up table behind the join. Flink pushes them to that table,
 * whose projection and filter then run inside the join's operator, in Java.
 */
final class LookupJoins {
    private LookupJoins() {}

    static RelNode apply(RelNode node) {
        if (!(node instanceof Join && node.getInput(1) instanceof Calc)) {
            return node;
        }
        Join join = (Join) node;
        Calc calc = (Calc) join.getRight();
        if (!PythonCalls.within(calc) || !isLookup(calc)) {
            return node;
        } else if (join.getJoinType() != JoinRelType.INNER) {
            throw Refusals.lookup(Trees.expressions(calc));
        }
        int width = join.getLeft().getRowType().getFieldCount();
        List<RexNode> columns = new ArrayList<>(Trees.columns(join.getLeft()));
        Trees.projections(calc).forEach(each -> columns.add(RexUtil.shift(each, width)));
        List<RexNode> terms = new ArrayList<>();
        Trees.conditions(calc).forEach(each -> terms.add(RexUtil.shift(each, width)));
        terms.add(
                Expressions.mapColumns(
                        join.getCondition(), column -> columns.get(column.getIndex())));
        RelNode joined =
                join.copy(
                        join.getTraitSet(),
                        RexUtil.composeConjunction(join.getCluster().getRexBuilder(), terms),
                        join.getLeft(),
                        calc.getInput(),
                        JoinRelType.INNER,
                        join.isSemiJoinDone());
        return Trees.calc(joined, columns, List.of(), join.getRowType());
    }

    static boolean isLookup(RelNode node) {
        if (node instanceof Calc) {
            return isLookup(node.getInput(0));
        } else if (!(node instanceof Snapshot) || !(node.getInput(0) instanceof TableScan)) {
            return false;
        }
        TableSourceTable table = node.getInput(0).getTable().unwrap(TableSourceTable.class);
        return table != null
                && table.tableSource() instanceof LookupTableSource
                && !FlinkTypeFactory.isRowtimeIndicatorType(
                        ((Snapshot) node).getPeriod().getType());
    }
}
