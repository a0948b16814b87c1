package dev.pybridge.it;

import static org.apache.flink.table.api.Expressions.$;
import static org.apache.flink.table.api.Expressions.call;
import static org.apache.flink.table.api.Expressions.ifThenElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pybridge.it.support.Job;
import dev.pybridge.it.support.Project;
import dev.pybridge.it.support.RandomQueries;
import dev.pybridge.it.support.Twins;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.flink.table.api.ExplainFormat;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.api.internal.TableEnvironmentImpl;
import org.apache.flink.table.catalog.FunctionCatalog;
import org.apache.flink.table.delegation.Executor;
import org.apache.flink.table.delegation.Planner;
import org.apache.flink.table.delegation.PlannerFactory;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.module.ModuleManager;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the stage in the planner promises beyond {@link DifferenceIT}'s queries. */
class PlannerIT {
    private static Twins twins;

    @BeforeAll
    static void start() throws Exception {
        twins = new Twins();
    }

    @AfterAll
    static void stop() {
        twins.close();
    }

    @ParameterizedTest
    @ValueSource(strings = {"streaming", "batch"})
    void eachCallIsMadeOnceAndOnlyWhereItIsNeeded(String mode) throws Exception {
        // By query, the values of n that its function sees.
        Map<String, String> seen =
                Map.ofEntries(
                        Map.entry("SELECT CASE WHEN n > 6 THEN @series(#, n) END FROM t", "10 7 8"),
                        Map.entry("SELECT IF(n > 2, 0, @later(#, n)) FROM t", "0 1 2 null"),
                        Map.entry("SELECT COALESCE(m, @arrow(n, #)) FROM t", "2 null"),
                        Map.entry("SELECT n < 8 OR @odd(#, n) FROM t", "10 8 null"),
                        Map.entry(
                                "SELECT CASE WHEN n > 0 AND n < 3 THEN @filled(#, 2 / n) END FROM t",
                                "1 2"),
                        Map.entry(
                                "SELECT id FROM (SELECT * FROM t WHERE m IS NOT NULL AND k = 2) WHERE @odd(#, n)",
                                "8"),
                        Map.entry(
                                "SELECT v, v[1], CARDINALITY(v) FROM (SELECT @array(#, n) AS v FROM t WHERE n > 6) WHERE v[2] > 7",
                                "10 7 8"),
                        Map.entry(
                                "SELECT IF(n = 1, @plain(#, n), 0), IF(n < 3, @plain(#, n), 0) FROM t",
                                "0 1 2"),
                        Map.entry(
                                "SELECT @plain(#, n) FROM t WHERE n > 6 AND (m = 7 OR @plain(#, n) >= 0)",
                                "10 7 8"),
                        Map.entry(
                                "SELECT @plain(#, n), u FROM t, UNNEST(ARRAY[1, @plain(#, n)]) AS r(u) WHERE n > 7",
                                "10 8"),
                        Map.entry(
                                "SELECT u FROM t, UNNEST(CASE WHEN n > 7 THEN @array(#, n) END) AS r(u)",
                                "10 8"),
                        Map.entry(
                                "SELECT IF(n > 7, @plain(#, n), 0) FROM t UNION ALL SELECT IF(n < 1, @plain(#, n), 1) FROM t",
                                "0 10 8"),
                        Map.entry(
                                "SELECT a.id, b.id FROM t a LEFT JOIN t b ON a.k = b.k AND a.n > 6 AND @odd(#, a.n)",
                                "10 7 8"));
        assertThat(twins.run(mode, List.copyOf(seen.keySet())))
                .allSatisfy(
                        outcome -> {
                            assertThat(outcome.difference()).isEmpty();
                            assertThat(
                                            outcome.python().calls().stream()
                                                    .map(call -> call.split(" ", -1)[1]))
                                    .as(outcome.query())
                                    .containsExactly(seen.get(outcome.query()).split(" ", -1));
                        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"streaming", "batch"})
    void subqueriesAndJoinsWorkAsInJava(String mode) throws Exception {
        List<String> queries =
                List.of(
                        "SELECT * FROM t, LATERAL TABLE(@upto(#, n))",
                        "SELECT * FROM t, LATERAL TABLE(@upto(#, (@pair(#, n + 1)).b))",
                        "SELECT * FROM TABLE(@upto(#, @plain(#, 1)))",
                        "SELECT id, i FROM TABLE(@upto(#, 3)) AS r(i) JOIN t ON i = n",
                        "SELECT id, i FROM t, LATERAL (SELECT * FROM TABLE(@upto(#, n)) WHERE i > 0)",
                        "SELECT id, i FROM t LEFT JOIN LATERAL (SELECT * FROM TABLE(@upto(#, n)) WHERE i > 0) ON TRUE",
                        "SELECT id FROM t WHERE n IN (SELECT i FROM TABLE(@upto(#, 3)))",
                        "SELECT id FROM t WHERE EXISTS (SELECT 1 FROM t AS u, LATERAL TABLE(@upto(#, u.n)) WHERE i = t.n)",
                        "SELECT id FROM t a WHERE NOT EXISTS (SELECT 1 FROM t b WHERE a.k = b.k AND @plain(#, a.n) > b.m)",
                        "SELECT a.id, b.id FROM t a FULL JOIN t b ON a.k = b.k AND @plain(#, a.n) > @later(#, b.m)",
                        // The rewrites that the refusals below suggest.
                        "SELECT a.id, x.m FROM t a LEFT JOIN (SELECT a.id, b.m FROM t a JOIN t b ON a.k = b.k AND @both(#, a.n, b.m) > 9) AS x ON a.id = x.id",
                        "SELECT t.id, COUNT(r.y) FROM t LEFT JOIN LATERAL TABLE(@upto(#, t.n)) AS r(y) ON TRUE GROUP BY t.id",
                        "SELECT t.id, x.y FROM t LEFT JOIN (SELECT t.id, r.y FROM t, LATERAL TABLE(@upto(#, t.n)) AS r(y) WHERE @odd(#, r.y)) AS x ON t.id = x.id",
                        "SELECT t.id, MAX(r.y) FROM t LEFT JOIN (SELECT k, @plain(#, n) AS y FROM t) AS r ON t.k = r.k GROUP BY t.id");
        assertThat(twins.run(mode, queries))
                .allSatisfy(
                        outcome -> {
                            assertThat(outcome.java().rows()).as(outcome.query()).isNotEmpty();
                            assertThat(outcome.difference()).isEmpty();
                        });
    }

    /** Flink refuses these for Java, or drops a part of them. So each has a plainer twin. */
    @ParameterizedTest
    @ValueSource(strings = {"streaming", "batch"})
    void conditionsAndProjectionsOfLateralJoinsAreKept(String mode) throws Exception {
        List<Twins.Outcome> pairs =
                twins.run(
                        mode,
                        List.of(
                                "SELECT id, i FROM t JOIN LATERAL TABLE(@upto(#, n)) AS r ON r.i = t.k",
                                "SELECT id, i FROM t, LATERAL TABLE(@upto(#, n)) WHERE i = k",
                                "SELECT id, i FROM t JOIN LATERAL TABLE(@upto(#, 3)) AS r ON r.i = t.n",
                                "SELECT id, n FROM t WHERE n < 3",
                                "SELECT id, j FROM t, LATERAL (SELECT i * 2 + k AS j FROM TABLE(@upto(#, n)) WHERE i > 0)",
                                "SELECT id, i * 2 + k FROM t, LATERAL TABLE(@upto(#, n)) WHERE i > 0"));
        for (int i = 0; i < pairs.size(); i += 2) {
            assertThat(pairs.get(i).python().rows())
                    .as(pairs.get(i).query())
                    .isNotEmpty()
                    .isEqualTo(pairs.get(i + 1).java().rows());
        }
    }

    @Test
    void whatIsRefusedSaysWhatToWrite() {
        Job job = twins.job("streaming");
        job.execute(
                "CREATE TABLE timed (n INT, arrival AS PROCTIME()) WITH ('connector' = 'datagen')");
        Map.of(
                        "SELECT a.id FROM t a LEFT JOIN t b ON a.k = b.k AND py_both(0, a.n, b.m) > 9",
                        "'py_both' cannot be called with columns of both sides .* Find the matches with an inner join.*",
                        "SELECT id FROM t WHERE EXISTS (SELECT * FROM TABLE(py_upto(0, n)))",
                        "'py_upto' cannot be called in this subquery, .* GROUP BY t.id",
                        "SELECT id, (SELECT COUNT(*) FROM TABLE(py_upto(0, n))) FROM t",
                        "'py_upto' cannot be called in this subquery, .* GROUP BY t.id",
                        "SELECT * FROM t LEFT JOIN LATERAL (SELECT py_plain(0, i) FROM TABLE(py_upto(0, n))) ON TRUE",
                        "'py_plain' cannot be called in this condition or subquery of a LEFT JOIN LATERAL. Find the matches .*",
                        "SELECT * FROM t LEFT JOIN LATERAL (SELECT * FROM TABLE(py_upto(0, n)) WHERE i > k) ON TRUE",
                        "'py_upto' cannot be called in this condition or subquery of a LEFT JOIN LATERAL. Find the matches .*",
                        "SELECT * FROM timed MATCH_RECOGNIZE (ORDER BY arrival MEASURES A.n AS n PATTERN (A) DEFINE A AS py_odd(0, A.n))",
                        "'py_odd' cannot be called in DEFINE or MEASURES. Make its result a column.*")
                .forEach(
                        (query, message) ->
                                assertThatThrownBy(() -> job.tables().explainSql(query))
                                        .as(query)
                                        .isInstanceOf(ValidationException.class)
                                        .hasMessageMatching("The Python function " + message));
    }

    @Test
    void constantsOfEveryTypeArriveAsColumnsDo() {
        Job job =
                new Job(
                                """
                                shown = udf(lambda *values: repr(values), result_type="STRING")
                                many = udf(lambda n, *values: n.map(lambda _: repr(values)), result_type="STRING", func_type="pandas")
                                """)
                        .set("table.local-time-zone", "Asia/Tokyo");
        List<String> constants =
                List.of(
                        "TIMESTAMP '2020-01-02 03:04:05.123456'",
                        "TIMESTAMP '1960-01-02 03:04:05.123456789'",
                        "TIMESTAMP '1960-01-02 03:04:05.123'",
                        "CAST(TIMESTAMP '2020-01-02 03:04:05.123456' AS TIMESTAMP_LTZ(6))",
                        "TIME '01:02:03'",
                        "DATE '1900-02-28'",
                        "INTERVAL '1 02:03:04.005' DAY TO SECOND",
                        "INTERVAL '1-2' YEAR TO MONTH",
                        "x'00ff'",
                        "CAST(1.5 AS DECIMAL(30, 4))",
                        "CAST(0.1 AS FLOAT)",
                        "1e-300",
                        "CAST('größe' AS VARCHAR(9))");
        String listed = String.join(", ", constants);
        // Flink cannot tell that the column is always the same.
        String columns =
                String.join(
                        ", ",
                        constants.stream()
                                .map(each -> "CASE WHEN n > 0 THEN " + each + " END")
                                .toList());
        String row =
                job.rows(
                                "SELECT shown(%1$s) = shown(%2$s), shown(%1$s) = many(n, %1$s), shown(%1$s) FROM (VALUES 1, 2) AS t(n)"
                                        .formatted(listed, columns))
                        .get(0);
        assertThat(row)
                .startsWith("+I[true, true, ")
                .contains("5, 123456)", "Decimal('1.5000')", "b'\\x00\\xff'");
    }

    @Test
    void argumentsGoByNameInQueriesAndViews() {
        Job job = twins.job("streaming");
        job.execute(
                "CREATE VIEW named AS SELECT py_both(y => n, tag => 0, x => 100) AS b FROM t WHERE n = 3");
        assertThat(
                        job.rows(
                                "SELECT b, i FROM named, LATERAL TABLE(py_upto(x => b - 102, tag => 0))"))
                .containsExactly("+I[103, 0]");
        Map.of(
                        "tag => 0, x => 1, z => 2", "has no parameter 'z'",
                        "tag => 0, x => 1, x => 2", "is given 'x' twice",
                        "tag => 0, y => 2", "is not given 'x'")
                .forEach(
                        (arguments, problem) ->
                                assertThatThrownBy(
                                                () ->
                                                        job.tables()
                                                                .sqlQuery(
                                                                        "SELECT py_both("
                                                                                + arguments
                                                                                + ")"))
                                        .hasMessage(
                                                "The Python function 'py_both' "
                                                        + problem
                                                        + ". Its parameters are: tag, x, y."));
    }

    @Test
    void guardsHoldInTheTableApiAndInCompiledPlans() throws Exception {
        Job job = twins.job("streaming");
        job.numbers(5, 100);
        job.tables()
                .createTemporaryView(
                        "guarded",
                        job.tables()
                                .from("numbers")
                                .select(
                                        $("n"),
                                        ifThenElse(
                                                        $("n").isGreater(3),
                                                        call("py_later", 7, $("n")),
                                                        -1)
                                                .as("v")));
        Path out = job.folder().resolve("out");
        job.execute(
                "CREATE TABLE results (n BIGINT, v INT) WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '"
                        + out
                        + "')");
        twins.forget();
        Path plan = job.folder().resolve("plan.json");
        job.execute("COMPILE PLAN '" + plan + "' FOR INSERT INTO results SELECT * FROM guarded");
        job.execute("EXECUTE PLAN '" + plan + "'").await();
        assertThat(job.rows("SELECT * FROM results"))
                .containsExactly("+I[1, -1]", "+I[2, -1]", "+I[3, -1]", "+I[4, 6]", "+I[5, 2]");
        assertThat(twins.pythonCalls(7)).containsExactly("later 4", "later 5");
    }

    @Test
    void aStoredPlanWithAGuardAndAConstantOpens() throws Exception {
        Job job =
                new Job("sized = udf(lambda n, data: 6 // (n - 1) + len(data), result_type='INT')")
                        .numbers(3, 100);
        job.execute(
                "CREATE TEMPORARY TABLE results (v INT) WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '"
                        + job.folder().resolve("out")
                        + "')");
        // INSERT INTO results SELECT CASE WHEN n > 1 THEN sized(n, x'0102') ELSE 0 END FROM numbers
        job.execute("EXECUTE PLAN '" + Project.RESOURCES.resolve("stored/markers-1.json") + "'")
                .await();
        assertThat(job.rows("SELECT * FROM results")).containsExactly("+I[0]", "+I[8]", "+I[5]");
    }

    @Test
    void theFieldsOfNestedRowsCanBeRead() {
        Job job =
                new Job(
                        "parsed = udf(lambda s: (s, int(s)), result_type='ROW<a STRING, b INT>', on_error='column')");
        assertThat(
                        job.rows(
                                "SELECT CASE WHEN s <> '0' THEN parsed(s).ok.b END FROM (VALUES '0', '7', 'x') AS t(s)"))
                .containsExactly("+I[NULL]", "+I[7]", "+I[NULL]");
    }

    @Test
    void aValueThatChangesIsTheSameForAllItsReaders() {
        Job job =
                new Job(
                                """
                                import itertools
                                counter = itertools.count()
                                fresh = udf(lambda: next(counter), result_type="INT", deterministic=False)
                                same = udf(lambda n: n, result_type="BIGINT")
                                """)
                        .numbers(200, 100_000);
        assertThat(
                        job.rows(
                                "SELECT v - w, a = b, CASE WHEN RAND() < 0.5 THEN same(n) ELSE n END = n"
                                        + " FROM (SELECT n, v, v + 0 AS w, a, b FROM (SELECT n, fresh() AS v, fresh() AS a, fresh() + 0 AS b FROM numbers)) WHERE v >= 0"))
                .hasSize(200)
                .containsOnly("+I[0, false, true]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"streaming", "batch"})
    void theInsertsOfAStatementSetShareAView(String mode) throws Exception {
        // In a stream, only a function with an error policy changes the shape of the job.
        Job job =
                new Job(
                                """
                                def noted(name, n):
                                    print(name, n, file=open(FOLDER + "/calls", "a"), flush=True)
                                    return 100 // n
                                share = udf(lambda n: noted("share", n), result_type="INT"%1$s)
                                shares = udtf(lambda n: [noted("shares", n), 1], result_types="INT"%1$s)
                                """
                                        .formatted(mode.equals("batch") ? "" : ", on_error='null'"))
                        .set("execution.runtime-mode", mode);
        job.execute(
                        """
                        CREATE TABLE sink (a INT, b INT) WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '%s');
                        CREATE VIEW v AS SELECT n, share(n) AS s FROM (VALUES 0, 1, 2, 50) AS t(n);
                        CREATE VIEW w AS SELECT n, s FROM (VALUES 0, 4, 5) AS t(n), LATERAL TABLE(shares(n)) AS r(s);
                        EXECUTE STATEMENT SET BEGIN
                          INSERT INTO sink SELECT n, s FROM v WHERE n > 0 AND s > 60;
                          INSERT INTO sink SELECT s, n + 1 FROM v WHERE n > 1 AND s < 9;
                          INSERT INTO sink SELECT n, s FROM w WHERE n > 0 AND s > 1;
                          INSERT INTO sink SELECT s, -n FROM w WHERE n = 5 AND s = 1;
                        END"""
                                .formatted(job.folder().resolve("sink")))
                .await();
        assertThat(job.rows("SELECT * FROM sink"))
                .containsExactlyInAnyOrder(
                        "+I[1, 100]", "+I[2, 51]", "+I[4, 25]", "+I[5, 20]", "+I[1, -5]");
        assertThat(Project.read(job.folder().resolve("calls")).lines())
                .containsExactlyInAnyOrder(
                        "share 1", "share 2", "share 50", "shares 4", "shares 5");
    }

    @ParameterizedTest
    @ValueSource(strings = {"streaming", "batch"})
    void aQueryThatReadsAnErrorColumnTwiceMakesOneCall(String mode) {
        Job job =
                new Job(
                                """
                                @udf(result_type="INT", on_error="column")
                                def share(n):
                                    print(n, file=open(FOLDER + "/calls", "a"), flush=True)
                                    return 12 // n
                                """)
                        .set("execution.runtime-mode", mode);
        assertThat(
                        job.rows(
                                """
                                WITH v AS (SELECT n, share(n) AS x, share(-n) AS unread FROM (VALUES 0, 2, 3) AS t(n))
                                SELECT n, x.ok FROM v WHERE x.error IS NULL UNION ALL SELECT n, -1 FROM v WHERE x.error IS NOT NULL"""))
                .containsExactlyInAnyOrder("+I[0, -1]", "+I[2, 6]", "+I[3, 4]");
        assertThat(Project.read(job.folder().resolve("calls")).lines())
                .containsExactly("0", "2", "3");
    }

    @Test
    void partitionsAndLookedUpRowsAreFilteredByPython() {
        Job job = twins.job("streaming");
        Stream.of(1, 2, 3)
                .forEach(
                        part ->
                                Project.write(
                                        job.folder().resolve("parts/p=" + part + "/rows"),
                                        part + "\n"));
        job.execute(
                """
                CREATE TABLE parts (n INT, p INT, arrival AS PROCTIME()) PARTITIONED BY (p)
                WITH ('connector' = 'filesystem', 'format' = 'csv', 'path' = '%s');
                CREATE TABLE squares (root INT, square INT) WITH ('connector' = 'squares')"""
                        .formatted(job.folder().resolve("parts")));
        assertThat(job.rows("SELECT n FROM parts WHERE p > 1 AND py_odd(0, p)"))
                .containsExactly("+I[3]");
        String join =
                "SELECT n, square FROM parts %s JOIN squares FOR SYSTEM_TIME AS OF arrival ON n = root AND py_odd(0, square)";
        assertThat(job.rows(join.formatted("INNER")))
                .containsExactlyInAnyOrder("+I[1, 1]", "+I[3, 9]");
        assertThatThrownBy(() -> job.rows(join.formatted("LEFT")))
                .hasMessageContaining(
                        "'py_odd' cannot be called on the columns of a table that a LEFT JOIN looks up");
    }

    @Test
    void callsThatNeedMoreThanOneGpuGetOperatorsOfTheirOwn() {
        Job job =
                new Job(
                        """
                        def needing(share):
                            return udf(lambda n: n, result_type="INT", num_gpus=share, gpu_type="T4")
                        most, rest = needing(0.75), needing(0.25)
                        """);
        Map.of("most(n), rest(n), most(n) + 1", 1, "most(n), most(-n)", 2, "most(most(n))", 2)
                .forEach(
                        (calls, operators) -> {
                            String plan =
                                    job.tables()
                                            .explainSql(
                                                    "SELECT "
                                                            + calls
                                                            + " FROM (VALUES 1, 2) AS t(n)");
                            assertThat(
                                            plan.substring(plan.indexOf("Execution Plan"))
                                                    .split("PythonCalc", -1))
                                    .as(plan)
                                    .hasSize(operators + 1);
                        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"streaming", "batch"})
    void flinksOwnPlannerGivesTheSamePlansWithoutPythonAndNoneWithIt(String mode) throws Exception {
        TableEnvironmentImpl tables = (TableEnvironmentImpl) twins.job(mode).tables();
        Planner flinks =
                FactoryUtil.discoverFactory(
                                getClass().getClassLoader(), PlannerFactory.class, "default")
                        .create(
                                new PlannerFactory.DefaultPlannerContext(
                                        (Executor) field(tables, "execEnv"),
                                        tables.getConfig(),
                                        getClass().getClassLoader(),
                                        (ModuleManager) field(tables, "moduleManager"),
                                        tables.getCatalogManager(),
                                        (FunctionCatalog) field(tables, "functionCatalog")));
        assertThat(flinks.getClass()).isEqualTo(tables.getPlanner().getClass().getSuperclass());
        for (int seed = 0; seed < 10; seed++) {
            String query = Twins.sql(RandomQueries.of(seed), "java_", 0);
            assertThat(explain(tables.getPlanner(), query)).isEqualTo(explain(flinks, query));
        }
        assertThatThrownBy(() -> explain(flinks, "SELECT py_plain(0, n) FROM t"))
                .hasStackTraceContaining("PyBridge could not attach to the planner of Flink");
    }

    private static String explain(Planner planner, String query) {
        return planner.explain(planner.getParser().parse(query), ExplainFormat.TEXT);
    }

    private static Object field(TableEnvironmentImpl tables, String name) throws Exception {
        Field field = TableEnvironmentImpl.class.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(tables);
    }
}
