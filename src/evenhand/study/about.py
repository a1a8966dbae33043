"""The `about` section: what the report and a published summary say of the audit itself."""

from pydantic import Field

from evenhand.model.settings import Settings
from evenhand.study.values import Label


class About(Settings):
    purpose: str | None = Field(
        None, description="Opens the report: what is decided, and what any codes stand for."
    )
    date: Label | None = Field(None, description="The date of the audit.")
    auditor: Label | None = Field(None, description="Who made it.")
    period: Label | None = Field(None, description="The time that the data covers.")
    source: Label | None = Field(None, description="Where the data comes from, and what it is.")
    tool: Label | None = Field(None, description="The name of the tool that was audited.")
    in_use_since: Label | None = Field(None, description="When the tool was first used.")
    subject: str | None = Field(None, description="What to summarise; by default, the decision.")

    @property
    def asks_for_summary(self) -> bool:
        return not self.purpose or bool(self.model_dump(exclude={"purpose"}, exclude_none=True))
