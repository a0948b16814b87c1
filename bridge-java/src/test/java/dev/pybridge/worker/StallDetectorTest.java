package dev.pybridge.worker;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pybridge.common.ManualScheduler;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class StallDetectorTest {
    private final ManualScheduler clock = new ManualScheduler();
    private final StallDetector stalls = new StallDetector(clock, Duration.ofSeconds(60));

    @Test
    void anIdleWorkerHasNotStalledAndItsTimeStartsWithItsWork() {
        clock.pass(Duration.ofHours(1));
        assertThat(stalls.hasStalled()).isFalse();
        stalls.expect(5);
        clock.pass(Duration.ofSeconds(59));
        stalls.expect(5);
        assertThat(stalls.hasStalled()).isFalse();
        clock.pass(Duration.ofSeconds(2));
        assertThat(List.of(stalls.hasStalled(), stalls.hasStalled())).containsExactly(true, false);
    }

    @Test
    void rowsOfAnUnfinishedInputAreProgress() {
        stalls.expect(1);
        for (int i = 0; i < 5; i++) {
            clock.pass(Duration.ofSeconds(50));
            assertThat(stalls.hasStalled()).isFalse();
            stalls.progress(0);
        }
        clock.pass(Duration.ofSeconds(61));
        assertThat(stalls.hasStalled()).isTrue();
    }
}
