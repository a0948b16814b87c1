package dev.pybridge.planner;

import static java.util.stream.Collectors.toList;

import java.io.PrintWriter;
import java.io.Writer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.JoinRelType;
import org.apache.calcite.rel.externalize.RelWriterImpl;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.util.Pair;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalCorrelate;
import org.apache.flink.table.planner.plan.nodes.physical.batch.BatchPhysicalPythonCorrelate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalCorrelate;
import org.apache.flink.table.planner.plan.nodes.physical.stream.StreamPhysicalPythonCorrelate;

/** The join of each row with the rows that a table function makes from it. */
final class Lateral {
    final RexCall call;
    final JoinRelType type;

    /** What a row of the function must meet. */
    final List<RexNode> conditions;

    /** The function's columns. */
    final List<RexInputRef> results;

    Lateral(RexCall call, JoinRelType type, List<RexNode> conditions, List<RexInputRef> results) {
        this.call = call;
        this.type = type;
        this.conditions = conditions;
        this.results = results;
    }

    static boolean is(RelNode node) {
        return node instanceof StreamPhysicalCorrelate
                || node instanceof StreamPhysicalPythonCorrelate
                || node instanceof BatchPhysicalCorrelate
                || node instanceof BatchPhysicalPythonCorrelate;
    }

    /** Flink's nodes for batch mode keep their parts private, but explain themselves with them. */
    static Lateral of(RelNode node) {
        Map<String, Object> parts = new HashMap<>();
        node.explain(
                new RelWriterImpl(new PrintWriter(Writer.nullWriter())) {
                    @Override
                    protected void explain_(RelNode rel, List<Pair<String, Object>> values) {
                        values.forEach(value -> parts.put(value.left, value.right));
                    }
                });
        RexNode condition = (RexNode) parts.get("condition");
        return new Lateral(
                (RexCall) parts.get("invocation"),
                (JoinRelType) parts.get("joinType"),
                condition == null ? List.of() : Trees.terms(condition),
                Trees.columns(node).stream()
                        .skip(node.getInput(0).getRowType().getFieldCount())
                        .map(RexInputRef.class::cast)
                        .collect(toList()));
    }
}
