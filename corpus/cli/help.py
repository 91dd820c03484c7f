"""The overview of `corpus --help`, and help that says what to type where Typer would show types such as <bool>."""

from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption

# Every command, in the order of use. Each line has to fit beside its name in 80 columns.
OVERVIEW = {
    "Build a corpus": {
        "demo": "Start here: build the bundled sample of made-up posts.",
        "build": "Turn files of posts into a snapshot: the five steps below.",
        "ingest": "Store the posts of dumps, archives and tables.",
        "label": "Label them by emoticons, a function or an LLM.",
        "filter": "Show how many of them each rule would drop.",
        "tag": "Give each word its lemma and part of speech.",
        "snapshot": "Freeze a selection as a corpus; list and compare snapshots.",
        "collect": "Fetch posts from Bluesky for free, or from X for money.",
        "explain": "Show what each step makes of one text.",
        "cues": "Show which emoticons and emoji mean what.",
    },
    "Look at it": {
        "vocab": "Show the most positive and the most negative words.",
        "shares": "Show each class's share over time, with intervals.",
        "trends": "Show how often words are used over time.",
        "stats": "Show sizes, growth and parts of speech by class.",
        "search": "Find stored posts.",
        "concordance": "Show a word or a sequence in context.",
        "sql": "Run a query that cannot write.",
        "audit": "Check a snapshot for leaks and confounds.",
        "report": "Write a snapshot's tables and plots as one HTML file.",
        "serve": "Read and annotate the corpus in a browser.",
    },
    "Annotate and train": {
        "annotate": "Label a sample yourself, one key a post.",
        "task": "Share a sample out to a team, and settle its disputes.",
        "agreement": "Compare two labellers.",
        "lexicon": "Store sentiment lexicons, which improve models.",
        "vectors": "Train or load word vectors.",
        "model": "Train a model, test it and pass it on.",
        "predict": "Label texts, a file or stored posts with a model.",
        "experiment": "Compare methods, and measure their decay over time.",
    },
    "Publish and maintain": {
        "export": "Write a snapshot's splits, recipe and dataset card.",
        "update": "Add new posts, and freeze a snapshot's next version.",
        "labeller": "List sets of labels, say who made them, or drop them.",
        "forget": "Erase posts or authors for good.",
        "unban": "Let what was forgotten be ingested again.",
        "db": "Describe, upgrade, copy or prune the database.",
    },
}


def _hide_types(parameters: list[Any]) -> None:
    for parameter in parameters:
        if not isinstance(parameter, TyperOption) or parameter.is_flag:
            parameter.display_type_rich = lambda ctx: None
        elif parameter.multiple and parameter.metavar is None:
            parameter.metavar = parameter.opts[0].lstrip("-").upper()


class PlainCommand(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


class PlainGroup(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _hide_types(self.get_params(ctx))
        super().format_help(ctx, formatter)


class RootGroup(PlainGroup):
    """Lists the commands as OVERVIEW has them."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [name for lines in OVERVIEW.values() for name in lines]

    def format_help(self, ctx: Any, formatter: Any) -> None:
        for heading, lines in OVERVIEW.items():
            for name, line in lines.items():
                command: Any = self.commands[name]
                command.rich_help_panel = heading
                command.short_help = line
        super().format_help(ctx, formatter)
