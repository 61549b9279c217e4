//! The Table destination.

use millrace_stage::ends::{End, Given};
use millrace_stage::streamsets::Translation;
use millrace_stage::{About, Choice, Form, Role};

use super::merge::Merging;
use crate::backend::temporary_name;
use crate::dialect::{Column, Dialect};
use crate::fault::{Cause, Fault, Result};
use crate::plan::{Item, Relation};
use crate::planner::Planner;
use crate::stage::{Action, Count, Planned, SqlStage, Write, about};
use crate::stages::table_name::TableName;
use crate::stream::Stream;
use crate::text::ColumnName;

/// Appends to a table, overwrites it, or merges rows into it.
///
/// A column goes to the table's column of its name. A run that fails leaves the table as it was.
#[derive(Form)]
pub struct TableDestination {
    #[setting(flatten, tab = "Table")]
    name: TableName,
    /// To overwrite keeps the table, with its columns, indexes and grants. PostgreSQL refuses that if a foreign key
    /// refers to it. To replace makes a new one.
    #[setting(default = "append")]
    mode: Mode,
    #[setting(flatten, when(mode = "merge"))]
    merging: Merging,
    /// Otherwise the run fails if there is no such table.
    #[setting(default = true, when(mode = ["append", "overwrite", "merge"]))]
    create_table: bool,
    /// Otherwise the run fails if the table lacks one of the columns.
    #[setting(when(mode = ["append", "overwrite", "merge"]))]
    add_columns: bool,
    /// Spark only: that of the table, such as `parquet`, `delta` or `iceberg`. A merge rewrites a table of plain files.
    #[setting(default = "parquet", required, advanced)]
    format: String,
    /// Spark only: for a table that is created.
    #[setting(advanced)]
    partition_by: Vec<ColumnName>,
    /// Destinations with lower numbers are written first.
    #[setting(default = 100, min = 0, max = 1_000_000, advanced)]
    priority: i32,
}

#[derive(Clone, Copy, PartialEq, Choice)]
enum Mode {
    Append,
    Overwrite,
    Replace,
    Merge,
}

/// A table that exists.
pub struct Target {
    pub name: String,
    pub columns: Vec<Column>,
    /// Each column that is written, and the table's column for it.
    pub pairs: Vec<(Column, Column)>,
}

impl SqlStage for TableDestination {
    const ABOUT: About = about(
        "table_destination",
        "Table",
        Role::Destination,
        icondata_lu::LuDatabaseZap,
        &["com_streamsets_transformer_snowpark_destination_snowflake_TableDTarget"],
    );
    const BLAMED: &'static str = "table";

    fn translate(from: &mut Translation) {
        TableName::translate(from);
        let overwriting = if from.get_text("conf.overwriteMode", "DROP") == "DROP" { "replace" } else { "overwrite" };
        let modes = [("APPEND", "append"), ("OVERWRITE", overwriting), ("MERGE", "merge"), ("SCD", "merge")];
        match from.choice("mode", "conf.writeMode", "APPEND", &modes).as_str() {
            "MERGE" => Merging::translate(from),
            "SCD" => from.set("add_columns", false),
            _ => drop(from.flag("add_columns", "conf.dataDriftEnabled", true)),
        }
        from.flag("create_table", "conf.createTable", true);
        from.number("priority", "priorityBean.priority", 100);
    }

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (input, name) = (&inputs[0], self.name.sql(planner.dialect)?);
        planner.backend.check_catalog()?;
        let existing = match planner.describe(Relation::table(planner.dialect, name.clone())) {
            _ if self.mode == Mode::Replace => None,
            Err(fault) if fault.cause == Cause::MissingTable && self.create_table => None,
            described => Some(described?),
        };
        let write = match existing {
            Some(table) => self.change(input, &table, name, planner)?,
            None if self.mode == Mode::Merge => {
                self.create(&self.merging.first_rows(input, planner)?, name, planner.dialect)?
            }
            None => self.create(input, name, planner.dialect)?,
        };
        Ok(Write { table: Some(self.name.stored(planner.dialect)), priority: self.priority, ..write }.into())
    }

    fn ends(given: &Given) -> Vec<End> {
        vec![TableName::place(given).written()]
    }
}

