package dev.pybridge.worker;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import dev.pybridge.common.PythonException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.flink.api.common.functions.RuntimeContext;
import org.apache.flink.configuration.ConfigOptions;
import org.apache.flink.configuration.ExternalResourceOptions;
import org.apache.flink.configuration.ReadableConfig;

/** A worker's share of this TaskManager's devices. No device is given out beyond its whole. */
public final class Gpus implements AutoCloseable {
    private static final long WHOLE = 1_000_000;

    /** How much of each device is taken, by resource and index. */
    private static final Map<List<String>, Long> TAKEN = new HashMap<>();

    private final List<List<String>> devices;
    private final long share;

    private Gpus(List<List<String>> devices, long share) {
        this.devices = devices;
        this.share = share;
    }

    /**
     * Takes part of one device, or whole ones. A device's type is the {@code gpu-type} parameter of
     * its external resource, or else the name of that resource.
     */
    public static Gpus reserve(
            String functions,
            double count,
            String type,
            ReadableConfig taskManager,
            RuntimeContext context) {
        long share = Math.min(WHOLE, (long) (count * WHOLE));
        int wanted = (int) Math.ceil(count);
        synchronized (TAKEN) {
            List<List<String>> usable = new ArrayList<>();
            List<String> present = new ArrayList<>();
            for (String resource :
                    taskManager.get(ExternalResourceOptions.EXTERNAL_RESOURCE_LIST)) {
                String kind =
                        taskManager.get(
                                ConfigOptions.key(
                                                "external-resource." + resource + ".param.gpu-type")
                                        .stringType()
                                        .defaultValue(resource));
                for (String index : indexes(context, resource)) {
                    List<String> device = List.of(resource, index);
                    present.add(
                            String.format(
                                    Locale.ROOT,
                                    "%s #%s (%d%% free)",
                                    kind,
                                    index,
                                    free(device) * 100 / WHOLE));
                    if (kind.equalsIgnoreCase(type) && free(device) >= share) {
                        usable.add(device);
                    }
                }
            }
            if (usable.size() < wanted) {
                throw new PythonException(
                        "A worker for "
                                + functions
                                + " needs num_gpus="
                                + BigDecimal.valueOf(count).stripTrailingZeros().toPlainString()
                                + " of gpu_type '"
                                + type
                                + "', but this TaskManager has "
                                + (present.isEmpty()
                                        ? "no GPUs. Configure them under external-resources."
                                        : String.join(", ", present) + "."));
            }
            // Filling the fullest device first leaves whole ones for those who need them.
            usable.sort(Comparator.comparingLong(Gpus::free));
            List<List<String>> devices = List.copyOf(usable.subList(0, wanted));
            devices.forEach(device -> TAKEN.merge(device, share, Long::sum));
            return new Gpus(devices, share);
        }
    }

    public Map<String, String> variables() {
        return Map.of(
                "CUDA_VISIBLE_DEVICES",
                devices.stream().map(device -> device.get(1)).collect(joining(",")));
    }

    @Override
    public void close() {
        synchronized (TAKEN) {
            devices.forEach(device -> TAKEN.merge(device, -share, Long::sum));
        }
    }

    private static long free(List<String> device) {
        return WHOLE - TAKEN.getOrDefault(device, 0L);
    }

    private static List<String> indexes(RuntimeContext context, String resource) {
        return context.getExternalResourceInfos(resource).stream()
                .flatMap(info -> info.getProperty("index").stream())
                .sorted()
                .collect(toList());
    }
}
