package shop;

import io.github.sfnode.sfnode.spring.SfnodeId;
import ${persistence}.*;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

@MappedSuperclass
abstract class Keyed {
  @Id @SfnodeId Long id;
}

@Entity
class Purchase extends Keyed {
  @OneToMany(cascade = CascadeType.ALL)
  List<Parcel> parcels = new ArrayList<>();
}

@Entity
class RushPurchase extends Purchase {
  @SfnodeId Long trackingNo;
}

/** Its key is a primitive, and is marked on the getter. */
@Entity
class Parcel {
  private long id;

  @Id
  @SfnodeId
  public long getId() {
    return id;
  }

  public void setId(long id) {
    this.id = id;
  }
}

/** The starter must leave its key alone. */
@Entity
class Coupon {
  @Id
  @GeneratedValue(strategy = GenerationType.IDENTITY)
  Long id;

  @SfnodeId
  @Column(nullable = false)
  String code;
}

@Entity
class Stamp {
  @Id Long id;
  @SfnodeId long serial;
}

@Entity
class Sticker {
  @Id @GeneratedValue Long id;
  @SfnodeId Long serial;
}

@Entity
class Voucher {
  @Id @SfnodeId String id;
}

/** Spring Data and Hibernate both tell a new entity by its version, if that can be null. */
@Entity
class Account {
  @Id @SfnodeId Long id;
  @Version Long version;
}

@Entity
class Wallet {
  @Id @SfnodeId long id;
  @Version long version;
}

@Entity
class Card {
  @Id Long id;
  @MapsId @OneToOne Account account;
}

@Entity
class Bill {
  @Id
  @SfnodeId("bills")
  Long id;

  @SfnodeId("order")
  String orderNo;
}

@Entity
@IdClass(Stock.Key.class)
class Stock {
  @Id String tenant = "acme";
  @Id @SfnodeId Long id;

  public static class Key implements Serializable {
    String tenant;
    Long id;

    @Override
    public boolean equals(Object other) {
      return other instanceof Key
          && Objects.equals(id, ((Key) other).id)
          && Objects.equals(tenant, ((Key) other).tenant);
    }

    @Override
    public int hashCode() {
      return Objects.hash(tenant, id);
    }
  }
}
