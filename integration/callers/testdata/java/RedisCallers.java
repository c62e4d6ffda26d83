import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.net.URI;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.redisson.Redisson;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.LongCodec;
import org.redisson.config.Config;
import org.springframework.boot.actuate.data.redis.RedisHealthIndicator;
import org.springframework.boot.actuate.data.redis.RedisReactiveHealthIndicator;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.core.StringRedisTemplate;
import org.springframework.data.redis.support.atomic.RedisAtomicLong;
import redis.clients.jedis.JedisPooled;

/** Prints a name, a tab and a result on each line. */
final class RedisCallers {
  private static final String TOKEN = System.getenv("CALLER_TOKEN");
  private static final String ADDRESS = System.getenv("CALLER_REDIS");
  private static final URI SERVER = URI.create("redis://:" + TOKEN + "@" + ADDRESS);
  private static final int CALLS = Integer.parseInt(System.getenv("CALLER_CALLS"));
  private static final int PATIENCE_MILLIS = 60_000;

  public static void main(String[] args) {
    try {
      tryJedis();
      tryLettuce();
      tryRedisson();
      trySpring();
    } catch (RuntimeException e) {
      e.printStackTrace();
      System.exit(1);
    }
    System.exit(0); // the clients' threads take seconds to end
  }

  private static void tryJedis() {
    JedisPooled jedis = new JedisPooled(SERVER, PATIENCE_MILLIS);
    draw("Jedis", () -> jedis.incr("snowflake"));
    printAll("Jedis batch", jedis.lpop("snowflake", 100));
  }

  private static void tryLettuce() {
    RedisCommands<String, String> commands = RedisClient.create(SERVER.toString()).connect().sync();
    draw("Lettuce", () -> commands.incr("snowflake"));
    printAll("Lettuce batch", commands.lpop("snowflake", 100));
  }

  private static void tryRedisson() {
    Config config = new Config();
    config
        .useSingleServer()
        .setAddress("redis://" + ADDRESS)
        .setPassword(TOKEN)
        .setTimeout(PATIENCE_MILLIS)
        .setConnectTimeout(PATIENCE_MILLIS);
    RedissonClient redisson = Redisson.create(config);
    draw("Redisson", () -> redisson.getAtomicLong("snowflake").incrementAndGet());
    print("Redisson getAndIncrement", redisson.getAtomicLong("segment:orders").incrementAndGet());
    print("Redisson getAndIncrement", redisson.getAtomicLong("segment:orders").getAndIncrement());
    refused("Redisson poll", () -> redisson.getQueue("snowflake", LongCodec.INSTANCE).poll(100));
  }

  private static void trySpring() {
    RedisStandaloneConfiguration server =
        new RedisStandaloneConfiguration(SERVER.getHost(), SERVER.getPort());
    server.setPassword(TOKEN);

    LettuceConnectionFactory lettuce = new LettuceConnectionFactory(server);
    lettuce.afterPropertiesSet();
    trySpring("Spring on Lettuce", lettuce);
    print(
        "Spring reactive health",
        new RedisReactiveHealthIndicator(lettuce).health().block().getStatus());

    Duration patience = Duration.ofMillis(PATIENCE_MILLIS);
    JedisConnectionFactory jedis =
        new JedisConnectionFactory(
            server,
            JedisClientConfiguration.builder()
                .connectTimeout(patience)
                .readTimeout(patience)
                .usePooling()
                .build());
    jedis.afterPropertiesSet();
    trySpring("Spring on Jedis", jedis);
  }

  private static void trySpring(String name, RedisConnectionFactory connections) {
    StringRedisTemplate template = new StringRedisTemplate(connections);
    draw(name, () -> template.opsForValue().increment("snowflake"));
    printAll(name + " batch", template.opsForList().leftPop("snowflake", 100));
    print(name + " health", new RedisHealthIndicator(connections).health().getStatus());
    refused(name + " RedisAtomicLong", () -> new RedisAtomicLong("snowflake", connections));
  }

  private static void draw(String name, Supplier<Long> call) {
    for (int i = 0; i < CALLS; i++) {
      print(name, call.get());
    }
  }

  private static void refused(String name, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException e) {
      print(name, NestedExceptionUtils.getMostSpecificCause(e).getMessage());
    }
  }

  private static void printAll(String name, List<String> ids) {
    ids.forEach(id -> print(name, id));
  }

  private static void print(String name, Object result) {
    System.out.println(name + "\t" + result);
  }
}
