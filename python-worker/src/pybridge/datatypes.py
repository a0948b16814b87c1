"""SQL types, as functions declare them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

UNLIMITED = 2**31 - 1
DAY_TIME = "INTERVAL DAY TO SECOND"
YEAR_MONTH = "INTERVAL YEAR TO MONTH"


@dataclass(frozen=True, repr=False)
class DataType:
    """A SQL type. Its ``str`` is the type as Flink SQL writes it."""

    root: str
    parameters: tuple[int, ...] = ()
    children: tuple[DataType, ...] = ()
    names: tuple[str, ...] = ()
    is_nullable: bool = True

    def not_null(self) -> DataType:
        return replace(self, is_nullable=False)

    def nullable(self) -> DataType:
        return replace(self, is_nullable=True)

    def bridged_to(self, conversion_cls: str) -> DataType:
        """Accepted for PyFlink's sake. The Java class makes no difference to a Python function."""
        return self

    def field_names(self) -> list[str]:
        return list(self.names)

    def field_types(self) -> list[DataType]:
        return list(self.children)

    def __repr__(self) -> str:
        if self.root == "ROW":
            fields = (f"{quoted(name)} {child}" for name, child in zip(self.names, self.children))
            text = f"ROW<{', '.join(fields)}>"
        elif self.children:
            text = f"{self.root}<{', '.join(map(str, self.children))}>"
        elif self.parameters == (UNLIMITED,):
            text = "STRING" if self.root == "VARCHAR" else "BYTES"
        elif self.parameters:
            text = f"{self.root}({', '.join(map(str, self.parameters))})"
        else:
            text = self.root
        return text if self.is_nullable else text + " NOT NULL"


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


class Field(NamedTuple):
    name: str
    data_type: DataType


class Resolution(NamedTuple):
    """One end of an interval type."""

    counts_months: bool


def _simple(root: str, nullable: bool, *parameters: int) -> DataType:
    return DataType(root, parameters, is_nullable=nullable)


class DataTypes:
    """Builds types. Wherever a type is expected, its SQL text will do as well."""

    @staticmethod
    def NULL() -> DataType:
        return DataType("NULL")

    @staticmethod
    def BOOLEAN(nullable: bool = True) -> DataType:
        return _simple("BOOLEAN", nullable)

    @staticmethod
    def TINYINT(nullable: bool = True) -> DataType:
        return _simple("TINYINT", nullable)

    @staticmethod
    def SMALLINT(nullable: bool = True) -> DataType:
        return _simple("SMALLINT", nullable)

    @staticmethod
    def INT(nullable: bool = True) -> DataType:
        return _simple("INT", nullable)

    @staticmethod
    def BIGINT(nullable: bool = True) -> DataType:
        return _simple("BIGINT", nullable)

    @staticmethod
    def FLOAT(nullable: bool = True) -> DataType:
        return _simple("FLOAT", nullable)

    @staticmethod
    def DOUBLE(nullable: bool = True) -> DataType:
        return _simple("DOUBLE", nullable)

    @staticmethod
    def DATE(nullable: bool = True) -> DataType:
        return _simple("DATE", nullable)

    @staticmethod
    def CHAR(length: int, nullable: bool = True) -> DataType:
        return _simple("CHAR", nullable, length)

    @staticmethod
    def VARCHAR(length: int, nullable: bool = True) -> DataType:
        return _simple("VARCHAR", nullable, length)

    @staticmethod
    def BINARY(length: int, nullable: bool = True) -> DataType:
        return _simple("BINARY", nullable, length)

    @staticmethod
    def VARBINARY(length: int, nullable: bool = True) -> DataType:
        return _simple("VARBINARY", nullable, length)

    @staticmethod
    def STRING(nullable: bool = True) -> DataType:
        return _simple("VARCHAR", nullable, UNLIMITED)

    @staticmethod
    def BYTES(nullable: bool = True) -> DataType:
        return _simple("VARBINARY", nullable, UNLIMITED)

    @staticmethod
    def DECIMAL(precision: int, scale: int, nullable: bool = True) -> DataType:
        return _simple("DECIMAL", nullable, precision, scale)

    @staticmethod
    def TIME(precision: int = 0, nullable: bool = True) -> DataType:
        return _simple("TIME", nullable, precision)

    @staticmethod
    def TIMESTAMP(precision: int = 6, nullable: bool = True) -> DataType:
        return _simple("TIMESTAMP", nullable, precision)

    @staticmethod
    def TIMESTAMP_LTZ(precision: int = 6, nullable: bool = True) -> DataType:
        return _simple("TIMESTAMP_LTZ", nullable, precision)

    TIMESTAMP_WITH_LOCAL_TIME_ZONE = TIMESTAMP_LTZ

    @staticmethod
    def ARRAY(element_type: DataType, nullable: bool = True) -> DataType:
        return DataType("ARRAY", children=(element_type,), is_nullable=nullable)

    @staticmethod
    def MULTISET(element_type: DataType, nullable: bool = True) -> DataType:
        return DataType("MULTISET", children=(element_type,), is_nullable=nullable)

    @staticmethod
    def LIST_VIEW(element_type: DataType) -> DataType:
        """Only for a field of an accumulator."""
        return DataType("LIST_VIEW", children=(element_type,))

    @staticmethod
    def MAP_VIEW(key_type: DataType, value_type: DataType) -> DataType:
        """Only for a field of an accumulator."""
        return DataType("MAP_VIEW", children=(key_type, value_type))

    @staticmethod
    def MAP(key_type: DataType, value_type: DataType, nullable: bool = True) -> DataType:
        return DataType("MAP", children=(key_type, value_type), is_nullable=nullable)

    @staticmethod
    def ROW(row_fields: Iterable[Field] = (), nullable: bool = True) -> DataType:
        fields = list(row_fields)
        types = tuple(field.data_type for field in fields)
        return DataType("ROW", (), types, tuple(field.name for field in fields), nullable)

    @staticmethod
    def FIELD(name: str, data_type: DataType, description: str | None = None) -> Field:
        return Field(name, data_type)

    @staticmethod
    def INTERVAL(upper_resolution: Resolution, lower_resolution: Resolution | None = None) -> DataType:
        return interval(upper_resolution.counts_months)

    @staticmethod
    def YEAR(precision: int = 2) -> Resolution:
        return Resolution(counts_months=True)

    @staticmethod
    def DAY(precision: int = 2) -> Resolution:
        return Resolution(counts_months=False)

    MONTH = YEAR
    HOUR = MINUTE = SECOND = DAY


def interval(counts_months: bool) -> DataType:
    """Flink stores every interval as months or as milliseconds, whatever its declared resolution."""
    return DataType(YEAR_MONTH) if counts_months else DataType(DAY_TIME, (3,))
