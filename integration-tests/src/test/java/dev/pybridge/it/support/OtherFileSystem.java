package dev.pybridge.it.support;

import java.net.URI;
import org.apache.flink.core.fs.FileSystem;
import org.apache.flink.core.fs.FileSystemFactory;
import org.apache.flink.core.fs.local.LocalFileSystem;

/** The local disk under the scheme {@code other}, so that only Flink can open it. */
public final class OtherFileSystem implements FileSystemFactory {
    @Override
    public String getScheme() {
        return "other";
    }

    @Override
    public FileSystem create(URI uri) {
        return new LocalFileSystem();
    }
}
