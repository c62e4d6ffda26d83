package io.github.sfnode.sfnode.spring;

import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.config.GlobalConfig;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.metadata.TableInfo;
import com.baomidou.mybatisplus.core.metadata.TableInfoHelper;
import com.baomidou.mybatisplus.core.toolkit.GlobalConfigUtils;
import java.util.Arrays;
import java.util.List;
import org.apache.commons.logging.LogFactory;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.util.ClassUtils;

/** Gives each SqlSessionFactory of MyBatis-Plus sfnode's generator, or the application's own. */
final class MybatisPlusAdapter implements BeanPostProcessor {
  private static final String AUTOCONFIGURE = "com.baomidou.mybatisplus.autoconfigure.MybatisPlus";

  private final ObjectProvider<IdentifierGenerator> generators;
  private final StaticIdWorker idWorker;

  private Object properties;

  /** The settings in the properties, and the generator that a customizer has put there. */
  private GlobalConfig shared;

  private IdentifierGenerator customized;

  MybatisPlusAdapter(ObjectProvider<IdentifierGenerator> generators, StaticIdWorker idWorker) {
    this.generators = generators;
    this.idWorker = idWorker;
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String name) {
    if (is(bean, "Properties")) {
      properties = bean;
    }
    return bean;
  }

  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (is(bean, "AutoConfiguration") && properties != null) {
      // The customizers have just run. Next, MyBatis-Plus writes the generator bean over theirs.
      shared = (GlobalConfig) new BeanWrapperImpl(properties).getPropertyValue("globalConfig");
      customized = shared.getIdentifierGenerator();
    } else if (bean instanceof SqlSessionFactory
        && ((SqlSessionFactory) bean).getConfiguration() instanceof MybatisConfiguration) {
      adopt(name, GlobalConfigUtils.getGlobalConfig(((SqlSessionFactory) bean).getConfiguration()));
    }
    return bean;
  }

  private static boolean is(Object bean, String kind) {
    return ClassUtils.getUserClass(bean).getName().equals(AUTOCONFIGURE + kind);
  }

  @SuppressWarnings("ReferenceEquality") // two factories may have equal settings
  private void adopt(String factory, GlobalConfig config) {
    IdentifierGenerator bean = generators.getIfUnique();
    if (bean instanceof Generator && config == shared && customized != null) {
      config.setIdentifierGenerator(customized);
    } else if (bean instanceof Generator
        && config.getIdentifierGenerator() instanceof DefaultIdentifierGenerator) {
      // A factory that the application builds ignores the bean, and guesses a worker ID.
      config.setIdentifierGenerator(bean);
    }
    IdentifierGenerator used = config.getIdentifierGenerator();
    if (used instanceof Generator) {
      return;
    }
    if (bean instanceof Generator) {
      idWorker.use(used);
    }
    LogFactory.getLog(MybatisPlusAdapter.class)
        .warn(
            "MyBatis-Plus takes the IDs of "
                + factory
                + " from "
                + used
                + ". For sfnode's IDs, remove the application's own IdentifierGenerator.");
  }

  /** MyBatis-Plus casts what it gets to the key's type, however narrow. */
  static final class Generator implements IdentifierGenerator {
    private static final List<Class<?>> NARROW =
        Arrays.asList(Integer.class, Short.class, Byte.class, Float.class, Double.class);

    private final SfnodeIds ids;

    Generator(SfnodeIds ids) {
      this.ids = ids;
    }

    @Override
    public Number nextId(Object entity) {
      TableInfo table = entity == null ? null : TableInfoHelper.getTableInfo(entity.getClass());
      if (table != null
          && table.getKeyType() != null
          && NARROW.contains(ClassUtils.resolvePrimitiveIfNecessary(table.getKeyType()))) {
        throw new IllegalStateException(
            String.format(
                "%s.%s cannot hold an ID of 64 bits; make it a Long, or give it another IdType",
                entity.getClass().getName(), table.getKeyProperty()));
      }
      return ids.nextId();
    }
  }
}
