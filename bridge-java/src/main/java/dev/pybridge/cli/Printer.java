package dev.pybridge.cli;

import java.io.IOException;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.internal.TableResultInternal;
import org.apache.flink.table.catalog.ResolvedSchema;
import org.apache.flink.table.data.RowData;
import org.apache.flink.util.function.ThrowingConsumer;

/** Writes the rows of a result as they arrive. */
interface Printer {
    enum Format {
        TABLE,
        JSONL,
        CSV;

        /** A result that updates gets a first column with each row's kind. */
        Printer create(ResolvedSchema schema, boolean updates, PrintStream out) {
            List<String> names = new ArrayList<>(schema.getColumnNames());
            if (updates) {
                String kind = "op";
                while (names.contains(kind)) {
                    kind = "_" + kind;
                }
                names.add(0, kind);
            }
            return this == TABLE
                    ? new TablePrinter(schema, names, out)
                    : this == JSONL ? new JsonPrinter(names, out) : new CsvPrinter(names, out);
        }
    }

    void print(TableResult result) throws IOException;

    /** Asks, from another thread, for any rows that are being held back. */
    default void release() {}

    /**
     * Each row as Flink would cast it to text, with its kind first if there is room for one, and
     * null for NULL.
     */
    static void forEachAsText(
            TableResult result, int width, ThrowingConsumer<String[], IOException> action)
            throws IOException {
        TableResultInternal internal = (TableResultInternal) result;
        for (Iterator<RowData> rows = internal.collectInternal(); rows.hasNext(); ) {
            RowData row = rows.next();
            String[] fields = internal.getRowDataToStringConverter().convert(row);
            String[] cells = new String[width];
            cells[0] = row.getRowKind().shortString();
            for (int i = 0; i < fields.length; i++) {
                cells[width - fields.length + i] = row.isNullAt(i) ? null : fields[i];
            }
            action.accept(cells);
        }
    }
}
