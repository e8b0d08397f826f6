"""Waits on one descriptor. They use poll, since select fails on a number above 1023."""

import select


def is_readable(descriptor, within_seconds):
    """A process's descriptor is readable once that process has ended."""
    return _has_event(descriptor, select.POLLIN, within_seconds)


def has_hung_up(connection, within_seconds):
    """Whether the other end has closed, even if what it sent is still unread."""
    return _has_event(connection, select.POLLRDHUP, within_seconds)


def _has_event(descriptor, event, within_seconds):
    watch = select.poll()
    watch.register(descriptor, event)
    return bool(watch.poll(within_seconds * 1000))
