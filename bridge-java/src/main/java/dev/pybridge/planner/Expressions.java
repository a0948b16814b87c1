package dev.pybridge.planner;

import static java.util.stream.Collectors.toList;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.rex.RexCall;
import org.apache.calcite.rex.RexCorrelVariable;
import org.apache.calcite.rex.RexFieldAccess;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexLiteral;
import org.apache.calcite.rex.RexNode;
import org.apache.calcite.rex.RexShuttle;
import org.apache.calcite.sql.SqlKind;
import org.apache.calcite.sql.type.SqlTypeUtil;
import org.apache.flink.table.planner.calcite.FlinkTypeFactory;

/** Looks into expressions, and changes their parts. */
final class Expressions {
    private static final Set<SqlKind> NEVER_FAILING =
            Set.of(
                    SqlKind.AND,
                    SqlKind.OR,
                    SqlKind.NOT,
                    SqlKind.EQUALS,
                    SqlKind.NOT_EQUALS,
                    SqlKind.LESS_THAN,
                    SqlKind.LESS_THAN_OR_EQUAL,
                    SqlKind.GREATER_THAN,
                    SqlKind.GREATER_THAN_OR_EQUAL,
                    SqlKind.SEARCH,
                    SqlKind.IS_NULL,
                    SqlKind.IS_NOT_NULL,
                    SqlKind.IS_TRUE,
                    SqlKind.IS_NOT_TRUE,
                    SqlKind.IS_FALSE,
                    SqlKind.IS_NOT_FALSE,
                    SqlKind.PLUS,
                    SqlKind.MINUS,
                    SqlKind.TIMES,
                    SqlKind.MINUS_PREFIX);

    private Expressions() {}

    /** The expression and all that is in it, down to but not into subqueries. */
    static Stream<RexNode> parts(RexNode node) {
        return Stream.concat(Stream.of(node), operands(node).stream().flatMap(Expressions::parts));
    }

    static boolean anyPart(RexNode node, Predicate<RexNode> test) {
        return test.test(node) || operands(node).stream().anyMatch(each -> anyPart(each, test));
    }

    static Stream<RexInputRef> columns(RexNode node) {
        return parts(node).filter(RexInputRef.class::isInstance).map(RexInputRef.class::cast);
    }

    /** The same expression with other operands. */
    static RexNode mapOperands(RexBuilder rex, RexNode node, UnaryOperator<RexNode> change) {
        List<RexNode> operands = operands(node).stream().map(change).collect(toList());
        if (node instanceof RexFieldAccess) {
            return rex.makeFieldAccess(
                    operands.get(0), ((RexFieldAccess) node).getField().getIndex());
        }
        return operands.isEmpty() ? node : ((RexCall) node).clone(node.getType(), operands);
    }

    static RexNode mapColumns(RexNode node, Function<RexInputRef, RexNode> change) {
        return node.accept(
                new RexShuttle() {
                    @Override
                    public RexNode visitInputRef(RexInputRef column) {
                        return change.apply(column);
                    }
                });
    }

    /** The number of the outer row's column that a lateral expression reads here, or -1. */
    static int outerColumn(RexNode node) {
        return node instanceof RexFieldAccess
                        && ((RexFieldAccess) node).getReferenceExpr() instanceof RexCorrelVariable
                ? ((RexFieldAccess) node).getField().getIndex()
                : -1;
    }

    /** Whether it may give another value each time that it is evaluated. */
    static boolean isVolatile(RexNode node) {
        return node instanceof RexCall
                // PROCTIME() only holds the place of a time that is read later.
                && !FlinkTypeFactory.isTimeIndicatorType(node.getType())
                && (!((RexCall) node).getOperator().isDeterministic()
                        || ((RexCall) node).getOperator().isDynamicFunction());
    }

    /** Whether it is cheap and cannot fail, so that it may be evaluated for any row. */
    static boolean isHarmless(RexNode node) {
        return !anyPart(node, part -> part instanceof RexCall && !neverFails((RexCall) part));
    }

    static RexNode withType(RexBuilder rex, RexNode node, RelDataType type) {
        return node.getType().equals(type) ? node : rex.makeAbstractCast(type, node);
    }

    private static boolean neverFails(RexCall call) {
        List<RexNode> operands = call.getOperands();
        switch (call.getKind()) {
            case MOD:
            case DIVIDE:
                return operands.get(1) instanceof RexLiteral
                        && SqlTypeUtil.isIntType(operands.get(1).getType())
                        && !Objects.equals(
                                ((RexLiteral) operands.get(1)).getValueAs(Long.class), 0L);
            case LIKE:
                return operands.size() == 2 && operands.get(1) instanceof RexLiteral;
            default:
                return NEVER_FAILING.contains(call.getKind());
        }
    }

    private static List<RexNode> operands(RexNode node) {
        if (node instanceof RexFieldAccess) {
            return List.of(((RexFieldAccess) node).getReferenceExpr());
        }
        return node instanceof RexCall ? ((RexCall) node).getOperands() : List.of();
    }
}
