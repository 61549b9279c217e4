//! The Unpivot processor.

use millrace_stage::{About, Form, Role};

use crate::fault::Result;
use crate::plan::{Item, Relation};
use crate::planner::Planner;
use crate::stage::{Planned, SqlStage, about};
use crate::stream::{Stream, common, widened};
use crate::text::ColumnName;

/// Turns columns into rows, each with a column's name and its value.
///
/// The other columns are repeated in each row. Values of unlike types become text.
#[derive(Form)]
pub struct Unpivot {
    /// Those that become rows.
    #[setting(tab = "Unpivot", required)]
    columns: Vec<ColumnName>,
    /// The column for their names, which it gets as they are written above.
    #[setting(required, default = "name")]
    name_column: String,
    /// The column for their values.
    #[setting(required, default = "value")]
    value_column: String,
    /// Otherwise a null gives no row.
    keep_nulls: bool,
}

impl SqlStage for Unpivot {
    const ABOUT: About = about("unpivot", "Unpivot", Role::Processor, icondata_lu::LuTableRowsSplit, &[]);
    const BLAMED: &'static str = "columns";

    fn plan(&self, inputs: &[Stream], planner: &mut Planner) -> Result<Planned> {
        let (input, dialect) = (&inputs[0], planner.dialect);
        let names = input.names(&self.columns, "columns")?;
        let (turned, kept): (Vec<_>, Vec<_>) = input.columns.iter().partition(|column| names.contains(&column.name));
        let wanted = turned.iter().fold(turned[0].clone(), |wanted, column| common(&wanted, column, dialect));
        let part = |written: &ColumnName| {
            let value = widened(input.column(written, "columns")?, &wanted, dialect);
            let rows = if self.keep_nulls {
                input.relation.clone()
            } else {
                input.relation.filter(format!("{value} IS NOT NULL"))
            };
            let label = Item::new(dialect.as_text(&dialect.text(&written.0)), dialect.stored_name(&self.name_column));
            let own = [label, Item::new(value, dialect.stored_name(&self.value_column))];
            Ok(rows.select(kept.iter().map(|column| rows.item(&column.name)).chain(own).collect()))
        };
        Ok(Relation::combine(self.columns.iter().map(part).collect::<Result<_>>()?, "UNION ALL").into())
    }
}
