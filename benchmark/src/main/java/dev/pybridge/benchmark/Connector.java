package dev.pybridge.benchmark;

import java.util.Set;
import org.apache.flink.configuration.ConfigOption;
import org.apache.flink.table.connector.ChangelogMode;
import org.apache.flink.table.connector.sink.DynamicTableSink;
import org.apache.flink.table.connector.sink.SinkV2Provider;
import org.apache.flink.table.connector.source.DynamicTableSource;
import org.apache.flink.table.connector.source.ScanTableSource;
import org.apache.flink.table.connector.source.SourceProvider;
import org.apache.flink.table.factories.DynamicTableSinkFactory;
import org.apache.flink.table.factories.DynamicTableSourceFactory;

/** The {@code benchmark} connector: {@link Feed} as a source, and {@link Drain} as a sink. */
public final class Connector implements DynamicTableSourceFactory, DynamicTableSinkFactory {
    @Override
    public String factoryIdentifier() {
        return "benchmark";
    }

    @Override
    public Set<ConfigOption<?>> requiredOptions() {
        return Set.of();
    }

    @Override
    public Set<ConfigOption<?>> optionalOptions() {
        return Set.of();
    }

    @Override
    public DynamicTableSource createDynamicTableSource(Context table) {
        Feed feed =
                new Feed(
                        table.getCatalogTable().getOptions().get("workload"),
                        mode(table),
                        table.getPhysicalRowDataType());
        return new ScanTableSource() {
            @Override
            public ChangelogMode getChangelogMode() {
                return ChangelogMode.insertOnly();
            }

            @Override
            public ScanRuntimeProvider getScanRuntimeProvider(ScanContext context) {
                return SourceProvider.of(feed);
            }

            @Override
            public DynamicTableSource copy() {
                return this;
            }

            @Override
            public String asSummaryString() {
                return "feed";
            }
        };
    }

    @Override
    public DynamicTableSink createDynamicTableSink(Context table) {
        Drain drain = new Drain(mode(table), table.getPhysicalRowDataType());
        return new DynamicTableSink() {
            @Override
            public ChangelogMode getChangelogMode(ChangelogMode requested) {
                return requested;
            }

            @Override
            public SinkRuntimeProvider getSinkRuntimeProvider(DynamicTableSink.Context context) {
                return SinkV2Provider.of(drain);
            }

            @Override
            public DynamicTableSink copy() {
                return this;
            }

            @Override
            public String asSummaryString() {
                return "drain";
            }
        };
    }

    private static Mode mode(Context table) {
        return Mode.valueOf(table.getCatalogTable().getOptions().get("mode"));
    }
}
