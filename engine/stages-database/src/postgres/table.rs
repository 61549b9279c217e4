//! Tables, and the statements that change many of their rows at once.

use jiff::tz::TimeZone;
use millrace_record::{FieldPath, Record};
use sqlx::AssertSqlSafe;

use super::decode::NANOSECONDS;
use super::encode::Category;
use super::quoted_name;
use super::session::{Outcome, Session};

const TABLES: &str = "FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p', 'v', 'm', 'f')";

pub struct Table {
    /// With its schema, and quoted.
    pub name: String,
    /// Without those that the database computes.
    pub columns: Vec<Column>,
}

pub struct Column {
    pub name: String,
    pub is_key: bool,
    /// Without a length, since a cast to `varchar(5)` would cut what an assignment refuses.
    type_name: String,
    category: Category,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, millrace_stage::Choice)]
pub enum Operation {
    Insert,
    Upsert,
    Update,
    Delete,
}

/// What the rows of one statement share.
#[derive(PartialEq, Eq)]
pub struct Shape {
    pub operation: Operation,
    /// Those that have a value, by their places in the table.
    pub columns: Vec<usize>,
}

/// Each as its schema and its name, without the system's own.
pub fn readable_tables(session: &mut Session, limit: usize) -> Outcome<Vec<Vec<String>>> {
    let list = sqlx::query_scalar(AssertSqlSafe(format!(
        "SELECT ARRAY[nspname::text, relname::text] {TABLES} AND NOT relispartition AND nspname !~ '^pg_'
         AND nspname <> 'information_schema' AND has_schema_privilege(n.oid, 'USAGE')
         AND has_table_privilege(c.oid, 'SELECT') ORDER BY nspname, relname LIMIT {limit}"
    )));
    session.with(async |connection| list.fetch_all(connection).await)
}

impl Table {
    /// By its exact name, or else by that in lower case. With no schema, it is looked for along the search path.
    pub fn find(session: &mut Session, schema: &str, name: &str) -> Outcome<Option<Self>> {
        if [schema, name].iter().any(|part| part.contains('\0')) {
            return Ok(None);
        }
        let find = sqlx::query_as::<_, (sqlx::postgres::types::Oid, String, String)>(AssertSqlSafe(format!(
            "SELECT c.oid, nspname::text, relname::text {TABLES} AND CASE
                 WHEN $1 <> '' THEN nspname::text IN ($1, lower($1)) AND relname::text IN ($2, lower($2))
                 ELSE pg_table_is_visible(c.oid) AND relname::text IN ($2, lower($2))
                     OR nspname || '.' || relname IN ($2, lower($2)) END
             ORDER BY relname::text = $2 DESC, nspname::text = $1 DESC LIMIT 1"
        )));
        let found = session.with(async |connection| find.bind(schema).bind(name).fetch_optional(connection).await)?;
        let Some((oid, schema, name)) = found else { return Ok(None) };
        let list = sqlx::query_as::<_, (String, bool, String, String)>(
            "SELECT attname::text,
                 EXISTS (SELECT FROM pg_catalog.pg_constraint WHERE conrelid = $1 AND contype = 'p' AND attnum = ANY(conkey)),
                 format_type(CASE typtype WHEN 'd' THEN typbasetype ELSE t.oid END, -1), typcategory::text
             FROM pg_catalog.pg_attribute JOIN pg_catalog.pg_type t ON t.oid = atttypid
             WHERE attrelid = $1 AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum",
        );
        let column = |(name, is_key, type_name, letter): (String, bool, String, String)| Column {
            category: Category::of(&type_name, &letter),
            name,
            is_key,
            type_name,
        };
        let columns = session.with(async |connection| list.bind(oid).fetch_all(connection).await)?;
        let name = format!("{}.{}", quoted_name(&schema), quoted_name(&name));
        Ok(Some(Self { name, columns: columns.into_iter().map(column).collect() }))
    }

    /// Each of `rows` has a value for each of the shape's columns. The statement is undone if it fails.
    pub fn apply(&self, session: &mut Session, shape: &Shape, rows: &[&[Option<String>]]) -> Outcome<()> {
        let mut statement = sqlx::query(AssertSqlSafe(self.statement(shape)));
        for at in 0..shape.columns.len() {
            statement = statement.bind(rows.iter().map(|row| row[at].as_deref()).collect::<Vec<_>>());
        }
        session.run("SAVEPOINT attempt")?;
        match session.with(async |connection| statement.execute(connection).await) {
            Ok(_) => session.run("RELEASE attempt").map(drop),
            Err(failure) if failure.is_about_data() => {
                session.run("ROLLBACK TO attempt; RELEASE attempt").and(Err(failure))
            }
            Err(failure) => Err(failure),
        }
    }

    /// It takes an array of text for each column.
    fn statement(&self, Shape { operation, columns }: &Shape) -> String {
        let list = |wanted: fn(&Column) -> bool, separator: &str, write: &dyn Fn(&str, &Column, usize) -> String| {
            let numbered = columns.iter().map(|&at| &self.columns[at]).zip(1..).filter(|(column, _)| wanted(column));
            numbered.map(|(column, n)| write(&quoted_name(&column.name), column, n)).collect::<Vec<_>>().join(separator)
        };
        let (all, keys, others) = (|_: &Column| true, |it: &Column| it.is_key, |it: &Column| !it.is_key);
        let names = |name: &str, _: &Column, _| name.to_owned();
        let given = format!(
            "(SELECT {} FROM unnest({}) AS texts({})) AS given",
            list(all, ", ", &|name, column, _| format!("{name}::{}", column.type_name)),
            list(all, ", ", &|_, _, n| format!("${n}::text[]")),
            list(all, ", ", &names),
        );
        let table = &self.name;
        let insert = format!("INSERT INTO {table} ({}) SELECT * FROM {given}", list(all, ", ", &names));
        let matching = list(keys, " AND ", &|name, _, _| format!("target.{name} = given.{name}"));
        // With nothing but keys, those are set to what they are.
        let changed: fn(&Column) -> bool = if columns.iter().all(|&at| self.columns[at].is_key) { all } else { others };
        let from = |source: &str| list(changed, ", ", &|name, _, _| format!("{name} = {source}.{name}"));
        match operation {
            Operation::Insert => insert,
            Operation::Upsert => {
                format!("{insert} ON CONFLICT ({}) DO UPDATE SET {}", list(keys, ", ", &names), from("excluded"))
            }
            Operation::Update => {
                format!("UPDATE {table} AS target SET {} FROM {given} WHERE {matching}", from("given"))
            }
            Operation::Delete => format!("DELETE FROM {table} AS target USING {given} WHERE {matching}"),
        }
    }
}

impl Column {
    /// The text for the field at `path`, which is none for a null; or why the column cannot take it.
    pub fn text_of(&self, record: &Record, path: &FieldPath, zone: &TimeZone) -> Result<Option<String>, String> {
        let Some(value) = record.get(path).filter(|value| !value.is_null()) else { return Ok(None) };
        let nanos = record.field_attribute(path, NANOSECONDS).and_then(|nanos| nanos.parse().ok()).unwrap_or(0);
        self.category.encode(value, nanos, zone).map(Some).ok_or_else(|| {
            format!(
                "{path} is a {}, which the {} column {} cannot take.",
                value.value_type(),
                self.type_name,
                self.name
            )
        })
    }
}
