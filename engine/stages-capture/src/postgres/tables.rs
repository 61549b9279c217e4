//! Which tables are read, and the publications through which the server sends their changes.

use std::collections::HashSet;

use millrace_stage::{Form, Log, SettingError};

use super::wire::{Failure, Outcome, Wire, quoted_name, quoted_text};
use crate::pattern::Pattern;
use crate::table::TableName;

/// Each query for tables adds `p` to this `FROM`, with what a publication says of the table `c`.
const FACTS: &str = "
    SELECT c.oid, n.nspname, c.relname, c.relkind = 'p', pg_catalog.pg_has_role(c.relowner, 'USAGE'),
        pg_catalog.has_any_column_privilege(c.oid, 'SELECT'),
        NOT EXISTS (
            SELECT FROM pg_catalog.pg_class t
            WHERE t.oid IN (SELECT c.oid UNION SELECT relid FROM pg_catalog.pg_partition_tree(c.oid))
                AND t.relreplident <> 'f' AND NOT EXISTS (
                    SELECT FROM pg_catalog.pg_index WHERE indrelid = t.oid AND indisvalid AND indimmediate
                        AND CASE t.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END)),
        (SELECT string_agg(relid::oid::text, ' ') FROM pg_catalog.pg_partition_ancestors(c.oid) WHERE relid <> c.oid),
        p.facts ->> 'rowfilter', p.facts ->> 'attnames'
    FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace";

/// A schema and the tables in it.
#[derive(Form)]
pub struct TablePattern {
    /// As in LIKE: `%` stands for any text, and `_` for one character. Blank is every schema.
    #[setting(example = "public")]
    schema: String,
    /// As in LIKE. Blank is every table.
    #[setting(example = "order%")]
    table: String,
    /// A regular expression for the whole names of tables to leave out.
    #[setting(example = ".*_old")]
    exclude: String,
}

pub struct Selection {
    /// For a schema, a table, and the tables to leave out.
    patterns: Vec<(Pattern, Pattern, Option<Pattern>)>,
    /// The user's own, if there is one.
    pub publication: Option<String>,
    joins_partitions: bool,
}

pub struct Listed {
    pub oid: u32,
    pub name: TableName,
    is_partitioned: bool,
    pub is_owned: bool,
    pub is_readable: bool,
    /// Without one, a table whose updates are published refuses them.
    has_identity: bool,
    ancestors: Vec<u32>,
    /// The rows and the columns to which its publication is limited.
    pub filter: Option<String>,
    pub columns: Option<Vec<String>>,
}

impl Selection {
    pub fn new(rows: &[TablePattern], publication: &str, joins_partitions: bool) -> Result<Self, SettingError> {
        let compile = |row: &TablePattern| {
            let exclude = (!row.exclude.is_empty()).then(|| Pattern::regex("exclude", &row.exclude)).transpose()?;
            Ok((Pattern::like("schema", &row.schema)?, Pattern::like("table", &row.table)?, exclude))
        };
        let filled = rows.iter().enumerate().filter(|(_, row)| [&row.schema, &row.table, &row.exclude] != [""; 3]);
        let patterns =
            filled.map(|(at, row)| compile(row).map_err(|error: SettingError| error.within(&format!("tables[{at}]"))));
        let publication = Some(publication.to_owned()).filter(|name| !name.is_empty());
        Ok(Self { patterns: patterns.collect::<Result<_, _>>()?, publication, joins_partitions })
    }

    pub fn has_patterns(&self) -> bool {
        !self.patterns.is_empty()
    }

    pub fn includes(&self, name: &TableName) -> bool {
        let matches = |(schema, table, exclude): &(Pattern, Pattern, Option<Pattern>)| {
            schema.matches(&name.schema)
                && table.matches(&name.table)
                && !exclude.as_ref().is_some_and(|exclude| exclude.matches(&name.table))
        };
        self.patterns.is_empty() || self.patterns.iter().any(matches)
    }

