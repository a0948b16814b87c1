package dev.pybridge.environment;

import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The folder with a job's archives, in which its functions run if it has any. */
public final class WorkingDirectory {
    /**
     * The command line's own folder. The functions see its files, and what they write ends up
     * there.
     */
    public static final ConfigOption<String> USERS_FOLDER =
            ConfigOptions.key("python.internal.users-folder").stringType().noDefaultValue();

    private static final Logger LOG = LoggerFactory.getLogger(WorkingDirectory.class);

    private WorkingDirectory() {}

    /** Returns what to do before the folder is deleted. */
    static Runnable prepare(Path folder, ReadableConfig config) throws IOException {
        Optional<Path> users = config.getOptional(USERS_FOLDER).map(Path::of);
        for (Path entry : users.isPresent() ? entries(users.get()) : List.<Path>of()) {
            if (!Files.exists(folder.resolve(entry.getFileName()), LinkOption.NOFOLLOW_LINKS)) {
                Files.createSymbolicLink(folder.resolve(entry.getFileName()), entry);
            }
        }
        Set<Path> unpacked =
                entries(folder).stream()
                        .filter(entry -> !Files.isSymbolicLink(entry))
                        .collect(toSet());
        return () -> {
            for (Path entry : entries(folder)) {
                if (!unpacked.contains(entry) && !Files.isSymbolicLink(entry)) {
                    keep(entry, users);
                }
            }
        };
    }

    private static void keep(Path written, Optional<Path> users) {
        if (users.isEmpty()) {
            LOG.warn(
                    "A Python function wrote {} beside the job's archives, where it is deleted. Use an absolute path to keep it.",
                    written.getFileName());
            return;
        }
        Path target = users.get().resolve(written.getFileName());
        try {
            if (Files.isDirectory(written)) {
                org.apache.commons.io.FileUtils.copyDirectory(written.toFile(), target.toFile());
            } else {
                Files.move(written, target, StandardCopyOption.REPLACE_EXISTING);
            }
        } catch (IOException e) {
            LOG.error("Cannot keep {}, which a Python function wrote: {}", target, e.toString());
        }
    }

    private static List<Path> entries(Path folder) {
        File[] files = folder.toFile().listFiles();
        return files == null ? List.of() : Arrays.stream(files).map(File::toPath).collect(toList());
    }
}
