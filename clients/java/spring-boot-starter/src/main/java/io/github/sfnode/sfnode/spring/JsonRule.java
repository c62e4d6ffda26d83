package io.github.sfnode.sfnode.spring;

import java.lang.annotation.Annotation;
import java.util.Iterator;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Which longs are IDs in JSON. Both versions of Jackson, and OpenAPI, ask here. */
final class JsonRule {
  static final String FLOAT =
      "an ID came as a floating-point number, which may have been rounded; send it as a string";

  final boolean allLongs;
  private final boolean idsAsStrings;

  JsonRule(SfnodeProperties.Json settings) {
    allLongs = settings.isLongsAsStrings();
    idsAsStrings = settings.isIdsAsStrings();
  }

  /** The argument tells whether a property has an annotation. */
  boolean writesString(Predicate<Class<? extends Annotation>> has) {
    return allLongs || has.test(IdAsString.class) || (idsAsStrings && has.test(SfnodeId.class));
  }

  /**
   * Refuses {@link IdAsString} where Jackson would ignore it.
   *
   * @param type is what remains inside the property's collections, arrays and optionals
   * @param ofLongs tells that Long is one of its type arguments
   */
  void requireConvertible(Object property, Class<?> type, boolean ofLongs) {
    boolean sequence = type == Iterable.class || type == Iterator.class || type == Stream.class;
    if (type == OptionalLong.class
        || type == AtomicLong.class
        || type == LongStream.class
        || (ofLongs && !sequence && !allLongs)) {
      throw new IllegalStateException(
          "@IdAsString cannot work on "
              + property
              + ", whose longs are inside "
              + type.getSimpleName()
              + "; want longs, or collections or arrays of them");
    }
  }

  boolean refusesFloat(Predicate<Class<? extends Annotation>> has) {
    return allLongs || has.test(IdAsString.class) || has.test(SfnodeId.class);
  }
}
