package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.node.SfnodeNode;
import io.github.sfnode.sfnode.node.Status;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** The outcome of a health check, which takes an ID as the application would. */
final class Probe {
  final boolean up;
  final Map<String, String> details = new LinkedHashMap<>();

  Probe(SfnodeIds ids) {
    up = tryToIssue(ids);
  }

  private void describe(Status node) {
    details.put("cluster", node.cluster());
    details.put("workerId", String.valueOf(node.workerId()));
    details.put("connected", String.valueOf(node.connected()));
    details.put("reservationLeft", node.reservationLeft().toString());
    node.storeError().ifPresent(error -> details.put("storeError", error.getMessage()));
  }

  private boolean tryToIssue(SfnodeIds ids) {
    try {
      if (ids instanceof CountedIds) {
        Issuer issuer = ((CountedIds) ids).issuer;
        details.put("source", issuer.mode.name().toLowerCase(Locale.ROOT));
        issuer.node().map(SfnodeNode::status).ifPresent(this::describe);
        return issuer.source().nextId() > 0;
      }
      return ids.nextId() > 0;
    } catch (SfnodeException e) {
      details.put("reason", e.reason().name());
      details.put("error", e.getMessage());
      return false;
    }
  }
}
