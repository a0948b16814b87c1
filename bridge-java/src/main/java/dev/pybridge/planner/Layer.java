package dev.pybridge.planner;

import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.annotation.Nullable;
import org.apache.calcite.rex.RexInputRef;
import org.apache.calcite.rex.RexNode;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.functions.FunctionKind;
import org.apache.flink.table.functions.python.PythonFunction;
import org.apache.flink.table.functions.python.PythonFunctionKind;

/** One operator of a chain as it will run. */
final class Layer {
    enum Kind {
        JAVA,
        PLAIN,
        VECTORIZED,
        ASYNC,
        LATERAL
    }

    final Kind kind;

    /** Only Java has any. Rows are filtered before anything is computed. */
    final List<RexNode> conditions = new ArrayList<>();

    final Map<RexInputRef, RexNode> computed = new LinkedHashMap<>();
    @Nullable Lateral lateral;

    Layer(Kind kind) {
        this.kind = kind;
    }

    static Kind kindOf(RexNode expression) {
        if (!PythonCalls.is(expression)) {
            return Kind.JAVA;
        }
        FunctionDefinition function = PythonCalls.function(expression);
        if (function.getKind() == FunctionKind.ASYNC_SCALAR) {
            return Kind.ASYNC;
        }
        return ((PythonFunction) function).getPythonFunctionKind() == PythonFunctionKind.PANDAS
                ? Kind.VECTORIZED
                : Kind.PLAIN;
    }

    /** Those of its input that it needs to give these. */
    Set<RexInputRef> reads(Collection<RexInputRef> outputs) {
        Stream<RexNode> own =
                lateral == null
                        ? conditions.stream()
                        : Stream.concat(Stream.of(lateral.call), lateral.conditions.stream());
        return Stream.concat(outputs.stream().map(each -> computed.getOrDefault(each, each)), own)
                .flatMap(Expressions::columns)
                .filter(column -> lateral == null || !lateral.results.contains(column))
                .collect(Collectors.toCollection(LinkedHashSet::new));
    }
}
