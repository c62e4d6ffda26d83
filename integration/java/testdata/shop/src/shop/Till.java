package shop;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import io.github.sfnode.sfnode.spring.IdAsString;
import io.github.sfnode.sfnode.spring.SfnodeIds;
import java.util.ArrayList;
import java.util.List;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Till {
  @Autowired private Purchases purchases;
  @Autowired private Coupons coupons;
  @Autowired private Items items;
  @Autowired private JdbcTemplate database;
  @Autowired private SfnodeIds ids;
  @Autowired private IdentifierGenerator generator;

  public static class Receipt {
    @IdAsString public long direct;
    @IdAsString public Long idWorker;
    @IdAsString public Long generator;
    @IdAsString public List<Long> rows = new ArrayList<>();
    public long coupon;
  }

  /** Inserts five rows with sfnode's IDs, and reads their keys back. */
  @GetMapping("/sell")
  Receipt sell() {
    Purchase purchase = new RushPurchase();
    purchase.parcels.add(new Parcel());
    purchase = purchases.save(purchase);
    purchase.parcels.add(new Parcel());
    purchases.save(purchase); // a merge, which must tell the new parcel from the old
    purchases.save(new Purchase());
    items.insert(new Item());

    Receipt receipt = new Receipt();
    receipt.coupon = coupons.save(new Coupon()).id;
    receipt.direct = ids.nextId();
    receipt.idWorker = IdWorker.getId();
    receipt.generator = generator.nextId(null).longValue();
    for (String table : new String[] {"purchase", "parcel", "item"}) {
      receipt.rows.addAll(database.queryForList("SELECT id FROM " + table, Long.class));
    }
    return receipt;
  }
}
