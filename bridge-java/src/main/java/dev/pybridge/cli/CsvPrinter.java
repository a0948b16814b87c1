package dev.pybridge.cli;

import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import com.fasterxml.jackson.dataformat.csv.CsvGenerator;
import java.io.IOException;
import java.io.PrintStream;
import java.io.StringWriter;
import java.util.List;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.util.function.ThrowingConsumer;

/** A header and a line per row. NULL is an empty field, and an empty string is quoted. */
final class CsvPrinter implements Printer {
    private final List<String> names;
    private final PrintStream out;

    CsvPrinter(List<String> names, PrintStream out) {
        this.names = names;
        this.out = out;
    }

    @Override
    public void print(TableResult result) throws IOException {
        CsvFactory factory =
                CsvFactory.builder()
                        .enable(
                                CsvGenerator.Feature.STRICT_CHECK_FOR_QUOTING,
                                CsvGenerator.Feature.ALWAYS_QUOTE_EMPTY_STRINGS)
                        .disable(
                                StreamWriteFeature.AUTO_CLOSE_TARGET,
                                StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
                        .build();
        StringWriter line = new StringWriter();
        try (CsvGenerator csv = factory.createGenerator(line)) {
            ThrowingConsumer<String[], IOException> write =
                    cells -> {
                        csv.writeStartArray();
                        for (String cell : cells) {
                            if (cell == null) {
                                // writeNull would leave out the field.
                                csv.writeRawValue("");
                            } else {
                                csv.writeString(cell);
                            }
                        }
                        csv.writeEndArray();
                        csv.flush();
                        out.print(line);
                        line.getBuffer().setLength(0);
                    };
            write.accept(names.toArray(String[]::new));
            Printer.forEachAsText(result, names.size(), write);
        }
    }
}
