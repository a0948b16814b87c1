package dev.pybridge.environment;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.flink.util.FileUtils;
import org.apache.flink.util.ShutdownHookUtil;
import org.apache.flink.util.function.ThrowingConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A private temporary folder that is filled once, shared by key, and deleted when its last holder
 * lets go.
 */
public final class SharedFolder implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SharedFolder.class);
    private static final Map<String, Content> IN_USE = new HashMap<>();
    private static Thread cleaner;

    private final Content content;
    private final AtomicBoolean closed = new AtomicBoolean();

    private SharedFolder(Content content) {
        this.content = content;
    }

    public static SharedFolder acquire(
            Path parent, String key, ThrowingConsumer<Path, IOException> filler)
            throws IOException {
        SharedFolder folder;
        synchronized (IN_USE) {
            if (IN_USE.isEmpty()) {
                cleaner =
                        ShutdownHookUtil.addShutdownHook(
                                SharedFolder::deleteAll, "PyBridge's files", LOG);
            }
            folder = IN_USE.computeIfAbsent(key, Content::new).hold();
        }
        try {
            folder.content.fill(parent, filler);
            return folder;
        } catch (IOException | RuntimeException e) {
            folder.close();
            throw e;
        }
    }

    public Path path() {
        return content.path;
    }

    /** Another hold on the same folder. */
    public SharedFolder retain() {
        synchronized (IN_USE) {
            return content.hold();
        }
    }

    @Override
    public void close() {
        synchronized (IN_USE) {
            if (closed.getAndSet(true) || --content.holders > 0) {
                return;
            }
            IN_USE.remove(content.key);
            if (IN_USE.isEmpty()) {
                ShutdownHookUtil.removeShutdownHook(cleaner, "PyBridge's files", LOG);
            }
        }
        content.delete();
    }

    private static void deleteAll() {
        synchronized (IN_USE) {
            IN_USE.values().forEach(Content::delete);
        }
    }

    private static final class Content {
        final String key;
        int holders;
        volatile Path path;
        private boolean filled;

        Content(String key) {
            this.key = key;
        }

        SharedFolder hold() {
            holders++;
            return new SharedFolder(this);
        }

        synchronized void fill(Path parent, ThrowingConsumer<Path, IOException> filler)
                throws IOException {
            if (!filled) {
                delete();
                path = Files.createTempDirectory(Files.createDirectories(parent), "pybridge-");
                filler.accept(path);
                filled = true;
            }
        }

        void delete() {
            if (path != null) {
                FileUtils.deleteDirectoryQuietly(path.toFile());
            }
        }
    }
}
