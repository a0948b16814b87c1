package dev.pybridge.operator;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.function.LongUnaryOperator;
import org.apache.flink.configuration.Configuration;
import org.junit.jupiter.api.Test;

class BatchSizerTest {
    private static final long MILLISECOND = 1_000_000;

    @Test
    void itFollowsAChangeOfCostBothWays() {
        BatchSizer sizer = new BatchSizer(new Configuration(), false, 1);
        assertThat(after(5, sizer, rows -> 100 * rows)).isEqualTo(4096);
        assertThat(after(1, sizer, rows -> 5 * MILLISECOND * rows)).isEqualTo(4);
        assertThat(after(4, sizer, rows -> 100 * rows)).isEqualTo(4096);
    }

    @Test
    void aBatchWithEnoughRowsStaysShort() {
        BatchSizer sizer = new BatchSizer(new Configuration(), false, 1);
        assertThat(after(6, sizer, rows -> 2_500 * rows)).isEqualTo(2000);
        assertThat(after(1, sizer, rows -> 10_000 * rows)).isEqualTo(1024);
    }

    @Test
    void aFixedCostPerCallIsSpreadOverManyRows() {
        assertThat(
                        after(
                                8,
                                new BatchSizer(new Configuration(), true, 1),
                                rows -> 200 * MILLISECOND + 1000 * rows))
                .isEqualTo(16_384);
    }

    @Test
    void theUsersSettingsAreUpperBounds() {
        assertThat(after(8, sizer("python.fn-execution.bundle.size", "10"), rows -> rows))
                .isEqualTo(10);
        assertThat(after(8, sizer("python.fn-execution.arrow.batch.size", "2"), rows -> rows))
                .isEqualTo(2);
        assertThat(
                        after(
                                8,
                                sizer("python.fn-execution.bundle.time", "3"),
                                rows -> MILLISECOND * rows))
                .isEqualTo(3);
        assertThat(after(8, sizer("python.fn-execution.bundle.time", "0"), rows -> rows))
                .isEqualTo(16_384);
    }

    private static BatchSizer sizer(String key, String value) {
        return new BatchSizer(Configuration.fromMap(Map.of(key, value)), true, 1);
    }

    private static int after(int batches, BatchSizer sizer, LongUnaryOperator nanos) {
        for (int i = 0; i < batches; i++) {
            sizer.observe(sizer.rows(), nanos.applyAsLong(sizer.rows()), 0, true);
        }
        return sizer.rows();
    }
}
