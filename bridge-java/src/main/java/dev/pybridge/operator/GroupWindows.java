package dev.pybridge.operator;

import static java.util.stream.Collectors.toList;

import java.io.Serializable;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.api.common.ExecutionConfig;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.apache.flink.streaming.api.operators.InternalTimerService;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.groupwindow.NamedWindowProperty;
import org.apache.flink.table.runtime.groupwindow.RowtimeAttribute;
import org.apache.flink.table.runtime.groupwindow.WindowEnd;
import org.apache.flink.table.runtime.groupwindow.WindowStart;
import org.apache.flink.table.runtime.operators.window.TimeWindow;
import org.apache.flink.table.runtime.operators.window.Window;
import org.apache.flink.table.runtime.operators.window.groupwindow.assigners.GroupWindowAssigner;
import org.apache.flink.table.runtime.util.TimeWindowUtil;

/** A query's group windows: their times in the session zone, their timers, and their columns. */
public final class GroupWindows implements Serializable {
    private static final long serialVersionUID = 1L;
    static final String TIMERS = "window-timers";

    final GroupWindowAssigner<Window> assigner;
    private final int timeField;
    private final ZoneId zone;
    private final List<Class<?>> properties;

    /** The field is negative for processing time. */
    @SuppressWarnings("unchecked")
    public GroupWindows(
            GroupWindowAssigner<?> assigner,
            int timeField,
            NamedWindowProperty[] properties,
            ZoneId zone) {
        this.assigner = (GroupWindowAssigner<Window>) assigner;
        this.timeField = timeField;
        this.zone = zone;
        this.properties =
                Arrays.stream(properties)
                        .map(property -> property.getProperty().getClass())
                        .collect(toList());
    }

    TypeSerializer<Window> serializer() {
        return assigner.getWindowSerializer(new ExecutionConfig());
    }

    long timeOf(RowData row, InternalTimerService<Object> timers) {
        return TimeWindowUtil.toUtcTimestampMills(
                timeField < 0
                        ? timers.currentProcessingTime()
                        : row.getTimestamp(timeField, 3).getMillisecond(),
                zone);
    }

    long endOf(Window window) {
        return TimeWindowUtil.toEpochMillsForTimer(window.maxTimestamp(), zone);
    }

    boolean hasEnded(Window window, InternalTimerService<Object> timers) {
        return timeField >= 0 && endOf(window) <= timers.currentWatermark();
    }

    void setTimer(Window window, InternalTimerService<Object> timers) {
        if (timeField < 0) {
            timers.registerProcessingTimeTimer(window, endOf(window));
        } else {
            timers.registerEventTimeTimer(window, endOf(window));
        }
    }

    void deleteTimer(Window window, InternalTimerService<Object> timers) {
        if (timeField < 0) {
            timers.deleteProcessingTimeTimer(window, endOf(window));
        } else {
            timers.deleteEventTimeTimer(window, endOf(window));
        }
    }

    int propertyCount() {
        return properties.size();
    }

    /** The columns that follow the values. */
    GenericRowData propertiesOf(Window window) {
        GenericRowData row = new GenericRowData(properties.size());
        for (int i = 0; i < properties.size(); i++) {
            Class<?> property = properties.get(i);
            long time = -1;
            if (property == WindowStart.class) {
                time = ((TimeWindow) window).getStart();
            } else if (property == WindowEnd.class) {
                time = ((TimeWindow) window).getEnd();
            } else if (property == RowtimeAttribute.class) {
                time = TimeWindowUtil.toEpochMills(window.maxTimestamp(), zone);
            }
            row.setField(i, TimestampData.fromEpochMillis(time));
        }
        return row;
    }
}
