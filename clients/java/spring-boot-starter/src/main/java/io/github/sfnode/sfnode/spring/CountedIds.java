package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.SfnodeException;

/** The SfnodeIds bean: the issuer's IDs, counted for the meters. */
final class CountedIds implements SfnodeIds {
  final Issuer issuer;

  CountedIds(Issuer issuer) {
    this.issuer = issuer;
  }

  @Override
  public long nextId() {
    try {
      long id = issuer.source().nextId();
      issuer.tally.issued.increment();
      return id;
    } catch (SfnodeException e) {
      throw issuer.tally.failed(e);
    }
  }
}
