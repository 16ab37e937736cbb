"""What is declared about each field of a task. Flags, tool schemas and the reference derive from it."""

from collections.abc import Collection
from typing import Literal

from polyroute.formats.schema import FieldNote

Group = Literal["What", "Batch", "Size", "Nature", "Choice", "Proof", "Cost"]
Setter = Literal["plan", "orchestrator", "session", "client", "part"]
"""A person and an MCP client may set every field. These are offered only some: the model behind
`--plan`, an orchestrator for its leaves, Hermes's `delegate_task`, and a task or subtask in an MCP schema."""


class About(FieldNote, frozen=True):
    group: Group
    help: str
    inherited: bool = False
    """A subtask or domain that leaves it unset takes the whole task's."""
    set_by: Collection[Setter] = ()
    value: str = "N"
    """What its flag's value is called."""
