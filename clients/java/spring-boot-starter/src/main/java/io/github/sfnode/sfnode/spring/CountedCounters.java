package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.SfnodeException;
import java.util.Objects;
import java.util.function.Function;

/** The SfnodeCounters bean: the issuer's counters and numbers, counted for the meters. */
final class CountedCounters implements SfnodeCounters {
  private final Issuer issuer;
  private final Declarations declared;

  CountedCounters(Issuer issuer, Declarations declared) {
    this.issuer = issuer;
    this.declared = declared;
  }

  /** Daemons create nothing that the application declares, and the two profiles create all. */
  boolean mayLack(String name) {
    return issuer.mode == Mode.NODE
        ? !declared.names().contains(name)
        : issuer.mode != Mode.TEST && issuer.mode != Mode.LOCAL;
  }

  /** Throws not_found for a name that the store or the daemons lack. */
  void check(String name) {
    if (!declared.isNumber(name)) {
      if (!declared.settings(name).isStrict()) { // asking takes a value, and strict means no gap
        nextId(name);
      }
    } else if (issuer.source() instanceof DaemonSource) {
      // A daemon looks for the number first, and then refuses the key. So none is used up.
      issuer.source().nextNumber(name, "sfnode");
      throw new IllegalStateException("the daemons' format of " + name + " needs a key");
    }
  }

  @Override
  public long nextId(String counter) {
    if (declared.isNumber(counter)) {
      throw new IllegalArgumentException(counter + " has a format, so call nextNumber");
    }
    return take(source -> source.nextId(counter));
  }

  @Override
  public String nextNumber(String number) {
    return take(source -> source.nextNumber(number, null));
  }

  @Override
  public String nextNumber(String number, String key) {
    Objects.requireNonNull(key, "key");
    return take(source -> source.nextNumber(number, key));
  }

  private <T> T take(Function<Source, T> call) {
    try {
      T value = call.apply(issuer.source());
      issuer.tally.issued.increment();
      return value;
    } catch (SfnodeException e) {
      throw issuer.tally.failed(e);
    }
  }
}
