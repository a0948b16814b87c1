package dev.pybridge.cli;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.io.PrintStream;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.flink.table.api.TableResult;

/** A header and a line per row. NULL is an empty field, and an empty string is quoted. */
final class CsvPrinter implements Printer {
    private static final Pattern SPECIAL = Pattern.compile("[,\"\r\n]");

    private final List<String> names;
    private final PrintStream out;

    CsvPrinter(List<String> names, PrintStream out) {
        this.names = names;
        this.out = out;
    }

    @Override
    public void print(TableResult result) throws IOException {
        line(names.toArray(String[]::new));
        Printer.forEachAsText(result, names.size(), this::line);
    }

    private void line(String[] cells) {
        out.println(Arrays.stream(cells).map(CsvPrinter::field).collect(joining(",")));
    }

    private static String field(String cell) {
        if (cell == null) {
            return "";
        }
        return cell.isEmpty() || SPECIAL.matcher(cell).find()
                ? '"' + cell.replace("\"", "\"\"") + '"'
                : cell;
    }
}
