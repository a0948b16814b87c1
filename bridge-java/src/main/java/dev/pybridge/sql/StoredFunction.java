package dev.pybridge.sql;

import dev.pybridge.common.PythonException;
import dev.pybridge.function.DeclaredFunction;
import dev.pybridge.function.InlineFunction;
import dev.pybridge.function.Resolver;
import dev.pybridge.protocol.Description;
import dev.pybridge.protocol.Json;
import dev.pybridge.protocol.Options;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.Optional;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.flink.configuration.ReadableConfig;

/**
 * An inline function in a catalog.
 *
 * <p>All that every catalog keeps of a function is its class name. So that is {@code
 * pybridge-inline:VERSION:DATA}, where the data is this object as JSON, gzipped, in URL-safe
 * Base64. Every later release has to read it.
 */
public final class StoredFunction {
    private static final String PREFIX = "pybridge-inline:";
    private static final String VERSION = "1";

    /** As it was typed. */
    public final String statement;

    /** What a worker found in the body, so that planning a call needs no Python. */
    public final Options options;

    public final boolean isAsync;
    public final boolean isDeterministic;

    public StoredFunction(
            String statement, Options options, boolean isAsync, boolean isDeterministic) {
        this.statement = statement;
        this.options = options;
        this.isAsync = isAsync;
        this.isDeterministic = isDeterministic;
    }

    /** The function that a catalog's class name holds. Empty for the name of one in a module. */
    public static Optional<DeclaredFunction> open(String className, ReadableConfig config) {
        if (!className.startsWith(PREFIX)) {
            return Optional.empty();
        }
        Resolver.requireInlineAllowed(config);
        StoredFunction stored = decode(className.substring(PREFIX.length()));
        InlineFunction function =
                Script.ofStatement(stored.statement).statements.stream()
                        .findFirst()
                        .flatMap(CreateFunctionParser::parse)
                        .orElseThrow(StoredFunction::damaged)
                        .function;
        return Optional.of(
                function.declared(stored.options, stored.isAsync, stored.isDeterministic));
    }

    static String classNameOf(InlineFunction function, DeclaredFunction declared) {
        Description found = declared.description();
        ByteArrayOutputStream data = new ByteArrayOutputStream();
        try (OutputStream gzip = new GZIPOutputStream(data)) {
            gzip.write(
                    Json.encode(
                            new StoredFunction(
                                    function.statement,
                                    found.options,
                                    found.isAsync,
                                    found.isDeterministic)));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return PREFIX
                + VERSION
                + ":"
                + Base64.getUrlEncoder().withoutPadding().encodeToString(data.toByteArray());
    }

    private static StoredFunction decode(String versionAndData) {
        String[] parts = versionAndData.split(":", 2);
        if (parts.length < 2) {
            throw damaged();
        } else if (!parts[0].equals(VERSION)) {
            throw new PythonException(
                    "This inline function is stored in format "
                            + parts[0]
                            + ", which needs a later release of PyBridge.");
        }
        try (InputStream json =
                new GZIPInputStream(
                        new ByteArrayInputStream(Base64.getUrlDecoder().decode(parts[1])))) {
            return Json.decode(StoredFunction.class, json.readNBytes(2 * Script.MOST_BYTES));
        } catch (IOException | UncheckedIOException | IllegalArgumentException e) {
            throw damaged();
        }
    }

    private static PythonException damaged() {
        return new PythonException(
                "The catalog's entry for this inline function is damaged or cut short. Create the function again.");
    }
}
