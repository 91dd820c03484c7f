"""Help that says what to type, where Typer would show Python's types, such as <bool> and <list[str]>."""

from typing import Any

from typer.core import TyperCommand, TyperGroup, TyperOption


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
