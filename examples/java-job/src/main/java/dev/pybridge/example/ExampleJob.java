package dev.pybridge.example;

import dev.pybridge.PyBridge;
import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.TableEnvironment;

/**
 * Calls Python from SQL and from a DataStream. Its arguments are the examples folder and a Python
 * interpreter.
 */
public final class ExampleJob {
    private ExampleJob() {}

    public static void main(String[] args) throws Exception {
        Path examples = Path.of(args[0]);
        Configuration config = new Configuration();
        config.setString("parallelism.default", "1");
        config.setString("python.executable", args[1]);
        config.setString("python.files", examples.resolve("split").toString());

        TableEnvironment tables = TableEnvironment.create(config);
        tables.executeSql(
                "CREATE TEMPORARY FUNCTION my_split AS 'udx.udtfs.my_split' LANGUAGE PYTHON");
        tables.executeSql(
                        "SELECT name, place FROM (VALUES 'Ada|London') AS t(line), LATERAL TABLE(my_split(line))")
                .print();

        PyBridge.executeScript(tables, examples.resolve("orders/order_items.sql")).print();

        StreamExecutionEnvironment environment =
                StreamExecutionEnvironment.getExecutionEnvironment(config);
        DataStream<String> lines = environment.fromData("Grace|New York", "Edsger|Austin");
        PyBridge.flatMap(lines, "udx.udtfs.my_split")
                .executeAndCollect(10)
                .forEach(System.out::println);
    }
}