    pub async fn list(&self, wire: &mut Wire) -> Outcome<Vec<Listed>> {
        let query = match &self.publication {
            // As JSON, since older servers lack some of the view's columns.
            Some(name) => format!(
                "{FACTS} JOIN (SELECT schemaname, tablename, to_jsonb(v) AS facts
                 FROM pg_catalog.pg_publication_tables v WHERE pubname = {}) p
                 ON (p.schemaname, p.tablename) = (n.nspname, c.relname)",
                quoted_text(name)
            ),
            // Those with a lower OID are the server's own.
            None => format!(
                "{FACTS}, (SELECT NULL::jsonb AS facts) p
                 WHERE c.oid >= 16384 AND c.relpersistence = 'p' AND (c.relkind = 'r' OR c.relkind = 'p' AND {})",
                self.joins_partitions
            ),
        };
        let all = wire.rows(&query).await?.into_iter().map(Listed::of).collect::<Option<Vec<_>>>();
        let mut tables = all.ok_or_else(Failure::garbled)?;
        tables.retain(|table| self.includes(&table.name));
        let listed: HashSet<_> = tables.iter().map(|table| table.oid).collect();
        tables.retain(|table| !table.ancestors.iter().any(|ancestor| listed.contains(ancestor)));
        Ok(tables)
    }

    /// Of the origin's own two, the second has the tables that lack a replica identity.
    pub fn publications(&self, slot: &str) -> Vec<String> {
        self.publication
            .clone()
            .map_or_else(|| vec![format!("{slot}_changes"), format!("{slot}_inserts")], |it| vec![it])
    }

    /// Makes the origin's own publications hold the tables that match now.
    pub async fn publish(&self, wire: &mut Wire, slot: &str, log: &Log) -> Outcome<()> {
        if self.publication.is_some() {
            return Ok(());
        }
        let (whole, partial): (Vec<_>, Vec<_>) = self.list(wire).await?.into_iter().partition(|it| it.has_identity);
        for Listed { name, .. } in &partial {
            log.warn(format_args!(
                "{name} has no primary key or replica identity, so its updates and deletes are not read."
            ));
        }
        let mut statements = Vec::new();
        let kinds = [(whole, "insert, update, delete, truncate"), (partial, "insert, truncate")];
        for (publication, (wanted, operations)) in self.publications(slot).iter().zip(kinds) {
            let (held, quoted) = (members(wire, publication).await?, quoted_name(publication));
            if held.is_none() {
                let options = format!("publish = '{operations}', publish_via_partition_root = true");
                statements.push(format!("CREATE PUBLICATION {quoted} WITH ({options})"));
            }
            let wanted: HashSet<_> = wanted.into_iter().map(|table| table.name).collect();
            let (is_new, held) = (held.is_none(), held.unwrap_or_default());
            let alter = |verb, table| format!("ALTER PUBLICATION {quoted} {verb} TABLE ONLY {}", quoted_table(table));
            statements.extend(held.difference(&wanted).map(|table| alter("DROP", table)));
            for table in wanted.difference(&held) {
                statements.push(alter("ADD", table));
                if !is_new {
                    log.info(format_args!("{table} is added to {publication}. Its changes are read from now on."));
                }
            }
        }
        // Sent together, they are one transaction.
        wire.run(&statements.join("; ")).await
    }
}

impl Listed {
    fn of(facts: [String; 10]) -> Option<Self> {
        let [oid, schema, table, is_partitioned, is_owned, is_readable, has_identity, ancestors, filter, columns] =
            facts;
        Some(Self {
            oid: oid.parse().ok()?,
            name: TableName { schema, table },
            is_partitioned: is_partitioned == "t",
            is_owned: is_owned == "t",
            is_readable: is_readable == "t",
            has_identity: has_identity == "t",
            ancestors: ancestors.split_whitespace().filter_map(|oid| oid.parse().ok()).collect(),
            filter: Some(filter).filter(|filter| !filter.is_empty()),
            columns: serde_json::from_str(&columns).ok(),
        })
    }

    /// For a `FROM`. A table that inherits from it is listed by itself.
    pub fn source(&self) -> String {
        format!("{}{}", if self.is_partitioned { "" } else { "ONLY " }, quoted_table(&self.name))
    }
}

/// The tables that were added to it by name, or none if there is no such publication.
pub async fn members(wire: &mut Wire, publication: &str) -> Outcome<Option<HashSet<TableName>>> {
    let query = format!(
        "SELECT nspname, relname FROM pg_catalog.pg_publication p
         LEFT JOIN pg_catalog.pg_publication_rel ON prpubid = p.oid LEFT JOIN pg_catalog.pg_class c ON c.oid = prrelid
         LEFT JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace WHERE pubname = {}",
        quoted_text(publication)
    );
    let rows = Some(wire.rows(&query).await?).filter(|rows| !rows.is_empty());
    let name = |[schema, table]: [String; 2]| (!table.is_empty()).then_some(TableName { schema, table });
    Ok(rows.map(|rows| rows.into_iter().filter_map(name).collect()))
}

fn quoted_table(name: &TableName) -> String {
    format!("{}.{}", quoted_name(&name.schema), quoted_name(&name.table))
}
