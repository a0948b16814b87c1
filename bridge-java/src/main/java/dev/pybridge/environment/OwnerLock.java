package dev.pybridge.environment;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.IOUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Marks a temporary folder as in use, by a lock on a file beside it, which the system drops when
 * the process dies.
 *
 * <p>A process loses its lock when it closes any descriptor of the file. So the file's name tells
 * which JVM has it, and no JVM opens one of its own twice.
 */
public final class OwnerLock implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(OwnerLock.class);
    private static final String SUFFIX =
            "."
                    + ProcessHandle.current().pid()
                    + "-"
                    + ProcessHandle.current()
                            .info()
                            .startInstant()
                            .orElse(Instant.EPOCH)
                            .toEpochMilli()
                    + ".lock";

    private final Path folder;
    private final Path file;
    private final FileChannel channel;

    public OwnerLock(Path folder) throws IOException {
        this.folder = folder;
        // Under another name until it is locked, so that nobody takes it for abandoned.
        Path draft = Files.createTempFile(folder.getParent(), "pybridge-", ".draft");
        channel = FileChannel.open(draft, StandardOpenOption.WRITE);
        try {
            channel.lock();
            file = Files.move(draft, folder.resolveSibling(folder.getFileName() + SUFFIX));
        } catch (IOException e) {
            channel.close();
            Files.deleteIfExists(draft);
            throw e;
        }
    }

    /** Deletes the folders that killed processes have left in this one. */
    public static void deleteAbandoned(Path parent) {
        try (DirectoryStream<Path> locks =
                Files.newDirectoryStream(parent, "pybridge-*.*-*.lock")) {
            for (Path lock : locks) {
                if (!lock.toString().endsWith(SUFFIX)) {
                    deleteIfAbandoned(lock);
                }
            }
        } catch (IOException e) {
            LOG.debug("Cannot look for abandoned folders in {}.", parent, e);
        }
    }

    /** Deletes the folder. */
    @Override
    public void close() {
        delete(folder, file);
        IOUtils.closeQuietly(channel);
    }

    private static void deleteIfAbandoned(Path lock) {
        try (FileChannel other =
                        FileChannel.open(
                                lock, StandardOpenOption.WRITE, LinkOption.NOFOLLOW_LINKS);
                FileLock held = other.tryLock()) {
            Path folder = Path.of(lock.toString().replaceFirst("\\.\\d+-\\d+\\.lock$", ""));
            if (held != null
                    && (!Files.exists(folder)
                            || Files.getOwner(folder).equals(Files.getOwner(lock)))) {
                delete(folder, lock);
            }
        } catch (IOException | IllegalStateException notOurs) {
            LOG.debug("Cannot try the lock {}.", lock, notOurs);
        }
    }

    private static void delete(Path folder, Path lock) {
        FileUtils.deleteDirectoryQuietly(folder.toFile());
        boolean unused = lock.toFile().delete();
    }
}
