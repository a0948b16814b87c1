package dev.pybridge.common;

import static org.apache.flink.configuration.ConfigOptions.key;

import java.time.Duration;
import java.util.Optional;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;

/** The bridge's own options. PyFlink's {@code python.*} options keep their meaning. */
public final class BridgeOptions {
    public static final ConfigOption<String> VERSION =
            key("python.bridge.version")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "The Python version that workers must have, as 3.9 or 3.9.19.");

    public static final ConfigOption<Integer> WORKERS =
            key("python.bridge.workers")
                    .intType()
                    .defaultValue(1)
                    .withDescription(
                            "Workers per subtask, for functions that declare no concurrency.");

    public static final ConfigOption<Duration> IDLE_TIMEOUT =
            key("python.bridge.idle-timeout")
                    .durationType()
                    .defaultValue(Duration.ofMinutes(5))
                    .withDescription("How long a warm worker waits for a job. Zero keeps none.");

    public static final ConfigOption<Integer> IDLE_WORKERS =
            key("python.bridge.idle-workers")
                    .intType()
                    .defaultValue(4)
                    .withDescription("How many warm workers may wait in one JVM.");

    public static final ConfigOption<Duration> STALL_TIMEOUT =
            key("python.bridge.stall.timeout")
                    .durationType()
                    .defaultValue(Duration.ofMinutes(1))
                    .withDescription(
                            "How long a function may go without progress before its stack is logged.");

    public static final ConfigOption<Boolean> STALL_FAILS =
            key("python.bridge.stall.fail")
                    .booleanType()
                    .defaultValue(false)
                    .withDescription("Whether a function that makes no progress fails the job.");

    public static final ConfigOption<Boolean> SHOW_ARGUMENTS =
            key("python.bridge.errors.show-arguments")
                    .booleanType()
                    .defaultValue(false)
                    .withDescription(
                            "Whether errors and logs show the arguments of a call that failed.");

    public static final ConfigOption<String> CACHE_DIR =
            key("python.bridge.cache-dir")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "Where python.requirements and the libraries of functions are installed.");

    public static final ConfigOption<String> WHEELS =
            key("python.bridge.wheels")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "A folder or URL with wheels, from which the libraries of functions are installed in place of an index.");

    public static final ConfigOption<Boolean> INLINE_ENABLED =
            key("python.bridge.inline.enabled")
                    .booleanType()
                    .defaultValue(true)
                    .withDescription(
                            "Whether inline functions can be created and called. A session cannot undo false in config.yaml.");

    public static final ConfigOption<String> POOL_ADDRESS =
            key("python.bridge.pool.address")
                    .stringType()
                    .noDefaultValue()
                    .withDescription(
                            "The host:port of a pybridge-worker pool that starts the workers.");

    public static final ConfigOption<String> POOL_SECRET =
            key("python.bridge.pool.secret")
                    .stringType()
                    .noDefaultValue()
                    .withDescription("The pool's secret, unless PYBRIDGE_POOL_SECRET holds it.");

    public static final String POOL_SECRET_VARIABLE = "PYBRIDGE_POOL_SECRET";

    private BridgeOptions() {}

    public static void requireInlineAllowed(ReadableConfig config) {
        if (!config.get(INLINE_ENABLED)) {
            throw new PythonException(
                    "Inline functions are switched off here, by "
                            + INLINE_ENABLED.key()
                            + ". Where config.yaml says so, a session cannot undo it.");
        }
    }

    /** The value of an option that must be above zero, if it is set. */
    public static <T extends Number> Optional<T> positive(
            ReadableConfig config, ConfigOption<T> option) {
        Optional<T> value = config.getOptional(option);
        if (value.isPresent() && value.get().longValue() <= 0) {
            throw new IllegalConfigurationException(
                    "%s must be above zero, but is %s.", option.key(), value.get());
        }
        return value;
    }
}
