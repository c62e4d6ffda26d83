package io.github.sfnode.sfnode.node;

import static java.lang.Math.max;
import static java.lang.Math.min;

import io.github.sfnode.sfnode.node.Action.Phase;
import io.github.sfnode.sfnode.node.Action.Reason;
import io.github.sfnode.sfnode.node.Observation.Outcome;

/**
 * All that a node decides, with no clock, lock, logger or I/O. It follows the Go package
 * internal/protocol method for method, and replays its test vectors. That package says why the
 * steps keep IDs unique; change them there first.
 */
final class Protocol extends State {
  private Span loss;

  Protocol(Rules rules) {
    super(rules);
  }

  static Action firstAction() {
    return new Action(Phase.READING);
  }

  /** Takes the outcome of the last action, and returns the next action. */
  Action step(Observation observation) {
    seen = observation;
    loss = null;
    Action action = next();
    action.loss = loss;
    phase = action.phase;
    askedAt = seen.now;
    return action;
  }

  private Action next() {
    switch (seen.outcome) {
      case CLOSE_ASKED:
        closing = true;
        return new Action(Phase.STOPPING);
      case FAILED:
        return retry();
      case REFUSED:
        return phase == Phase.CLAIMING && held()
            ? rest().because(Reason.CANNOT_MOVE)
            : refuse(Reason.STORE_REFUSED);
      case DIFFERENT:
        return meetOtherCluster();
      default:
        return afterPhase();
    }
  }

  private Action afterPhase() {
    switch (phase) {
      case READING:
        return afterReading();
      case CREATING:
        return afterCreating();
      case TIMING:
        return afterTiming();
      case LOOKING:
        return afterLooking();
      case LISTENING:
        round.listened = true;
        return new Action(Phase.READING);
      case CLAIMING:
        return afterClaiming();
      case RENEWING:
        return afterRenewing();
      case FENCING:
        notBefore = seen.notBefore;
        fenceOwed = false;
        return beginRound();
      case CONFIRMING:
        return afterConfirming();
      case ISSUING:
        return afterIssuing();
      case RESTING:
        shaken |= seen.outcome == Outcome.WOKEN;
        return beginRound();
      case STOPPING:
        return afterStopping();
      default:
        return new Action(Phase.ENDED);
    }
  }

  private Action beginRound() {
    round = new Round();
    round.beganAt = seen.uptime;
    if (!closing) {
      return new Action(Phase.READING);
    }
    return fenceOwed ? fence() : new Action(Phase.RELEASING).span(floor, 0);
  }

  private Action afterReading() {
    if (seen.outcome == Outcome.ABSENT) {
      return meetNoCluster();
    }
    tick = seen.tick;
    noteCluster();
    if (!member()) {
      if (seen.recorded - seen.now > Rules.MAX_RESTART_WAIT) {
        return refuse(Reason.CLOCK_BEHIND);
      }
      floor = seen.recorded + 1;
    }
    if (held()
        && !shaken
        && !fenceOwed
        && !lapsed()
        && !outside()
        && notBefore <= usableUntil
        && seen.wallLead < Rules.MIN_STEP) {
      return renew(); // nothing calls for a second opinion on the time
    }
    return new Action(Phase.TIMING);
  }

  private void noteCluster() {
    notBefore = seen.notBefore;
    workers = seen.workers;
    resizedAt = seen.resizedAt;
  }

  /** Lets a member put the cluster back before a newcomer creates another. */
  private Action meetNoCluster() {
    if (member()) {
      return new Action(Phase.CREATING).span(0, max(notBefore, latest() + rules.fenceLength()));
    }
    if (rules.roster && !round.listened) {
      return listen();
    }
    return rules.noCreate ? refuse(Reason.NO_CLUSTER) : new Action(Phase.CREATING);
  }

  /** Stops at once: the new cluster knows nothing of this node's span. */
  private Action meetOtherCluster() {
    if (!held()) {
      return refuse(Reason.OTHER_CLUSTER);
    }
    reportLoss();
    return stop(Reason.OTHER_CLUSTER);
  }

  private Action afterCreating() {
    if (seen.outcome == Outcome.DONE && member()) {
      proveLoss();
    }
    return new Action(Phase.READING);
  }

  private Action afterTiming() {
    if (!member() && !storeAgrees(0)) {
      return refuse(Reason.CLOCK_SKEW);
    }
    // ID time follows the wall clock only if the store's agrees, so one wrong host spoils nothing.
    boolean stepped = seen.wallLead >= Rules.MIN_STEP;
    stepDoubted = stepped && !storeAgrees(seen.wallLead);
    round.step = stepped && !stepDoubted ? seen.wallLead : 0;
    if (seen.storeTime != 0) {
      round.lead = max(0, seen.storeTime - seen.now);
    }
    if (fenceOwed) {
      return fence();
    }
    if (held()) {
      return barred() != null ? stop(barred()) : renew();
    }
    if (now() < notBefore) {
      return refuse(Reason.FENCED);
    }
    return rules.roster ? look() : claim(false);
  }

