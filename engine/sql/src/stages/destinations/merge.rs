//! Merging rows into a table by its keys.

use millrace_stage::Form;
use millrace_stage::streamsets::Translation;

use super::table::Target;
use crate::dialect::Column;
use crate::fault::{Fault, Result};
use crate::plan::{Item, JoinKind, LEFT, RIGHT, Relation, matching, of_side};
use crate::planner::Planner;
use crate::stage::{Action, Write};
use crate::stream::Stream;
use crate::text::ColumnName;

const DELETES: &str = "millrace_deletes";

#[derive(Form)]
pub struct Merging {
    /// The columns that tell which row to change. Of several rows with one key, the last counts. A row with
    /// a null key is always new. After a Slowly Changing
    /// Dimension, leave it blank.
    keys: Vec<ColumnName>,
    /// Whether a row whose key the table has changes the table's row.
    #[setting(default = true)]
    update_matched: bool,
    /// Whether any other row is added.
    #[setting(default = true)]
    insert_unmatched: bool,
    /// A column that is true for the rows to delete. It is not written.
    #[setting(advanced, example = "is_deleted")]
    delete_flag: ColumnName,
}

impl Merging {
    pub fn translate(from: &mut Translation) {
        from.list("keys", "conf.mergeKeys");
        if !from.get_flag("conf.autoCalculateMerge", false) {
            from.unsupported("A merge with clauses of its own", "conf.mergeConfigs");
        }
    }

    pub fn is_flag(&self, column: &Column, input: &Stream) -> bool {
        input.find(&self.delete_flag.0) == Some(column)
    }

    /// What a table that is created gets.
    pub fn first_rows(&self, input: &Stream, planner: &mut Planner) -> Result<Stream> {
        let written = input.columns.iter().filter(|column| !self.is_flag(column, input)).map(|column| &column.name);
        let rows = self.changes(input)?.0.filter(format!(
            "{} AND NOT {}",
            self.insert_unmatched,
            planner.dialect.name(DELETES)
        ));
        planner.describe(rows.only(written))
    }

    pub fn statement(&self, input: &Stream, target: &Target) -> Result<Write> {
        let ((rows, keys), dialect) = (self.fitted_changes(input, target)?, input.relation.dialect);
        let (names, deletes): (Vec<_>, _) =
            (target.pairs.iter().map(|(_, to)| &to.name).collect(), of_side(RIGHT, DELETES, dialect));
        let changed = names.iter().filter(|name| !keys.contains(name));
        let changes: Vec<_> =
            changed.map(|name| format!("{} = {}", dialect.name(name), of_side(RIGHT, name, dialect))).collect();
        let values: Vec<_> = names.iter().map(|name| of_side(RIGHT, name, dialect)).collect();
        let has_flag = !self.delete_flag.0.is_empty();
        let unless_deleted = if has_flag { format!(" AND NOT {deletes}") } else { String::new() };
        let clauses = [
            (has_flag, format!("\nWHEN MATCHED AND {deletes} THEN DELETE")),
            (
                self.update_matched && !changes.is_empty(),
                format!("\nWHEN MATCHED THEN UPDATE SET {}", changes.join(", ")),
            ),
            (
                self.insert_unmatched,
                format!(
                    "\nWHEN NOT MATCHED{unless_deleted} THEN INSERT ({}) VALUES ({})",
                    dialect.names(names),
                    values.join(", ")
                ),
            ),
        ];
        let clauses: String = clauses.into_iter().filter(|(applies, _)| *applies).map(|(_, clause)| clause).collect();
        if clauses.is_empty() {
            return Err(Fault::at("update_matched", "This merge would change nothing. Let it update or insert."));
        }
        let (name, on) = (target.name.clone(), matching(&keys, dialect));
        let merge = move |rows: &Relation| {
            vec![format!("MERGE INTO {name} AS {LEFT} USING (\n{}\n) AS {RIGHT} ON {on}{clauses}", rows.sql())]
        };
        Ok(Write::new(rows, Action::Statements(Box::new(merge))))
    }

    /// For a table that has no `MERGE`: the changes, and all that it is then to hold.
    pub fn merged(&self, input: &Stream, table: &Stream, target: &Target) -> Result<(Relation, Relation)> {
        let ((rows, keys), dialect) = (self.fitted_changes(input, target)?, input.relation.dialect);
        let (known, deletes) = ("millrace_known", of_side(RIGHT, DELETES, dialect));
        let added = target
            .columns
            .iter()
            .skip(table.columns.len())
            .map(|it| Item::new(dialect.cast("NULL", &it.sql_type), &it.name));
        let old = table.relation.with(added.chain([Item::new("TRUE", known)]));
        let is_new = format!("{} IS NULL", of_side(LEFT, known, dialect));
        let item = |Column { name, .. }: &Column| {
            let (old, new) = (of_side(LEFT, name, dialect), of_side(RIGHT, name, dialect));
            let updates = self.update_matched && target.pairs.iter().any(|(_, to)| to.name == *name);
            Item::new(
                format!("CASE WHEN {is_new} OR {updates} AND {deletes} IS NOT NULL THEN {new} ELSE {old} END"),
                name,
            )
        };
        let stays = format!("NOT COALESCE({deletes}, FALSE) AND ({} OR NOT ({is_new}))", self.insert_unmatched);
        let items = target.columns.iter().map(item).chain([Item::new(stays, known)]).collect();
        let joined = old.join(&rows, JoinKind::Full, matching(&keys, dialect), items);
        Ok((rows, joined.filter(dialect.name(known)).only(target.columns.iter().map(|column| &column.name))))
    }

    /// The changes and their keys, under the table's names.
    fn fitted_changes(&self, input: &Stream, target: &Target) -> Result<(Relation, Vec<String>)> {
        let (rows, keys) = self.changes(input)?;
        let renamed = |key: &String| Some(target.pairs.iter().find(|(from, _)| from.name == *key)?.1.name.clone());
        let keys = keys
            .iter()
            .map(renamed)
            .collect::<Option<_>>()
            .ok_or_else(|| Fault::at("keys", "The delete flag is no key."))?;
        Ok((rows.select(target.items(rows.dialect).into_iter().chain([rows.item(DELETES)]).collect()), keys))
    }

    /// One row for each key, with whether it deletes; and the keys.
    fn changes(&self, input: &Stream) -> Result<(Relation, Vec<String>)> {
        let (rows, keys) = match input.names(&self.keys, "keys")? {
            keys if !keys.is_empty() => {
                // A null key matches nothing, so each such row is one of its own.
                let (place, name) = ("millrace_place", |name: &str| input.relation.dialect.name(name));
                let counts = keys.iter().map(|key| format!(" OR {} IS NULL", name(key))).collect::<String>();
                (input.relation.numbered(place, &keys, &[], true).filter(format!("{} = 1{counts}", name(place))), keys)
            }
            _ if input.relation.layout.identity.is_empty() => {
                return Err(Fault::at(
                    "keys",
                    "Name the keys. A dimension gives its own only if it has a version or a start.",
                ));
            }
            _ => (input.relation.clone(), input.relation.layout.identity.clone()),
        };
        let flag =
            (!self.delete_flag.0.is_empty()).then(|| input.quoted(&self.delete_flag, "delete_flag")).transpose()?;
        let deletes = flag.map_or("FALSE".to_owned(), |flag| format!("COALESCE({flag}, FALSE)"));
        Ok((rows.with([Item::new(deletes, DELETES)]).laid_out(Default::default()), keys))
    }
}
