package io.github.sfnode.sfnode.spring;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;

/** Passes properties to builders, which check them, and puts the property's name on a refusal. */
final class Setting {
  private Setting() {}

  /** Leaves the builder's default where the value is null. */
  static <T> void apply(String name, T value, Consumer<T> setter) {
    if (value != null) {
      shown(
          name,
          value,
          () -> {
            setter.accept(value);
            return value;
          });
    }
  }

  /** For a value that may hold a secret, which must stay out of the log. */
  static <T> T hidden(String name, Supplier<T> use) {
    return shown(name, "(hidden)", use);
  }

  static InvalidConfigurationPropertyValueException invalid(String name, Object shown, String why) {
    return new InvalidConfigurationPropertyValueException("sfnode." + name, shown, why);
  }

  static <T> T shown(String name, Object shown, Supplier<T> use) {
    try {
      return use.get();
    } catch (IllegalArgumentException e) {
      throw invalid(name, shown, e.getMessage());
    }
  }
}
