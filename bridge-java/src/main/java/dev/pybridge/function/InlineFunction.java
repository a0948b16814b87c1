package dev.pybridge.function;

import dev.pybridge.protocol.Description;
import dev.pybridge.protocol.Options;
import dev.pybridge.protocol.Question;
import dev.pybridge.protocol.Source;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A function whose source stands in a SQL statement. */
public final class InlineFunction {
    public final String name;
    final String kind;

    /** Their types, by name. */
    final Map<String, String> parameters;

    final String resultType;
    final boolean isDeterministic;
    final Source.Inline body;
    final Options options;

    public InlineFunction(
            String name,
            String kind,
            Map<String, String> parameters,
            String resultType,
            boolean isDeterministic,
            Source.Inline body,
            Options options) {
        this.name = name;
        this.kind = kind;
        this.parameters = Collections.unmodifiableMap(new LinkedHashMap<>(parameters));
        this.resultType = resultType;
        this.isDeterministic = isDeterministic;
        this.body = body;
        this.options = options;
    }

    Question question() {
        return new Question(name, null, Source.of(body), kind, parameters.size(), options);
    }

    /** What the statement says overrules what the worker has found. */
    Description completing(Description found) {
        return new Description(
                name,
                name,
                kind,
                found.source,
                found.options,
                found.isAsync,
                isDeterministic && found.isDeterministic,
                List.copyOf(parameters.keySet()),
                resultType,
                List.copyOf(parameters.values()),
                null);
    }
}
