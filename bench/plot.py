"""How each command's time grows with the store."""

from collections.abc import Mapping
from pathlib import Path


def draw(curves: Mapping[str, Mapping[int, float]], path: Path) -> None:
    """A curve's name is a command, and after a comma whose it is, if not ours."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

    figure = Figure(figsize=(7, 3.6), layout="constrained")
    axes = figure.subplots()
    commands = list(dict.fromkeys(name.partition(",")[0] for name in curves))
    for name, seconds in curves.items():
        command, _, whose = name.partition(",")
        style = {"color": f"C{commands.index(command)}", "linestyle": "--" if whose else "-"}
        axes.plot(
            list(seconds),
            [taken * 1000 for taken in seconds.values()],
            marker="s" if whose else "o",
            label=name,
            **style,
        )
    axes.set(xscale="log", yscale="log", xlabel="memories in the store", ylabel="milliseconds, whole command")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=130)
