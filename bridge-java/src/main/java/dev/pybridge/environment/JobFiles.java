package dev.pybridge.environment;

import dev.pybridge.common.PythonException;
import dev.pybridge.protocol.Environment;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Lays out a job's folder: {@code files/N} for each shipped entry of the import path, and {@code
 * work}, with the archives.
 */
final class JobFiles {
    static final String WORK = "work";

    private JobFiles() {}

    static List<Environment.PathEntry> importPath(Dependencies dependencies) {
        List<Environment.PathEntry> path = new ArrayList<>();
        dependencies
                .embedded
                .values()
                .forEach(
                        each -> path.add(new Environment.PathEntry(place(path.size()), each.name)));
        dependencies.files.forEach(
                file ->
                        path.add(
                                new Environment.PathEntry(
                                        place(path.size()), PackageFiles.nameOf(file.name))));
        return path;
    }

    /** An archive among those {@code unpacked} elsewhere is only linked. */
    static void layOut(Path root, Dependencies dependencies, Map<Dependencies.Item, Path> unpacked)
            throws IOException {
        Path work = Files.createDirectories(root.resolve(WORK));
        Files.createDirectories(root.resolve("files"));
        int places = 0;
        for (EmbeddedPackage embedded : dependencies.embedded.values()) {
            Path file = Files.write(Files.createTempFile(root, "package", ".zip"), embedded.zip);
            Archives.unpack(
                    file,
                    embedded.name + ".zip",
                    root.resolve(place(places++)),
                    Archives.CODE_LIMIT);
            Files.delete(file);
        }
        for (Dependencies.Item file : dependencies.files) {
            addFile(file.fetch(root), file.name, root.resolve(place(places++)));
        }
        for (Dependencies.Item archive : dependencies.archives) {
            Path target = work.resolve(archive.target).normalize();
            if (!target.startsWith(work)) {
                throw new PythonException(
                        "python.archives would unpack "
                                + archive.name
                                + " outside the working directory.");
            }
            if (unpacked.containsKey(archive)) {
                Files.createDirectories(target.getParent());
                Files.createSymbolicLink(target, unpacked.get(archive));
            } else {
                Archives.unpack(archive.fetch(root), archive.name, target, Archives.DATA_LIMIT);
            }
        }
    }

    private static String place(int index) {
        return "files/" + index;
    }

    private static void addFile(Path source, String name, Path place) throws IOException {
        if (Files.isDirectory(source)) {
            Files.createSymbolicLink(place, source);
        } else if (Archives.isArchive(name)) {
            Archives.unpack(
                    source,
                    Optional.ofNullable(PackageFiles.nameOf(name)).orElse(name),
                    place,
                    Archives.CODE_LIMIT);
        } else {
            Files.createSymbolicLink(
                    Files.createDirectories(place).resolve(PackageFiles.moduleFile(name)), source);
        }
    }
}
