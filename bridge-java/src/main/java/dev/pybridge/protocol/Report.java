package dev.pybridge.protocol;

import java.util.List;
import javax.annotation.Nullable;

/** A worker's memory, and its functions' metrics. */
public final class Report {
    public static final Report NONE = new Report(0, List.of());

    /** One level of a metric's group. */
    public static final class Scope {
        public final String name;
        @Nullable public final String value;

        public Scope(String name, String value) {
            this.name = name;
            this.value = value;
        }
    }

    /** The value of a distribution is its count, and a meter has a span of time. */
    public static final class Reading {
        public final String kind;
        public final Number value;
        @Nullable public final Integer seconds;
        @Nullable public final Double sum;
        @Nullable public final Double min;
        @Nullable public final Double max;

        public Reading(
                String kind, Number value, Integer seconds, Double sum, Double min, Double max) {
            this.kind = kind;
            this.value = value;
            this.seconds = seconds;
            this.sum = sum;
            this.min = min;
            this.max = max;
        }
    }

    /** One metric. */
    public static final class Metric {
        public final List<Scope> scope;
        public final String name;
        public final Reading reading;

        public Metric(List<Scope> scope, String name, Reading reading) {
            this.scope = List.copyOf(scope);
            this.name = name;
            this.reading = reading;
        }
    }

    public final long memoryBytes;
    public final List<Metric> metrics;

    public Report(long memoryBytes, List<Metric> metrics) {
        this.memoryBytes = memoryBytes;
        this.metrics = List.copyOf(metrics);
    }
}
