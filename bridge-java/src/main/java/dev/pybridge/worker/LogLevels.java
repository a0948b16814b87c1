package dev.pybridge.worker;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.IllegalConfigurationException;
import org.apache.flink.configuration.ReadableConfig;

/** PyFlink's logging options, which Flink 1.20 does not define, in Python's terms. */
final class LogLevels {
    private static final ConfigOption<String> DEFAULT =
            ConfigOptions.key("python.logging.default.level").stringType().defaultValue("INFO");
    private static final ConfigOption<Map<String, String>> OVERRIDES =
            ConfigOptions.key("python.logging.level.overrides").mapType().defaultValue(Map.of());
    private static final Map<String, Integer> NUMBERS =
            Map.of(
                    "OFF",
                    100,
                    "CRITICAL",
                    50,
                    "ERROR",
                    40,
                    "WARN",
                    30,
                    "WARNING",
                    30,
                    "INFO",
                    20,
                    "DEBUG",
                    10,
                    "TRACE",
                    1);

    private LogLevels() {}

    /** The level of each logger. The root logger's name is empty. */
    static Map<String, Integer> of(ReadableConfig config) {
        Map<String, Integer> levels = new HashMap<>();
        levels.put("", number(config.get(DEFAULT)));
        config.get(OVERRIDES).forEach((logger, level) -> levels.put(logger, number(level)));
        return levels;
    }

    private static int number(String level) {
        Integer number = NUMBERS.get(level.toUpperCase(Locale.ROOT));
        if (number == null) {
            throw new IllegalConfigurationException(
                    "The Python log level '%s' is none of OFF, ERROR, WARN, INFO, DEBUG and TRACE.",
                    level);
        }
        return number;
    }
}
