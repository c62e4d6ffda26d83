package io.github.sfnode.sfnode.spring;

import com.fasterxml.jackson.annotation.JsonFormat;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.util.JsonParserDelegate;
import tools.jackson.databind.BeanDescription;
import tools.jackson.databind.BeanProperty;
import tools.jackson.databind.DeserializationConfig;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.JavaType;
import tools.jackson.databind.ObjectMapper;
import tools.jackson.databind.SerializationConfig;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.cfg.MapperBuilder;
import tools.jackson.databind.cfg.MapperConfig;
import tools.jackson.databind.deser.ValueDeserializerModifier;
import tools.jackson.databind.deser.jdk.PrimitiveArrayDeserializers;
import tools.jackson.databind.deser.jdk.StringDeserializer;
import tools.jackson.databind.deser.std.DelegatingDeserializer;
import tools.jackson.databind.exc.MismatchedInputException;
import tools.jackson.databind.introspect.Annotated;
import tools.jackson.databind.introspect.AnnotatedMethod;
import tools.jackson.databind.introspect.NopAnnotationIntrospector;
import tools.jackson.databind.module.SimpleModule;
import tools.jackson.databind.ser.ValueSerializerModifier;
import tools.jackson.databind.ser.std.StdScalarSerializer;
import tools.jackson.databind.ser.std.StdSerializer;
import tools.jackson.databind.type.ArrayType;

/** The {@link JsonRule} as a module of Jackson 3. */
@SuppressWarnings("serial") // it is never serialized
final class Jackson3Ids extends SimpleModule {
  private static final JsonFormat.Value STRING = JsonFormat.Value.forShape(JsonFormat.Shape.STRING);

  private final JsonRule rule;

  Jackson3Ids(JsonRule rule) {
    super("sfnode");
    this.rule = rule;
    setSerializerModifier(
        new ValueSerializerModifier() {
          @Override
          public ValueSerializer<?> modifyArraySerializer(
              SerializationConfig config,
              ArrayType type,
              BeanDescription.Supplier description,
              ValueSerializer<?> usual) {
            return type.hasRawClass(long[].class) ? new LongArrays(usual) : usual;
          }
        });
    @SuppressWarnings("unchecked") // it reads what its delegate reads
    ValueDeserializer<long[]> arrays =
        (ValueDeserializer<long[]>)
            (ValueDeserializer<?>) new Exact(PrimitiveArrayDeserializers.forType(long.class));
    addDeserializer(long[].class, arrays);
    setDeserializerModifier(
        new ValueDeserializerModifier() {
          @Override
          public ValueDeserializer<?> modifyDeserializer(
              DeserializationConfig config,
              BeanDescription.Supplier type,
              ValueDeserializer<?> usual) {
            return isLong(type.getBeanClass()) ? new Exact(usual) : usual;
          }
        });
  }

  /** Returns a copy that has the module, or its argument if that is no mapper. */
  static Object install(Object mapper, JsonRule rule) {
    if (!(mapper instanceof ObjectMapper)
        || ((ObjectMapper) mapper)
            .registeredModules().stream().anyMatch(Jackson3Ids.class::isInstance)) {
      return mapper;
    }
    MapperBuilder<?, ?> builder = ((ObjectMapper) mapper).rebuild();
    return builder.addModule(new Jackson3Ids(rule)).build();
  }

  private static boolean isLong(Class<?> type) {
    return type == long.class || type == Long.class;
  }

  @Override
  public void setupModule(SetupContext context) {
    super.setupModule(context);
    if (rule.allLongs) {
      context.configOverride(long.class).setFormat(STRING);
      context.configOverride(Long.class).setFormat(STRING);
    }
    // It comes last, so that the application's own annotations win.
    context.appendAnnotationIntrospector(
        new NopAnnotationIntrospector() {
          @Override
          public JsonFormat.Value findFormat(MapperConfig<?> config, Annotated member) {
            return isLong(member.getRawType()) && isString(member) ? STRING : null;
          }

          @Override
          public Object findSerializer(MapperConfig<?> config, Annotated member) {
            if (member.hasAnnotation(IdAsString.class)) {
              requireConvertible(member, member.getType());
            }
            return null;
          }

          @Override
          public Object findDeserializer(MapperConfig<?> config, Annotated member) {
            boolean setter =
                member instanceof AnnotatedMethod
                    && ((AnnotatedMethod) member).getParameterCount() == 1;
            Class<?> type =
                setter ? ((AnnotatedMethod) member).getRawParameterType(0) : member.getRawType();
            return type == String.class && member.hasAnnotation(SfnodeId.class)
                ? new ExactText()
                : null;
          }
        });
  }

