package io.github.sfnode.sfnode.node;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLongArray;

/** A queue of ranges. Anyone may call {@link #next}; all else needs the counter's lock. */
final class Buffer {
  /** Part of a range, from which callers take IDs without a lock. */
  private static final class Window {
    /** The one word that all callers write has a cache line to itself. */
    private static final int TAKEN = 8;

    private final AtomicLongArray words = new AtomicLongArray(2 * TAKEN);
    final long first;
    final long size;

    Window(long first, long size) {
      this.first = first;
      this.size = size;
    }

    long left() {
      return Math.max(size - words.get(TAKEN), 0);
    }

    /** Returns an offset, which is past the size if the window was empty. */
    long take(long count) {
      return words.getAndAdd(TAKEN, count);
    }

    /** Fills ids from a position on as far as it can, or returns -1 if that is less than least. */
    int claim(long[] ids, int position, long least) {
      while (true) {
        long taken = words.get(TAKEN);
        int count = (int) Math.min(Math.max(size - taken, 0), ids.length - position);
        if (count < least) {
          return -1;
        } else if (words.compareAndSet(TAKEN, taken, taken + count)) {
          for (int i = 0; i < count; i++) {
            ids[position + i] = first + taken + i;
          }
          return count;
        }
      }
    }
  }

  private volatile Window current = new Window(0, 0);

  /** Is the current window too, except between {@link #handOut} and {@link #publish}. */
  private Window head = current;

  private final Queue<Window> queue = new ArrayDeque<>(4);
  private long queued;

  /** Returns 0 if the current window is empty. */
  long next() {
    Window window = current;
    long offset = window.take(1);
    return offset < window.size ? window.first + offset : 0;
  }

  long size() {
    return queued + head.left();
  }

  /**
   * Queues a range with its last reserve IDs in a window of their own. The caller who opens that
   * window takes the lock, and so notices that it is time to fetch.
   */
  void add(long from, long to, long reserve) {
    long late = Math.max(to - reserve, from);
    if (from < late) {
      queue.add(new Window(from, late - from));
    }
    queue.add(new Window(late, to - late));
    queued += to - from;
  }

  /** Fills all of ids, or takes nothing. The windows that it opens stay hidden until published. */
  boolean handOut(long[] ids) {
    int filled = head.claim(ids, 0, ids.length - queued);
    while (0 <= filled && filled < ids.length) {
      head = queue.remove();
      queued -= head.size;
      filled += head.claim(ids, filled, 0);
    }
    return filled >= 0;
  }

  void publish() {
    current = head;
  }

  /** Abandons each window that starts below a value, even for a caller who has just loaded it. */
  void dropBelow(long value) {
    if (head.first < value) {
      head.take(head.size);
    }
    queue.removeIf(window -> window.first < value);
    queued = queue.stream().mapToLong(window -> window.size).sum();
  }
}
