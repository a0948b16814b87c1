package dev.pybridge.transport;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pybridge.common.Json;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.beam.model.fnexecution.v1.BeamFnApi.Elements;
import org.apache.beam.vendor.grpc.v1p60p1.com.google.protobuf.ByteString;

/** One message from a worker. The worker's {@code harness.py} lists its parts. */
public final class Reply {
    private final Map<String, ByteString> parts = new HashMap<>();

    Reply(Elements elements) {
        elements.getDataList().forEach(data -> parts.put(data.getTransformId(), data.getData()));
    }

    /** An Arrow IPC message. */
    public ByteBuffer rows() {
        return part("rows");
    }

    public int bytes() {
        return parts.get("rows").size();
    }

    /** For each input that a table function finishes here, the number of rows up to its end. */
    public int[] ends() {
        IntBuffer buffer = part("ends").asIntBuffer();
        int[] ends = new int[buffer.remaining()];
        buffer.get(ends);
        return ends;
    }

    public long busyNanos() {
        return part("work").getLong(0);
    }

    /** How many inputs this reply finishes. */
    public int inputs() {
        return parts.containsKey("work") ? part("work").getInt(8) : 0;
    }

    public JsonNode answer() {
        return Json.parse(parts.get("answer").toByteArray());
    }

    private ByteBuffer part(String name) {
        return parts.get(name).asReadOnlyByteBuffer().slice().order(ByteOrder.LITTLE_ENDIAN);
    }
}
