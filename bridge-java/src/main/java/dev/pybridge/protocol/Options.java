package dev.pybridge.protocol;

import java.io.Serializable;
import java.util.Map;
import javax.annotation.Nullable;

/**
 * How a function is run, as its decorator or its WITH clause says. Null stands for an option that
 * was not given.
 */
public final class Options implements Serializable {
    private static final long serialVersionUID = 1L;

    @Nullable public final String funcType;
    @Nullable public final Number concurrency;
    @Nullable public final Number numGpus;
    @Nullable public final String gpuType;
    @Nullable public final Number capacity;

    /** In seconds. */
    @Nullable public final Number timeout;

    @Nullable public final String onError;
    @Nullable public final Number retries;

    public Options(
            String funcType,
            Number concurrency,
            Number numGpus,
            String gpuType,
            Number capacity,
            Number timeout,
            String onError,
            Number retries) {
        this.funcType = funcType;
        this.concurrency = concurrency;
        this.numGpus = numGpus;
        this.gpuType = gpuType;
        this.capacity = capacity;
        this.timeout = timeout;
        this.onError = onError;
        this.retries = retries;
    }

    /** From values by their names in Python. */
    public static Options of(Map<String, ?> values) {
        return Json.decode(Options.class, Json.encode(values));
    }

    public boolean isVectorized() {
        return funcType != null && !funcType.equals("general");
    }

    /** Whether the job goes on after an input has failed. */
    public boolean hasErrorPolicy() {
        return onError != null && !onError.equals("fail");
    }

    /** With these limits on async calls, unless it has its own. */
    public Options withAsyncDefaults(int calls, double seconds) {
        return new Options(
                funcType,
                concurrency,
                numGpus,
                gpuType,
                capacity == null ? (Number) calls : capacity,
                timeout == null ? (Number) seconds : timeout,
                onError,
                retries);
    }
}
