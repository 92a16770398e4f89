"""How each command's time grows with the store."""

from pathlib import Path

Curves = dict[str, dict[int, float]]  # seconds, by command and size of store


def draw(tools: dict[str, Curves], path: Path) -> None:
    """One panel for each command, and in it one line for each tool."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import NullLocator, StrMethodFormatter

    commands = list(dict.fromkeys(command for curves in tools.values() for command in curves))
    figure = Figure(figsize=(2 * len(commands) + 0.6, 3.2), layout="constrained")
    (panels,) = figure.subplots(ncols=len(commands), sharex=True, sharey=True, squeeze=False)
    for command, panel in zip(commands, panels, strict=True):
        for tool, curves in tools.items():
            seconds = curves.get(command, {})
            panel.plot(list(seconds), list(seconds.values()), marker="o", label=tool)
        panel.set(xscale="log", yscale="log", title=command)
        panel.xaxis.set_major_formatter(lambda size, _: f"{size / 1000:g}k")
        panel.yaxis.set_major_formatter(StrMethodFormatter("{x:g} s"))
        panel.xaxis.set_minor_locator(NullLocator())
        panel.yaxis.set_minor_locator(NullLocator())
        panel.grid(axis="y", alpha=0.3)
        panel.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("memories in the store", size="medium")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=len(tools), frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)
