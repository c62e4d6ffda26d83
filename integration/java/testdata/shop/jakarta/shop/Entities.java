package shop;

import io.github.sfnode.sfnode.spring.SfnodeId;
import jakarta.persistence.*;
import java.util.ArrayList;
import java.util.List;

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
class RushPurchase extends Purchase {}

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
}
