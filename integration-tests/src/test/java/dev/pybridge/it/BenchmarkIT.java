package dev.pybridge.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pybridge.it.support.Command;
import dev.pybridge.it.support.Project;
import dev.pybridge.it.support.Pythons;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The benchmark still runs. Its figures are not looked at. */
class BenchmarkIT {
    @Test
    void stockAndTheBridgeAgreeOnOneWorkload() {
        String classPath =
                Project.ROOT.resolve("benchmark/target/benchmark.jar")
                        + ":"
                        + Project.ROOT.resolve("dist/target/flink")
                        + "/*";
        String report =
                Command.run(
                        "env",
                        "-C",
                        Project.ROOT,
                        Path.of(System.getProperty("java.home"), "bin/java"),
                        "-Dpython=" + Pythons.pyFlink("2.3.0"),
                        "-cp",
                        classPath,
                        "dev.pybridge.benchmark.Benchmark",
                        "smoke");
        assertThat(report)
                .containsPattern(
                        "\\| split a string in two \\| [\\d,.]+ \\| [\\d,.]+ \\| [\\d.]+x \\|");
    }
}
