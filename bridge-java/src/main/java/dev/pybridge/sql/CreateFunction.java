package dev.pybridge.sql;

import dev.pybridge.function.InlineFunction;
import java.util.List;

/** What a {@code CREATE FUNCTION} statement with an inline body says. */
final class CreateFunction {
    /** Where the function is kept. */
    enum Scope {
        CATALOG,
        TEMPORARY,
        TEMPORARY_SYSTEM
    }

    final List<String> path;
    final InlineFunction function;
    final Scope scope;
    final boolean replace;
    final boolean ifNotExists;

    CreateFunction(
            List<String> path,
            InlineFunction function,
            Scope scope,
            boolean replace,
            boolean ifNotExists) {
        this.path = List.copyOf(path);
        this.function = function;
        this.scope = scope;
        this.replace = replace;
        this.ifNotExists = ifNotExists;
    }
}
