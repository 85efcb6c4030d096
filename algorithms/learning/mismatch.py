"""What to say when a table does not hold what a model was trained on."""

from collections.abc import Sequence

from ..errors import InputError
from ..i18n import listing, tr


def refuse_missing(table: str, missing: Sequence[str]) -> None:
    if missing:
        raise InputError(
            tr(
                "{table} lacks variables that the model needs: {names}. Add these columns, or "
                "train a model without them.",
                table=table,
                names=listing(missing),
            )
        )


def refuse_other_unit(table: str, column: str, unit: str, trained: str) -> None:
    """Either unit may be unknown, and then nothing is refused."""
    if unit and trained and unit != trained:
        raise InputError(
            tr(
                "{table}: {column} is in {unit}, but the model was trained on {trained}. "
                "Convert the column, or train the model again.",
                table=table,
                column=column,
                unit=unit,
                trained=trained,
            )
        )
