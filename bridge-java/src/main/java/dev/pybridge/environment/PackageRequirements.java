package dev.pybridge.environment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import dev.pybridge.common.PythonException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Reads the libraries that a package declares: in requirements.txt, in pyproject.toml, or in a
 * single file's PEP 723 header.
 */
final class PackageRequirements {
    /** The worker stands in for these. */
    private static final Set<String> SUPPLIED =
            Set.of("flink-pybridge", "apache-flink", "apache-flink-libraries");

    private PackageRequirements() {}

    /** A requirements.txt that is the job's python.requirements too is left to that option. */
    static List<String> of(Path folder, String packageName, String jobRequirements)
            throws IOException {
        List<Path> entries;
        try (Stream<Path> all = Files.list(folder)) {
            entries = all.filter(entry -> !PackageFiles.isLeftOut(entry)).collect(toList());
        }
        Path only = entries.size() == 1 ? entries.get(0) : null;
        // A zip is often made of a folder.
        Path root = only != null && Files.isDirectory(only) ? only : folder;
        if (only != null && only.toString().endsWith(".py") && Files.isRegularFile(only)) {
            return in(only, packageName);
        }
        Path list = root.resolve("requirements.txt");
        Path project = root.resolve("pyproject.toml");
        if (Files.isRegularFile(list)
                && new String(Files.readAllBytes(list), UTF_8).equals(jobRequirements)) {
            return List.of();
        }
        List<String> listed = in(list, packageName);
        return listed.isEmpty() ? in(project, packageName) : listed;
    }

    private static List<String> in(Path file, String packageName) throws IOException {
        if (!Files.isRegularFile(file)) {
            return List.of();
        }
        String name = file.getFileName().toString();
        byte[] bytes = Files.readAllBytes(file);
        try {
            return entriesOf(name, text(bytes)).stream()
                    .map(Requirement::new)
                    .filter(requirement -> !SUPPLIED.contains(requirement.name))
                    .map(requirement -> requirement.text)
                    .collect(toList());
        } catch (IllegalArgumentException | JacksonException e) {
            throw new PythonException(
                    "Cannot read the libraries of "
                            + packageName
                            + " from "
                            + name
                            + ": "
                            + (e instanceof JacksonException
                                    ? ((JacksonException) e).getOriginalMessage()
                                    : e.getMessage())
                            + (name.endsWith(".txt")
                                    ? " Copy the lines of other files into this one. For hashes or an index, name this file in python.requirements too."
                                    : ""));
        }
    }

    private static List<String> entriesOf(String name, String text) throws JacksonException {
        if (name.endsWith(".txt")) {
            return text.replaceAll("(?m)(^|[ \t])#.*", "")
                    .replace("\\\n", "")
                    .lines()
                    .filter(line -> !line.isBlank())
                    .collect(toList());
        }
        boolean isProject = name.endsWith(".toml");
        JsonNode toml = new TomlMapper().readTree(isProject ? text : header(text));
        JsonNode list = toml.at(isProject ? "/project/dependencies" : "/dependencies");
        if (isProject && list.isMissingNode()) {
            return PoetryDependencies.asRequirements(toml.at("/tool/poetry/dependencies"));
        }
        if (!list.isArray() && !list.isMissingNode()) {
            throw new IllegalArgumentException("'dependencies' must be a list of strings.");
        }
        List<String> entries = new ArrayList<>();
        list.forEach(entry -> entries.add(entry.isTextual() ? entry.asText() : entry.toString()));
        return entries;
    }

    /** The TOML in the comments after {@code # /// script}. */
    private static String header(String python) {
        List<String> block =
                python.lines()
                        .map(String::stripTrailing)
                        .dropWhile(line -> !line.equals("# /// script"))
                        .takeWhile(line -> line.startsWith("#"))
                        .collect(toList());
        int end = block.indexOf("# ///");
        if (end < 0 && !block.isEmpty()) {
            throw new IllegalArgumentException("its '# /// script' header has no closing '# ///'.");
        }
        return block.stream()
                .limit(Math.max(end, 0))
                .skip(1)
                .map(line -> line.substring(1))
                .collect(joining("\n"));
    }

    /** PowerShell saves the output of pip freeze as UTF-16. */
    private static String text(byte[] bytes) {
        boolean isUtf16 = bytes.length > 1 && (bytes[0] & 0xfe) == 0xfe;
        return new String(bytes, isUtf16 ? StandardCharsets.UTF_16 : UTF_8)
                .replaceFirst("^\uFEFF", "")
                .replace("\r\n", "\n");
    }
}
