package io.github.sfnode.sfnode.spring;

import java.util.function.BooleanSupplier;
import org.springframework.boot.availability.ApplicationAvailabilityBean;
import org.springframework.boot.availability.AvailabilityState;
import org.springframework.boot.availability.ReadinessState;

/**
 * Makes an application that says it is ready refuse traffic while it has no IDs. It publishes no
 * event, so it never undoes a refusal of the application's own.
 */
final class Readiness extends ApplicationAvailabilityBean {
  private final BooleanSupplier canIssue;

  Readiness(BooleanSupplier canIssue) {
    this.canIssue = canIssue;
  }

  @Override
  public <S extends AvailabilityState> S getState(Class<S> type) {
    S state = super.getState(type);
    return state == ReadinessState.ACCEPTING_TRAFFIC && !canIssue.getAsBoolean()
        ? type.cast(ReadinessState.REFUSING_TRAFFIC)
        : state;
  }
}
