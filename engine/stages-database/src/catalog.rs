//! What a database says of its tables.

use crate::{ColumnType, Dialect, Outcome, Session};

const POSTGRES_TABLES: &str = "FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f')";

#[derive(Debug, Clone)]
pub struct Table {
    /// In MySQL, its database. Blank in SQLite.
    pub schema: String,
    pub name: String,
    /// Both, quoted.
    pub sql_name: String,
    pub columns: Vec<TableColumn>,
    /// Whether COPY does to it what INSERT would.
    pub(crate) takes_copy: bool,
    /// Whether a rollback undoes what was written to it.
    pub(crate) is_transactional: bool,
}

#[derive(Debug, Clone)]
pub struct TableColumn {
    pub name: String,
    /// Such as `numeric(10,2)`.
    pub declared: String,
    pub column_type: ColumnType,
    /// Its place in the primary key.
    pub key_place: Option<usize>,
    pub is_nullable: bool,
    /// Whether the database computes it.
    pub is_generated: bool,
    pub(crate) number: i16,
}

/// A table or a view that the login can read.
#[derive(Debug, Clone)]
pub struct Listed {
    pub schema: String,
    pub name: String,
    pub is_view: bool,
    /// Whether its name finds it without the schema.
    pub is_at_hand: bool,
}

impl Session {
    /// In order, without the system's own.
    pub fn tables(&mut self, limit: usize) -> Outcome<Vec<Listed>> {
        let list = match self.dialect() {
            Dialect::Postgres => &format!(
                "SELECT nspname, relname, (relkind IN ('v', 'm'))::int, pg_table_is_visible(c.oid)::int
                 {POSTGRES_TABLES} AND NOT relispartition AND nspname !~ '^pg_' AND nspname <> 'information_schema'
                 AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')"
            ),
            Dialect::MySql => {
                "SELECT table_schema, table_name, table_type = 'VIEW', table_schema = DATABASE()
                 FROM information_schema.tables
                 WHERE table_schema NOT IN ('information_schema', 'mysql', 'performance_schema', 'sys')"
            }
            Dialect::Sqlite => {
                "SELECT '', name, type = 'view', 1 FROM sqlite_schema
                 WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
            }
        };
        let listed = |row: Vec<String>| {
            let [schema, name, is_view, is_at_hand] = row.try_into().ok()?;
            Some(Listed { schema, name, is_view: is_view == "1", is_at_hand: is_at_hand == "1" })
        };
        Ok(self.texts(&format!("{list} ORDER BY 1, 2 LIMIT {limit}"))?.into_iter().filter_map(listed).collect())
    }

    /// For each foreign key, the child's schema and name, and then its parent's.
    pub(crate) fn references(&mut self) -> Outcome<Vec<Vec<String>>> {
        self.texts(match self.dialect() {
            Dialect::Postgres => {
                "SELECT cn.nspname, c.relname, pn.nspname, p.relname FROM pg_catalog.pg_constraint
                 JOIN pg_catalog.pg_class c ON c.oid = conrelid
                 JOIN pg_catalog.pg_namespace cn ON cn.oid = c.relnamespace
                 JOIN pg_catalog.pg_class p ON p.oid = confrelid
                 JOIN pg_catalog.pg_namespace pn ON pn.oid = p.relnamespace"
            }
            Dialect::MySql => {
                "SELECT constraint_schema, table_name, unique_constraint_schema, referenced_table_name
                 FROM information_schema.referential_constraints"
            }
            Dialect::Sqlite => {
                "SELECT '', c.name, '', p.name FROM sqlite_schema c, pragma_foreign_key_list(c.name) k, sqlite_schema p
                 WHERE c.type = 'table' AND p.name = k.`table` COLLATE NOCASE"
            }
        })
    }
}

impl Table {
    /// By its exact name, or else as the database takes a name without quotes. With no schema, it is looked for where
    /// a query would look, and then as `SCHEMA.TABLE`.
    pub fn find(session: &mut Session, schema: &str, name: &str) -> Outcome<Option<Self>> {
        if [schema, name].iter().any(|part| part.contains('\0')) {
            return Ok(None);
        }
        let dialect = session.dialect();
        let (within, named) = (dialect.text(schema), dialect.text(name));
        let find = match dialect {
            Dialect::Postgres => {
                let place = match schema {
                    "" => "pg_table_is_visible(c.oid)".to_owned(),
                    _ => format!("nspname::text IN ({within}, lower({within}))"),
                };
                postgres_table(&format!(
                    "{place} AND relname::text IN ({named}, lower({named}))
                     ORDER BY relname::text = {named} DESC, nspname::text = {within} DESC"
                ))
            }
            Dialect::MySql => format!(
                "SELECT table_schema, table_name, 0, COALESCE(transactions, 'YES') = 'YES', ''
                 FROM information_schema.tables t LEFT JOIN information_schema.engines e ON e.engine = t.engine
                 WHERE table_schema = {} AND table_name = {named}",
                if schema.is_empty() { "DATABASE()" } else { &within }
            ),
            Dialect::Sqlite => format!(
                "SELECT '', name, 0, 1, '' FROM sqlite_schema
                 WHERE type IN ('table', 'view') AND name = {named} COLLATE NOCASE AND {within} IN ('', 'main')"
            ),
        };
        match (Self::found_by(session, &find)?, name.split_once('.')) {
            (None, Some((inner, name))) if schema.is_empty() && !inner.is_empty() => Self::find(session, inner, name),
            (found, _) => Ok(found),
        }
    }

