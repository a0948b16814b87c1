package dev.pybridge.planner;

import java.util.List;
import org.apache.calcite.rel.RelNode;
import org.apache.calcite.rel.core.TableFunctionScan;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexNode;
import org.apache.flink.table.api.TableException;

/**
 * Finds the arguments of table functions on which {@code PythonCorrelateSplitRule} never ends. It
 * takes out calls in the other language, but does not look behind the field of a row for them.
 */
final class EndlessSplits {
    private EndlessSplits() {}

    static void forestall(RelNode root) {
        for (RelNode node : Trees.nodes(List.of(root))) {
            if (node instanceof TableFunctionScan && node.getInputs().isEmpty()) {
                RexNode call = ((TableFunctionScan) node).getCall();
                if (isStuck(call, PythonCalls.is(call))) {
                    throw new TableException("Flink's rules for Python would not end on " + call);
                }
            }
        }
    }

    private static boolean isStuck(RexNode node, boolean inPython) {
        RexNode value = node;
        while (value instanceof RexFieldAccess) {
            value = ((RexFieldAccess) value).getReferenceExpr();
        }
        if (!(value instanceof RexCall) || PythonCalls.is(value) != inPython) {
            return false;
        }
        return node instanceof RexFieldAccess
                ? Expressions.anyPart(
                        value, part -> part instanceof RexCall && PythonCalls.is(part) != inPython)
                : ((RexCall) value)
                        .getOperands().stream().anyMatch(each -> isStuck(each, inPython));
    }
}
