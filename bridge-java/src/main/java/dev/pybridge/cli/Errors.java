package dev.pybridge.cli;

import static java.util.stream.Collectors.joining;

import dev.pybridge.common.PythonException;
import dev.pybridge.sql.ScriptException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.flink.util.SerializedThrowable;

/** Boils a chain of exceptions down to the few lines that concern the user's code. */
final class Errors {
    private static final int MOST_MESSAGES = 3;
    private static final int MOST_LINES = 12;

    /** Layers that only say that something below them failed. */
    private static final Pattern WRAPPER =
            Pattern.compile(
                    "(?s)(Failed to (fetch|execute|wait)|Job execution failed|Recovery is suppressed|Could not forward element|One or more fetchers|SplitFetcher thread|Job \\w+ failed|Error while applying rule|(\\w+\\.)+\\w+(Exception|Error)).*");

    /** Positions within one statement, which the script's own line has replaced. */
    private static final Pattern POSITION =
            Pattern.compile(
                    "(From|At) line \\d+, column \\d+( to line \\d+, column \\d+)?: | at line \\d+, column \\d+");

    private Errors() {}

    static String explain(Throwable error) {
        boolean placed = error instanceof ScriptException && error.getCause() != null;
        String prefix = "Error: " + (placed ? ((ScriptException) error).location() + ": " : "");
        List<String> messages = new ArrayList<>();
        Throwable last = error;
        for (Throwable link = placed ? error.getCause() : error;
                link != null;
                link = link.getCause()) {
            last =
                    link instanceof SerializedThrowable
                            ? ((SerializedThrowable) link)
                                    .deserializeError(Errors.class.getClassLoader())
                            : link;
            if (last instanceof PythonException) {
                return prefix
                        + last.getMessage()
                        + (last.getCause() == null ? "" : "\n" + last.getCause().getMessage());
            }
            String message =
                    brief(last.getMessage())
                            .replace(
                                    "Job restarted",
                                    "The job has restarted, and without checkpoints a query's rows cannot go on from there.");
            if (!message.isEmpty()
                    && !WRAPPER.matcher(message).matches()
                    && messages.stream().noneMatch(known -> known.contains(message))) {
                messages.add(message);
            }
        }
        return prefix
                + (messages.isEmpty()
                        ? last.toString()
                        : String.join(
                                "\n",
                                messages.subList(
                                        Math.max(0, messages.size() - MOST_MESSAGES),
                                        messages.size())));
    }

    private static String brief(String message) {
        String text =
                message == null
                        ? ""
                        : message.split("\\s*(Was expecting|Table options are:)", 2)[0];
        return POSITION.matcher(text)
                .replaceAll("")
                .lines()
                .filter(line -> !line.isBlank())
                .limit(MOST_LINES)
                .collect(joining("\n"));
    }
}
