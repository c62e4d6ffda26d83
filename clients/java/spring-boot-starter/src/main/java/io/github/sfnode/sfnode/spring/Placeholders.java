package io.github.sfnode.sfnode.spring;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.core.env.Environment;

/** Boot leaves a placeholder with no value in the text, where it could name a second cluster. */
final class Placeholders implements BindHandler {
  private static final Pattern PLACEHOLDER = Pattern.compile("\\$\\{[\\w.-]+}");

  private final List<String> unset = new ArrayList<>();

  static void refuseUnset(Environment environment) {
    Placeholders found = new Placeholders();
    Binder.get(environment).bind("sfnode", Bindable.of(SfnodeProperties.class), found);
    if (!found.unset.isEmpty()) {
      throw new IllegalStateException(String.join("; ", found.unset));
    }
  }

  @Override
  public Object onSuccess(
      ConfigurationPropertyName name, Bindable<?> target, BindContext context, Object value) {
    Matcher placeholder = PLACEHOLDER.matcher(value.toString());
    if (placeholder.find()) {
      unset.add(name + " has the placeholder " + placeholder.group() + ", which is not set");
    }
    return value;
  }
}
