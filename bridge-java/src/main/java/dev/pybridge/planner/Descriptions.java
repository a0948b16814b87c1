package dev.pybridge.planner;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.pybridge.function.Marker;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.annotation.Nullable;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexNode;
import org.apache.flink.table.planner.plan.utils.FlinkRexUtil;
import org.apache.flink.table.runtime.operators.join.FlinkJoinType;
import org.apache.flink.table.types.logical.RowType;
import scala.collection.JavaConverters;
import scala.collection.Seq;

/** What EXPLAIN and the web interface show of an operator, in the manner of Flink's own. */
final class Descriptions {
    private final Seq<String> columns;

    Descriptions(RowType input) {
        columns = JavaConverters.asScalaBuffer(input.getFieldNames());
    }

    String calc(Layer.Kind kind, List<RexNode> select, @Nullable RexNode where, RowType output) {
        List<String> items = new ArrayList<>();
        for (int i = 0; i < select.size(); i++) {
            String value = of(select.get(i));
            String name = output.getFieldNames().get(i);
            items.add(value.equals(name) ? name : value + " AS " + name);
        }
        return (kind == Layer.Kind.JAVA
                        ? "Calc"
                        : kind == Layer.Kind.ASYNC ? "PythonAsyncCalc" : "PythonCalc")
                + "(select=["
                + String.join(", ", items)
                + (where == null ? "" : "], where=[" + of(where))
                + "])";
    }

    String join(RexCall call, FlinkJoinType type, @Nullable RexNode on) {
        return (PythonCalls.is(call) ? "PythonCorrelate" : "Correlate")
                + "(invocation=["
                + of(call)
                + "], joinType=["
                + type
                + (on == null ? "" : "], condition=[" + of(on))
                + "])";
    }

    private String of(RexNode expression) {
        if (PythonCalls.function(expression) instanceof Marker) {
            return of(((RexCall) expression).getOperands().get(0));
        } else if (!PythonCalls.is(expression)) {
            return FlinkRexUtil.getExpressionString(expression, columns);
        }
        Map<Boolean, List<String>> arguments =
                ((RexCall) expression)
                        .getOperands().stream()
                                .collect(
                                        Collectors.partitioningBy(
                                                each ->
                                                        PythonCalls.function(each)
                                                                instanceof Marker.When,
                                                Collectors.mapping(this::of, toList())));
        return PythonCalls.function(expression)
                + "("
                + String.join(", ", arguments.get(false))
                + ")"
                + arguments.get(true).stream().map(guard -> " WHEN " + guard).collect(joining());
    }
}
