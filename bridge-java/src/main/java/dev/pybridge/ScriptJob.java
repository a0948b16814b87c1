package dev.pybridge;

import dev.pybridge.common.PythonException;
import dev.pybridge.sql.Script;
import dev.pybridge.sql.ScriptException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.flink.client.program.ProgramParametrizationException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.DeploymentOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.table.api.TableEnvironment;
import picocli.CommandLine;

/**
 * {@code flink run flink-pybridge.jar script.sql}: runs a script on whatever cluster the client
 * points at.
 */
@CommandLine.Command(name = "flink run flink-pybridge.jar")
public final class ScriptJob {
    @CommandLine.Parameters(paramLabel = "SCRIPT.sql")
    private Path script;

    @CommandLine.Option(names = "--functions", paramLabel = "ZIP|DIR|FILE.py")
    private List<Path> packages = new ArrayList<>();

    private ScriptJob() {}

    public static void main(String[] args) throws IOException {
        ScriptJob job = CommandLine.populateCommand(new ScriptJob(), args);
        Script script = Script.read(job.script);
        Configuration config = new Configuration();
        script.runtimeMode()
                .ifPresent(mode -> config.setString(ExecutionOptions.RUNTIME_MODE.key(), mode));
        TableEnvironment tables = TableEnvironment.create(config);
        try {
            PyBridge.execute(
                    tables,
                    script,
                    job.packages,
                    tables.getConfig().get(DeploymentOptions.ATTACHED));
        } catch (ScriptException e) {
            Throwable traceback = PythonException.in(e).orElseThrow(() -> e).getCause();
            // Of this kind alone, Flink's client prints the message, and leaves the stack to its
            // log.
            RuntimeException brief =
                    new ProgramParametrizationException(
                            e.getMessage()
                                    + (traceback == null ? "" : "\n" + traceback.getMessage()));
            brief.initCause(e);
            throw brief;
        }
    }
}
