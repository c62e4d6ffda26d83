package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.SfnodeClient;
import java.nio.file.Paths;
import java.util.function.Supplier;
import org.springframework.util.StringUtils;

/** The client of the daemons in sfnode.urls. They hold the counters and the formats. */
final class DaemonSource implements Source {
  final SfnodeClient client;
  private final Declarations declared;

  DaemonSource(SfnodeClient client, Declarations declared) {
    this.client = client;
    this.declared = declared;
  }

  /** Checks the properties, and returns the way to make a client with them. */
  static Supplier<Source> prepare(SfnodeProperties properties, Declarations declared) {
    SfnodeClient.Builder builder =
        Setting.hidden(
            "urls", () -> SfnodeClient.builder(properties.getUrls().toArray(new String[0])));
    SfnodeProperties.Client settings = properties.getClient();
    Setting.apply("client.name", settings.getName(), builder::clientName);
    Setting.apply("client.timeout", settings.getTimeout(), builder::timeout);
    Setting.apply("client.failover-after", settings.getFailoverAfter(), builder::failoverAfter);
    Setting.apply("client.max-age", settings.getMaxAge(), builder::maxAge);
    settings
        .getSegmentReserve()
        .forEach(
            (name, reserve) ->
                Setting.apply(
                    "client.segment-reserve[" + name + "]",
                    reserve,
                    ids -> builder.segmentReserve(name, ids)));
    if (StringUtils.hasText(settings.getToken())) {
      Setting.hidden("client.token", () -> builder.token(settings.getToken()));
    }
    if (StringUtils.hasText(settings.getTokenFile())) {
      builder.tokenFile(Paths.get(settings.getTokenFile().trim()));
    }
    // Only the token file can be refused this late.
    return () -> new DaemonSource(Setting.hidden("client.token-file", builder::build), declared);
  }

  @Override
  public long nextId() {
    return client.snowflake().getAsLong();
  }

  @Override
  public long nextId(String counter) {
    boolean strict = declared.settings(counter).isStrict();
    return (strict ? client.unbufferedSegment(counter) : client.segment(counter)).getAsLong();
  }

  @Override
  public String nextNumber(String number, String key) {
    return key == null ? client.nextNumber(number) : client.nextNumber(number, key);
  }

  @Override
  public void close() {
    client.close();
  }
}
