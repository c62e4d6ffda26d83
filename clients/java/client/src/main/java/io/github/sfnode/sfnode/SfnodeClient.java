package io.github.sfnode.sfnode;

import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.function.LongSupplier;
import javax.net.ssl.SSLContext;

/**
 * A client of one cluster's daemons. Make one for the application and share it: it and its
 * suppliers are thread-safe.
 *
 * <pre>{@code
 * SfnodeClient client = SfnodeClient.builder("http://ids-1:8080", "http://ids-2:8080").build();
 * long id = client.snowflake().getAsLong();
 * }</pre>
 *
 * <p>A supplier returns a positive ID, or throws {@link SfnodeException} within the {@linkplain
 * Builder#timeout timeout}.
 */
public final class SfnodeClient implements AutoCloseable {
  private final Settings settings;
  private final Token token;
  private final Transport transport;
  private final ConcurrentMap<String, Route> routes = new ConcurrentHashMap<>();
  private final ConcurrentMap<String, Prefetcher> segments = new ConcurrentHashMap<>();
  private final Map<String, Integer> reserves;
  private final LongSupplier snowflake;

  private SfnodeClient(Builder builder) {
    settings =
        new Settings(builder.daemons, builder.timeout, builder.failoverAfter, builder.maxAge);
    reserves = new HashMap<>(builder.reserves);
    token = new Token(builder.token, builder.tokenFile);
    transport = new Transport(token, builder.clientName, builder.sslContext);
    snowflake = new Prefetcher(route("/v1/ids"), transport, settings, 0);
  }

  /**
   * Starts to set up a client.
   *
   * @param urls the daemons of one cluster, such as {@code http://ids-1:8080}, in the order in
   *     which to try them; one argument may hold several, separated by commas
   * @return a builder with the default settings
   * @throws IllegalArgumentException if there is no URL, or one is not an http or https URL
   */
  public static Builder builder(String... urls) {
    return new Builder(Inputs.daemons(urls));
  }

  /**
   * Supplies Snowflake IDs from a buffer. They are unique in the cluster, and roughly in order of
   * time.
   *
   * @return the supplier
   */
  public LongSupplier snowflake() {
    return snowflake;
  }

  /**
   * Supplies a segment counter's IDs from a buffer. They are unique in the counter, and in no order
   * across clients. Buffered IDs that go unused leave gaps.
   *
   * @param name the counter, as made by {@code sfnode segment create}
   * @return the supplier; all suppliers of one name share one buffer
   * @throws IllegalArgumentException if the name is empty, over 128 characters or invalid Unicode
   */
  public LongSupplier segment(String name) {
    return segments.computeIfAbsent(
        name,
        absent ->
            new Prefetcher(
                route("segment", name), transport, settings, reserves.getOrDefault(name, 0)));
  }

  /**
   * Supplies a segment counter's IDs with a request for each. This keeps the order that daemons run
   * with {@code --segment-strict} promise.
   *
   * @param name the counter, as made by {@code sfnode segment create}
   * @return the supplier
   * @throws IllegalArgumentException if the name is empty, over 128 characters or invalid Unicode
   */
  public LongSupplier unbufferedSegment(String name) {
    return route("segment", name)::fetchOne;
  }

  /**
   * Supplies a strict sequence's IDs with a request for each. An ID is above all those returned, to
   * any client, before the call began.
   *
   * @param name the sequence, as made by {@code sfnode sequence create}
   * @return the supplier
   * @throws IllegalArgumentException if the name is empty, over 128 characters or invalid Unicode
   */
  public LongSupplier sequence(String name) {
    return route("sequence", name)::fetchOne;
  }

  /**
   * Returns a number such as {@code ORD20261230-000123}. Each takes a request, so that its date is
   * never stale and gaps stay small.
   *
   * @param name the number, as declared by {@code sfnode serve --number}
   * @return the number
   * @throws SfnodeException if no daemon gives one
   */
  public String nextNumber(String name) {
    return route("number", name).fetchNumber("");
  }

  /**
   * Is {@link #nextNumber(String)} for a format with {@code {key}}.
   *
   * @param name the number, as declared by {@code sfnode serve --number}
   * @param key such as a tenant
   * @return the number
   * @throws SfnodeException if no daemon gives one
   * @throws IllegalArgumentException if the key is invalid
   */
  public String nextNumber(String name, String key) {
    NumbersFormat.checkKey(key);
    return route("number", name).fetchNumber("?key=" + Inputs.pathSegment(key));
  }

