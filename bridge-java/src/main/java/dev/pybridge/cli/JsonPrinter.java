package dev.pybridge.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.Array;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.types.Row;
import org.apache.flink.util.StringUtils;

/** One object per row, with its keys in column order. */
final class JsonPrinter implements Printer {
    private final List<String> names;
    private final PrintStream out;

    JsonPrinter(List<String> names, PrintStream out) {
        this.names = names;
        this.out = out;
    }

    @Override
    public void print(TableResult result) throws IOException {
        JsonFactory factory =
                new JsonFactoryBuilder()
                        .enable(StreamWriteFeature.WRITE_BIGDECIMAL_AS_PLAIN)
                        .disable(
                                StreamWriteFeature.AUTO_CLOSE_TARGET,
                                StreamWriteFeature.FLUSH_PASSED_TO_STREAM)
                        .enable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
                        .rootValueSeparator("")
                        .build();
        try (JsonGenerator json = factory.createGenerator(out)) {
            for (Iterator<Row> rows = result.collect(); rows.hasNext(); ) {
                Row row = rows.next();
                int first = names.size() - row.getArity();
                json.writeStartObject();
                for (int i = 0; i < names.size(); i++) {
                    json.writeFieldName(names.get(i));
                    write(json, i < first ? row.getKind().shortString() : row.getField(i - first));
                }
                json.writeEndObject();
                json.writeRaw('\n');
                json.flush();
            }
        }
    }

    private static void write(JsonGenerator json, Object value) throws IOException {
        if (value == null
                || value instanceof Number
                || value instanceof Boolean
                || value instanceof byte[]) {
            json.writeObject(value);
        } else if (value instanceof Row) {
            Row row = (Row) value;
            json.writeStartObject();
            for (String name : row.getFieldNames(true)) {
                json.writeFieldName(name);
                write(json, row.getField(name));
            }
            json.writeEndObject();
        } else if (value instanceof Map) {
            json.writeStartObject();
            for (Map.Entry<?, ?> entry : ((Map<?, ?>) value).entrySet()) {
                json.writeFieldName(text(entry.getKey()));
                write(json, entry.getValue());
            }
            json.writeEndObject();
        } else if (value.getClass().isArray()) {
            json.writeStartArray();
            for (int i = 0; i < Array.getLength(value); i++) {
                write(json, Array.get(value, i));
            }
            json.writeEndArray();
        } else {
            json.writeString(text(value));
        }
    }

    /** Times are in ISO 8601, with their seconds even when those are zero. */
    private static String text(Object value) {
        if (value instanceof LocalDateTime) {
            return DateTimeFormatter.ISO_LOCAL_DATE_TIME.format((LocalDateTime) value);
        }
        return value instanceof LocalTime
                ? DateTimeFormatter.ISO_LOCAL_TIME.format((LocalTime) value)
                : StringUtils.arrayAwareToString(value);
    }
}
