package shop;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.read.ListAppender;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.spring.SfnodeCounters;
import io.github.sfnode.sfnode.spring.SfnodeIds;
import ${persistence}.EntityManager;
import ${persistence}.EntityManagerFactory;
import ${persistence}.PersistenceContext;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Arrays;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.apache.zookeeper.ZooKeeper;
import org.hibernate.SessionFactory;
import org.hibernate.StatelessSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.util.ClassUtils;
import org.springframework.util.StreamUtils;

/** The whole application, on the node or the daemons that spring_test.go names. */
@SpringBootTest(
    webEnvironment = SpringBootTest.WebEnvironment.RANDOM_PORT,
    properties = {
      "sfnode.zookeeper=${test.zookeeper:}",
      "sfnode.urls=${test.urls:}"
    })
${metrics-in-tests}
class ShopTest {
  static final String ORDER_NO = "ORD20\\d{6}-\\d{6}";

  @Autowired Purchases purchases;
  @Autowired Stocks stocks;
  @Autowired Baskets baskets;
  @Autowired Items items;
  @Autowired JdbcTemplate database;
  @Autowired TransactionTemplate transactions;
  @Autowired SfnodeIds ids;
  @PersistenceContext EntityManager entities;

  @Value("${local.server.port}")
  int port;

  @BeforeAll
  static void theStartUsesUpNoNumber(@Autowired SfnodeCounters counters) {
    assertThat(counters.nextNumber("order")).endsWith("-000001");
  }

  /** The cluster has only these worker IDs, so no other generator can pass for sfnode. */
  static void assertIssued(Object... ids) {
    assertThat(ids).isNotEmpty().doesNotHaveDuplicates().doesNotContainNull();
    for (Object id : ids) {
      assertThat(Layout.parse("twitter").decode(Long.parseLong(id.toString())).worker())
          .isBetween(1020, 1023);
    }
  }

  List<String> column(String query, Object... arguments) {
    return database.queryForList("SELECT " + query, String.class, arguments);
  }

  <T> T persist(T entity) {
    transactions.executeWithoutResult(status -> entities.persist(entity));
    return entity;
  }

  String get(String path) throws IOException {
    try (InputStream in = new URL("http://127.0.0.1:" + port + path).openStream()) {
      return StreamUtils.copyToString(in, UTF_8);
    }
  }

  @Test
  void jpaFillsKeysAndTellsNewChildrenFromOld() {
    Purchase purchase = new Purchase();
    purchase.parcels.add(new Parcel());
    purchase = purchases.save(purchase);
    purchase.parcels.addAll(Arrays.asList(new Parcel(), new Parcel()));
    purchases.save(purchase);
    assertThat(column("id FROM parcel")).hasSize(3);
    assertIssued(column("id FROM parcel").toArray());
    assertIssued(purchase.id, persist(new Voucher()).id);
  }

  @Test
  void jpaKeepsAPresetKey() {
    RushPurchase merged = new RushPurchase();
    Purchase persisted = new Purchase();
    long first = merged.id = ids.nextId();
    long second = persisted.id = ids.nextId();
    assertThat(purchases.save(merged).id).isEqualTo(first);
    persist(persisted);
    assertThat(column("id FROM purchase")).contains("" + first, "" + second);
    assertIssued(column("tracking_no FROM purchase WHERE id = ?", first).toArray());
  }

  @Test
  void jpaKeepsThePresetKeyOfAVersionedEntity(@Autowired Accounts accounts, @Autowired Wallets wallets) {
    Account account = new Account();
    Wallet wallet = new Wallet();
    String first = "" + (account.id = ids.nextId());
    String second = "" + (wallet.id = ids.nextId());
    accounts.save(account);
    wallets.save(wallet);
    assertThat(column("id FROM account UNION SELECT id FROM wallet")).contains(first, second);
    assertIssued(accounts.save(new Account()).id, wallets.save(new Wallet()).id);
  }

  @Test
  void jpaSharesAKeyWithADependentRow() {
    Card card = new Card();
    card.account = new Account();
    transactions.executeWithoutResult(
        status -> {
          entities.persist(card.account);
          entities.persist(card);
        });
    assertIssued(card.id);
    assertThat(card.id).isEqualTo(card.account.id);
  }

  @Test
  void jpaFillsOtherColumnsBeforeTheFlush() {
    transactions.executeWithoutResult(
        status -> assertIssued(purchases.save(new RushPurchase()).trackingNo));
    assertThat(persist(new Coupon()).id).isBetween(1L, 2L);
    assertIssued(column("code FROM coupon").toArray());
  }

  @Test
  void jpaFillsAPartOfAKey() {
    assertIssued(stocks.save(new Stock()).id, persist(new Stock()).id);
    assertIssued(column("id FROM stock").toArray());
  }

