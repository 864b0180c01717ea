"""Plain tables for people."""

from collections.abc import Sequence

from rich.cells import cell_len

from cdc_stream.cli.logs import printable
from cdc_stream.service.views.shapes import ClusterSummary, ThemeSummary


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Whole numbers are set to the right."""
    cells = [[f"{c:,}" if isinstance(c, int) else printable(str(c)) for c in row] for row in rows]
    lines = [list(map(printable, header)), *cells]
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(header))]
    right = [any(isinstance(row[column], int) for row in rows) for column in range(len(header))]

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return space + cell if right[column] else cell + space

    return "\n".join(
        "  ".join(map(padded, range(len(header)), line, strict=True)).rstrip() for line in lines
    )


def cluster_table(themes: Sequence[ThemeSummary], limit: int | None = None) -> str:
    """Each theme, with its clusters below it: in all, the `limit` largest."""
    ranked = sorted((c for theme in themes for c in theme.clusters), key=lambda c: -c.size)
    shown, rows = {cluster.id for cluster in ranked[:limit]}, []
    is_nested = any(len(theme.clusters) != 1 for theme in themes)
    for theme in themes:
        rows += [_row(theme, "", "")] * is_nested
        for cluster in theme.clusters:
            marks = " (pinned)" * cluster.pinned + " (dormant)" * cluster.dormant
            marks += " (ignored)" * cluster.ignored
            rows += [_row(cluster, "  " * is_nested, marks)] * (cluster.id in shown)
    rest = f"\n… and {len(ranked) - len(shown)} more clusters" * (len(ranked) > len(shown))
    return table(("id", "documents", "label", "trend", "more keywords"), rows) + rest


def trend_mark(ratio: float) -> str:
    return "" if ratio == 1 else f"{'▲' if ratio > 1 else '▼'}{ratio:.1f}×"


def _row(subject: ThemeSummary | ClusterSummary, indent: str, marks: str) -> tuple[object, ...]:
    in_label, trend = subject.label.replace(",", "").split(), trend_mark(subject.trend or 1)
    more = [keyword.word for keyword in subject.keywords if keyword.word not in in_label]
    return subject.id, subject.size, indent + subject.label + marks, trend, ", ".join(more[:4])
