"""Adding, changing and removing a register's rows: all of a batch, or none of it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import ProtectedError, Q, QuerySet, Value
from django.db.models.functions import Lower
from django.utils import timezone

from apps.core import audit
from apps.core.bulk import insert
from apps.core.inputs.schema import validate
from apps.core.inputs.sheets import Rows
from apps.studies.access import hold
from apps.studies.models import Member, StudyRecord
from apps.studies.registers.declaration import Reference, Register, Values, with_only_key_required
from biomarker_science.refusal import Problem, Refusal

Key = tuple[str, ...]


@dataclass
class Change:
    row: int
    record: str
    field: str
    old: Any
    new: Any


@dataclass
class Saved:
    dry_run: bool
    created: int = 0
    changed: int = 0
    unchanged: int = 0
    changes: list[Change] = field(default_factory=list)
    ids: list[UUID] = field(default_factory=list)


def _key(values: Values, names: Collection[str]) -> Key:
    return tuple(values[name].lower() for name in names)


def _among(rows: QuerySet[Any], path: str, texts: set[str]) -> QuerySet[Any]:
    lowered = Q(lowered__in={text.lower() for text in texts})
    # Postgres and Python may differ on the lower case of letters outside ASCII.
    as_typed = Q(**{f"{path}__in": [text for text in texts if not text.isascii()]})
    return rows.alias(lowered=Lower(path)).filter(lowered | as_typed)


class _Referred(NamedTuple):
    pk: UUID
    spelling: Key
    is_closed: bool


def _referred(reference: Reference, rows: list[Values], by: Member) -> dict[Key, _Referred]:
    """The rows that may be named."""
    candidates = reference.rows(by)
    if not reference.listed:
        name, path = next(iter(reference.fields.items()))
        candidates = _among(candidates, path, {row[name] for row in rows if row.get(name)})
    closed = reference.closed[0] if reference.closed else Value(False)
    found = candidates.values_list("pk", closed, *reference.fields.values())
    return {
        tuple(text.lower() for text in spelling): _Referred(pk, tuple(spelling), bool(closed))
        for pk, closed, *spelling in found
    }


class _Batch:
    def __init__(self, register: Register, rows: Rows, by: Member) -> None:
        self.register, self.by = register, by
        self.schema = register.schema_of(by.study)
        self.names, built_in = list(self.schema.model_fields), register.schema.model_fields
        self.own = [name for name in self.names if name not in built_in]
        self.paths = {n: path for n in built_in if "__" not in (path := register.path(n))}
        self.problems = list(rows.problems)
        self.faulty: dict[int, set[str | None]] = {}
        self.sent = rows.values
        self.given = dict(self._validated(rows))
        first = register.key[0]
        named = {values[first] for values in self.given.values()}
        everyone = register.model._default_manager.filter(study=by.study)
        keys = _among(everyone, register.path(first), named).values_list(
            *map(register.path, register.key)
        )
        self.taken = {tuple(text.lower() for text in key) for key in keys}
        visible = register.stored(_among(register.rows(by), register.path(first), named), by.study)
        self.stored = {_key(values, register.key): values for values in visible}
        named_rows = [*self.given.values(), *visible]
        self.referred = [(r, _referred(r, named_rows, by)) for r in register.references]
        fields = self.schema.model_fields
        self.defaults = {
            name: info.default for name, info in fields.items() if not info.is_required()
        }
        for reference, found in self.referred:
            if reference.listed and not reference.blank and len(found) == 1:
                [only] = found.values()
                self.defaults |= zip(reference.fields, only.spelling, strict=True)

    def _validated(self, rows: Rows) -> Iterator[tuple[int, Values]]:
        schema = with_only_key_required(self.schema, self.register.key)
        # An exported row can be sent back as it is.
        derived = {c.name for c in self.register.columns} - set(self.schema.model_fields)
        empty = {n: f.default for n, f in self.schema.model_fields.items() if not f.is_required()}
        first_at: dict[Key, int] = {}
        for row, raw in rows.values.items():
            if isinstance(raw, dict):
                raw = {
                    n: empty.get(n) if v is None else v for n, v in raw.items() if n not in derived
                }
            try:
                data = validate(schema, raw, row=row)
            except Refusal as refusal:
                self.problems += refusal.problems
                # The row's sound cells are still checked, so that one pass finds every fault.
                self.faulty[row] = faulty = {problem.field for problem in refusal.problems}
                if not faulty.isdisjoint([None, *self.register.key]):
                    continue
                data = validate(schema, {n: v for n, v in raw.items() if n not in faulty}, row=row)
            values = {
                name: _plain(name not in self.own, getattr(data, name))
                for name in data.model_fields_set
            }
            earlier = first_at.setdefault(_key(values, self.register.key), row)
            if earlier == row:
                yield row, values
            else:
                message = f"This {self.register.noun} stands in an earlier row too. Keep one."
                where = f"{self.label(values)}, row {earlier}"
                self.problems.append(Problem(message, row, self.register.key[-1], where))

    def label(self, values: Values) -> str:
        return " ".join(values[name] for name in self.register.key)

    def complete(self, row: int) -> tuple[Values, Values | None, dict[str, Any]] | None:
        """A row's whole new values, its old ones, and the IDs that it refers to."""
        register, given, before = self.register, self.given[row], len(self.problems)
        key = _key(given, register.key)
        old = self.stored.get(key)
        spelling = {name: old[name] for name in register.key} if old else {}
        new = {**(old or self.defaults), **given, **spelling}
        if missing := [name for name in self.names if name not in new]:
            message = f"This is required for a new {register.noun}."
            self.problems += [
                Problem(message, row, name)
                for name in missing
                if name not in self.faulty.get(row, ())
            ]
            return None
        ids: dict[str, Any] = {}
        for reference, found in self.referred:
            named = _key(new, reference.fields)
            if named in found:
                ids[f"{reference.attribute}_id"], stored, is_closed = found[named]
                new |= zip(reference.fields, stored, strict=True)
                is_new = old is None or named != _key(old, reference.fields)
                if reference.closed and is_closed and is_new:
                    name = next(iter(reference.fields))
                    self.problems.append(Problem(reference.closed[1], row, name, new[name]))
            elif reference.blank and named in [("",), (reference.blank,)]:
                ids[f"{reference.attribute}_id"] = None
                new |= dict.fromkeys(reference.fields, reference.blank)
            else:
                message = reference.missing
                if reference.listed and found:
                    names = sorted(other.spelling[0] for other in found.values())
                    message += f" Use: {', '.join(names)}."
                value = " ".join(new[name] for name in reference.fields)
                self.problems.append(Problem(message, row, list(reference.fields)[-1], value))
        if len(self.problems) == before and old is None and key in self.taken:
            message = "Another site already uses this."
            self.problems.append(Problem(message, row, register.key[-1], self.label(new)))
        for name, message in register.set_elsewhere.items():
            held = old[name] if old else None
            if str(self.sent[row].get(name, held) or "") != str(held or ""):
                self.problems.append(Problem(message, row, name))
        for name, message in register.check(new, old, self.by):
            self.problems.append(Problem(message, row, name))
        return (new, old, ids) if len(self.problems) == before else None

    def attributes(self, new: Values) -> dict[str, Any]:
        attributes = {path: new[name] for name, path in self.paths.items()}
        if self.register.extensible:
            attributes["extra"] = {
                name: new[name] for name in self.own if new[name] not in (None, "")
            }
        return attributes


