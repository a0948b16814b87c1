package dev.pybridge.benchmark;

import org.apache.flink.table.annotation.DataTypeHint;
import org.apache.flink.table.annotation.FunctionHint;
import org.apache.flink.table.functions.TableFunction;
import org.apache.flink.types.Row;

/** The limits: the same table functions, written in Java. */
public final class JavaFunctions {
    private JavaFunctions() {}

    @FunctionHint(output = @DataTypeHint("ROW<a STRING, b STRING>"))
    public static final class Split extends TableFunction<Row> {
        private static final long serialVersionUID = 1L;

        public void eval(String line) {
            String[] parts = line.split("\\|", -1);
            collect(Row.of(parts[0], parts[1]));
        }
    }

    public static final class Parts extends TableFunction<String> {
        private static final long serialVersionUID = 1L;

        public void eval(String line) {
            for (String part : line.split("\\|", -1)) {
                collect(part);
            }
        }
    }
}
