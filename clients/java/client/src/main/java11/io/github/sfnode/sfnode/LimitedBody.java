package io.github.sfnode.sfnode;

import java.io.IOException;
import java.net.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;

/** Collects a reply of bounded size. Closing it drops the connection of an unfinished reply. */
final class LimitedBody implements HttpResponse.BodySubscriber<byte[]>, AutoCloseable {
  private final CompletableFuture<byte[]> body = new CompletableFuture<>();
  private final List<ByteBuffer> pieces = new ArrayList<>();
  private final int limit;
  private int size;

  LimitedBody(int limit) {
    this.limit = limit;
  }

  @Override
  public CompletionStage<byte[]> getBody() {
    return body;
  }

  @Override
  public void onSubscribe(Flow.Subscription subscription) {
    body.exceptionally(
        error -> {
          subscription.cancel();
          return null;
        });
    subscription.request(Long.MAX_VALUE);
  }

  @Override
  public void onNext(List<ByteBuffer> received) {
    for (ByteBuffer piece : received) {
      if (piece.remaining() > limit - size) {
        onError(Reply.longerThan(limit));
        return;
      }
      size += piece.remaining();
      pieces.add(piece);
    }
  }

  @Override
  public void onError(Throwable error) {
    body.completeExceptionally(error);
  }

  @Override
  public void onComplete() {
    ByteBuffer whole = ByteBuffer.allocate(size);
    pieces.forEach(whole::put);
    pieces.clear();
    body.complete(whole.array());
  }

  @Override
  public void close() {
    if (!body.isDone()) {
      onError(new IOException("the request was given up"));
    }
  }
}
