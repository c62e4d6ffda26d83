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

  /**
   * The node is {@link #held} if it inherits. Its ID time must then start no later than the past's
   * line, and its IDs at the floor.
   *
   * @param past is null without a journal
   */
  Protocol(Rules rules, Past past) {
    super(rules);
    if (past == null) {
      return;
    }
    renewedAt = past.renewedAt;
    long first = max(max(past.floor, past.line + 1), past.span.from);
    heir = past.offered && first < past.span.until && first <= past.wall + Rules.MAX_RESTART_WAIT;
    unchecked = !heir;
    if (heir) {
      reserved = past.span;
      worker = past.worker;
      usableUntil = past.span.until;
      floor = first;
      shaken = true;
    }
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
        return afterRefusal();
      case DISOWNED:
        return afterDisowning();
      case OLDER:
        return create();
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
      case MENDING:
        return afterMending();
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
        return report();
      case REPORTING:
        return afterReporting();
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
    if (fenceOwed) {
      return fence();
    }
    return lostWrite != 0 ? report() : release();
  }

  private Action release() {
    Action action = new Action(Phase.RELEASING).span(floor, 0);
    action.keep = heir;
    return action;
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
      floor = max(floor, seen.recorded + 1);
    }
    if (held()
        && !shaken
        && !fenceOwed
        && !lapsed()
        && !outside()
        && !fenced()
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

  private Action meetNoCluster() {
    return rules.noCreate && !member() && (round.listened || !rules.roster)
        ? refuse(Reason.NO_CLUSTER)
        : create();
  }

  /** Lets a member put the cluster back, with a fence, before a newcomer writes one with none. */
  private Action create() {
    if (member()) {
      return new Action(Phase.CREATING).span(0, max(notBefore, fenceEnd()));
    }
    return rules.roster && !round.listened ? listen() : new Action(Phase.CREATING);
  }

  /** Stops at once: the new cluster knows nothing of this node's span. */
  private Action meetOtherCluster() {
    if (!held() && lostWrite != 0) {
      return report();
    }
    if (!held()) {
      return refuse(Reason.OTHER_CLUSTER);
    }
    lostWrite = renewedAt;
    countLoss();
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
    round.timed = true;
    if (seen.storeTime != 0) {
      round.lead = max(0, seen.storeTime - seen.now);
    }
    if (fenceOwed) {
      return fence();
    }
    if (held()) {
      return renewUnlessBarred();
    }
    if (unchecked) {
      return new Action(Phase.MENDING);
    }
    return lostWrite != 0 ? report() : seek();
  }

  /** Sets no fence, which would keep a whole fleet out after a power cut. */
  private Action afterMending() {
    if (seen.outcome != Outcome.REPAIRED) {
      return seek();
    }
    unchecked = false;
    mended = true;
    lostWrite = renewedAt;
    countLoss();
    return report();
  }

  private Action seek() {
    if (fenced()) {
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

  /** The forgotten IDs of a silent cluster may reach as far as the store's time. */
  private Action claim(boolean silent) {
    Span first = firstSpan();
    long from = silent && rules.maxSkew != 0 && !joined ? max(first.from, latest()) : first.from;
    Action action = new Action(Phase.CLAIMING).span(from, first.until).at(now());
    action.alive = now();
    action.scatter = silent;
    action.prefer = mended && !joined;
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
    unchecked = false;
    return new Action(Phase.CONFIRMING);
  }

  private Action renewUnlessBarred() {
    return barred() != null ? stop(barred()) : renew();
  }

  /** Writes at once even when the node is unsure, since only a write can prove a loss. */
  private Action renew() {
    if (latest() - renewedAt > rules.freshFor() && !round.listened) {
      sureFrom = seen.uptime + rules.patience();
    }
    Action action =
        new Action(Phase.RENEWING).span(0, max(now() + reservation(), reserved.until + 1));
    round.marked = sure() && !fenceOwed;
    action.alive = round.marked ? now() : 0;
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
    disowned = false;
    if (fenceOwed) {
      return round.timed ? fence() : new Action(Phase.TIMING);
    }
    if (!lapsed()) {
      return mayMove() ? move() : issue();
    }
    return rules.roster && !sure() ? look() : new Action(Phase.CONFIRMING);
  }

  private void proveLoss() {
    fenceOwed = true;
    lostWrite = renewedAt;
    countLoss();
  }

  private void countLoss() {
    if (!lossCounted) {
      losses++;
      lossCounted = true;
      loss = exposed();
    }
  }

  private Action fence() {
    return new Action(Phase.FENCING).span(0, fenceEnd());
  }

  private Action report() {
    return new Action(Phase.REPORTING).span(lostWrite, 0).at(latest());
  }

  /** Takes a refusal for the end too, since a node may have no rights on the counters. */
  private Action afterReporting() {
    lostWrite = 0;
    if (closing) {
      return release();
    }
    if (round.ending) {
      return endRound();
    }
    // A newcomer reads its mended name record, and does not listen a second time.
    return member() ? beginRound() : new Action(Phase.READING);
  }

  /** Stops a node that can put back nothing, once the others have had a moment to do so. */
  private Action afterDisowning() {
    if ((phase == Phase.RENEWING && notBefore >= usableUntil) || !held() || !joined) {
      return refuse(Reason.STORE_REFUSED);
    }
    if (disowned) {
      return stop(Reason.LOCKED_OUT);
    }
    disowned = true;
    shaken = true;
    return new Action(Phase.RESTING).lasting(Rules.REACTION).because(Reason.STORE_REFUSED);
  }

  private Action afterConfirming() {
    if (seen.outcome == Outcome.ABSENT) {
      return meetNoCluster();
    }
    noteCluster();
    return barred() != null ? stop(barred()) : issue();
  }

  private Action issue() {
    Action action = new Action(Phase.ISSUING).span(reserved.from, reserved.until);
    action.records = shaken || !round.marked || seen.uptime >= recordsDue;
    if (action.records) {
      recordsDue = seen.uptime + Rules.RECORDS_INTERVAL;
    }
    joined = true;
    heir = false;
    usableUntil = reserved.until;
    shaken = false;
    lossCounted = false;
    return action.lasting(round.step);
  }

  private Action afterIssuing() {
    long beganAt = round.beganAt;
    round = new Round();
    round.beganAt = beganAt;
    if (shaken) { // an heir without its store
      return beginRound();
    }
    round.ending = lostWrite != 0;
    return round.ending ? report() : endRound();
  }

  private Action endRound() {
    return outside() && sure() && !fenced() ? claimToMove() : rest();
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
    action.records = true;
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
      heir = false;
      disowned = false;
    }
    return beginRound();
  }

  /** Lets an heir issue without the store, as the last holder would have. */
  private Action retry() {
    shaken = true;
    if (heir && !closing && seen.now < usableUntil) {
      joined = true;
      heir = false;
      return new Action(Phase.ISSUING)
          .span(reserved.from, usableUntil)
          .because(Reason.STORE_FAILED);
    }
    long pause = min(Rules.MAX_RETRY_PAUSE, rules.heartbeat());
    return new Action(Phase.RESTING).lasting(pause).because(Reason.STORE_FAILED);
  }

  private Action afterRefusal() {
    if (phase == Phase.MENDING || phase == Phase.REPORTING) {
      return afterPhase();
    }
    if (phase == Phase.CLAIMING && held()) {
      return rest().because(Reason.CANNOT_MOVE);
    }
    if (phase == Phase.TIMING && held()) { // only renewing shows whose the worker ID is
      round.timed = true;
      return renewUnlessBarred();
    }
    return refuse(Reason.STORE_REFUSED);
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
