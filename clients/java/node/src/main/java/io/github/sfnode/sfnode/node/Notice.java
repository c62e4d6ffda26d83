package io.github.sfnode.sfnode.node;

/** What every node must know of a counter besides its value. It is immutable. */
final class Notice {
  /** A counter that may give no range has this format, so that older programs stop too. */
  private static final int HALT_FORMAT = 2;

  static final Notice NONE = of(new Json());

  /** The value of the last raise. Nodes drop what they hold below it. */
  final long floor;

  /** The mark: the counter had reached this value before a loss. */
  final long rewound;

  /** The last loss that the floor has made good. */
  final long after;

  /** The token of the node that is to move the counter up to the floor. */
  final String lifter;

  final boolean deleted;
  final String movedTo;

  Notice(long floor, long rewound, long after, String lifter, boolean deleted, String movedTo) {
    this.floor = floor;
    this.rewound = rewound;
    this.after = after;
    this.lifter = lifter;
    this.deleted = deleted;
    this.movedTo = movedTo;
  }

  static Notice of(Json json) {
    return new Notice(
        json.number("floor", 0),
        json.number("rewound", 0),
        json.number("after", 0),
        json.string("lifter"),
        json.flag("deleted"),
        json.string("movedTo"));
  }

  /** Checks the text that a store keeps beside a counter. */
  static Json parseShape(String shape) {
    if (shape.isEmpty()) {
      return new Json();
    }
    Json json = Json.parse(shape);
    long format = json.number("format", 0);
    Options.require(format <= HALT_FORMAT, "it has format " + format + "; upgrade sfnode");
    Options.require(
        json.number("stores", 0) <= 1,
        "it is interleaved over several stores, which a Java node cannot serve; take its IDs from"
            + " the daemon");
    Options.require(
        json.number("stores", 0) == 1
            && json.number("index", 0) == 0
            && json.number("start", 0) == 1
            && json.number("step", 0) == 1
            && !json.has("set")
            && (format == 1 || (format == HALT_FORMAT && of(json).halted())),
        "its shape " + Json.quote(shape) + " is damaged");
    return json;
  }

  /** Returns what a store keeps beside a counter in one store. */
  Json toShape() {
    return new Json()
        .put("format", halted() ? HALT_FORMAT : 1)
        .put("stores", 1)
        .put("index", 0)
        .put("start", 1)
        .put("step", 1)
        .putIfSet("floor", floor)
        .putIfSet("rewound", rewound)
        .putIfSet("after", after)
        .putIfSet("lifter", lifter)
        .putIfSet("deleted", deleted)
        .putIfSet("movedTo", movedTo);
  }

  boolean retired() {
    return deleted || !movedTo.isEmpty();
  }

  boolean halted() {
    return retired() || rewound > 0;
  }

  Notice markedAt(long value) {
    return new Notice(floor, value, after, lifter, deleted, movedTo);
  }

  Notice liftedBy(String token) {
    return new Notice(floor, rewound, after, token, deleted, movedTo);
  }
}