  /**
   * Changes the bearer token for all later requests, and stops following a {@linkplain
   * Builder#tokenFile token file}. Buffered IDs are kept.
   *
   * @param token as for {@link Builder#token}
   * @throws IllegalArgumentException if the token is invalid; the earlier one then stays in use
   */
  public void setToken(String token) {
    this.token.set(token);
  }

  /** Ends waiting and later calls with {@link SfnodeException.Reason#CLOSED}. It does not block. */
  @Override
  public void close() {
    transport.close();
  }

  private Route route(String kind, String name) {
    return route("/v1/" + kind + "/" + Inputs.pathSegment(name));
  }

  private Route route(String path) {
    return routes.computeIfAbsent(path, absent -> new Route(path, transport, settings));
  }

  /** The settings of a client. A value out of range is an {@link IllegalArgumentException}. */
  public static final class Builder {
    private final List<URI> daemons;
    private final Map<String, Integer> reserves = new HashMap<>();
    private Duration timeout = Duration.ofSeconds(5);
    private Duration failoverAfter = Duration.ofMillis(500);
    private Duration maxAge = Duration.ofSeconds(1);
    private String token;
    private Path tokenFile;
    private String clientName;
    private SSLContext sslContext;

    private Builder(List<URI> daemons) {
      this.daemons = daemons;
    }

    /**
     * Sets how long a call may take, retries included.
     *
     * @param timeout 1 ms to 1 hour; 5 s by default
     * @return this builder
     */
    public Builder timeout(Duration timeout) {
      this.timeout = Inputs.duration("timeout", timeout);
      return this;
    }

    /**
     * Sets how long a daemon may take before the next one is asked as well. It is shortened where
     * the timeout would otherwise pass before every daemon had its turn.
     *
     * @param failoverAfter 1 ms to 1 hour; 500 ms by default
     * @return this builder
     */
    public Builder failoverAfter(Duration failoverAfter) {
      this.failoverAfter = Inputs.duration("failoverAfter", failoverAfter);
      return this;
    }

    /**
     * Bounds staleness: a call never gets an ID that was requested from a daemon more than this
     * long before the call began.
     *
     * @param maxAge 1 ms to 1 hour; 1 s by default
     * @return this builder
     */
    public Builder maxAge(Duration maxAge) {
      this.maxAge = Inputs.duration("maxAge", maxAge);
      return this;
    }

    /**
     * Holds IDs of a segment counter ready for an outage of the daemons. From its first call on,
     * {@link SfnodeClient#segment} tops its buffer up in the background whenever it has fewer, and
     * {@link #maxAge} does not apply to it. Each ID takes 8 bytes, and those that are left at the
     * end are a gap.
     *
     * @param name the counter
     * @param ids 0 to 100,000,000: the calls in a second, times the seconds of outage; 0 by default
     * @return this builder
     */
    public Builder segmentReserve(String name, int ids) {
      Inputs.checkName(name);
      reserves.put(name, Inputs.reserve(ids));
      return this;
    }

    /**
     * Sets the bearer token of daemons run with {@code --token}.
     *
     * @param token printable ASCII, up to 4096 characters; white space around it is dropped
     * @return this builder
     */
    public Builder token(String token) {
      this.token = Token.checked(token);
      return this;
    }

    /**
     * Takes the bearer token from a file, and follows its changes: a request never uses a reading
     * that is more than a second old. While the file is missing or bad, the last good token is
     * sent.
     *
     * @param tokenFile in the format of the daemon's {@code --token-file}; its first token is sent
     * @return this builder
     */
    public Builder tokenFile(Path tokenFile) {
      this.tokenFile = Objects.requireNonNull(tokenFile, "tokenFile");
      return this;
    }

    /**
     * Names this application in the daemons' metrics and audit log.
     *
     * @param clientName printable ASCII, up to 64 characters
     * @return this builder
     */
    public Builder clientName(String clientName) {
      this.clientName = Inputs.headerValue("clientName", clientName, 64);
      return this;
    }

    /**
     * Sets whom to trust for https URLs.
     *
     * @param sslContext the JVM's default, if not set
     * @return this builder
     */
    public Builder sslContext(SSLContext sslContext) {
      this.sslContext = Objects.requireNonNull(sslContext, "sslContext");
      return this;
    }

    /**
     * Makes the client. It contacts no daemon until the first ID is wanted.
     *
     * @return the client
     * @throws IllegalArgumentException if the token file is bad, or is given as well as a token
     */
    public SfnodeClient build() {
      if (token != null && tokenFile != null) {
        throw new IllegalArgumentException("give a token or a token file, not both");
      }
      return new SfnodeClient(this);
    }
  }
}