    pub(crate) fn of_oid(session: &mut Session, oid: u32) -> Outcome<Option<Self>> {
        Self::found_by(session, &postgres_table(&format!("c.oid = {oid}")))
    }

    /// The places of the primary key's columns, in its order.
    pub fn key(&self) -> Vec<usize> {
        let mut key: Vec<_> = (0..self.columns.len()).filter(|at| self.columns[*at].key_place.is_some()).collect();
        key.sort_by_key(|at| self.columns[*at].key_place);
        key
    }

    /// A column's place, by its exact name or else in any case.
    pub fn place_of(&self, name: &str) -> Option<usize> {
        let exact = self.columns.iter().position(|column| column.name == name);
        exact.or_else(|| self.columns.iter().position(|column| column.name.to_lowercase() == name.to_lowercase()))
    }

    fn found_by(session: &mut Session, query: &str) -> Outcome<Option<Self>> {
        let found = session.texts(query)?.into_iter().next().and_then(|row| row.try_into().ok());
        let Some([schema, name, takes_copy, is_transactional, oid]): Option<[String; 5]> = found else {
            return Ok(None);
        };
        let dialect = session.dialect();
        let columns = session.texts(&columns_query(dialect, &schema, &name, &oid))?;
        Ok(Some(Self {
            sql_name: dialect.table(&schema, &name),
            columns: columns.into_iter().filter_map(|row| TableColumn::of(row, dialect)).collect(),
            takes_copy: takes_copy == "1",
            is_transactional: is_transactional == "1",
            schema,
            name,
        }))
    }
}

impl Dialect {
    /// A table's quoted name, with its schema unless that is blank.
    pub fn table(self, schema: &str, name: &str) -> String {
        if schema.is_empty() { self.name(name) } else { format!("{}.{}", self.name(schema), self.name(name)) }
    }
}

impl TableColumn {
    fn of(row: Vec<String>, dialect: Dialect) -> Option<Self> {
        let [name, declared, key_place, is_nullable, is_generated, number, type_oid] = row.try_into().ok()?;
        let column_type = match dialect {
            Dialect::Postgres => type_oid.parse().map_or(ColumnType::postgres_array(), ColumnType::postgres),
            Dialect::MySql => ColumnType::mysql(&declared),
            Dialect::Sqlite => ColumnType::sqlite(&declared),
        };
        let (key_place, number) = (key_place.parse().ok(), number.parse().ok()?);
        let (is_nullable, is_generated) = (is_nullable == "1", is_generated == "1");
        Some(Self { name, declared, column_type, key_place, is_nullable, is_generated, number })
    }

    /// Precision and scale, or 0 for each that is left open.
    pub fn digits(&self) -> (i32, i32) {
        let mut numbers = self.declared.split(['(', ',', ')']).filter_map(|number| number.trim().parse().ok());
        (numbers.next().unwrap_or(0), numbers.next().unwrap_or(0))
    }
}

fn postgres_table(condition: &str) -> String {
    format!(
        "SELECT nspname, relname, (relkind IN ('r', 'p') AND NOT relrowsecurity AND NOT relhasrules)::int, 1, c.oid
         {POSTGRES_TABLES} AND {condition} LIMIT 1"
    )
}

/// Its rows are what [`TableColumn::of`] takes.
fn columns_query(dialect: Dialect, schema: &str, name: &str, oid: &str) -> String {
    let (schema, name) = (dialect.text(schema), dialect.text(name));
    match dialect {
        Dialect::Postgres => format!(
            "SELECT attname, format_type(atttypid, atttypmod),
                 (SELECT array_position(conkey, attnum) FROM pg_catalog.pg_constraint
                  WHERE conrelid = attrelid AND contype = 'p'),
                 (NOT attnotnull)::int, (attgenerated <> '')::int, attnum,
                 CASE WHEN typcategory = 'A' THEN NULL WHEN typtype = 'd' THEN typbasetype ELSE t.oid END
             FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
             WHERE attrelid = {oid} AND attnum > 0 AND NOT attisdropped ORDER BY attnum"
        ),
        Dialect::MySql => format!(
            "SELECT column_name, column_type,
                 (SELECT seq_in_index FROM information_schema.statistics s WHERE s.table_schema = {schema}
                  AND s.table_name = {name} AND index_name = 'PRIMARY' AND s.column_name = c.column_name),
                 is_nullable = 'YES', extra LIKE '% GENERATED%', ordinal_position, NULL
             FROM information_schema.columns c WHERE table_schema = {schema} AND table_name = {name}
             ORDER BY ordinal_position"
        ),
        Dialect::Sqlite => format!(
            "SELECT name, type, NULLIF(pk, 0), NOT `notnull` AND pk = 0, hidden > 0, cid, NULL
             FROM pragma_table_xinfo({name}) WHERE hidden <> 1 ORDER BY cid"
        ),
    }
}
