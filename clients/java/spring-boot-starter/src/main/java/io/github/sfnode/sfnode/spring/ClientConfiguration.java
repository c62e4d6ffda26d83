package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.SfnodeClient;
import java.nio.file.Paths;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.util.StringUtils;

/** The client of the daemons in sfnode.urls. */
@Configuration(proxyBeanMethods = false)
@Conditional(Mode.IsDaemons.class)
final class ClientConfiguration {
  @Bean(destroyMethod = "")
  @ConditionalOnMissingBean
  SfnodeClient sfnodeClient(SfnodeProperties properties, LastToClose lastToClose) {
    SfnodeClient.Builder builder =
        Setting.hidden(
            "urls", () -> SfnodeClient.builder(properties.getUrls().toArray(new String[0])));
    SfnodeProperties.Client settings = properties.getClient();
    Setting.apply("client.name", settings.getName(), builder::clientName);
    Setting.apply("client.timeout", settings.getTimeout(), builder::timeout);
    Setting.apply("client.failover-after", settings.getFailoverAfter(), builder::failoverAfter);
    Setting.apply("client.max-age", settings.getMaxAge(), builder::maxAge);
    settings
        .getSegmentReserve()
        .forEach(
            (name, reserve) ->
                Setting.apply(
                    "client.segment-reserve[" + name + "]",
                    reserve,
                    ids -> builder.segmentReserve(name, ids)));
    if (StringUtils.hasText(settings.getToken())) {
      Setting.hidden("client.token", () -> builder.token(settings.getToken()));
    }
    if (StringUtils.hasText(settings.getTokenFile())) {
      builder.tokenFile(Paths.get(settings.getTokenFile().trim()));
    }
    // Only the token file can be refused this late.
    SfnodeClient client = Setting.hidden("client.token-file", builder::build);
    lastToClose.add(client::close);
    return client;
  }
}
