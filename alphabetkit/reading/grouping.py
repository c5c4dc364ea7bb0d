"""Cutting a stream into batches of bounded size."""

from collections.abc import Callable, Iterable, Iterator


def grouped[Item](
    items: Iterable[Item],
    weight: Callable[[Item], int],
    limit: int,
    key: Callable[[Item], object] | None = None,
) -> Iterator[list[Item]]:
    """Neighbours whose weights just reach the limit; the last group may not. Those of one ``key`` stay together."""
    group: list[Item] = []
    total = 0
    for item in items:
        if total >= limit and not (key and key(item) == key(group[-1])):
            yield group
            group, total = [], 0
        group.append(item)
        total += weight(item)
    if group:
        yield group
