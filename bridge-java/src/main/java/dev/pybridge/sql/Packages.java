package dev.pybridge.sql;

import static java.util.stream.Collectors.toList;

import dev.pybridge.environment.Dependencies;
import dev.pybridge.environment.PackageFiles;
import dev.pybridge.function.DeclaredFunction;
import dev.pybridge.function.Resolver;
import dev.pybridge.worker.BridgeServices;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.python.PythonOptions;
import org.apache.flink.table.api.TableConfig;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.ValidationException;

/** The functions of zips, folders and files, by their SQL names. */
public final class Packages {
    private Packages() {}

    /** Registers the functions, and ships the code with every later job of the environment. */
    public static List<String> register(TableEnvironment tables, List<Path> packages) {
        packages.forEach(path -> ship(tables.getConfig(), path));
        Map<String, DeclaredFunction> functions = describe(packages, tables.getConfig());
        functions.keySet().forEach(name -> FunctionNames.requireNotBuiltIn(name, tables));
        functions.forEach(
                (name, function) -> tables.createTemporarySystemFunction(name, function.toFlink()));
        return List.copyOf(functions.keySet());
    }

    public static Collection<DeclaredFunction> list(List<Path> packages, ReadableConfig config) {
        return describe(packages, config).values();
    }

    static void ship(TableConfig config, Path path) {
        Set<String> files = new LinkedHashSet<>();
        config.getOptional(PythonOptions.PYTHON_FILES)
                .filter(value -> !value.isEmpty())
                .ifPresent(value -> files.addAll(List.of(value.split(",", -1))));
        files.add(linked(path).toString());
        config.set(PythonOptions.PYTHON_FILES, String.join(",", files));
    }

    private static Map<String, DeclaredFunction> describe(
            List<Path> packages, ReadableConfig config) {
        return byName(
                packages,
                path -> {
                    Dependencies dependencies = Dependencies.named(config);
                    dependencies.prepend(
                            Stream.concat(Stream.of(path), packages.stream())
                                    .distinct()
                                    .map(Packages::linked)
                                    .collect(toList()));
                    return Resolver.inPackage(path.toString(), dependencies, config);
                });
    }

    /** Names differ in more than case, as SQL needs them to. */
    static <T> Map<String, DeclaredFunction> byName(
            Collection<T> packages, Function<T, List<DeclaredFunction>> functionsOf) {
        Map<String, DeclaredFunction> functions = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        Map<String, String> origins = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        Map<String, T> modules = new HashMap<>();
        for (T path : new LinkedHashSet<>(packages)) {
            List<DeclaredFunction> found = functionsOf.apply(path);
            if (found.isEmpty()) {
                throw new ValidationException(path + " declares no function with udf or udtf.");
            }
            for (DeclaredFunction function : found) {
                String origin = function.reference() + " in " + path;
                String other = origins.put(function.sqlName(), origin);
                if (other != null) {
                    throw new ValidationException(
                            "Two functions are named '"
                                    + function.sqlName()
                                    + "': "
                                    + other
                                    + " and "
                                    + origin
                                    + ". Give one another name, with name=.");
                }
                T owner = modules.computeIfAbsent(function.module(), module -> path);
                if (!owner.equals(path)) {
                    throw new ValidationException(
                            "Both "
                                    + owner
                                    + " and "
                                    + path
                                    + " have a module "
                                    + function.module()
                                    + ", and Python can import only one. Rename one.");
                }
                functions.put(function.sqlName(), function);
            }
        }
        return functions;
    }

    static void requirePackage(Path path) {
        if (!Files.exists(path)) {
            throw new ValidationException("There is no package " + path + ".");
        }
        if (!PackageFiles.isPackage(path)) {
            throw new ValidationException(
                    "A package is a zip, a folder or a file that ends in .py, which "
                            + path
                            + " is not.");
        }
    }

    /** What is shipped of a package. */
    private static Path linked(Path path) {
        requirePackage(path);
        try {
            return PackageFiles.linked(
                    path.toAbsolutePath().normalize(), BridgeServices.get().folders);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
