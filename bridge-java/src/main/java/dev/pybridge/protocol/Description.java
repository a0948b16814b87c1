package dev.pybridge.protocol;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import javax.annotation.Nullable;

/** A function as a worker has found it. Types are SQL text. */
public final class Description {
    /** For errors. */
    public final String name;

    public final String sqlName;
    public final String kind;
    public final Source source;
    public final Options options;
    public final boolean isAsync;
    public final boolean isDeterministic;
    public final List<String> parameters;
    public final String resultType;
    @Nullable public final List<String> inputTypes;

    /** SQL text, or a tree for the state views of an accumulator, which have none. */
    @Nullable public final JsonNode accumulatorType;

    public Description(
            String name,
            String sqlName,
            String kind,
            Source source,
            Options options,
            boolean isAsync,
            boolean isDeterministic,
            List<String> parameters,
            String resultType,
            List<String> inputTypes,
            JsonNode accumulatorType) {
        this.name = name;
        this.sqlName = sqlName;
        this.kind = kind;
        this.source = source;
        this.options = options;
        this.isAsync = isAsync;
        this.isDeterministic = isDeterministic;
        this.parameters = List.copyOf(parameters);
        this.resultType = resultType;
        this.inputTypes = inputTypes == null ? null : List.copyOf(inputTypes);
        this.accumulatorType =
                accumulatorType == null || accumulatorType.isNull() ? null : accumulatorType;
    }

    public Description requiring(List<String> libraries) {
        return new Description(
                name,
                sqlName,
                kind,
                source.requiring(libraries),
                options,
                isAsync,
                isDeterministic,
                parameters,
                resultType,
                inputTypes,
                accumulatorType);
    }
}
