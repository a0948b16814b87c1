package dev.pybridge.operator;

import java.io.Serializable;
import org.apache.flink.api.common.state.ValueState;
import org.apache.flink.streaming.api.TimerService;
import org.apache.flink.table.runtime.functions.CleanupState;

/**
 * Flink's {@code table.exec.state.ttl}: a key's state goes after a time without rows, between these
 * two.
 */
final class IdleTime implements CleanupState, Serializable {
    private static final long serialVersionUID = 1L;

    private final long leastMillis;
    private final long mostMillis;

    IdleTime(long leastMillis, long mostMillis) {
        this.leastMillis = leastMillis;
        this.mostMillis = mostMillis;
    }

    boolean isLimited() {
        return leastMillis > 1;
    }

    /** Has a timer of processing time fire once the current key has been idle for that long. */
    void restart(ValueState<Long> due, TimerService timers) throws Exception {
        if (isLimited()) {
            registerProcessingCleanupTimer(
                    due, timers.currentProcessingTime(), leastMillis, mostMillis, timers);
        }
    }
}
