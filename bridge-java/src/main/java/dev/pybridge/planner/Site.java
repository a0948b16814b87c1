package dev.pybridge.planner;

import java.util.stream.Stream;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;

/** One place where a Python call, or a deferred column of Java's, is computed. */
final class Site {
    final RexNode expression;
    final RexInputRef result;

    /** It widens as more readers are found, until the site is placed in an operator. */
    Guard guard;

    Site(RexNode expression, RexInputRef result, Guard guard) {
        this.expression = expression;
        this.result = result;
        this.guard = guard;
    }

    Stream<RexInputRef> columns() {
        return Stream.concat(Expressions.columns(expression), guard.columns());
    }
}