  private Action look() {
    Span fresh = freshMarks();
    return new Action(Phase.LOOKING).span(fresh.from, fresh.until);
  }

  private Action listen() {
    return new Action(Phase.LISTENING).lasting(rules.patience());
  }

  private Action afterLooking() {
    boolean silent = seen.outcome == Outcome.ABSENT;
    if (silent && !round.listened) {
      return listen();
    }
    return held() ? new Action(Phase.CONFIRMING) : claim(silent);
  }

  private Action claim(boolean scatter) {
    Span first = firstSpan();
    Action action = new Action(Phase.CLAIMING).span(first.from, first.until).at(now());
    action.alive = now();
    action.scatter = scatter;
    return action;
  }

  private Action afterClaiming() {
    if (held()) {
      round.next = seen.span;
      round.nextWorker = seen.worker;
      return new Action(Phase.READING);
    }
    reserved = seen.span;
    worker = seen.worker;
    usableUntil = seen.span.from;
    renewedAt = askedAt + round.step;
    sureFrom = 0;
    return new Action(Phase.CONFIRMING);
  }

  /** Writes at once even when the node is unsure, since only a write can prove a loss. */
  private Action renew() {
    if (latest() - renewedAt > rules.freshFor() && !round.listened) {
      sureFrom = seen.uptime + rules.patience();
    }
    Action action = new Action(Phase.RENEWING).span(0, now() + reservation());
    action.alive = sure() ? now() : 0;
    return action;
  }

  private Action afterRenewing() {
    if (seen.outcome == Outcome.TAKEN) {
      // A successor starts where the stored reservation ends, so this one was not stored.
      if (seen.span.from < reserved.until) {
        proveLoss();
        loss = exposed();
      }
      return stop(Reason.WORKER_LOST);
    }
    if (seen.outcome == Outcome.REPAIRED) {
      proveLoss();
    }
    reserved = seen.span;
    renewedAt = askedAt + round.step;
    if (fenceOwed) {
      return fence();
    }
    if (!lapsed()) {
      return mayMove() ? move() : issue();
    }
    return rules.roster && !sure() ? look() : new Action(Phase.CONFIRMING);
  }

  private void proveLoss() {
    fenceOwed = true;
    reportLoss();
  }

  private void reportLoss() {
    if (!lossCounted) {
      losses++;
      lossCounted = true;
      loss = exposed();
    }
  }

  private Action fence() {
    return new Action(Phase.FENCING).at(latest()).lasting(rules.fenceLength());
  }

  private Action afterConfirming() {
    if (seen.outcome == Outcome.ABSENT) {
      return meetNoCluster();
    }
    noteCluster();
    return barred() != null ? stop(barred()) : issue();
  }

  private Action issue() {
    joined = true;
    usableUntil = reserved.until;
    shaken = false;
    lossCounted = false;
    return new Action(Phase.ISSUING).span(reserved.from, reserved.until).lasting(round.step);
  }

  private Action afterIssuing() {
    long beganAt = round.beganAt;
    round = new Round();
    round.beganAt = beganAt;
    return outside() && sure() && now() >= notBefore ? claimToMove() : rest();
  }

  /** Reserves no less than the node has, so the new span cannot lapse before the old one. */
  private Action claimToMove() {
    Span first = firstSpan();
    return new Action(Phase.CLAIMING).span(first.from, max(first.until, usableUntil)).at(now());
  }

  private Action move() {
    reserved = round.next;
    worker = round.nextWorker;
    Action action = issue();
    action.move = true;
    return action;
  }

  private Action rest() {
    Action action = new Action(Phase.RESTING);
    action.watch = rules.watched;
    return action.lasting(max(0, round.beganAt + rules.heartbeat() - seen.uptime));
  }

  private static Action stop(Reason reason) {
    return new Action(Phase.STOPPING).because(reason);
  }

  /** Here the node learns its last ID: a release, or the next claim, must come after it. */
  private Action afterStopping() {
    floor = max(floor, seen.unusedFrom);
    if (!closing) {
      reserved = Span.NONE;
      usableUntil = 0;
      renewedAt = 0;
    }
    return beginRound();
  }

  private Action retry() {
    shaken = true;
    long pause = min(Rules.MAX_RETRY_PAUSE, rules.heartbeat());
    return new Action(Phase.RESTING).lasting(pause).because(Reason.STORE_FAILED);
  }

  /** Ends a join or a close. A member keeps trying, since the cause may go away. */
  private Action refuse(Reason reason) {
    if (!joined || closing) {
      return new Action(Phase.ENDED).because(reason);
    }
    shaken = true;
    return new Action(Phase.RESTING).lasting(rules.heartbeat()).because(reason);
  }
}
