package dev.pybridge.it;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pybridge.it.support.Command;
import dev.pybridge.it.support.Project;
import dev.pybridge.it.support.Pythons;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** bin/pybridge, and the files, variables and memory of the machine that it runs on. */
class CommandLineFilesIT {
    private static final Path COMMAND = Project.ROOT.resolve("bin/pybridge");

    private final Path folder = Project.scratch();

    @ParameterizedTest
    @ValueSource(strings = {"", "-pyarch data.zip#data"})
    void aRelativePathIsInTheUsersFolder(String flags) {
        Project.zip(folder.resolve("data.zip"), "words", "");
        Project.write(folder.resolve("old"), "old");
        script(
                "STRING",
                "open('new', 'w').write(open('old').read()); open('old', 'a').write('er')");
        shell(Map.of("ARROW_ALLOCATION_MANAGER_TYPE", "Netty"), "run job.sql " + flags).succeed();
        assertThat(folder.resolve("new")).hasContent("old");
        assertThat(folder.resolve("old")).hasContent("older");
    }

    @Test
    void aFullDiskIsAFailure() {
        Project.write(folder.resolve("job.sql"), "SELECT 1");
        Command command = shell(Map.of(), "run job.sql > /dev/full");
        assertThat(command.status()).isEqualTo(1);
        assertThat(command.err())
                .contains("cannot write to standard output: No space left on device");
    }

    @Test
    void aLocaleThatIsNotInstalledAndAHomeThatIsNoFolder() {
        Project.write(folder.resolve("größe.sql"), "SELECT 1");
        Command command =
                Command.start(
                        Map.of(
                                "LANG",
                                "xx_XX.UTF-8",
                                "LC_ALL",
                                "",
                                "HOME",
                                "/dev/null",
                                "XDG_CACHE_HOME",
                                ""),
                        "sh",
                        "-c",
                        "cd " + folder + " && " + COMMAND + " run gr*.sql");
        assertThat(command.status()).isEqualTo(1);
        assertThat(command.err()).contains("größe.sql", "Set HOME or XDG_CACHE_HOME");
    }

    @Test
    void whatAKilledRunLeftIsDeletedByTheNext() {
        Path temp = Project.scratch();
        script("STRING", "print('running'); __import__('time').sleep(600)");
        try (Command killed = shell(Map.of("TMPDIR", temp.toString()), "run job.sql 2>&1")) {
            killed.awaitOutput("running");
        }
        assertThat(temp).isNotEmptyDirectory();
        Command.start(Map.of("TMPDIR", temp.toString()), COMMAND, "jar").succeed();
        assertThat(temp).isEmptyDirectory();
    }

    @Test
    void largeValuesFitAModestHeapOrNameTheOption() {
        script(
                "ARRAY<STRING>",
                "return [''] * 5_000_000 if n == 1 else ['x' * 100_000_000]",
                "SELECT CARDINALITY(a), CHAR_LENGTH(a[1]) FROM (SELECT f(n) AS a FROM (VALUES 1, 2) t(n))");
        assertThat(shell(Map.of("JAVA_OPTS", "-Xmx1200m"), "run job.sql --format csv").succeed())
                .contains("5000000,0", "1,100000000");
        Command small = shell(Map.of("JAVA_OPTS", "-Xmx330m"), "run job.sql");
        assertThat(small.status()).isEqualTo(1);
        assertThat(small.err()).contains("taskmanager.memory.task.heap.size", "-Xmx");
    }

    private void script(String type, String body) {
        script(type, body, "SELECT f(1)");
    }

    private void script(String type, String body, String query) {
        Project.write(
                folder.resolve("job.sql"),
                "CREATE TEMPORARY FUNCTION f(n INT) RETURNS %s HANDLER 'f' AS $$def f(n): %s$$ LANGUAGE PYTHON; %s"
                        .formatted(type, body, query));
    }

    private Command shell(Map<String, String> variables, String arguments) {
        return Command.start(
                variables,
                "sh",
                "-c",
                "cd "
                        + folder
                        + " && exec "
                        + COMMAND
                        + " "
                        + arguments
                        + " -pyexec "
                        + Pythons.plain());
    }
}
