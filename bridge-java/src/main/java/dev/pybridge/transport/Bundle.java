package dev.pybridge.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.pybridge.common.Json;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.apache.beam.model.fnexecution.v1.BeamFnApi.Elements;
import org.apache.beam.model.fnexecution.v1.BeamFnApi.InstructionRequest;
import org.apache.beam.model.fnexecution.v1.BeamFnApi.ProcessBundleDescriptor;
import org.apache.beam.model.fnexecution.v1.BeamFnApi.ProcessBundleProgressRequest;
import org.apache.beam.model.fnexecution.v1.BeamFnApi.ProcessBundleRequest;
import org.apache.beam.model.pipeline.v1.RunnerApi.FunctionSpec;
import org.apache.beam.model.pipeline.v1.RunnerApi.PTransform;
import org.apache.beam.runners.fnexecution.control.InstructionRequestHandler;
import org.apache.beam.runners.fnexecution.data.GrpcDataService;
import org.apache.beam.sdk.fn.data.CloseableFnDataReceiver;
import org.apache.beam.vendor.grpc.v1p60p1.com.google.protobuf.ByteString;
import org.apache.beam.vendor.grpc.v1p60p1.com.google.protobuf.UnsafeByteOperations;
import org.apache.beam.vendor.grpc.v1p60p1.io.grpc.stub.ServerCallStreamObserver;

/**
 * The one bundle that a worker processes, for as long as its operator lives.
 *
 * <p>Beam's {@code SdkHarnessClient} is not used: it hands over results only when a bundle closes.
 */
public final class Bundle {
    private static final String ID = "bundle";
    private static final int REPLIES_AHEAD = 3;

    private final InstructionRequestHandler control;
    private final ServerCallStreamObserver<Elements> outbound;
    private final CompletableFuture<JsonNode> outcome;
    private final AtomicLong instructions = new AtomicLong();

    Bundle(
            InstructionRequestHandler control,
            GrpcDataService data,
            ServerCallStreamObserver<Elements> outbound,
            byte[] plan,
            Consumer<Reply> replies) {
        this.control = control;
        this.outbound = outbound;
        data.registerReceiver(
                ID,
                new CloseableFnDataReceiver<>() {
                    @Override
                    public void accept(Elements elements) {
                        replies.accept(new Reply(elements));
                    }

                    @Override
                    public void flush() {}

                    @Override
                    public void close() {}
                });
        outbound.request(REPLIES_AHEAD);
        FunctionSpec.Builder spec =
                FunctionSpec.newBuilder()
                        .setUrn("pybridge:plan:v1")
                        .setPayload(ByteString.copyFrom(plan));
        control.registerProcessBundleDescriptor(
                ProcessBundleDescriptor.newBuilder()
                        .setId(ID)
                        .putTransforms("plan", PTransform.newBuilder().setSpec(spec).build())
                        .build());
        outcome =
                control.handle(
                                InstructionRequest.newBuilder()
                                        .setInstructionId(ID)
                                        .setProcessBundle(
                                                ProcessBundleRequest.newBuilder()
                                                        .setProcessBundleDescriptorId(ID))
                                        .build())
                        .handle(
                                (response, error) ->
                                        error == null
                                                ? report(
                                                        response.getProcessBundle()
                                                                .getMonitoringDataMap())
                                                : failure(error))
                        .toCompletableFuture();
    }

    /**
     * The last report, or an object with a {@code summary} of what went wrong. Never completes if
     * the worker dies.
     */
    public CompletableFuture<JsonNode> outcome() {
        return outcome;
    }

    /** The worker's memory and metrics. */
    public CompletionStage<JsonNode> progress() {
        return control.handle(
                        InstructionRequest.newBuilder()
                                .setInstructionId("progress-" + instructions.incrementAndGet())
                                .setProcessBundleProgress(
                                        ProcessBundleProgressRequest.newBuilder()
                                                .setInstructionId(ID))
                                .build())
                .thenApply(
                        response ->
                                report(response.getProcessBundleProgress().getMonitoringDataMap()));
    }

    /** Never blocks, so the caller must bound what it sends. */
    public void send(ByteBuffer rows) {
        write(Elements.Data.newBuilder().setData(UnsafeByteOperations.unsafeWrap(rows)));
    }

    public void endInput() {
        write(Elements.Data.newBuilder().setIsLast(true));
    }

    /** Makes room for more replies. */
    public void request(int replies) {
        outbound.request(replies);
    }

    private void write(Elements.Data.Builder data) {
        try {
            outbound.onNext(
                    Elements.newBuilder()
                            .addData(data.setInstructionId(ID).setTransformId("rows"))
                            .build());
        } catch (IllegalStateException e) {
            // A worker hangs up only after it has reported a failure, which says more than this
            // would.
            if (!outcome.isDone()) {
                throw e;
            }
        }
    }

    private static JsonNode report(Map<String, ByteString> data) {
        return Json.parse(data.get("report").toByteArray());
    }

    /** Beam puts words of its own before the worker's JSON. */
    private static JsonNode failure(Throwable error) {
        String message = String.valueOf(error.getMessage());
        int start = message.indexOf('{');
        return start < 0
                ? Json.object().put("summary", message)
                : Json.parse(message.substring(start).getBytes(UTF_8));
    }
}
