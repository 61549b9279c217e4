//! Reading only the rows that have come since the last batch.

use millrace_stage::{Form, json};

use crate::dialect::Kind;
use crate::fault::{Fault, Result};
use crate::plan::{Item, Operation, Relation};
use crate::planner::Planner;
use crate::stream::Stream;
use crate::text::ColumnName;

#[derive(Form)]
pub struct Incremental {
    /// A column whose values only rise, such as an id or the time of a change. Each batch then reads the rows above the
    /// last batch's highest value. A row in which it is null is never read. Blank reads all rows each time.
    #[setting(tab = "Offset", example = "updated_at")]
    offset_column: ColumnName,
    /// The first batch reads the rows above this value. Blank is all of them.
    #[setting(example = "2026-01-01")]
    initial_offset: String,
}

impl Incremental {
    /// `source` is what a `FROM` takes.
    pub fn read(&self, all: Relation, source: &str, planner: &mut Planner) -> Result<Relation> {
        if self.offset_column.0.is_empty() {
            return Ok(all);
        }
        let (all, dialect): (Stream, _) = (planner.describe(all)?, planner.dialect);
        let column = all.column(&self.offset_column, "offset_column")?;
        if matches!(column.kind(), Kind::Boolean | Kind::Binary | Kind::Nested) {
            return Err(Fault::at("offset_column", "An offset is a number, a time or text."));
        }
        let saved = planner.offset().map(|offset| match offset["column"] == *column.name {
            true => Ok(millrace_model::scalar_text(&offset["value"]).unwrap_or_default()),
            false => Err(Fault::at("offset_column", "The saved offset is that of another column. Reset the origin.")),
        });
        let (last, name) =
            (saved.transpose()?.unwrap_or_else(|| self.initial_offset.clone()), dialect.name(&column.name));
        let above = if last.is_empty() {
            format!("{name} IS NOT NULL")
        } else {
            format!("{name} > {}", dialect.literal(&last, column))
        };
        let mut filter = above.clone();
        if planner.is_run() {
            // Rows that come while the batch runs are left for the next, so that every destination sees the same.
            let highest =
                all.relation.filter(&above).aggregate(vec![Item::new(format!("MAX({name})"), &column.name)], None);
            let highest =
                planner.backend.rows_of(&highest.sql(), std::slice::from_ref(column))?.concat().pop().flatten();
            filter = highest
                .as_ref()
                .map_or("FALSE".to_owned(), |it| format!("{above} AND {name} <= {}", dialect.literal(it, column)));
            planner.advance(highest.map(|value| json!({"column": column.name, "value": value})));
        }
        Ok(Relation::new(dialect, Operation::Table { name: source.to_owned(), filter: Some(filter), is_passing: true }))
    }
}
