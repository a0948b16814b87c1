package dev.pybridge.sql;

import static java.util.stream.Collectors.toList;

import dev.pybridge.common.Installation;
import dev.pybridge.common.ShadowedClasses;
import dev.pybridge.environment.Archives;
import dev.pybridge.environment.EmbeddedPackage;
import dev.pybridge.environment.PackageFiles;
import dev.pybridge.function.DeclaredFunction;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.factories.ModuleFactory;
import org.apache.flink.table.functions.FunctionDefinition;
import org.apache.flink.table.module.Module;
import org.slf4j.LoggerFactory;

/**
 * {@code LOAD MODULE python WITH ('path' = 'functions.zip')}.
 *
 * <p>A module cannot change the options of a SQL gateway's session, so its functions carry their
 * package.
 */
public final class PythonModuleFactory implements ModuleFactory {
    private static final ConfigOption<String> PATH =
            ConfigOptions.key("path")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("Zips, folders or .py files, separated by commas.");
    private static final int MOST_BYTES = 32 << 20;

    static {
        // Flink creates every table factory for any job, so this runs even where none of our
        // adapters does.
        ShadowedClasses.takePrecedence();
        Installation.classPathProblem(PythonModuleFactory.class.getClassLoader())
                .filter(problem -> Installation.flinkPythonProblem().isEmpty())
                .ifPresent(
                        problem -> {
                            LoggerFactory.getLogger(PythonModuleFactory.class).warn(problem);
                            System.err.println("WARNING: " + problem);
                        });
    }

    @Override
    public String factoryIdentifier() {
        return "python";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of(PATH);
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public Module createModule(Context context) {
        FactoryUtil.ModuleFactoryHelper helper =
                FactoryUtil.createModuleFactoryHelper(this, context);
        helper.validate();
        List<Path> packages =
                Arrays.stream(helper.getOptions().get(PATH).split(",", -1))
                        .map(path -> Path.of(path.strip()))
                        .collect(toList());
        Map<Path, EmbeddedPackage> zips = new HashMap<>();
        Map<String, DeclaredFunction> functions =
                Packages.describe(
                        packages,
                        context.getConfiguration(),
                        (path, function) ->
                                function.embedding(
                                        zips.computeIfAbsent(path, PythonModuleFactory::zipped)));
        functions.keySet().forEach(FunctionNames::requireNotBuiltIn);
        return new Module() {
            @Override
            public Set<String> listFunctions() {
                return Collections.unmodifiableSet(functions.keySet());
            }

            @Override
            public Optional<FunctionDefinition> getFunctionDefinition(String name) {
                return Optional.ofNullable(functions.get(name)).map(DeclaredFunction::toFlink);
            }
        };
    }

    private static EmbeddedPackage zipped(Path path) {
        String name = path.toAbsolutePath().normalize().getFileName().toString();
        try {
            long size = 0;
            Map<String, Path> files = PackageFiles.of(path);
            for (Path file : files.values()) {
                size += Files.size(file);
            }
            if (size > MOST_BYTES || (Archives.isArchive(name) && !Archives.isZip(name))) {
                throw new ValidationException(
                        "LOAD MODULE takes a zip, folder or .py file of up to "
                                + (MOST_BYTES >> 20)
                                + " MB, which "
                                + path
                                + " is not. Put large files in python.files or python.archives.");
            }
            ByteArrayOutputStream zip = new ByteArrayOutputStream();
            if (Files.isRegularFile(path) && Archives.isZip(name)) {
                Files.copy(path, zip);
            } else {
                Archives.pack(files, zip);
            }
            return new EmbeddedPackage(name, zip.toByteArray());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