impl TableDestination {
    fn create(&self, input: &Stream, name: String, dialect: Dialect) -> Result<Write> {
        let (replaces, count) = (self.mode == Mode::Replace, Relation::table(dialect, name.clone()).count_sql());
        let using = match input.names(&self.partition_by, "partition_by")?.as_slice() {
            _ if dialect != Dialect::Spark => String::new(),
            [] => format!(" USING {}", dialect.name(&self.format)),
            by => format!(" USING {} PARTITIONED BY ({})", dialect.name(&self.format), dialect.names(by)),
        };
        let trial = self.name.sibling(&temporary_name(dialect), dialect);
        let statements = move |rows: &Relation| {
            let (create, drop) = (
                format!("CREATE TABLE {name}{using} AS\n{}", rows.sorted_sql()),
                format!("DROP TABLE IF EXISTS {name}"),
            );
            match dialect {
                _ if !replaces => vec![create],
                Dialect::Snowflake => {
                    vec![format!("CREATE OR REPLACE TABLE {name} COPY GRANTS AS\n{}", rows.sorted_sql())]
                }
                Dialect::Postgres => vec![drop, create],
                // Nothing would undo the drop, so an empty table first shows that such a one can be made.
                Dialect::Spark => vec![
                    format!("CREATE TABLE {trial}{using} AS\n{}", rows.first_rows_sql(0)),
                    format!("DROP TABLE {trial}"),
                    drop,
                    create,
                ],
            }
        };
        let write = Write::new(input.relation.clone(), Action::Statements(Box::new(statements)));
        Ok(Write { count: if dialect == Dialect::Snowflake { Count::Query(count) } else { Count::Rows }, ..write })
    }

    fn change(&self, input: &Stream, table: &Stream, name: String, planner: &mut Planner) -> Result<Write> {
        let (dialect, mut preparations) = (planner.dialect, Vec::new());
        let mut target = Target { name, columns: table.columns.clone(), pairs: Vec::new() };
        for column in
            input.columns.iter().filter(|column| self.mode != Mode::Merge || !self.merging.is_flag(column, input))
        {
            let own = table.find(&column.name);
            if own.is_none() {
                if !self.add_columns {
                    let message =
                        format!("The table has no column `{}`. Remove it, or turn on Add columns.", column.name);
                    return Err(Fault::at("add_columns", message));
                }
                preparations.push(format!(
                    "ALTER TABLE {} ADD COLUMN {} {}",
                    target.name,
                    dialect.name(&column.name),
                    column.sql_type
                ));
                target.columns.push(column.clone());
            }
            target.pairs.push((column.clone(), own.unwrap_or(column).clone()));
        }
        let write = match self.mode {
            Mode::Merge if dialect == Dialect::Spark && ["parquet", "orc", "csv", "json"].contains(&&*self.format) => {
                let (changes, merged) = self.merging.merged(input, table, &target)?;
                Write { count: Count::Changes(changes), ..target.insert(merged, true) }
            }
            Mode::Merge => self.merging.statement(input, &target)?,
            mode => target.insert(input.relation.select(target.items(dialect)), mode == Mode::Overwrite),
        };
        Ok(Write { preparations, ..write })
    }
}

impl Target {
    /// Spark takes all the table's columns, and must fail on a value before it empties the table.
    pub fn items(&self, dialect: Dialect) -> Vec<Item> {
        if dialect != Dialect::Spark {
            return self.pairs.iter().map(|(from, to)| Item::new(dialect.name(&from.name), &to.name)).collect();
        }
        let item = |column: &Column| match self.pairs.iter().find(|(_, to)| to.name == column.name) {
            Some((from, to)) => Item::new(dialect.fitted(from, to), &to.name),
            None => Item::new(dialect.cast("NULL", &column.sql_type), &column.name),
        };
        self.columns.iter().map(item).collect()
    }

    fn insert(&self, rows: Relation, overwrites: bool) -> Write {
        let (name, dialect) = (&self.name, rows.dialect);
        // In PostgreSQL, a DELETE would cascade to the tables that refer to this one, where TRUNCATE refuses.
        let emptying = if dialect == Dialect::Postgres { "TRUNCATE" } else { "DELETE FROM" };
        let (empty, insert) = match dialect {
            Dialect::Spark => (None, format!("INSERT {} {name}", if overwrites { "OVERWRITE" } else { "INTO" })),
            _ => (
                overwrites.then(|| format!("{emptying} {name}")),
                format!("INSERT INTO {name} ({})", dialect.names(&rows.names)),
            ),
        };
        let statements =
            move |rows: &Relation| empty.iter().cloned().chain([format!("{insert}\n{}", rows.sorted_sql())]).collect();
        Write::new(rows, Action::Statements(Box::new(statements)))
    }
}
