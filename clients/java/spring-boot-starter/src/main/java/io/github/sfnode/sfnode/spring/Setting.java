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

  static <T> T shown(String name, Object value, Supplier<T> use) {
    try {
      return use.get();
    } catch (IllegalArgumentException e) {
      throw new InvalidConfigurationPropertyValueException("sfnode." + name, value, e.getMessage());
    }
  }

  /** For a value that may hold a secret. Boot's report on its own exception would print it. */
  static <T> T hidden(String name, Supplier<T> use) {
    try {
      return use.get();
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("sfnode." + name + " is invalid: " + e.getMessage(), e);
    }
  }
}
