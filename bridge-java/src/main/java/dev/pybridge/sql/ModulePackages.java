package dev.pybridge.sql;

import dev.pybridge.environment.Archives;
import dev.pybridge.environment.EmbeddedPackage;
import dev.pybridge.environment.PackageFiles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.util.FileUtils;

/** Reads what {@code LOAD MODULE} names, from this machine or any file system of Flink's. */
final class ModulePackages {
    private static final int MOST_BYTES = 32 << 20;

    private ModulePackages() {}

    static EmbeddedPackage read(String location) {
        try {
            if (!RelativePaths.hasScheme(location)) {
                return zipped(Path.of(location), location);
            }
            org.apache.flink.core.fs.Path source = new org.apache.flink.core.fs.Path(location);
            if (source.toUri().getScheme().equals("file")) {
                return zipped(Path.of(source.getPath()), location);
            } else if (!source.getFileSystem().exists(source)) {
                throw new ValidationException("There is no package " + location + ".");
            }
            Path folder = Files.createTempDirectory("pybridge-download");
            try {
                Path copy =
                        folder.resolve(source.getName().isEmpty() ? "package" : source.getName());
                download(source.getFileSystem().getFileStatus(source), copy, MOST_BYTES, location);
                return zipped(copy, location);
            } finally {
                FileUtils.deleteDirectoryQuietly(folder.toFile());
            }
        } catch (IOException e) {
            throw new ValidationException(
                    "Cannot read the package " + location + ": " + e.getMessage(), e);
        }
    }

    /** Returns the room that is left. */
    private static long download(FileStatus source, Path copy, long room, String location)
            throws IOException {
        org.apache.flink.core.fs.Path path = source.getPath();
        if (!source.isDir()) {
            if (source.getLen() > room) {
                throw unfit(location);
            }
            try (InputStream content = path.getFileSystem().open(path)) {
                return room - Files.copy(content, copy);
            }
        }
        Files.createDirectory(copy);
        long left = room;
        for (FileStatus entry : path.getFileSystem().listStatus(path)) {
            Path place = copy.resolve(entry.getPath().getName());
            if (!PackageFiles.isLeftOut(place)) {
                left = download(entry, place, left, location);
            }
        }
        return left;
    }

    private static EmbeddedPackage zipped(Path path, String location) throws IOException {
        Packages.requirePackage(path);
        String name = path.toAbsolutePath().normalize().getFileName().toString();
        long size = 0;
        Map<String, Path> files = PackageFiles.of(path);
        for (Path file : files.values()) {
            size += Files.size(file);
        }
        if (size > MOST_BYTES || (Archives.isArchive(name) && !Archives.isZip(name))) {
            throw unfit(location);
        }
        ByteArrayOutputStream zip = new ByteArrayOutputStream();
        if (Files.isRegularFile(path) && Archives.isZip(name)) {
            Files.copy(path, zip);
        } else {
            Archives.pack(files, zip);
        }
        return new EmbeddedPackage(name, zip.toByteArray());
    }

    private static ValidationException unfit(String location) {
        return new ValidationException(
                "LOAD MODULE takes a zip, folder or .py file of up to "
                        + (MOST_BYTES >> 20)
                        + " MB, which "
                        + location
                        + " is not. Put large files in python.files or python.archives.");
    }
}
