package dev.pybridge.operator;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pybridge.arrow.Columns;
import dev.pybridge.protocol.Results;
import dev.pybridge.worker.Signal;
import dev.pybridge.worker.WorkerChannel;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.IntType;
import org.apache.flink.table.types.logical.LogicalType;

/**
 * Stands for a worker whose table function gives n % 4 rows for an input n, each holding n. It
 * answers after a random number of polls, and cuts its results at random places.
 */
final class ScriptedWorker implements WorkerChannel {
    static final List<LogicalType> ONE_INT = List.of(new IntType());

    private final Random random;
    private final Signal signal;
    private final Deque<Results> ready = new ArrayDeque<>();
    boolean paused;
    int batches;
    RuntimeException failure;

    ScriptedWorker(Random random, Signal signal) {
        this.random = random;
        this.signal = signal;
    }

    @Override
    public void send(ByteBuffer message, int inputs) {
        batches++;
        try (Columns arguments = new Columns(ONE_INT, new int[0]);
                Columns rows = new Columns(ONE_INT, new int[] {0})) {
            assertThat(arguments.load(List.of(message))).isEqualTo(inputs);
            List<Integer> ends = new ArrayList<>();
            int count = 0;
            for (int i = 0; i < inputs; i++) {
                RowData input = arguments.read(i);
                for (int row = 0; row < input.getInt(0) % 4; row++) {
                    rows.append(input);
                    count++;
                    if (random.nextInt(20) == 0) {
                        reply(rows, ends);
                        count = 0;
                    }
                }
                ends.add(count);
            }
            reply(rows, ends);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public Results poll() {
        if (paused) {
            return null;
        }
        // A real one would signal when it has something.
        signal.raise();
        return random.nextInt(3) == 0 ? ready.poll() : null;
    }

    @Override
    public void reply(ByteBuffer entries) {
        throw new UnsupportedOperationException("It reads no state.");
    }

    @Override
    public void check() {
        if (failure != null) {
            throw failure;
        }
    }

    private void reply(Columns rows, List<Integer> ends) throws IOException {
        ByteBuffer work =
                ByteBuffer.allocate(12)
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .putLong(0, random.nextInt(5_000_000))
                        .putInt(8, ends.size());
        ByteBuffer numbers = ByteBuffer.allocate(4 * ends.size()).order(ByteOrder.LITTLE_ENDIAN);
        ends.forEach(numbers::putInt);
        ready.add(
                new Results(
                        Map.of(
                                "work",
                                List.of(work),
                                "rows",
                                List.of(rows.serialize()),
                                "ends",
                                List.of(numbers.flip()))));
        ends.clear();
    }
}
