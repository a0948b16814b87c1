package dev.pybridge.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pybridge.environment.Archives;
import dev.pybridge.environment.EmbeddedPackage;
import dev.pybridge.environment.PackageFiles;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.flink.core.fs.FileStatus;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.util.FileUtils;

/** Reads what {@code LOAD MODULE} names, from this machine or any file system of Flink's. */
final class ModulePackages {
    private static final int MOST_BYTES = 32 << 20;

    private static final Pattern ENCODED = Pattern.compile("[^%]*+(%\\p{XDigit}{2}[^%]*+)++");

    private ModulePackages() {}

    static EmbeddedPackage read(String location) {
        if (location.isEmpty()) {
            throw new ValidationException("The module's 'path' has an empty entry.");
        }
        try {
            if (!RelativePaths.hasScheme(location)) {
                return zipped(Path.of(location), location);
            }
            org.apache.flink.core.fs.Path source = pathOf(location);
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

    /** Flink takes a percent sign as it is, but other tools write a space as %20. */
    private static org.apache.flink.core.fs.Path pathOf(String uri) throws IOException {
        org.apache.flink.core.fs.Path literal = new org.apache.flink.core.fs.Path(uri);
        return !ENCODED.matcher(uri).matches() || literal.getFileSystem().exists(literal)
                ? literal
                : new org.apache.flink.core.fs.Path(
                        URLDecoder.decode(uri.replace("+", "%2B"), UTF_8));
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
        return new EmbeddedPackage(location, zip.toByteArray());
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