def _plain(built_in: bool, value: Any) -> Any:
    """A study's own fields are stored as JSON, where a date is its ISO text and "" is absent."""
    if not built_in and value == "":
        return None
    is_date = isinstance(value, date) and not isinstance(value, datetime)
    return value.isoformat() if is_date and not built_in else value


@transaction.atomic
def save(
    register: Register, rows: Rows, *, by: Member, update: bool, dry_run: bool = False
) -> Saved:
    """Add rows and, with `update`, change stored ones. A row that is already so is left alone."""
    by.require(register.write)
    hold(by.study)
    batch, saved = _Batch(register, rows, by), Saved(dry_run)
    added: list[StudyRecord] = []
    changed: list[StudyRecord] = []
    entries, written = [], set[str]()
    for row in batch.given:
        if (completed := batch.complete(row)) is None:
            continue
        new, old, ids = completed
        label = batch.label(new)
        differing = [n for n in batch.names if old is None or old[n] != new[n]]
        pk = old["id"] if old else uuid4()
        if old or not dry_run:
            saved.ids.append(pk)
        if not differing:
            saved.unchanged += 1
            continue
        if old is None:
            saved.created += 1
        elif update:
            saved.changed += 1
            saved.changes += [Change(row, label, name, old[name], new[name]) for name in differing]
        else:
            message = f"This {register.noun} is already stored, with other values. Edit it instead."
            batch.problems.append(Problem(message, row, register.key[-1], label))
        if dry_run or batch.problems:
            continue
        # Timed under the study's lock, so that `changed_since` never misses a slower writer.
        attributes = {**batch.attributes(new), **ids, "updated_at": timezone.now()}
        written |= set(attributes)
        record = register.model(id=pk, study_id=by.study_id, **attributes)
        (changed if old else added).append(record)
        entries.append(
            audit.entry(
                f"{register.noun}.{'changed' if old else 'added'}",
                record,
                by=by,
                label=label,
                old=old and {name: old[name] for name in differing},
                new={name: new[name] for name in differing if old or new[name] not in (None, "")},
            )
        )
    if batch.problems:
        raise Refusal(sorted(batch.problems, key=lambda p: p.row or 0), source=rows.source)
    insert(added)
    if changed:
        register.model._default_manager.bulk_create(
            changed, 2000, update_conflicts=True, update_fields=written, unique_fields=["id"]
        )
    insert(entries, joined=False)
    return saved


@transaction.atomic
def remove(register: Register, record: StudyRecord, *, by: Member) -> None:
    """For a row entered by mistake. The audit trail keeps what it held."""
    by.require(register.write)
    hold(by.study)
    for old in register.stored(register.rows(by).filter(pk=record.pk), by.study):
        if causes := list(register.check(None, old, by)):
            raise Refusal(Problem(message) for _, message in causes)
        audit.record(f"{register.noun}.removed", record, by=by, old=old)
        try:
            record.delete()
        except ProtectedError:
            raise Refusal(f"Other records refer to this {register.noun}, so it stays.") from None
