import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.table.api.TableEnvironment;

/** Arguments: a gateway's JDBC URL, a file with one statement, and a query. It knows nothing of PyBridge. */
public class Statements {
    public static void main(String[] args) throws Exception {
        String statement = Files.readString(Path.of(args[1]));
        try (var connection = DriverManager.getConnection(args[0]);
                var jdbc = connection.createStatement()) {
            jdbc.execute(statement);
            var rows = jdbc.executeQuery(args[2]);
            rows.next();
            System.out.println("jdbc " + rows.getString(1));
        }
        TableEnvironment tables = TableEnvironment.create(GlobalConfiguration.loadConfiguration());
        tables.executeSql(statement);
        System.out.println("java " + tables.executeSql(args[2]).collect().next().getField(0));
        System.exit(0);
    }
}
