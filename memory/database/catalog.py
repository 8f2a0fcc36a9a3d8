"""What PostgreSQL says about itself."""

from sqlalchemy import Boolean, Text, cast, column, func, select, table

from memory.database.expressions import Condition, Expression, has_row, param
from memory.database.statements import Read

SCHEMA = "teamlore"
_EXTENSIONS = table("pg_extension", column("extname"), column("extversion"), column("extnamespace"))
_NAMESPACES = table("pg_namespace", column("oid"), column("nspname"))
_CLASSES = table("pg_class", column("oid"), column("relname"), column("relnamespace"))
_INDEXES = table("pg_index", column("indexrelid"), column("indisvalid", Boolean))
_IS_PGVECTOR = _EXTENSIONS.c.extname == "vector"

HAS_SCHEMA = Read[bool](select(has_row(_NAMESPACES, _NAMESPACES.c.nspname == SCHEMA)))
HAS_TABLE = Read[bool](select(func.to_regclass(param("name")).is_not(None)))
MAY_USE_SCHEMA = Read[bool](select(func.has_schema_privilege(param("name", Text), "USAGE")))
SERVER_VERSION = Read[str](select(func.current_setting("server_version")))
PGVECTOR_VERSION = Read[str](select(_EXTENSIONS.c.extversion).where(_IS_PGVECTOR))
_HOME = select(cast(_NAMESPACES.c.nspname, Text)).where(_IS_PGVECTOR, _NAMESPACES.c.oid == _EXTENSIONS.c.extnamespace)
PGVECTOR_SCHEMA = Read[str](_HOME)
# Hosts install pgvector in a schema of their choosing.
SEARCH_PATH = func.concat_ws(", ", SCHEMA, "public", func.quote_ident(_HOME.scalar_subquery()))
INVALID_INDEXES = Read[str](
    select(cast(_CLASSES.c.relname, Text)).where(
        _CLASSES.c.oid == _INDEXES.c.indexrelid,
        ~_INDEXES.c.indisvalid,
        _CLASSES.c.relnamespace == func.to_regnamespace(SCHEMA),
    )
)


def has_valid_index(name: Expression) -> Condition:
    return has_row(_INDEXES, _INDEXES.c.indisvalid, _INDEXES.c.indexrelid == func.to_regclass(name))