  private boolean isString(Annotated member) {
    return rule.writesString(member::hasAnnotation);
  }

  private void requireConvertible(Annotated member, JavaType type) {
    if (type.isContainerType() || (type.isReferenceType() && type.hasGenericTypes())) {
      requireConvertible(member, type.getContentType());
    } else {
      boolean ofLongs =
          type.getBindings().getTypeParameters().stream()
              .anyMatch(argument -> argument.hasRawClass(Long.class));
      rule.requireConvertible(member, type.getRawClass(), ofLongs);
    }
  }

  /** Jackson's own ignores the format. The property decides, however deep in it the array is. */
  private final class LongArrays extends StdSerializer<long[]> {
    private final ValueSerializer<long[]> usual;

    @SuppressWarnings("unchecked") // Jackson made it for this type
    LongArrays(ValueSerializer<?> usual) {
      super(long[].class);
      this.usual = (ValueSerializer<long[]>) usual;
    }

    @Override
    public ValueSerializer<?> createContextual(
        SerializationContext context, BeanProperty property) {
      return rule.writesString(mark -> property != null && property.getAnnotation(mark) != null)
          ? new Strings()
          : context.handleSecondaryContextualization(usual, property);
    }

    @Override
    public void serialize(long[] ids, JsonGenerator json, SerializationContext context) {
      (rule.allLongs ? new Strings() : usual).serialize(ids, json, context);
    }
  }

  private static final class Strings extends StdScalarSerializer<long[]> {
    Strings() {
      super(long[].class);
    }

    @Override
    public boolean isEmpty(SerializationContext context, long[] ids) {
      return ids.length == 0;
    }

    @Override
    public void serialize(long[] ids, JsonGenerator json, SerializationContext context) {
      json.writeStartArray();
      for (long id : ids) {
        json.writeString(Long.toString(id));
      }
      json.writeEndArray();
    }
  }

  /** Jackson would keep a float's digits, such as 2.1e18, as the ID. */
  private static final class ExactText extends StringDeserializer {
    @Override
    public String deserialize(JsonParser json, DeserializationContext context) {
      if (json.hasToken(JsonToken.VALUE_NUMBER_FLOAT)) {
        throw MismatchedInputException.from(json, String.class, JsonRule.FLOAT);
      }
      return super.deserialize(json, context);
    }
  }

  /** Steps aside for a property that is no ID. */
  private final class Exact extends DelegatingDeserializer {
    Exact(ValueDeserializer<?> usual) {
      super(usual);
    }

    @Override
    protected ValueDeserializer<?> newDelegatingInstance(ValueDeserializer<?> usual) {
      return new Exact(usual);
    }

    @Override
    public ValueDeserializer<?> createContextual(
        DeserializationContext context, BeanProperty property) {
      ValueDeserializer<?> exact = super.createContextual(context, property);
      return rule.refusesFloat(mark -> property != null && property.getAnnotation(mark) != null)
          ? exact
          : exact.getDelegatee();
    }

    @Override
    public Object deserialize(JsonParser json, DeserializationContext context) {
      return super.deserialize(
          new JsonParserDelegate(json) {
            /** Is how Jackson cuts a float to a long. */
            @Override
            public long getValueAsLong() {
              if (hasToken(JsonToken.VALUE_NUMBER_FLOAT)) {
                throw MismatchedInputException.from(json, long.class, JsonRule.FLOAT);
              }
              return super.getValueAsLong();
            }
          },
          context);
    }
  }
}