  @Test
  void aStatelessSessionIsServed(@Autowired EntityManagerFactory factory) throws Exception {
    RushPurchase purchase = new RushPurchase();
    Coupon coupon = new Coupon();
    Stamp stamp = new Stamp();
    stamp.id = 1L;
    int stamps = 1;
    try (StatelessSession session = factory.unwrap(SessionFactory.class).openStatelessSession()) {
      session.beginTransaction();
      Arrays.asList(purchase, coupon, stamp, new Sticker()).forEach(session::insert);
      if (ClassUtils.hasMethod(StatelessSession.class, "upsert", Object.class)) {
        Stamp upserted = new Stamp();
        upserted.id = (long) ++stamps;
        StatelessSession.class.getMethod("upsert", Object.class).invoke(session, upserted);
      }
      session.getTransaction().commit();
    }
    assertIssued(purchase.id, column("tracking_no FROM purchase WHERE id = ?", purchase.id).get(0));
    assertIssued(column("code FROM coupon WHERE id = ?", coupon.id).toArray());
    List<String> serials = column("serial FROM stamp UNION ALL SELECT serial FROM sticker");
    assertIssued(serials.toArray());
    assertThat(serials).hasSize(stamps + 1).contains("" + stamp.serial);
  }

  /** Curator 2 is for ZooKeeper 3.4, and breaks on such a server if its client is replaced. */
  @Test
  void curatorKeepsItsClientAndItsLog() throws Exception {
    assertThat(org.apache.zookeeper.Version.getVersion()).startsWith("3.4.8");
    String zookeeper = System.getProperty("test.zookeeper");
    if (zookeeper == null) {
      return; // with daemons, the application knows no server
    }
    Logger logger = (Logger) LoggerFactory.getLogger(ZooKeeper.class);
    ListAppender<ILoggingEvent> log = new ListAppender<>();
    log.start();
    logger.addAppender(log);
    logger.setLevel(Level.INFO);
    try (CuratorFramework curator = CuratorFrameworkFactory.newClient(zookeeper, new RetryNTimes(60, 1000))) {
      curator.start();
      assertThat(curator.create().forPath("/shop")).isEqualTo("/shop");
      assertIssued(ids.nextId());
    } finally {
      logger.detachAppender(log);
    }
    assertThat(log.list).anyMatch(line -> line.getFormattedMessage().contains("connectString=" + zookeeper));
  }

  @Test
  void countersAndNumbers(@Autowired SfnodeCounters counters) {
    Bill bill = persist(new Bill());
    assertThat(bill.id).isBetween(1000L, 100_000L).isNotEqualTo(counters.nextId("bills"));
    assertThat(column("order_no FROM bill")).containsExactly(bill.orderNo);
    assertThat(bill.orderNo).matches(ORDER_NO).isNotEqualTo(counters.nextNumber("order"));
    assertThat(counters.nextNumber("ticket", "acme")).matches("T-acme-\\d+");
  }

  @Test
  void springDataJdbcFillsWholeAggregates() {
    Baskets.Basket basket = new Baskets.Basket();
    basket.lines.add(new Baskets.BasketLine(null));
    baskets.saveAll(Arrays.asList(basket, new Baskets.Basket()));
    basket.lines.add(new Baskets.BasketLine(""));
    baskets.save(basket);
    assertThat(column("order_no FROM basket")).hasSize(2).allMatch(no -> no.matches(ORDER_NO));
    assertThat(column("id FROM basket_line")).hasSize(2);
    assertIssued(column("id FROM basket UNION ALL SELECT id FROM basket_line").toArray());
  }

  @Test
  void mybatisPlusTakesKeysAndFillsColumns(@Autowired IdentifierGenerator generator) {
    items.insert(new Items.Item());
    items.insert(Arrays.asList(new Items.Item(), new Items.Item()));
    assertIssued(column("id FROM item").toArray());
    assertThat(column("DISTINCT order_no FROM item")).hasSize(3).allMatch(no -> no.matches(ORDER_NO));
    assertIssued(IdWorker.getId(), generator.nextId(null));
  }

  @Test
  void mybatisPlusCutsNoId(@Autowired Items.Narrows narrows) {
    assertThatThrownBy(() -> narrows.insert(new Items.Narrow()))
        .hasStackTraceContaining("Items$Narrow.id cannot hold an ID");
  }

  @Test
  void openApiSaysString() throws IOException {
    DocumentContext api = JsonPath.parse(get("/v3/api-docs"));
    String field = "components.schemas.Receipt.properties.";
    for (String id : new String[] {"id", "key", "array.items", "list.items", "arrays.items.items"}) {
      assertThat(api.read(field + id + ".type", String.class)).as(id).isEqualTo("string");
    }
    for (String other : new String[] {"cents", "sums.items", "totals.items"}) {
      assertThat(api.read(field + other + ".type", String.class)).as(other).isEqualTo("integer");
    }
    String reply = "paths./%s.get.responses.200.content.['*/*'].schema.%s";
    assertThat(api.read(String.format(reply, "one", "type"), String.class)).isEqualTo("string");
    assertThat(api.read(String.format(reply, "many", "items.type"), String.class)).isEqualTo("string");
    assertThat(api.read(String.format(reply, "count", "type"), String.class)).isEqualTo("integer");
  }

  /** spring_test.go compares the metrics with a daemon's. */
  @Test
  void actuatorShowsHealthAndMeters() throws IOException {
    String source = System.getProperty("test.urls") == null ? "node" : "daemons";
    DocumentContext health = JsonPath.parse(get("/actuator/health"));
    assertThat(health.read("components.sfnode.status", String.class)).isEqualTo("UP");
    assertThat(health.read("components.sfnode.details.source", String.class)).isEqualTo(source);
    assertThat(get("/actuator/health/readiness")).contains("UP");
    for (String line : get("/actuator/prometheus").split("\n")) {
      if (line.startsWith("sfnode_")) {
        System.out.println(line);
      }
    }
  }
}
