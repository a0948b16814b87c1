package dev.pybridge.cli;

import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.JobStatus;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.LogEvent;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.AbstractAppender;
import org.apache.logging.log4j.core.config.Property;

/**
 * Prints each failure that the job restarts from. Embedded Flink tells a client only of the last
 * one, so this follows the JobManager's log, whose levels are set in {@code log4j2.properties}.
 */
final class Restarts extends AbstractAppender {
    private static final List<String> LOGGERS =
            List.of(
                    "org.apache.flink.runtime.executiongraph.ExecutionGraph",
                    "org.apache.flink.runtime.jobmaster.JobMaster");

    private Throwable failure;
    private boolean isRestarting;
    private int count;

    private Restarts() {
        super("restarts", null, null, true, Property.EMPTY_ARRAY);
    }

    static void print() {
        Restarts restarts = new Restarts();
        restarts.start();
        LOGGERS.forEach(name -> ((Logger) LogManager.getLogger(name)).addAppender(restarts));
    }

    @Override
    public synchronized void append(LogEvent event) {
        Object[] parameters = event.getMessage().getParameters();
        // A change of the job's status has the old one and then the new one.
        Object status =
                Arrays.stream(parameters == null ? new Object[0] : parameters)
                        .filter(JobStatus.class::isInstance)
                        .reduce(null, (before, after) -> after);
        if (status != null) {
            isRestarting = status == JobStatus.RESTARTING;
            failure = isRestarting ? failure : null;
        } else if (event.getThrown() != null) {
            failure = event.getThrown();
        }
        if (isRestarting && failure != null) {
            System.err.printf(
                    "%s%nThe job restarts after failure %d. Ctrl-C cancels.%n",
                    Errors.explain(failure), ++count);
            failure = null;
        }
    }
}
