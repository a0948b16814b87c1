package dev.pybridge.environment;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.util.function.ThrowingConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SharedFoldersTest {
    @TempDir Path temp;

    @Test
    void aFolderThatLostAFileIsMadeAgainAndEachGoesWithItsLastHolder() throws IOException {
        SharedFolders folders = new SharedFolders();
        ThrowingConsumer<Path, IOException> filler =
                folder -> Files.writeString(folder.resolve("file"), "");
        try (SharedFolders.Folder first = folders.acquire(temp, "key", filler);
                SharedFolders.Folder same = folders.acquire(temp, "key", filler)) {
            assertThat(same.path()).isEqualTo(first.path());
            Files.delete(first.path().resolve("file"));
            try (SharedFolders.Folder fresh = folders.acquire(temp, "key", filler)) {
                assertThat(fresh.path().resolve("file")).exists();
            }
        }
        assertThat(temp).isEmptyDirectory();
    }
}
