package dev.pybridge.function;

import java.util.List;
import java.util.Optional;
import org.apache.flink.table.types.logical.LogicalType;

/** What a Python function declares of its parameters. Those that PyFlink has made tell nothing. */
public final class Parameters {
    private Parameters() {}

    public static List<String> names(Object function) {
        return function instanceof BridgeFunction
                ? ((BridgeFunction) function).definition().parameters
                : List.of();
    }

    public static Optional<LogicalType> type(Object function, int position) {
        return Optional.ofNullable(
                        function instanceof BridgeFunction
                                ? ((BridgeFunction) function).definition().inputs
                                : null)
                .filter(types -> position < types.size())
                .map(types -> types.get(position).getLogicalType());
    }
}
