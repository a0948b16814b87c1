package dev.pybridge.cli;

import dev.pybridge.common.BridgeOptions;
import dev.pybridge.function.DeclaredFunction;
import dev.pybridge.sql.Packages;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import org.apache.flink.configuration.Configuration;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code pybridge functions}. */
@Command(name = "functions", description = "List the functions that a package declares.")
final class Functions implements Callable<Integer> {
    @Parameters(paramLabel = "ZIP|DIR|FILE.py", arity = "1..*")
    private List<Path> packages;

    @Mixin private Settings settings;

    @Override
    public Integer call() throws IOException, InterruptedException {
        Configuration config =
                settings.toConfiguration().set(BridgeOptions.IDLE_TIMEOUT, Duration.ZERO);
        CachedPython.provide(config);
        for (DeclaredFunction function : Packages.list(packages, config)) {
            System.out.println(
                    function.signature()
                            + "  -- "
                            + function.kind()
                            + " function "
                            + function.reference());
        }
        return 0;
    }
}
