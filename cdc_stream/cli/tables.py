"""Plain tables for people."""

from collections.abc import Sequence

from rich.cells import cell_len

from cdc_stream.cli.logs import printable
from cdc_stream.service.views.shapes import ClusterSummary


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Whole numbers are set to the right."""
    cells = [[f"{c:,}" if isinstance(c, int) else printable(str(c)) for c in row] for row in rows]
    lines = [list(header), *cells]
    widths = [max(cell_len(line[column]) for line in lines) for column in range(len(header))]
    right = [isinstance(cell, int) for cell in (rows[0] if rows else header)]

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return space + cell if right[column] else cell + space

    return "\n".join(
        "  ".join(map(padded, range(len(header)), line, strict=True)).rstrip() for line in lines
    )


def cluster_table(clusters: Sequence[ClusterSummary], limit: int | None = None) -> str:
    rows = []
    for cluster in clusters[:limit]:
        in_label = cluster.label.split(", ")
        more = [keyword.word for keyword in cluster.keywords if keyword.word not in in_label]
        marks = " (pinned)" * cluster.pinned + " (dormant)" * cluster.dormant
        rows.append((cluster.id, cluster.size, cluster.label + marks, ", ".join(more[:4])))
    rest = f"\n… and {len(clusters) - len(rows)} more" * (len(clusters) > len(rows))
    return table(("cluster", "documents", "label", "more keywords"), rows) + rest
