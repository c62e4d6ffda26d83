package io.github.sfnode.sfnode.spring;

import java.lang.annotation.Annotation;
import java.util.function.Predicate;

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

  boolean refusesFloat(Predicate<Class<? extends Annotation>> has) {
    return allLongs || has.test(IdAsString.class) || has.test(SfnodeId.class);
  }
}
